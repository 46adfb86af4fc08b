import click

from inspector.cli.common import as_owner, json_option, print_json, session_argument
from inspector.database.reader import Reader
from inspector.timeline.records import Session
from inspector.workbench.control import Control
from inspector.workbench.control.files import Delete


@click.command("delete")
@session_argument
@json_option
def command(name: str, as_json: bool) -> None:
    """Delete a session, with the stored values that only it used."""

    async def delete(control: Control, reader: Reader) -> Session:
        session = reader.find_session(name)
        await control.send(Delete(session.id))
        return session

    session = as_owner(delete)
    if as_json:
        print_json({"deleted": session.id})
    else:
        click.echo(f"Deleted {session.id}  {session.title}")
