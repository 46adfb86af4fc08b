import click

from inspector.cli.common import as_owner, json_option, print_json, warn
from inspector.cli.sessions import session_line
from inspector.database.reader import Reader
from inspector.workbench.control import Control, Import


@click.command("import")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@json_option
def command(paths: tuple[str, ...], as_json: bool) -> int:
    """Import Codex trace bundles, or folders that hold them.

    With no PATH, looks in $CODEX_HOME. Importing again adds only what is new.
    """

    async def bring_in(control: Control, reader: Reader) -> int:
        imported = await control.send(Import(list(paths)))
        for message in (*imported.warnings, *imported.errors):
            warn(message.replace("\n", " "))
        if as_json:
            print_json({"sessions": imported.sessions, "warnings": imported.warnings + imported.errors})
        else:
            for session in filter(None, map(reader.session, imported.sessions)):
                click.echo(session_line(session))
        return 2 if imported.errors else 0

    return as_owner(bring_in)
