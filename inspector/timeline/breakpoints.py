"""Where the user wants a script to stop."""

import hashlib
import re
from dataclasses import dataclass
from enum import StrEnum

from inspector.timeline.filters import parse_filter
from inspector.timeline.labels import describe_call, failure_in
from inspector.timeline.records import Entry, Kind, Payload
from inspector.timeline.text import JsonText, byte_size, to_bytes
from inspector.timeline.values import Evidence, Outcome, Site

_LINE_END = re.compile("\r\n|[\r\u2028\u2029]")


class Trigger(StrEnum):
    STATEMENT = "statement"
    STORE = "store"
    CALL = "call"  # before it is made
    RESULT = "result"  # before the script gets it


def script_digest(source: str) -> str:
    """Tells a script by its text, so that its breakpoints hold wherever it runs or ran."""
    return hashlib.sha256(to_bytes(_LINE_END.sub("\n", source))).hexdigest()[:24]


@dataclass(frozen=True, slots=True)
class Breakpoint:
    trigger: Trigger
    target: str  # a script's digest, a store key, or a filter
    site: Site | None = None
    condition: str = ""
    enabled: bool = True
    label: str = ""  # the start of its statement


@dataclass(frozen=True, slots=True)
class CallFacts:
    """A call as far as it has come."""

    tool: str
    arguments: JsonText
    result: JsonText | None = None
    error: str | None = None
    duration: int | None = None  # none before its end


@dataclass(frozen=True, slots=True)
class Breakpoints:
    items: tuple[Breakpoint, ...] = ()
    on_debugger: bool = False
    on_error: bool = False

    def of(self, trigger: Trigger) -> list[Breakpoint]:
        return [one for one in self.items if one.enabled and one.trigger == trigger]

    def in_script(self, source: str) -> list[Breakpoint]:
        on_statements = self.of(Trigger.STATEMENT)
        digest = script_digest(source) if on_statements else None
        return [one for one in on_statements if one.target == digest]

    def catch(self, trigger: Trigger, call: CallFacts) -> bool:
        if not (filters := [parse_filter(one.target) for one in self.of(trigger)]):
            return False
        entry = _as_entry(call)
        texts = list(filter(None, [call.arguments, call.result, call.error]))
        return any(one.matches(entry, lambda _: texts) for one in filters)


def _as_entry(call: CallFacts) -> Entry:
    def sized(text: str | None) -> Payload | None:
        return None if text is None else Payload(0, byte_size(text))

    failure = call.error or (call.result and failure_in(call.result))
    outcome = Outcome.RESOLVED if call.error is None else Outcome.REJECTED
    return Entry(
        id=0,
        kind=Kind.CALL,
        key="",
        cell=None,
        at=0,
        ended_at=call.duration,
        name=call.tool,
        status=Outcome.PENDING if call.duration is None else outcome,
        label=describe_call(call.tool, call.arguments)[0],
        body=sized(call.arguments),
        result=sized(call.result),
        error=sized(call.error),
        site=None,
        evidence=Evidence.RECORDED,
        child_count=0,
        details={"failure": failure} if failure else {},
    )
