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
    """Text that went from a call's result into a later call's argument."""

    from_call: int  # entry ids
    to_call: int
    from_tool: str
    to_tool: str
    result_path: str  # as in JavaScript, such as `result.content[0].text`
    argument_path: str
    stops: tuple[StoreStop, ...]
    text: str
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

    @property
    def key(self) -> str:
        """What tells it from the session's other flows, in every review."""
        ends = [self.from_call, self.result_path, self.result_span, self.to_call, self.argument_path]
        return dump_json([*ends, [stop.write for stop in self.stops]])

    @property
    def suspect(self) -> bool:
        """By its text alone, it carried untrusted text that the model never saw to a sensitive argument."""
        return self.strong and self.sight == Visibility.UNSEEN and self.untrusted and self.sensitive

    @property
    def disproved(self) -> bool:
        """Verify alters only the chief piece, so it cannot clear a flow of several."""
        return self.verification is not None and self.verification.effect == Effect.UNCHANGED and self.pieces == 1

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
            _SIGHTS[self.sight]: True,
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
        return f"The recording lacks {' and '.join(lacking)}, so their flows cannot be known." if lacking else None
