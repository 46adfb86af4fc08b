"""What a debugger shows, and what it can be told. Plain data, for a window in any process."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.timeline.values import Site


class Motion(StrEnum):
    CONTINUE = "continue"
    OVER = "over"
    INTO = "into"
    OUT = "out"
    TO_CALL = "to-call"
    TO_CURSOR = "to-cursor"
    BACK = "back"
    REVERSE = "reverse"


class Phase(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    ENDED = "ended"


class Span(NamedTuple):
    start: Site
    end: Site  # just behind it


class Frame(NamedTuple):
    function: str
    span: Span
    has_variables: bool


class Value(NamedTuple):
    name: str
    kind: str  # as `typeof` gives it, or null, getter, unset or error
    text: str
    size: int  # its members; -1 if that is not known before it is opened


class Variables(NamedTuple):
    scope: str
    values: list[Value]


@dataclass(frozen=True, slots=True)
class DebuggerState:
    id: str
    session: str
    cell: str
    live: bool  # the cell itself is still running; else every step is a replay
    was_live: bool  # so its debugger is with the session's owner
    phase: Phase
    headline: str
    notes: list[str]
    moves: int  # rises with each arrival
    step: int
    behind: int  # how many steps the live cell is ahead of this one
    frames: list[Frame]  # from the innermost
    calls: list[tuple[str, str]]  # in flight: the tool, and the start of its arguments
    call_count: int
    can_go_back: bool


class Hold(StrEnum):
    SCRIPT = "script"  # before it starts
    CALL = "call"
    RESULT = "result"
    UNANSWERED = "unanswered"  # a re-run's call that the recording has no answer to


class Choice(StrEnum):
    GO_ON = "go-on"  # with a text, that takes the place of the script or the arguments
    STEP = "step"  # a script goes on under the debugger
    ANSWER = "answer"  # the text is the result
    REJECT = "reject"  # the text is the error
    CALL_TOOL = "call-tool"
    END = "end"


@dataclass(frozen=True, slots=True)
class HeldTexts:
    subject: str  # the script, or the arguments
    result: str | None = None  # of an unanswered call: the part that is on record
    error: str | None = None
    obstacle: str | None = None  # why the script of a held call cannot be stepped by statement


@dataclass(frozen=True, slots=True)
class Held:
    """Something that waits for the user."""

    id: str
    session: str
    cell: str
    hold: Hold
    tool: str
    preview: str
    call: str | None = None


@dataclass(frozen=True, slots=True)
class Wait:
    """An open request for the outcome of a running cell."""

    session: str
    cell: str
    until: float  # the Unix time at which it is told that the cell is still running


class Decision(NamedTuple):
    choice: Choice
    text: str | None = None


def check_json(text: str, what: str) -> object:
    def refuse(name: str) -> None:
        raise ValueError(f"{name} is not JSON")

    try:
        return json.loads(text, parse_constant=refuse, parse_int=float)
    except (ValueError, RecursionError) as error:
        raise InspectorError(f"The {what} must be JSON, with text in double quotes: {error}.") from None
