import click

from inspector.cli.common import as_owner, json_option, session_argument
from inspector.cli.printing import print_session
from inspector.database.reader import Reader
from inspector.timeline.values import Verdict
from inspector.workbench.control import Control
from inspector.workbench.control.replays import Replay


@click.command("replay")
@session_argument
@json_option
def command(name: str, as_json: bool) -> int:
    """Run a session's cells again on their recorded results.

    The replay is a new session, and calls no real tool. Exits with 1 if a cell came out differently.
    """

    async def replay(control: Control, reader: Reader) -> int:
        replayed = await control.send(Replay(reader.find_session(name).id))
        cells = print_session(reader, replayed, as_json).cells
        return int(any(cell.entry.verdict == Verdict.DIFFERENT for cell in cells))

    return as_owner(replay)
