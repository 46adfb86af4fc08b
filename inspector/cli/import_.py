"""The `inspector import` command."""

import gc

import click

from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
)


@click.command("import")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@json_option
def command(paths: tuple[str, ...], as_json: bool) -> int:
    """Import Codex rollouts, trace bundles, pi sessions, other vendors' logs, or folders that hold them.

    With no PATH, imports the sessions in $CODEX_HOME. Importing again adds only what is new.
    """
    gc.disable()  # loading the importers makes no garbage, and looking for some would add a fifth to the time
    import inspector.workbench.imports.run  # noqa: F401
    from inspector.cli.sessions import session_line

    gc.freeze()
    gc.set_threshold(100_000)  # an import makes many objects and few cycles
    gc.enable()
    with open_inspector(warn_at_once=True) as api:
        imported = api.import_(*paths, parallel=True)
        if as_json:
            print_json(imported)
        else:
            sessions = {session.id: session for session in api.reader.sessions()}
            for session in filter(None, map(sessions.get, imported["sessions"])):
                click.echo(session_line(session))
    return 2 if "errors" in imported else 0
