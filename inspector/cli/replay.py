"""The `inspector replay` command."""

import click

from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
    session_argument,
)
from inspector.cli.printing import print_timeline
from inspector.timeline.values import Verdict


@click.command("replay")
@session_argument
@json_option
def command(name: str, as_json: bool) -> int:
    """Run a session's cells again on their recorded results.

    The replay is a new session, and calls no real tool. Exits with 1 if a cell came out differently.
    """
    with open_inspector() as inspector:
        replayed = inspector.replay(name)
        if as_json:
            print_json(replayed)
        else:
            print_timeline(inspector.reader, replayed["id"])
    return int(any(cell["replay"] == Verdict.DIFFERENT for cell in replayed["cells"]))
