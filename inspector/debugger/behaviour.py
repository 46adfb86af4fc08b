"""What a run of a script did, as far as a test cares, and the diff between two runs."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import unified_diff
from hashlib import sha256
from itertools import islice

from inspector.debugger.answers import comparable
from inspector.timeline.arguments import canonical
from inspector.timeline.events import CallStarted, CellEnded, Event, Notified, OutputAdded, StoreWritten
from inspector.timeline.labels import without_stack
from inspector.timeline.text import JsonText, count, dump_json, to_bytes
from inspector.timeline.values import COMMITTING, Status

_CONTEXT_LINES = 3
_MAX_COMPARED_LINES = 2000  # difflib's time grows faster than its input
_MAX_SHOWN_LINES = 200
_MAX_INLINE = 80
_SEPARATOR = "(next output)"


@dataclass(slots=True)
class Behaviour:
    """The calls, output, stored values and ending of one cell."""

    calls: list[tuple[str, JsonText]] = field(default_factory=list)
    output: list[str] = field(default_factory=list)
    notifications: list[str] = field(default_factory=list)
    store: dict[str, JsonText] = field(default_factory=dict)
    status: Status = Status.UNFINISHED
    error: str = ""

    @property
    def call_keys(self) -> list[tuple[str, str]]:
        return [(tool, canonical(arguments)) for tool, arguments in self.calls]


def behaviour_of(events: Iterable[Event]) -> Behaviour:
    done = Behaviour()
    for event in events:
        if isinstance(event, CallStarted):
            done.calls.append((event.tool, event.arguments or "{}"))
        elif isinstance(event, OutputAdded):
            done.output.append(_shown_output(event))
        elif isinstance(event, Notified):
            done.notifications.append(event.text)
        elif isinstance(event, StoreWritten):
            done.store[event.name] = event.value or "null"
        elif isinstance(event, CellEnded):
            done.status = event.status
            done.error = without_stack(event.error or "")
    if done.status not in COMMITTING:
        done.store = {}
    return done


def differences(recorded: Behaviour, now: Behaviour) -> dict[str, list[str]]:
    """The diff's lines, for each part that differs."""
    found = {}
    if recorded.call_keys != now.call_keys:
        found["calls"] = _diff(_call_lines(recorded), _call_lines(now))
    if recorded.output != now.output:
        found["output"] = _text_diff(recorded.output, now.output)
    if recorded.notifications != now.notifications:
        found["notifications"] = _text_diff(recorded.notifications, now.notifications)
    if _store_lines(recorded) != _store_lines(now):
        found["store"] = _diff(_store_lines(recorded), _store_lines(now))
    if (recorded.status, recorded.error) != (now.status, now.error):
        found["ending"] = _diff(_ending_lines(recorded), _ending_lines(now))
    return found


def _shown_output(output: OutputAdded) -> str:
    if output.medium == "text":
        return output.value
    return f"[{output.medium} {sha256(to_bytes(comparable(output.item))).hexdigest()[:12]}]"


def _call_lines(done: Behaviour) -> list[str]:
    return [line for tool, arguments in done.calls for line in _json_lines(f"{tool} ", arguments)]


def _store_lines(done: Behaviour) -> list[str]:
    return [line for key in sorted(done.store) for line in _json_lines(f"{dump_json(key)} = ", done.store[key])]


def _ending_lines(done: Behaviour) -> list[str]:
    return f"{done.status}: {done.error}".removesuffix(": ").split("\n")


def _json_lines(label: str, text: JsonText) -> list[str]:
    indent = 2 if len(text) > _MAX_INLINE else None
    return (label + json.dumps(json.loads(text), indent=indent, sort_keys=True, ensure_ascii=False)).split("\n")


def _text_diff(recorded: list[str], now: list[str]) -> list[str]:
    """Where the lines are the same, the difference is in how they were divided among the outputs."""

    def lines(texts: list[str], separator: str) -> list[str]:
        return separator.join(texts).split("\n") if texts else []

    divided = f"\n{_SEPARATOR}\n"
    return _diff(lines(recorded, "\n"), lines(now, "\n")) or _diff(lines(recorded, divided), lines(now, divided))


def _diff(recorded: list[str], now: list[str]) -> list[str]:
    if recorded == now:
        return []
    same = next((place for place, (old, new) in enumerate(zip(recorded, now, strict=False)) if old != new), None)
    start = max((min(len(recorded), len(now)) if same is None else same) - _CONTEXT_LINES, 0)
    end = start + _MAX_COMPARED_LINES
    lines = list(_hunks(recorded[start:end], now[start:end]))
    if len(lines) > _MAX_SHOWN_LINES:
        return [*lines[:_MAX_SHOWN_LINES], f"  … and {count(len(lines) - _MAX_SHOWN_LINES, 'more line')}"]
    if recorded[end:] != now[end:]:
        lines.append("  … and more, further on")
    return lines


def _hunks(recorded: list[str], now: list[str]) -> Iterator[str]:
    for line in islice(unified_diff(recorded, now, n=_CONTEXT_LINES), 3, None):  # past the headers
        yield "  …" if line.startswith("@@") else f"{line[0]} {line[1:]}"
