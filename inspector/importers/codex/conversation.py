"""The model's side of one thread: its `exec` and `wait` calls, and what it was told, as cells and answers."""

import contextlib
import hashlib
import re
from dataclasses import dataclass, field
from typing import Any

from inspector.importers.codex.shapes import content_items, identifier, optional, required
from inspector.importers.json_lines import parse_json
from inspector.script.positions import error_site
from inspector.script.pragma import PragmaError, read_pragma
from inspector.timeline.answers import Answer, Budget, status_of
from inspector.timeline.events import Answered, CellEnded, CellStarted, Emit, MessageSent, Notified, OutputAdded
from inspector.timeline.text import to_bytes
from inspector.timeline.truncation import DEFAULT_MAX_TOKENS, was_cut
from inspector.timeline.values import Item, Status, dump_items, items_size

_TIME_ZONE = re.compile(r"<timezone>([\w/+-]{1,64})</timezone>", re.ASCII)
_NO_SUCH_CELL = re.compile(r"exec cell \S+ not found")
# Codex puts these in the user's mouth.
_CONTEXT = re.compile(r"\s*+(<([a-z]++_\w++|skill)[^>]*+>.*</\2>\s*$|# AGENTS\.md instructions)", re.DOTALL)
_HEADER_TOKENS = 20


@dataclass(slots=True)
class CellState:
    key: str
    source: str
    partial: bool = False
    started: bool = False
    ended: bool = False
    outputs: int = 0
    notifications: int = 0


@dataclass(slots=True)
class _Request:
    """One `exec` or `wait`."""

    tool: str
    cell: CellState
    max_tokens: int = DEFAULT_MAX_TOKENS
    output_known: bool = False
    answer_hash: int | None = None

    def cut(self, items: list[Item]) -> bool:
        return was_cut(items, min(self.max_tokens, Budget().conversation_tokens - _HEADER_TOKENS))


@dataclass(slots=True)
class Conversation:
    emit: Emit
    older_runtime: bool
    cwd: str | None = None
    time_zone: str | None = None
    title: str | None = None
    cells: dict[str, CellState] = field(default_factory=dict)
    by_runtime_id: dict[str, CellState] = field(default_factory=dict)
    _requests: dict[str, _Request] = field(default_factory=dict)

    def message(self, item: dict[str, Any], turn: str, said_now: bool = True) -> None:
        role = item.get("role")
        texts = [part.value for part in content_items(item.get("content")) if part.kind == "text"]
        if role == "user":
            for context in filter(_CONTEXT.match, texts):
                self.time_zone = zone[1] if (zone := _TIME_ZONE.search(context)) else self.time_zone
            texts = [text for text in texts if not _CONTEXT.match(text)]
        if said_now and role in ("user", "assistant") and (text := "\n".join(texts)).strip():
            self.title = self.title or (text if role == "user" else None)
            # Nothing names a message in every kind of file, so its turn and text do.
            self.emit(MessageSent(hashlib.sha256(to_bytes(f"{turn}/{role}/{text}")).hexdigest()[:24], role, text))

    def called(self, item: dict[str, Any]) -> None:
        """Note a call that the model made."""
        if item.get("type") == "custom_tool_call" and item.get("name") == "exec":
            self._exec(identifier(item, "call_id"), required(item, "input", str))
        elif item.get("type") == "function_call" and item.get("name") == "wait":
            self._wait(identifier(item, "call_id"), optional(item, "arguments", str) or "")

    def start(self, call_id: str, code: str, runtime_id: str) -> None:
        """The runtime took a script, which is `code` after its pragma was removed."""
        cell = self.cells.get(call_id) or self._exec(call_id, code, partial=True)
        self.by_runtime_id[runtime_id] = cell
        self._start(cell)

    def produced(self, call_id: str, output: list[Item]) -> None:
        """The output that went into an answer. Truncated text is no longer what the script wrote."""
        request = self._requests[call_id]
        if request.output_known or request.cut(output):
            return
        request.output_known = True
        for item in output:
            request.cell.outputs += 1
            self.emit(OutputAdded(request.cell.key, request.cell.outputs, item.kind, item.value))

    def end(self, cell: CellState, status: Status, error: str | None) -> None:
        cell.ended = True
        self.emit(CellEnded(cell.key, status, error, error_site(cell.source, error) if error else None))

    def notified(self, item: dict[str, Any]) -> None:
        if cell := self.cells.get(identifier(item, "call_id")):
            cell.notifications += 1
            text = "\n".join(part.value for part in content_items(item.get("output")))
            self.emit(Notified(cell.key, cell.notifications, text))

    def answered(self, item: dict[str, Any]) -> None:
        """An output item. A later, different copy of it is the one that the model really got."""
        call_id = identifier(item, "call_id")
        request = self._requests.get(call_id)
        items = content_items(item.get("output"))
        if not request or request.answer_hash == hash(tuple(items)):
            return
        request.answer_hash = hash(tuple(items))
        answer, cell = _read_answer(items), request.cell
        stray = request.tool == "wait" and bool(_NO_SUCH_CELL.fullmatch(answer.error or ""))
        ran = cell.started or answer.header is not None
        self._start(cell)
        self.produced(call_id, answer.output)
        self.emit(
            Answered(
                cell.key,
                call_id,
                request.tool,
                answer.status,
                answer.header,
                dump_items(answer.items),
                items_size(answer.items),
                request.max_tokens,
                truncated=request.cut(answer.items),
                stray=stray,
            )
        )
        final = answer.status != Status.RUNNING and (answer.header is not None or not ran)
        if final and not stray and not cell.ended:
            self.end(cell, answer.status, answer.error)

    def _exec(self, call_id: str, source: str, partial: bool = False) -> CellState:
        cell = self.cells[call_id] = CellState(call_id, source, partial)
        request = self._requests[call_id] = _Request("exec", cell)
        with contextlib.suppress(PragmaError):  # Codex refused it too, and its answer says so
            if (budget := read_pragma(source).max_output_tokens) is not None:
                request.max_tokens = budget
        return cell

    def _wait(self, call_id: str, arguments: str) -> None:
        with contextlib.suppress(ValueError):  # as above
            match parse_json(arguments):
                case {"cell_id": str(runtime_id)} as fields if runtime_id in self.by_runtime_id:
                    request = self._requests[call_id] = _Request("wait", self.by_runtime_id[runtime_id])
                    if type(budget := fields.get("max_tokens")) is int and budget >= 0:
                        request.max_tokens = budget

    def _start(self, cell: CellState) -> None:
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


def _read_answer(items: list[Item]) -> Answer:
    if items and (status := status_of(items[0].value)):
        return Answer(status, items[0].value, items[1:])
    interrupted = any("aborted by user" in item.value for item in items[:1])
    return Answer(Status.ABORTED if interrupted else Status.REJECTED, None, items)
