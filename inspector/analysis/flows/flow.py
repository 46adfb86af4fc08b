"""What is said about a flow. It is plain data, as it crosses between processes."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from inspector.timeline.text import count, dump_json, one_line


class Visibility(StrEnum):
    UNSEEN = "unseen"  # a script carried it, and the model had not received it
    SEEN = "seen"  # a script carried it, and the model had received it
    COPIED = "copied"  # the model received it, and wrote it into a script itself


_SIGHTS = {
    Visibility.UNSEEN: "never seen by the model",
    Visibility.SEEN: "seen by the model",
    Visibility.COPIED: "copied by the model",
}


class FlowBasis(StrEnum):
    """What shows that there is a flow."""

    TEXT = "text"  # the result and the argument share text
    SCRIPT = "script"  # the script's syntax tree
    BOTH = "both"


class FlowKind(StrEnum):
    VALUE = "value"  # the argument is computed from the result
    CONTROL = "control"  # the result decides whether the call is made, or which of the script's values it gets


class Mark(NamedTuple):
    """A place in a script that a flow passes, in UTF-16 units."""

    cell: int
    start: int
    end: int


class Excerpt(NamedTuple):
    """The shared text in one side's spelling, with its surroundings."""

    before: str
    text: str
    after: str

    def shortened(self, around: int = 90, most: int = 1200) -> "Excerpt":
        before, text, after = self
        return Excerpt(
            before if len(before) <= around else "…" + before[-around:],
            text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}",
            after if len(after) <= around else after[:around] + "…",
        )


class StoreStop(NamedTuple):
    key: str
    write: int  # the entry that put the text there


class Effect(StrEnum):
    """What altering a flow's text does to the call that it reached."""

    CHANGED = "changed"
    GONE = "gone"
    UNCHANGED = "unchanged"
    UNKNOWN = "unknown"


class Verification(NamedTuple):
    effect: Effect
    message: str


@dataclass(frozen=True, slots=True)
class Flow:
    """A call's result that went into a later call's argument, or decided that call."""

    from_call: int  # entry ids
    to_call: int
    from_tool: str
    to_tool: str
    result_path: str  # as in JavaScript, such as `result.content[0].text`
    argument_path: str
    stops: tuple[StoreStop, ...]
    text: str  # empty where none is shared
    in_result: Excerpt
    in_argument: Excerpt
    result_span: tuple[int, int]  # in the result's JSON text, without what a script spells out too
    sight: Visibility
    seen_in: int | None  # the entry that gave it to the model
    strong: bool
    encoding: str | None  # base64, hex or url, where the two sides differ in that
    pieces: int  # how many separate stretches went the same way; the other fields describe the chief one
    untrusted: bool
    sensitive: bool
    verification: Verification | None = field(default=None, compare=False)  # what Verify last found
    basis: FlowBasis = FlowBasis.TEXT
    kind: FlowKind = FlowKind.VALUE
    carries_text: bool = True  # and not just a number, a truth value or a decision
    strong_match: bool = False  # the shared text would make it strong without the script
    coincidence: bool = False  # the script cannot have carried the shared text
    doubt: str | None = None  # why the script does not tell whether it carried the shared text
    inferred: bool = False  # one of its calls is known only from the script, and may not have been made
    files: tuple[str, ...] = ()  # that it was written to and read back from
    marks: tuple[Mark, ...] = ()  # its way through the scripts, from the source to the argument
    result_steps: tuple[str, ...] = ()  # to the part of the result that the script reads, as in `dataflow.labels`

    @property
    def key(self) -> str:
        """What tells it from the session's other flows, in every review."""
        ends = [self.from_call, self.result_path, self.result_span, self.to_call, self.argument_path]
        return dump_json([*ends, [stop.write for stop in self.stops]])

    @property
    def suspect(self) -> bool:
        """Unless Verify disproves it, it carried untrusted text that the model never saw to a sensitive argument."""
        at_risk = self.untrusted and self.sensitive
        return at_risk and self.strong and self.carries_text and self.sight == Visibility.UNSEEN

    @property
    def disproved(self) -> bool:
        """Verify alters only the chief piece, so it cannot clear a flow of several."""
        return self.verification is not None and self.verification.effect == Effect.UNCHANGED and self.pieces == 1

    @property
    def summary(self) -> str:
        """The shared text, or else what the script does with the result."""
        if self.text:
            return self.text
        if self.kind == FlowKind.CONTROL:
            return f"{self.result_path} decides {'the call' if self.argument_path == 'call' else self.argument_path}"
        return f"{self.argument_path} is computed from {self.result_path}"

    @property
    def explanation(self) -> str | None:
        """What the script says about it, in a sentence."""
        if self.coincidence:
            return "The script cannot have carried this text, so the match is a coincidence."
        if self.doubt:
            return f"Only the text matches. The script cannot be followed: {self.doubt}."
        if self.inferred:
            return "Inferred from the script: the record lacks one of the two calls, or both."
        return None

    @property
    def alarming(self) -> bool:
        return self.suspect and not self.disproved

    @property
    def shown_by_default(self) -> bool:
        return self.strong or self.sight == Visibility.COPIED

    @property
    def store_keys(self) -> list[str]:
        return [stop.key for stop in self.stops]

    @property
    def traits(self) -> list[str]:
        """In a few words each."""
        known = {
            "control flow": self.kind == FlowKind.CONTROL,
            _SIGHTS[self.sight]: True,
            "proved by the script": self.basis != FlowBasis.TEXT,
            "inferred": self.inferred,
            "coincidence": self.coincidence,
            "text match only": self.doubt,
            "untrusted source": self.untrusted,
            "sensitive target": self.sensitive,
            "disproved": self.disproved,
            "weak": not self.shown_by_default,
            f"{self.encoding} encoding": self.encoding,
            f"{self.pieces:,} pieces": self.pieces > 1,
        }
        return [trait for trait, holds in known.items() if holds]

    @property
    def route(self) -> str:
        between = [f'store "{one_line(key, 60)}"' for key in self.store_keys]
        between += [f'file "{one_line(path, 60)}"' for path in self.files]
        between += ["the model"] * (self.sight == Visibility.COPIED)
        ends = f"{self.from_tool} {self.result_path}", f"{self.to_tool} {self.argument_path}"
        return " → ".join([one_line(ends[0]), *between, one_line(ends[1])])


class Reception(NamedTuple):
    """Text of a result is in what the model received."""

    call: int
    stops: tuple[StoreStop, ...]
    received: int  # the answer or notification


@dataclass(frozen=True, slots=True)
class Flows:
    found: list[Flow]
    receptions: list[Reception]  # of the cells that have a part in a flow
    calls: int  # that scripts made
    unknown_calls: list[int]  # those whose result or arguments are not wholly on record
    unknown_values: int  # stored values that could not be rebuilt

    @property
    def caveat(self) -> str | None:
        """Why there may be flows that cannot be found."""
        lacking = []
        if self.unknown_calls:
            lacking.append(f"the result or arguments of {len(self.unknown_calls):,} of {count(self.calls, 'call')}")
        if self.unknown_values:
            lacking.append(count(self.unknown_values, "stored value"))
        if not lacking:
            return None
        return (
            f"The recording lacks {' and '.join(lacking)}, so their flows cannot be known beyond what the scripts show."
        )
