"""Answers that stand in for tools. Field names are stored in the database: add fields with defaults."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

from inspector.timeline.arguments import gist
from inspector.timeline.records import Entry
from inspector.timeline.text import JsonText, dump_json

TOOL_NAME = re.compile(r"[A-Za-z_$][\w$]*", re.ASCII)
BY_ORDER = "Its arguments fit no recorded call, so it got the result of the call in its place. No tool was called"


@dataclass(frozen=True, slots=True)
class Mock:
    """With a result the call resolves, with only an error it rejects. With neither, its answer is unknown."""

    tool: str
    result: JsonText | None = None
    error: str | None = None
    arguments: JsonText | None = None  # without them, it fits any call of the tool
    loose: bool = False  # only the command, or the names of the patched files, need be the same
    once: bool = False  # it answers one call in each cell, and the next such call gets the next mock


@dataclass(frozen=True, slots=True)
class Mocks:
    """A session's. A tool that has a mock is never really called, whatever the arguments."""

    mocks: tuple[Mock, ...] = ()
    offline: bool = False  # nor is any other tool
    by_order: bool = False  # a call that fits no mock gets the one in its place among those of its tool

    @property
    def tools(self) -> list[str]:
        return sorted({mock.tool for mock in self.mocks})

    def takes_text(self, tool: str) -> bool:
        """For a tool that only mocks offer: whether its argument is a string."""
        given = (mock.arguments or "" for mock in self.mocks if mock.tool == tool)
        return tool == "apply_patch" or any(arguments.startswith('"') for arguments in given)


def dump_mocks(mocks: Mocks) -> JsonText:
    return dump_json(asdict(mocks))


def load_mocks(text: JsonText) -> Mocks:
    fields = json.loads(text)
    return Mocks(tuple(Mock(**mock) for mock in fields["mocks"]), fields["offline"], fields.get("by_order", False))


def recorded_mocks(calls: Iterable[Entry], texts: Mapping[int, str]) -> tuple[Mock, ...]:
    """In the order in which the script made the calls. A result that is only partly on record counts as unknown."""
    mocks = []
    for call in sorted(calls, key=lambda call: call.details.get("sequence", float("inf"))):
        arguments, result, error = (texts.get(one.id) if one else None for one in (call.body, call.result, call.error))
        if call.result_is_partial:
            result = error = None
        loose = call.body_is_partial
        if loose and gist(arguments) is None:
            arguments = None
            loose = False
        mocks.append(Mock(call.name, result, error, arguments, loose, once=True))
    return tuple(mocks)
