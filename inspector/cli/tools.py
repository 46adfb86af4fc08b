"""The `inspector tools` command."""

from textwrap import indent

import click

from inspector.api import types
from inspector.cli.common import (
    config_option,
    json_option,
    open_inspector,
    print_json,
)
from inspector.timeline.text import visible


@click.command("tools")
@config_option
@json_option
def command(config: str | None, as_json: bool) -> None:
    """List the configured tools, as the model sees them.

    Starts the MCP servers to ask them.
    """
    with open_inspector(config) as inspector:
        tools = inspector.tools()
        if as_json:
            print_json(tools)
        else:
            click.echo(visible("\n\n".join(map(_readable, tools))))


def _readable(tool: types.Tool) -> str:
    heading = f"{tool['name']} (read-only)" if tool["read_only"] else tool["name"]
    parts = [tool["own_description"], tool["declaration"], *(f"! {loss}" for loss in tool["losses"])]
    return heading + "\n" + indent("\n".join(filter(None, parts)), "    ")
