"""What happens in a session. The runtime, replay and importers all emit these.

Class and field names are stored in the database: add fields with defaults, and never rename one.
`cell` and `call` are keys that are unique in a session; `index` counts one kind of event within its cell.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from inspector.timeline.text import JsonText
from inspector.timeline.values import Approval, Basis, Decider, Item, Notice, Outcome, Site, Status, TurnEnding, Verdict
from inspector.timeline.values import Rank as Rank
from inspector.timeline.values import now as now

EditedPart: TypeAlias = Literal["script", "arguments", "result"]


@dataclass(frozen=True, slots=True)
class RuntimeStarted:
    """A new process took the thread up, with an empty store."""

    key: str


@dataclass(frozen=True, slots=True)
class TurnStarted:
    """The agent began a turn. It is emitted again when more is known of the turn's settings."""

    key: str
    model: str | None = None
    effort: str | None = None
    commit: str | None = None
    branch: str | None = None
    context_window: int | None = None  # in tokens
    ordinal: int | None = None  # its place in the thread's history, which a revert can refer to


@dataclass(frozen=True, slots=True)
class TurnEnded:
    key: str
    ending: TurnEnding
    error: str | None = None


@dataclass(frozen=True, slots=True)
class NoticeGiven:
    """Something that happened in the conversation, such as a compaction."""

    key: str
    notice: Notice
    text: str | None = None
    status: str | None = None  # of a goal, or the reason for an interrupt


@dataclass(frozen=True, slots=True)
class TurnsReverted:
    """The user took turns back: those in `turns`, and the earlier ones whose ordinal is at least `from_ordinal`."""

    key: str
    turns: tuple[str, ...] = ()
    from_ordinal: int | None = None


@dataclass(frozen=True, slots=True)
class MessageSent:
    key: str
    role: str
    text: str
    undated: bool = False  # the source has no times, so its time only gives its place in the order


@dataclass(frozen=True, slots=True)
class ProblemNoted:
    """Something outside a script's own events that its reader should know, such as a server that died."""

    key: str
    cell: str | None
    text: str
    site: Site | None = None


@dataclass(frozen=True, slots=True)
class CellStarted:
    cell: str
    source: str
    call_id: str | None = None
    partial: bool = False  # the source may lack its pragma line
    dialect: str = "codex"
    catalog: JsonText | None = None
    seed: int | None = None  # known only when our runtime ran the cell, and then so is all else that it did
    time_zone: str | None = None
    cwd: str | None = None
    older_runtime: bool = False
    undated: bool = False
    file: str | None = None  # the name of the file that the user ran


@dataclass(frozen=True, slots=True)
class ScriptReplaced:
    """The user fixed a cell's script before it ran."""

    cell: str
    source: str


@dataclass(frozen=True, slots=True)
class CallStarted:
    cell: str | None
    call: str
    sequence: int | None
    tool: str
    arguments: JsonText | None
    site: Site | None = None
    partial: bool = False
    direct: bool = False  # the model made it, outside any cell
    candidates: tuple[str, ...] | None = None  # the cells that may have made it, when its owner is not known
    untimed: bool = False  # only its end is on record
    undated: bool = False


@dataclass(frozen=True, slots=True)
class CallInferred:
    """A call that the script spells out. `number` counts the script's call sites."""

    cell: str
    number: int
    sequence: int | None
    tool: str
    arguments: JsonText | None
    site: Site
    partial: bool = False
    conditional: bool = False
    failure: str | None = None  # as what the script printed or threw shows it


@dataclass(frozen=True, slots=True)
class CallsRuledOut:
    """These call sites stand for no inferred call: a record has taken their place, or they never ran."""

    cell: str
    numbers: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class CallDecided:
    cell: str
    call: str
    tool: str
    approval: Approval
    reason: str
    by: str = Decider.APPROVAL


@dataclass(frozen=True, slots=True)
class CallMessage:
    """What an MCP server sent about a call besides its result, or the user's answer to its question."""

    cell: str
    call: str
    index: int  # from 1, within the call
    topic: str  # progress, log, question, answer, late-answer, or a note of ours
    text: str


@dataclass(frozen=True, slots=True)
class Edited:
    """The user changed a cell's script, or a call's arguments or result. `value` took the place of `original`.

    A call's own arguments stay those that the script passed, and its result is the one that the script got.
    """

    cell: str
    call: str | None
    part: EditedPart
    tool: str
    value: str
    original: str | None


@dataclass(frozen=True, slots=True)
class CallEnded:
    """With a result, the script's promise resolved. That holds for a declined MCP call too, which is `rejected`."""

    call: str
    outcome: Outcome
    result: JsonText | None = None
    error: str | None = None
    partial: bool = False
    reshaped: bool = False  # the script got these values, but perhaps more fields around them
    terse: bool = False  # `text(result)` left out `content` that only repeated `structuredContent`
    changes: JsonText | None = None  # what a patch did to each file, as Codex recorded it


