"""The `inspector save-tool` command."""

import click

from inspector.cli.common import json_option, open_inspector, print_json, session_argument
from inspector.timeline.text import count, visible


@click.command("save-tool")
@session_argument
@click.argument("file", metavar="FILE")
@click.option("--cell", metavar="CELL", help="Its number, id or call_id. By default, the last cell.")
@click.option("--description", metavar="TEXT", help="What the tool does, if the script has no JSDoc comment.")
@json_option
def command(name: str, file: str, cell: str | None, description: str | None, as_json: bool) -> None:
    """Save a cell as a script that an agent can call as a tool."""
    with open_inspector() as inspector:
        saved = inspector.save_tool(name, file, cell, description)
    if as_json:
        print_json(saved)
        return
    parameters = count(len(saved["input_schema"]["properties"]), "parameter")
    click.echo(visible(f"Wrote {file}: the tool {saved['name']}, with {parameters}.\nTo serve it: {saved['command']}"))
