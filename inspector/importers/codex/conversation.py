"""The model's side of one thread: its `exec` and `wait` calls, and what it was told, as cells and answers."""

import contextlib
import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from inspector.importers.codex.direct_calls import CALL_TYPES, DirectCalls
from inspector.importers.codex.responses import Responses
from inspector.importers.codex.shapes import content_items, identifier, optional, remember, required
from inspector.importers.codex.turns import Turns
from inspector.importers.json_lines import items_text, parse_json
from inspector.script.positions import error_site
from inspector.script.pragma import PragmaError, read_pragma
from inspector.timeline.answers import Answer, Budget, status_of
from inspector.timeline.events import Answered, CellEnded, CellStarted, Emit, MessageSent, Notified, OutputAdded
from inspector.timeline.records import Kind
from inspector.timeline.text import to_bytes
from inspector.timeline.titles import title_of
from inspector.timeline.truncation import DEFAULT_MAX_TOKENS, was_cut
from inspector.timeline.values import Item, Status, items_size

_TIME_ZONE = re.compile(r"<timezone>([\w/+-]{1,64})</timezone>", re.ASCII)
_NO_SUCH_CELL = re.compile(r"exec cell \S+ not found")
# Codex puts these in the user's mouth.
_CONTEXT = re.compile(r"\s*+(<([a-z]++_\w++|skill)[^>]*+>.*</\2>\s*$|# AGENTS\.md instructions)", re.DOTALL)
_HEADER = re.compile(r"Script (?:running with cell ID (\S+)|\w+)\nWall time [^\n]*\nOutput:\n")
_MOST_FOR_ONE_ANSWER = Budget().conversation_tokens - 20  # less its header
# Outputs are numbered by answer, so that a source that lacks some agrees with the others on the rest.
_OUTPUTS_PER_ANSWER = 1_000_000
_LARGEST_OUTPUT_TWICE = 32 << 20  # a larger one is kept in its answer only


@dataclass(slots=True)
class CellState:
    key: str
    source: str
    partial: bool = False
    started: bool = False
    ended: bool = False
    refused: bool = False  # for its pragma, so it never ran
    numbered: bool = False
    waits: int = 0
    notifications: int = 0


@dataclass(slots=True)
class _Request:
    """One `exec` or `wait`."""

    tool: str
    cell: CellState
    number: int = 0
    max_tokens: int = DEFAULT_MAX_TOKENS
    output_known: bool = False
    answer_hash: int | None = None

    def cut(self, items: list[Item]) -> bool:
        budget = min(self.max_tokens, _MOST_FOR_ONE_ANSWER)
        # A character is at most one token, and most answers are nowhere near their budget.
        if all(item.kind == "text" for item in items) and sum([len(item.value) for item in items]) < budget - 2:
            return False
        return was_cut(items, budget)


