import gc
from contextlib import closing
from pathlib import Path

import click

from inspector.cli.common import json_option, print_json, warn
from inspector.config.locations import inspector_home
from inspector.timeline.text import count


@click.command("import")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@json_option
def command(paths: tuple[str, ...], as_json: bool) -> int:
    """Import Codex rollouts, trace bundles, Anthropic's and Cloudflare's logs, or folders that hold them.

    With no PATH, imports the sessions in $CODEX_HOME. Importing again adds only what is new.
    """
    gc.disable()  # loading these makes no garbage, and looking for some would add a fifth to the time
    from inspector.cli.sessions import session_line
    from inspector.database.connection import Database
    from inspector.database.reader import Reader
    from inspector.workbench.importing import import_paths

    gc.freeze()
    gc.enable()
    # No window waits here, so the import needs no owner to run it in another process.
    with closing(Database(inspector_home())) as database:
        imported = import_paths(database, [Path(path) for path in paths], lambda done: None, parallel=True)
        sessions = {} if as_json else {session.id: session for session in Reader(database).sessions()}
    for message in (*imported.warnings, *imported.errors):
        warn(message.replace("\n", " "))
    if imported.left_out:
        warn(
            f"Left out {count(imported.left_out, 'session')} that you deleted or pruned. "
            "To get one back, name its file: inspector import FILE"
        )
    if as_json:
        print_json({"sessions": imported.sessions, "warnings": imported.warnings + imported.errors})
    for session in filter(None, map(sessions.get, imported.sessions)):
        click.echo(session_line(session))
    return 2 if imported.errors else 0
