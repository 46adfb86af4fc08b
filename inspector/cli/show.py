"""The `inspector show` command."""

import click

from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
    session_argument,
)
from inspector.cli.printing import print_recording


@click.command("show")
@session_argument
@json_option
def command(name: str, as_json: bool) -> None:
    """Print a session's timeline, turn by turn.

    SESSION is an id, a unique prefix of one, a Codex thread id, or `last`.
    """
    with open_inspector() as inspector:
        if as_json:
            print_json(inspector.show(name))
        else:
            session = inspector.find(name)
            print_recording(session, inspector.recording(session))
