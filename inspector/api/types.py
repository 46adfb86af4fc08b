"""The JSON of the commands, as typed dictionaries. docs/commands.md explains each field.

This is a public interface: add to it, never rename or remove.
"""

from typing import Any, NotRequired, TypedDict


class Position(TypedDict):
    line: int
    column: int


class Tokens(TypedDict):
    responses: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int


class Decision(TypedDict):
    by: str
    decision: str | None
    reason: str


class Edit(TypedDict):
    part: str | None
    original: str | None
    edited: str | None


class Connection(TypedDict):
    host: str
    port: int | None
    allowed: bool
    bytes_sent: int | None
    bytes_received: int | None
    reason: str | None
    error: str | None
    by_time: bool


class CallMessage(TypedDict):
    kind: str
    text: str
    at: str | None


class Call(TypedDict):
    id: str
    tool: str
    arguments: Any
    outcome: str | None
    result: Any
    error: str | None
    evidence: str
    partial: list[str]
    recovered: list[str]
    fragments: dict[str, str]
    conditional: bool
    approval: str | None
    decisions: list[Decision]
    connections: list[Connection] | None
    messages: list[CallMessage]
    edits: list[Edit]
    position: Position | None
    started_at: str | None
    duration_ms: float | None
    candidates: NotRequired[list[str]]


class Cell(TypedDict):
    id: str
    call_id: str | None
    source: str
    dialect: str
    status: str | None
    error: str | None
    output: list[dict[str, str]]
    notifications: list[str]
    calls: list[Call]
    store_writes: dict[str, Any] | None
    edits: list[Edit]
    waits: int
    tokens: int | None
    started_at: str | None
    duration_ms: float | None
    replay: NotRequired[str | None]
    replay_basis: NotRequired[str | None]
    replay_reason: NotRequired[str | None]
    replay_diff: NotRequired[str | None]
    steps: NotRequired[list[Position]]
    steps_note: NotRequired[str | None]


class Message(TypedDict):
    role: str
    text: str | None
    at: str | None


class Turn(TypedDict):
    prompt: str | None
    answer: str | None
    ending: str
    error: str | None
    cells: list[str]
    compactions: int
    tokens: Tokens | None
    started_at: str | None
    duration_ms: float | None
    failed_commands: int
    files_changed: int
    model: str | None
    effort: str | None
    commit: str | None


class SessionSummary(TypedDict):
    id: str
    title: str
    origin: str
    thread_id: str | None
    parent: str | None
    cwd: str | None
    masked: bool
    started_at: str
    cell_count: int


class Session(SessionSummary):
    cells: list[Cell]
    turns: list[Turn]
    problems: list[str]
    direct_calls: list[Call]
    unattributed_calls: list[Call]
    messages: list[Message]
    tokens: Tokens | None
    unknown_records: dict[str, int]


class Command(TypedDict):
    session: str
    cell: str | None
    cells: list[str]
    cmd: str | None
    outcome: str
    exit_code: int | None
    output: str
    duration_ms: float | None
    started_at: str | None
    cell_number: int | None
    polls: int
    output_is_exact: bool


class Diff(TypedDict):
    cell: str | None
    cell_number: int | None
    diff: str
    added: int
    removed: int
    evidence: str


class Change(TypedDict):
    path: str
    added: int
    removed: int
    cells: list[str]
    cell_numbers: list[int]
    status: str
    moved_to: str | None
    diffs: NotRequired[list[Diff]]


class Finding(TypedDict):
    kind: str
    severity: str
    cell: str | None
    call: str | None
    message: str
    advice: str
    evidence: str
    resolved: bool
    id: str
    dismissed: bool
    note: str | None


class Transfer(TypedDict):
    destination: str
    host: str | None
    channel: str
    tool: str
    program: str | None
    cell: str | None
    cell_number: int | None
    call: str
    allowed: bool | None
    bytes: int | None
    sources: list[str]
    secret: bool
    evidence: str


class Cost(TypedDict):
    cached: int
    fresh: int
    output: int


class TimeSpent(TypedDict):
    model_ms: float
    tools_ms: float
    user_ms: float


class Row(TypedDict):
    id: str
    title: str
    project: str | None
    parent: str | None
    started_at: str
    reviewed: bool
    turns: int | None
    cells: int
    duration_ms: float | None
    time: TimeSpent | None
    tokens: Tokens | None
    polling_tokens: int | None
    failed_commands: int | None
    errors: int | None
    warnings: int | None


class Example(TypedDict):
    session: str
    cell: str | None


class Period(TypedDict):
    start: str
    sessions: int
    affected: int


class Trend(TypedDict):
    direction: str
    last_seen: str
    sessions_since: int
    periods: list[Period]


class Problem(TypedDict):
    kind: str
    title: str
    sessions: list[str]
    count: int
    tokens: int | None
    cost: Cost | None
    examples: list[Example]
    suggestion: str
    trend: Trend


class Overview(TypedDict):
    sessions: list[Row]
    problems: list[Problem]
    tokens: Tokens | None
    tokens_by_day: dict[str, Cost]
    tokens_by_use: dict[str, int]
    time: TimeSpent | None


class Flow(TypedDict):
    from_call: str
    to_call: str
    from_cell_number: int | None
    to_cell_number: int | None
    store_keys: list[str]
    files: list[str]
    text: str | None
    basis: str
    kind: str
    summary: str
    explanation: str | None
    seen_by_model: bool
    strength: str
    copied_by_model: bool
    from_tool: str
    to_tool: str
    result_path: str
    argument_path: str
    route: str
    traits: list[str]
    encoding: str | None
    pieces: int
    untrusted: bool
    sensitive: bool
    verification: str | None
    verification_message: str | None


class Tool(TypedDict):
    name: str
    server: str | None
    description: str
    own_description: str
    read_only: bool
    declaration: str | None
    input_schema: Any
    output_schema: Any
    freeform: bool
    losses: list[str]
    own_name: str | None


class SearchHit(TypedDict):
    session: str
    cell: str | None
    preview: str


class Imported(TypedDict):
    sessions: list[str]
    warnings: list[str]
    errors: NotRequired[list[str]]  # if there are any: one for each path that gave nothing


class Exported(TypedDict):
    path: str
    format: str
    bytes: int
    secrets_masked: int | None


class Deleted(TypedDict):
    deleted: str


class Pruned(TypedDict):
    session_count: int
    dry_run: bool


class RecordStatus(TypedDict):
    on: bool
    receiving: bool
    problems: list[str]
    summary: str
    last_call_at: str | None
    exclude: list[str]
    keep_days: int | None


class Mock(TypedDict):
    """It has either `result` or `error`."""

    tool: str
    arguments: NotRequired[Any]
    result: NotRequired[Any]
    error: NotRequired[str]
    once: NotRequired[bool]
    loose: NotRequired[bool]


class SavedTest(TypedDict):
    scripts: list[str]
    recording: str
    command: str
    update_command: str
    secrets_masked: int


class SavedTool(TypedDict):
    path: str
    name: str
    description: str
    input_schema: dict[str, Any]
    command: str
