"""The run that checks a solution."""

from collections.abc import Mapping

from inspector.debugger.recovery.agreement import Reading, Settled
from inspector.debugger.recovery.markers import Field
from inspector.debugger.recovery.probes import Choices, Guess, ProbeRun, Setting
from inspector.runtime.evaluation import FieldRead
from inspector.runtime.tool_source import Reply
from inspector.timeline.events import Event
from inspector.timeline.values import Outcome

_OUTCOME = "(outcome)"  # as an unknown field, it counts as read when the reply is delivered


class CheckRun(ProbeRun):
    """Answers calls with what a solution read from the output, and notes when the script first uses more than is known.

    A field that the solution says nothing of gets a stand-in. That differs from its marker, so that whatever is
    computed from it differs between the two runs.
    """

    def __init__(
        self, setting: Setting, choices: Choices, readings: Mapping[Field, Reading], settled: Mapping[int, Settled]
    ) -> None:
        super().__init__(setting, choices)
        self.settled = settled
        self.certain_events: int | None = None  # how many came before it read an unknown field, if it did
        self._readings = readings
        self._events = 0

    def reply_for(self, guess: Guess) -> Reply:
        sequence = guess.started.sequence or 0
        for name in guess.fields.keys() - guess.on_record.keys() - guess.constants:
            reading = self._readings.get(Field(sequence, name))
            guess.fields[name] = reading.value if reading else _stand_in(guess.fields[name])
        settled = self.settled.get(sequence, Settled())
        if settled.outcome == Outcome.UNKNOWN and self._setting.shows_rejections:
            return guess.reply(["", _OUTCOME])
        return guess.reply(settled.unknown)

    def allows(self, read: FieldRead, what: str) -> bool:
        if self.certain_events is None:
            self.certain_events = self._events
        return True

    def record(self, event: Event, at: int) -> int:
        self._events += 1
        return at


def _stand_in(marker: object) -> object:
    if isinstance(marker, str):
        return "?\n?"
    return marker + 10_001 if isinstance(marker, int | float) else {}
