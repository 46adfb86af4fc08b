"""The `inspector delete` command."""

import click

from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
    session_argument,
)


@click.command("delete")
@session_argument
@json_option
def command(name: str, as_json: bool) -> None:
    """Delete a session, with the stored values that only it used."""
    with open_inspector() as inspector:
        session = inspector.reader.find_session(name)
        deleted = inspector.delete(session.id)
    if as_json:
        print_json(deleted)
    else:
        click.echo(f"Deleted {session.id}  {session.title}")
