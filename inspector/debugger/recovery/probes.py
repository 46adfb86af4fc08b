"""One run of a script on made-up results, and the choices that it met on its way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

from inspector.debugger.policy import OpenCall, Policy
from inspector.debugger.recovery.markers import ERROR, Field, Markers
from inspector.debugger.recovery.template import HoleForm
from inspector.debugger.recovery.traits import Traits
from inspector.runtime.evaluation import FieldRead
from inspector.runtime.tool_source import Reply
from inspector.timeline.events import CallStarted, Event, OutputAdded
from inspector.timeline.json_text import parse_object
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry
from inspector.timeline.text import dump_json
from inspector.timeline.values import Outcome, Status

SHELL_FIELDS = {
    "chunk_id": HoleForm.TEXT,
    "wall_time_seconds": HoleForm.DECIMAL,
    "exit_code": HoleForm.INTEGER,
    "session_id": HoleForm.INTEGER,  # in place of exit_code, while the command runs
    "original_token_count": HoleForm.INTEGER,
    "output": HoleForm.TEXT,
}
_PI_SHELL_FIELDS = {
    "output": HoleForm.TEXT,
    "truncated": HoleForm.JSON,  # it has no marker: true and false are each tried
    "exit_code": HoleForm.INTEGER,
    "wall_time_seconds": HoleForm.DECIMAL,
}
_SHELL_RESULTS = {"exec_command": SHELL_FIELDS, "write_stdin": SHELL_FIELDS, "bash": _PI_SHELL_FIELDS}
_EMPTY_TOOLS = ("apply_patch", "update_plan")
_TEXT_TOOLS = ("web__run", "shell_command", "edit", "write")
_LONGEST_PROBE = 200_000


class Option(Enum):
    """What a field is given, where that is no constant."""

    MARKER = "marker"  # it stands for every value that is not tried by itself
    LONG_MARKER = "long marker"  # longer than any length that the script compares with


class ChoiceTopic(Enum):
    """What a choice is about, where that is no field."""

    REJECTS = "rejects"
    IS_RUNNING = "is running"
    IS_TEXT = "is text"  # of a tool whose results have no known shape
    ORDER = "order"


Question: TypeAlias = tuple[int, ChoiceTopic | str]
"""A call's number and a topic or field. For `ChoiceTopic.ORDER`, the number counts the deliveries."""

Choices: TypeAlias = Mapping[Question, Any]
"""A question that is not among them gets its first option."""


class ProbeChoice(NamedTuple):
    """A question on whose answer a run depended."""

    options: Sequence[Any]
    outputs_before: int  # these do not depend on it


@dataclass(slots=True)
class Guess:
    """The reply that a run made up for one call."""

    started: CallStarted
    recorded: Entry | None
    outputs_before: int = 0
    outcome: Outcome = Outcome.UNKNOWN
    fields: dict[str, Any] = field(default_factory=dict)  # the result's, "" for all of it, or the error
    on_record: dict[str, Any] = field(default_factory=dict)
    constants: set[str] = field(default_factory=set)  # the fields that have no marker
    was_read: bool = False

    @property
    def is_shell(self) -> bool:
        return self.started.tool in _SHELL_RESULTS

    @property
    def shell_fields(self) -> dict[str, HoleForm]:
        return _SHELL_RESULTS[self.started.tool]

    def reply(self, unknown: Sequence[str]) -> Reply:
        if ERROR in self.fields:
            return Reply(error=self.fields[ERROR], unknown=tuple(unknown))
        return Reply(dump_json(self.fields.get("", self.fields)), unknown=tuple(unknown))


@dataclass(slots=True)
class Setting:
    """What all the runs of one cell share."""

    cell: RecordedCell
    traits: Traits
    markers: Markers
    text_length: int  # of a marker
    tries_orders: bool = False
    absent: tuple[str, ...] = ()  # the fields that its shell results are seen to lack

    @property
    def shows_rejections(self) -> bool:
        """Whether the cell can have come out as it did although a call that it waited for was rejected."""
        return self.traits.catches or self.traits.is_concurrent or self.cell.entry.status == Status.FAILED


def needs_guess(call: OpenCall) -> bool:
    """Whether the recording lacks any of what the script got."""
    if call.recorded and call.recorded.status == Outcome.CANCELLED:
        return False
    return not call.reply or bool(call.recorded and call.recorded.reshaped and call.started.tool in _SHELL_RESULTS)


