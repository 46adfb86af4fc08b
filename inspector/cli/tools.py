import json
from dataclasses import asdict
from pathlib import Path
from textwrap import indent

import click

from inspector.cli.common import as_owner, json_option, print_json, warn
from inspector.database.reader import Reader
from inspector.timeline.text import visible
from inspector.workbench.control import Control
from inspector.workbench.control.tools import Catalog, ListConfiguredTools, ToolState


@click.command("tools")
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="A Codex-style config.toml.")
@json_option
def command(config: Path | None, as_json: bool) -> None:
    """List the configured tools, as the model sees them.

    Starts the MCP servers to ask them.
    """

    async def ask(control: Control, reader: Reader) -> Catalog:
        return await control.send(ListConfiguredTools(str(config.absolute()) if config else None))

    catalog = as_owner(ask)
    if as_json:
        print_json(list(map(_shape, catalog.tools)))
    else:
        click.echo(visible("\n\n".join(map(_readable, catalog.tools))))
    for tool in catalog.missing:
        warn(f"{tool.name}{f' of {tool.server}' if tool.server else ''} is not offered. {tool.advice}")
    for server in catalog.servers:
        if server.state == "failed":
            warn(f"MCP server {server.name} failed: {server.cause}\n{server.stderr}".rstrip())
    if catalog.sandbox_problem:
        warn(f"No sandbox can start, so each command and patch will ask first: {catalog.sandbox_problem}.")


def _shape(tool: ToolState) -> dict[str, object]:
    schemas = {"input_schema": tool.input_schema, "output_schema": tool.output_schema}
    return asdict(tool) | {key: schema and json.loads(schema) for key, schema in schemas.items()}


def _readable(tool: ToolState) -> str:
    parts = [tool.own_text, tool.declaration, *(f"! {loss}" for loss in tool.losses)]
    return (
        tool.name + (" (read-only)" if tool.read_only else "") + "\n" + indent("\n".join(filter(None, parts)), "    ")
    )