@dataclass(slots=True)
class Conversation:
    """Turns the items of a thread's history into events. Rollouts and bundles share it."""

    emit: Emit
    older_runtime: bool
    cwd: str | None = None
    time_zone: str | None = None
    title: str | None = None  # the first request, after a sub-agent's task and nickname
    cells: dict[str, CellState] = field(default_factory=dict)
    by_runtime_id: dict[str, CellState] = field(default_factory=dict)
    _requests: dict[str, _Request] = field(default_factory=dict)
    _turn: str = ""
    _said: Counter[str] = field(default_factory=Counter)
    _request: str | None = None  # the first, as a title
    _agent: str | None = None  # a sub-agent's task and nickname
    _has_task: bool = False  # a sub-agent's later messages say less than its name
    responses: Responses = field(init=False)
    direct_calls: DirectCalls = field(init=False)
    turns: Turns = field(init=False)

    def __post_init__(self) -> None:
        self.responses = Responses(self.emit)
        self.direct_calls = DirectCalls(self.emit)
        self.turns = Turns(self.emit)

    def _name_after(self, request: str | None) -> None:
        """The first request gives the title."""
        self._request = self._request or (request and title_of(request))
        self.title = ": ".join(filter(None, [self._agent, self._request])) or self.title

    def spawned(self, spawn: dict[str, Any]) -> None:
        """The thread is a sub-agent's, whose request may be encrypted."""
        task = (optional(spawn, "agent_path", str) or "").rpartition("/")[2]
        nickname = optional(spawn, "agent_nickname", str)
        if task:
            self._agent = f"{task} ({nickname})" if nickname else task
            self._name_after(None)

    def begin_turn(self, turn: str, context_window: int | None = None, ordinal: int | None = None) -> None:
        self.turns.begin(turn, context_window, ordinal)
        if turn != self._turn:
            self._turn = turn
            self._said.clear()
            self.responses.begin_turn(turn)

    def goal_updated(self, goal: dict[str, Any]) -> None:
        objective = required(goal, "objective", str)
        self._name_after(objective)
        self.turns.goal_updated(objective, optional(goal, "status", str))

    def message(self, item: dict[str, Any], said_now: bool = True) -> None:
        role = item.get("role")
        if role not in ("user", "assistant", "agent"):
            return
        texts = _texts(item.get("content"))
        if role == "user":
            texts = self._without_context(texts)
        text = "\n".join(texts)
        if not said_now or not text.strip():
            return
        # Nothing names a message in every kind of file, so its turn and text do.
        key = hashlib.sha256(to_bytes(f"{self._turn}/{role}/{text}")).hexdigest()[:24]
        self._said[key] += 1
        if self._said[key] > 1:
            key += f"/{self._said[key]}"
        self.emit(MessageSent(key, role, text))
        if role == "assistant":
            self.responses.made(Kind.MESSAGE, key)
            self.turns.responded()
            return
        if role == "user":
            self.turns.prompted()
        if not (self._agent and self._has_task):
            self._name_after(text)
        self._has_task = True

    def delivered(self, item: dict[str, Any]) -> None:
        """An output that answers no call: Codex hands the model its goal, or another program's text, that way."""
        text = "\n".join(_texts(item.get("output")))
        if item.get("name") == "goal_objective":
            self._name_after(text)
            self.turns.goal_recalled(text)
        else:
            self.message({"role": "agent", "content": text})

    def _without_context(self, texts: list[str]) -> list[str]:
        own = []
        for text in texts:
            if not _CONTEXT.match(text):
                own.append(text)
            elif zone := _TIME_ZONE.search(text):
                self.time_zone = zone[1]
        return own

    def called(self, item: dict[str, Any]) -> CellState | None:
        """Note a call that the model made. Returns the cell, if it is a new one."""
        kind = item.get("type")
        name = item.get("name")
        self.turns.responded()
        if kind == "custom_tool_call" and name == "exec":
            cell = self._exec(identifier(item, "call_id"), required(item, "input", str))
            self.responses.made(Kind.CELL, cell.key, announced=False)
            return cell
        if kind == "function_call" and name == "wait" and (awaited := self._wait(item)):
            self.responses.made(Kind.CELL, awaited.key)
        elif kind in CALL_TYPES:
            self.responses.made(Kind.CALL, self.direct_calls.started(item))
        return None

    def start(self, call_id: str, code: str, runtime_id: str) -> CellState:
        """The runtime took a script, which is `code` after its pragma was removed."""
        cell = self.cells.get(call_id) or self._exec(call_id, code, partial=True)
        self.by_runtime_id[runtime_id] = cell
        self.announce(cell)
        return cell

    def produced(self, call_id: str, output: list[Item]) -> None:
        """The output that went into an answer. Truncated text is no longer what the script wrote."""
        request = self._requests.get(call_id)
        if not request or request.output_known or request.cut(output):
            return
        request.output_known = True
        for index, item in enumerate(output, request.number * _OUTPUTS_PER_ANSWER + 1):
            if len(item.value) <= _LARGEST_OUTPUT_TWICE:
                self.emit(OutputAdded(request.cell.key, index, item.kind, item.value))

    def end(self, cell: CellState, status: Status, error: str | None) -> None:
        self.emit(CellEnded(cell.key, status, error, error_site(cell.source, error) if error else None))
        cell.ended, cell.source = True, cell.source.partition("\n")[0][:200]  # its pragma still shifts positions

    def abort(self, cell: CellState) -> None:
        """An older Codex leaves the cell running, so a later answer may still end it."""
        if not cell.ended:
            self.emit(CellEnded(cell.key, Status.ABORTED))

    def notified(self, item: dict[str, Any]) -> None:
        if cell := self.cells.get(identifier(item, "call_id")):
            cell.notifications += 1
            text = "\n".join(part.value for part in content_items(item.get("output")))
            self.emit(Notified(cell.key, cell.notifications, text))

    def answered(self, item: dict[str, Any]) -> tuple[CellState, Answer] | None:
        """An output item. A later, different copy of it is the one that the model really got."""
        call_id = identifier(item, "call_id")
        if self.direct_calls.knows(call_id):
            self.direct_calls.ended(call_id, item)
        request = self._requests.get(call_id)
        items = content_items(item.get("output"))
        if not request or request.answer_hash == (answer_hash := hash(tuple([one.value for one in items]))):
            return None
        request.answer_hash = answer_hash
        answer = _read_answer(items)
        cell = request.cell
        stray = request.tool == "wait" and bool(_NO_SUCH_CELL.fullmatch(answer.error or ""))
        ran = cell.started or answer.header is not None
        self.announce(cell)
        self.produced(call_id, answer.output)
        size, truncated = items_size(answer.items), request.cut(answer.items)  # before its JSON takes memory too
        self.emit(
            Answered(
                cell.key,
                call_id,
                request.tool,
                answer.status,
                answer.header,
                items_text(answer.items),
                size,
                request.max_tokens,
                truncated=truncated,
                stray=stray,
            )
        )
        final = answer.status != Status.RUNNING and (answer.header is not None or not ran)
        if final and not stray and not cell.ended:
            self.end(cell, answer.status, answer.error)
        return cell, answer

    def _exec(self, call_id: str, source: str, partial: bool = False) -> CellState:
        cell = remember(self.cells, call_id, CellState(call_id, source, partial))
        request = remember(self._requests, call_id, _Request("exec", cell))
        try:
            if (budget := read_pragma(source).max_output_tokens) is not None:
                request.max_tokens = budget
        except PragmaError:
            cell.refused = True
        return cell

    def _wait(self, item: dict[str, Any]) -> CellState | None:
        call_id = identifier(item, "call_id")
        with contextlib.suppress(ValueError):  # Codex refused it too, and its answer says so
            match parse_json(optional(item, "arguments", str) or ""):
                case {"cell_id": str(runtime_id)} as fields if cell := self.by_runtime_id.get(runtime_id):
                    cell.waits += 1
                    request = remember(self._requests, call_id, _Request("wait", cell, cell.waits))
                    if type(budget := fields.get("max_tokens")) is int and budget >= 0:
                        request.max_tokens = budget
                    return cell
        return None

    def announce(self, cell: CellState) -> None:
        if not cell.started:
            cell.started = True
            self.emit(
                CellStarted(
                    cell.key,
                    cell.source,
                    cell.key,
                    partial=cell.partial,
                    time_zone=self.time_zone,
                    cwd=self.cwd,
                    older_runtime=self.older_runtime,
                )
            )
            self.responses.announced(cell.key)


def is_delivery(item: dict[str, Any]) -> bool:
    """Whether an output item answers no call."""
    return item.get("call_id") is None and item.get("name") not in (None, "exec")


def is_context(item: dict[str, Any]) -> bool:
    """Whether an item is one of the messages in which Codex describes its instructions and surroundings."""
    if item.get("role") == "user":
        texts = _texts(item.get("content"))
        return bool(texts) and all(map(_CONTEXT.match, texts))
    return item.get("role") == "developer"


def _texts(content: object) -> list[str]:
    return [part.value for part in content_items(content) if part.kind == "text"]


def _read_answer(items: list[Item]) -> Answer:
    if items and (header := _HEADER.match(items[0].value)) and (status := status_of(header[0])):
        rest = items[0].value[header.end() :]  # an answer that was flattened into one string
        return Answer(status, header[0], [Item("text", rest)] * bool(rest) + items[1:], header[1])
    interrupted = any("aborted by user" in item.value for item in items[:1])
    return Answer(Status.ABORTED if interrupted else Status.REJECTED, None, items)