class ProbeRun(Policy):
    """Answers each call that has no whole record with a probe, as `choices` say."""

    def __init__(self, setting: Setting, choices: Choices, in_reverse: bool = False) -> None:
        self.choices = choices
        self.met: dict[Question, ProbeChoice] = {}
        self.calls: dict[int, Guess] = {}
        self.had_a_race = False
        self.is_useless = False  # it looked into a result of unknown shape, so its output proves nothing
        self._setting = setting
        self._traits = setting.traits
        self._in_reverse = in_reverse
        self._outputs = 0
        self._deliveries = 0
        self._images = [item.value for item in setting.cell.received if item.kind == "image"]

    def guesses(self, call: OpenCall) -> bool:
        if not needs_guess(call):
            return False
        self.calls.setdefault(call.started.sequence or 0, Guess(call.started, call.recorded))
        return True

    def next_guess(self, waiting: Sequence[int], has_others: bool) -> int | None:
        options = [*waiting, None] if has_others else list(waiting)
        self._deliveries += 1
        self.had_a_race |= len(options) > 1
        if self._in_reverse:
            return options[-1]
        question = (self._deliveries, ChoiceTopic.ORDER)
        if self._setting.tries_orders:
            self._meet(question, options)
        chosen: int | None = self.choices.get(question, options[0])
        return chosen if chosen in options else options[0]

    async def answer(self, call: OpenCall) -> Reply | None:
        if not self.guesses(call):
            return call.reply
        guess = self.calls[call.started.sequence or 0]
        guess.outputs_before = self._outputs
        if call.reply:
            guess.on_record = parse_object(call.reply.result)
        self._make_up(guess, call.started.sequence or 0)
        return self.reply_for(guess)

    def reply_for(self, guess: Guess) -> Reply:
        if guess.is_shell and guess.outcome == Outcome.RESOLVED:
            return guess.reply([name for name in guess.shell_fields if name not in guess.on_record])
        return guess.reply([""])

    def allows(self, read: FieldRead, what: str) -> bool:
        guess = self.calls[read.sequence]
        guess.was_read = True
        if guess.is_shell and guess.outcome == Outcome.RESOLVED:
            for name in [read.field] if read.field else guess.shell_fields:
                self._note_read(guess, Field(read.sequence, name))
        elif isinstance(guess.fields.get(""), dict) and read.field not in ("", "probe"):
            self.is_useless = True
        return True

    def record(self, event: Event, at: int) -> int:
        self._outputs += isinstance(event, OutputAdded)
        return at

    def finish(self) -> None:
        """A script that never looked at a result may not have waited for it, and so not noticed a rejection."""
        for sequence, guess in self.calls.items():
            if guess.outcome == Outcome.RESOLVED and not guess.was_read and not _recorded_outcome(guess):
                self.met.setdefault((sequence, ChoiceTopic.REJECTS), ProbeChoice((False, True), guess.outputs_before))

    def _make_up(self, guess: Guess, sequence: int) -> None:
        tool = guess.started.tool
        guess.outcome = _recorded_outcome(guess) or self._choose_outcome(guess, sequence)
        if guess.outcome == Outcome.REJECTED:
            self._fill(guess, Field(sequence, ERROR), HoleForm.TEXT)
        elif guess.is_shell:
            self._fill_shell_result(guess, sequence)
        elif tool == "view_image":
            guess.fields = {"image_url": self._images.pop(0) if self._images else ""}
            guess.constants.add("image_url")
        elif tool not in _EMPTY_TOOLS:
            is_text = tool in _TEXT_TOOLS
            if not is_text and not tool.startswith("mcp__"):
                is_text = self._choose((sequence, ChoiceTopic.IS_TEXT), (False, True))
            self._fill(guess, Field(sequence, ""), HoleForm.TEXT if is_text else HoleForm.JSON)
            if is_text:
                self._meet((sequence, ""), self._options(HoleForm.TEXT, ""))

    def _choose_outcome(self, guess: Guess, sequence: int) -> Outcome:
        question = (sequence, ChoiceTopic.REJECTS)
        if self._setting.shows_rejections or not (guess.is_shell or guess.started.tool in _EMPTY_TOOLS):
            self._meet(question, (False, True))
        return Outcome.REJECTED if self.choices.get(question) else Outcome.RESOLVED

    def _fill_shell_result(self, guess: Guess, sequence: int) -> None:
        absent = "exit_code" if self.choices.get((sequence, ChoiceTopic.IS_RUNNING)) else "session_id"
        for name, form in guess.shell_fields.items():
            if name in guess.on_record:
                guess.fields[name] = guess.on_record[name]
            elif name != absent and name not in self._setting.absent:
                self._fill(guess, Field(sequence, name), form)

    def _fill(self, guess: Guess, where: Field, form: HoleForm) -> None:
        option = self.choices.get(where, False if where.name == "truncated" else Option.MARKER)
        if isinstance(option, Option):
            length = self._setting.text_length if where.name != "chunk_id" else 1
            if option == Option.LONG_MARKER:
                length = min(max(self._traits.numbers), _LONGEST_PROBE)
            guess.fields[where.name] = self._setting.markers.make(where, form, length)
        else:
            guess.fields[where.name] = option
            guess.constants.add(where.name)

    def _note_read(self, guess: Guess, read: Field) -> None:
        if read.name in guess.on_record:
            return
        can_go_on = "session_id" in guess.shell_fields and not guess.on_record
        if read.name in ("exit_code", "session_id") and can_go_on:
            self._meet((read.sequence, ChoiceTopic.IS_RUNNING), (False, True))
        if read.name in guess.fields:
            self._meet(read, self._options(guess.shell_fields[read.name], read.name))

    def _options(self, form: HoleForm, name: str) -> list[Any]:
        """A marker, and each value at which one of the script's branches could turn."""
        if name == "truncated":
            return [False, True]
        traits = self._traits
        options: list[Any] = [Option.MARKER]
        if name == "exit_code" and traits.tests:
            return options + sorted({0, *(code for code in traits.numbers if -1 <= code <= 255)})
        if not traits.tests_values or name in ("chunk_id", "session_id"):
            return options
        if form != HoleForm.TEXT:
            return [*options, 0] if name in self._setting.cell.source else options
        texts = {"", *traits.strings}
        if traits.trims or traits.measures:
            texts.add("\n")
        if traits.measures and max(traits.numbers, default=0) > self._setting.text_length:
            options.append(Option.LONG_MARKER)
        return options + sorted(texts)

    def _choose(self, question: Question, options: Sequence[Any]) -> Any:
        self._meet(question, options)
        return self.choices.get(question, options[0])

    def _meet(self, question: Question, options: Sequence[Any]) -> None:
        self.met.setdefault(question, ProbeChoice(options, self._outputs))


def _recorded_outcome(guess: Guess) -> Outcome | None:
    status = guess.recorded.status if guess.recorded else None
    return Outcome(status) if status in (Outcome.RESOLVED, Outcome.REJECTED) else None
