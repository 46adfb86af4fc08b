import json
from textwrap import indent

import click

from inspector.cli.common import (
    as_owner,
    config_option,
    json_option,
    print_json,
    warn,
    warn_of_failed,
)
from inspector.database.reader import Reader
from inspector.timeline.text import visible
from inspector.workbench.control import Control
from inspector.workbench.control.tools import Catalog, ListConfiguredTools, ToolState


@click.command("tools")
@config_option
@json_option
def command(config: str | None, as_json: bool) -> None:
    """List the configured tools, as the model sees them.

    Starts the MCP servers to ask them.
    """

    async def ask(control: Control, reader: Reader) -> Catalog:
        return await control.send(ListConfiguredTools(config))

    catalog = as_owner(ask)
    if as_json:
        print_json(list(map(_shape, catalog.tools)))
    else:
        click.echo(visible("\n\n".join(map(_readable, catalog.tools))))
    for tool in catalog.missing:
        warn(f"{tool.name}{f' of {tool.server}' if tool.server else ''} is not offered. {tool.advice}")
    warn_of_failed(catalog.servers)
    if catalog.sandbox_problem:
        warn(f"No sandbox can start, so each command and patch will ask first: {catalog.sandbox_problem}.")


def _shape(tool: ToolState) -> dict[str, object]:
    return {
        "name": tool.name,
        "server": tool.server,
        "description": tool.description,
        "read_only": tool.read_only,
        "declaration": tool.declaration,
        "input_schema": tool.input_schema and json.loads(tool.input_schema),
        "output_schema": tool.output_schema and json.loads(tool.output_schema),
        "freeform": tool.freeform,
        "losses": tool.losses,
        "own_name": tool.own_name,
    }


def _readable(tool: ToolState) -> str:
    parts = [tool.own_text, tool.declaration, *(f"! {loss}" for loss in tool.losses)]
    return (
        tool.name + (" (read-only)" if tool.read_only else "") + "\n" + indent("\n".join(filter(None, parts)), "    ")
    )
