"""What a run on a recording does where the recording has no answer."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.runtime.evaluation import DebugReport, FieldRead
from inspector.runtime.tool_source import Reply
from inspector.timeline.events import CallStarted, Event
from inspector.timeline.records import Entry


class OpenCall(NamedTuple):
    """A call that the script is waiting for."""

    started: CallStarted
    recorded: Entry | None
    reply: Reply | None  # none unless the whole of it is on record


class Policy:
    """Decides what happens at a call with no recorded answer. This one is a replay's: the script stops there."""

    # Whether a user watches the run. Then it has no timeout, and may go on past the end of the recording.
    interactive = False

    async def answer(self, call: OpenCall) -> Reply | None:
        """Called when a call is due. Without a reply the script stops."""
        return call.reply

    def guesses(self, call: OpenCall) -> bool:
        """Whether `answer` makes up the reply to this call, in the search for what it was."""
        return False

    def next_guess(self, waiting: Sequence[int], has_others: bool) -> int | None:
        """Which of the guessed calls ends next. None for what the recording has next, if it `has_others`."""
        return waiting[0]

    def allows(self, read: FieldRead, what: str) -> bool:
        """Called when the script reads an unknown field, which `what` names. Unless that is allowed, it stops."""
        return False

    def record(self, event: Event, at: int) -> int:
        """Called with each event as it happens. Returns the time to give it, which may be later."""
        return at

    def take(self, report: DebugReport) -> None:
        """Called for a script that runs under the debugger."""

    async def keep_up(self) -> None:
        """Called between batches of events, to slow down a script that floods whoever records them."""