@dataclass(frozen=True, slots=True)
class ConnectionDecided:
    """A proxy allowed or refused a connection. Ours emits it again, with the sizes, when the connection has closed.

    Codex's names no call, so only the time says which one made it.
    """

    key: str
    host: str
    port: int | None
    allowed: bool
    reason: str | None = None
    cell: str | None = None
    call: str | None = None
    bytes_sent: int | None = None
    bytes_received: int | None = None
    failure: str | None = None  # why an allowed host was not reached


@dataclass(frozen=True, slots=True)
class NetworkWatched:
    """A call's command has no way out but our proxy, so each of its connections is on record."""

    call: str


@dataclass(frozen=True, slots=True)
class CallRecovered:
    """What a cell's script and output settle about one of its calls. It gives way to anything that a source says later.

    In `recovered`, `unknown` and `fragments`, "" stands for a result that is no object, or for an error.
    """

    cell: str
    call: str
    sequence: int | None
    tool: str
    arguments: JsonText | None  # none if they are on record, or not settled
    site: Site | None
    outcome: Outcome
    result: JsonText | None = None  # its recorded and its recovered fields
    error: str | None = None
    recovered: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    fragments: JsonText | None = None  # the surviving text of some unknown fields, by field
    ended_at: int | None = None  # of a call that has no record: it only gives its place in the order


@dataclass(frozen=True, slots=True)
class TimerFired:
    cell: str
    timer: int


@dataclass(frozen=True, slots=True)
class ClockRead:
    """`readings` lists [n, milliseconds] for each nth look at the clock that saw a new time."""

    cell: str
    index: int
    readings: JsonText


@dataclass(frozen=True, slots=True)
class OutputAdded:
    cell: str
    index: int
    medium: Literal["text", "image", "audio"]
    value: str
    site: Site | None = None

    @property
    def item(self) -> Item:
        return Item(self.medium, self.value)


@dataclass(frozen=True, slots=True)
class Notified:
    cell: str
    index: int
    text: str
    site: Site | None = None


@dataclass(frozen=True, slots=True)
class StoreRead:
    cell: str
    index: int
    name: str
    found: bool
    site: Site | None = None


@dataclass(frozen=True, slots=True)
class StoreWritten:
    """Without a cell, the value was put there from outside, and counts at once. Without a value, it is unknown."""

    cell: str | None
    index: int
    name: str
    value: JsonText | None
    site: Site | None = None
    doubt: str | None = None  # why a rebuilt value may not be the original
    committed_at: int | None = None  # of a rebuilt value: a file tells only when the cell's end was noticed
    removed: bool = False  # the user took the key out of the store


@dataclass(frozen=True, slots=True)
class Answered:
    """What one `exec` or `wait` gave the model."""

    cell: str
    key: str
    tool: str
    status: Status
    header: str | None
    items: JsonText  # after truncation, with the error item
    size: int
    max_tokens: int | None = None
    conversation_tokens: int | None = None
    taken: int | None = None  # how many outputs it consumed
    truncated: bool = False
    cut: str | None = None  # the text that truncation removed
    stray: bool = False  # aimed at a cell that had already given its last answer


@dataclass(frozen=True, slots=True)
class CellEnded:
    cell: str
    status: Status
    error: str | None = None
    site: Site | None = None
    fault: bool = False  # a limit or the worker's death ended it, not the script


@dataclass(frozen=True, slots=True)
class TokensUsed:
    """One response of the model. `made` has the entry keys of what bears its cost."""

    key: str
    input_tokens: int
    cached_tokens: int  # part of the input
    output_tokens: int
    made: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class UnknownRecord:
    key: str
    name: str
    text: str


@dataclass(frozen=True, slots=True)
class ReplayJudged:
    cell: str
    verdict: Verdict
    reason: str | None = None
    basis: Basis | None = None


Event: TypeAlias = (
    RuntimeStarted
    | TurnStarted
    | TurnEnded
    | NoticeGiven
    | TurnsReverted
    | MessageSent
    | ProblemNoted
    | CellStarted
    | ScriptReplaced
    | CallStarted
    | CallInferred
    | CallsRuledOut
    | CallDecided
    | CallMessage
    | Edited
    | CallEnded
    | ConnectionDecided
    | NetworkWatched
    | CallRecovered
    | TimerFired
    | ClockRead
    | OutputAdded
    | Notified
    | StoreRead
    | StoreWritten
    | Answered
    | CellEnded
    | TokensUsed
    | UnknownRecord
    | ReplayJudged
)
Emit: TypeAlias = Callable[[Event], None]


class Source(NamedTuple):
    """One file or one live run that tells about a session."""

    name: str
    rank: Rank


class Stamped(NamedTuple):
    """An event with its time, in microseconds since the epoch, and its place in its source."""

    event: Event
    at: int
    position: int
    part: int = 0
