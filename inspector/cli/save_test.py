"""The `inspector save-test` command."""

import click

from inspector.cli.common import json_option, open_inspector, print_json, session_argument
from inspector.timeline.text import count, visible


@click.command("save-test")
@session_argument
@click.argument("folder", metavar="FOLDER")
@click.option("--cell", metavar="CELL", help="Only this cell: its number, id or call_id.")
@json_option
def command(name: str, folder: str, cell: str | None, as_json: bool) -> None:
    """Save a session's scripts and a masked recording as a test."""
    with open_inspector() as inspector:
        saved = inspector.save_test(name, folder, cell)
    if as_json:
        print_json(saved)
        return
    written = f"{count(len(saved['scripts']), 'script')} and a recording"
    click.echo(visible(f"Wrote {written} to {folder}, with {count(saved['secrets_masked'], 'secret')} masked."))
    click.echo(visible(f"To check:        {saved['command']}\nTo record again: {saved['update_command']}"))
