"""The `inspector sessions` command."""

import click

from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
    warn,
)
from inspector.timeline.records import Session
from inspector.timeline.text import count, format_time


def session_line(session: Session) -> str:
    cells = "not read" if session.awaits_import else count(session.cell_count, "cell")
    return f"{session.id}  {format_time(session.started_at)}  {session.origin:12} {cells:>10}  {session.title}"


@click.command("sessions")
@json_option
def command(as_json: bool) -> None:
    """List the sessions, newest first."""
    with open_inspector() as inspector:
        if as_json:
            print_json(inspector.sessions())
            return
        sessions = inspector.reader.sessions()
    if sessions:
        click.echo("\n".join(map(session_line, sessions)))
    else:
        warn("No sessions yet. `inspector import` and `inspector run` make them.")
