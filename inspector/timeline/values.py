"""The small values that events and records share."""

import json
import time
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Literal, NamedTuple

from inspector.timeline.text import JsonText, byte_size, dump_json


class Origin(StrEnum):
    MANUAL = "manual"
    REPLAY = "replay"
    CODEX_TRACE = "codex-trace"
    CODEX_ROLLOUT = "codex-rollout"
    CODEX_HOST = "codex-host"
    MCP = "mcp"
    ANTHROPIC = "anthropic"
    CLOUDFLARE = "cloudflare"
    OPENAI = "openai"
    PI = "pi"


RECORDED_LIVE = (Origin.MANUAL, Origin.REPLAY, Origin.CODEX_HOST, Origin.MCP)
"""The origins whose cells the inspector's own runtime ran."""


class Copy(StrEnum):
    """What a session that came from an export is of its original."""

    WHOLE = "whole"
    MASKED = "masked"


class Dialect(StrEnum):
    """The form of code mode that a script is written for."""

    CODEX = "codex"
    CLOUDFLARE = "cloudflare"
    ANTHROPIC = "anthropic"
    PI = "pi"
    PYTHON = "python"  # Anthropic's programmatic tool calling, which is only imported


class Status(StrEnum):
    """Of a cell, or of one answer to `exec` or `wait`."""

    COMPLETED = "completed"
    FAILED = "failed"
    TERMINATED = "terminated"
    RUNNING = "running"
    ABORTED = "aborted"
    UNFINISHED = "unfinished"
    REJECTED = "rejected"


COMMITTING = (Status.COMPLETED, Status.FAILED)
"""The endings that publish a cell's store writes."""


class Outcome(StrEnum):
    RESOLVED = "resolved"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    PENDING = "pending"
    UNKNOWN = "unknown"


class TurnEnding(StrEnum):
    COMPLETED = "completed"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    REVERTED = "reverted"  # the user took it back afterwards, so the model has forgotten it
    UNKNOWN = "unknown"  # it is still under way, or its end is not on record


class Notice(StrEnum):
    """What happened in a conversation besides its messages and calls."""

    INTERRUPT = "interrupt"
    ERROR = "error"
    COMPACTION = "compaction"
    REVERT = "revert"
    GOAL = "goal"
    REASONING = "reasoning"


class Evidence(StrEnum):
    RECORDED = "recorded"
    INFERRED = "inferred"
    REBUILT = "rebuilt"


class Verdict(StrEnum):
    SAME = "same"
    DIFFERENT = "different"
    INCOMPLETE = "incomplete"


class Basis(StrEnum):
    """What the results of a replayed cell rest on."""

    RECORDED = "recorded"
    RECOVERED = "recovered"  # some were worked out from the cell's output


class Approval(StrEnum):
    ONCE = "once"
    SESSION = "session"
    ALWAYS = "always"  # an answer to the guard or the allow-list; it is recorded as `SESSION`
    UNASKED = "unasked"  # nobody could be asked an optional question; it is recorded as `ONCE`
    DECLINED = "declined"


class Decider(StrEnum):
    """The part of the gate that made a decision about a call."""

    APPROVAL = "approval"
    GUARD = "guard"
    MOCK = "mock"
    DEBUGGER = "debugger"
    NETWORK = "network"  # the allow-list, whose decisions are recorded as connections


class Site(NamedTuple):
    """A place in a cell's source as written, pragma included: from 1, in UTF-16 units."""

    line: int
    column: int


@dataclass(frozen=True, slots=True)
class Item:
    """One piece of output: a text, or the URL of an image or a clip."""

    kind: Literal["text", "image", "audio"]
    value: str

    def to_json(self) -> dict[str, str]:
        return {self.kind: self.value}


def dump_items(items: list[Item]) -> JsonText:
    return dump_json([item.to_json() for item in items])


def load_items(text: JsonText) -> list[Item]:
    return [Item(kind, value) for item in json.loads(text) for kind, value in item.items()]


def items_size(items: list[Item]) -> int:
    return sum(byte_size(item.value) for item in items)


class Rank(IntEnum):
    """How good a source's evidence is. Where two disagree about a field, the higher wins."""

    REBUILT = 0
    INFERRED = 10
    OUTLINE = 15  # what telemetry says of cells and direct calls, which a rollout has more exactly
    ROLLOUT = 20
    TELEMETRY = 25
    BUNDLE = 30
    HOSTED = 40


def now() -> int:
    return time.time_ns() // 1000
