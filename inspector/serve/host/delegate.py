"""Codex as a tool source. It performs each call itself, behind its own sandbox and approvals."""

import asyncio
import itertools
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from grpclib import GRPCError, Status

from inspector.runtime.tool_source import Reply, Request, Tool
from inspector.serve.host import host_pb2 as pb
from inspector.serve.host.messages import FREEFORM, MAX_BYTES, TERSE
from inspector.timeline.text import JsonText

_DEFAULT_PENDING_CALLS = 1024
_NOT_IN_AN_IDENTIFIER = re.compile(r"^[0-9]|[^A-Za-z0-9_$]")
_check_json = msgspec.json.Decoder(msgspec.Raw).decode  # builds no value


@dataclass(slots=True, eq=False)
class Execution:
    """A cell, as Codex knows it."""

    id: str
    call_id: str
    key: str
    definitions: dict[str, pb.ToolDefinition]  # by the property on `tools`
    cell_id: str = ""
    calls_sent: int = 0  # a call that a mock or the user answers is not among them
    abandoned: bool = False  # Codex gave up its last request about the cell


@dataclass(frozen=True, slots=True)
class _Subscription:
    """A stream on which Codex takes calls."""

    tools: frozenset[tuple[str, str]]  # none means all
    calls: asyncio.Queue[pb.ToolCall | None]  # None ends the stream


class _PendingCall(NamedTuple):
    reply: asyncio.Future[Reply]
    subscription: _Subscription


def by_identifier(definitions: Iterable[pb.ToolDefinition]) -> dict[str, pb.ToolDefinition]:
    """The tools in Codex's order, under the names that a script uses. Of two with one name, the later counts."""
    return {_NOT_IN_AN_IDENTIFIER.sub("_", definition.name) or "_": definition for definition in definitions}


class Delegate:
    """The tool source of one hosted session. It sends each call to Codex, and waits for the completion."""

    def __init__(self, session_id: str, most_pending: int | None, tell: Callable[..., None]) -> None:
        """`tell` takes the fields of a `SessionEvent`."""
        self.executions: dict[str, Execution] = {}  # by key, until their last answer
        self._session_id = session_id
        self._max_pending = most_pending or _DEFAULT_PENDING_CALLS
        self._send_event = tell
        # An invocation's id is a UUID whose last digits count up, at a tenth of the cost of a random one.
        self._id_stem = str(uuid.uuid4())[:-12]
        self._numbers = itertools.count()
        self._tools: list[Tool] = []
        self._subscriptions: list[_Subscription] = []
        self._pending: dict[str, _PendingCall] = {}

    def expect(self, execution: Execution) -> None:
        """The cell that starts next."""
        self.executions[execution.key] = execution
        self._tools = [_tool(name, definition) for name, definition in execution.definitions.items()]

    async def list_tools(self) -> list[Tool]:
        return self._tools

    async def call(self, request: Request) -> Reply:
        execution = self.executions[request.cell]
        definition = execution.definitions.get(request.tool.name)
        subscription = self._subscription_to(definition.tool_name) if definition else None
        if not definition or not subscription:
            return Reply(error=f"Codex is not taking calls to {request.tool.name}.")
        if len(self._pending) >= self._max_pending:
            return Reply(error=f"Codex takes at most {self._max_pending:,} unanswered calls.")
        arguments = _input_json(request)
        if arguments and len(arguments) > MAX_BYTES:
            return Reply(error=f"The arguments are over the limit of {MAX_BYTES >> 20} MiB.")
        execution.calls_sent += 1
        invocation = f"{self._id_stem}{next(self._numbers):012x}"
        pending = _PendingCall(asyncio.get_running_loop().create_future(), subscription)
        self._pending[invocation] = pending
        subscription.calls.put_nowait(
            pb.ToolCall(
                session_id=self._session_id,
                execution_id=execution.id,
                cell_id=execution.cell_id,
                invocation_id=invocation,
                runtime_tool_call_id=f"tool-{execution.calls_sent}",
                tool_name=definition.tool_name,
                tool_kind=definition.kind,
                input_json=arguments,
                sequence=execution.calls_sent,
            )
        )
        try:
            return await pending.reply
        finally:
            if self._pending.pop(invocation, None):
                self._send_event(tool_call_cancelled=pb.ToolCallCancelled(invocation_id=invocation))

    def complete(self, completion: pb.CompleteToolCallRequest) -> None:
        """The result of a call that was cancelled meanwhile is dropped. After a malformed one, the call waits on."""
        if completion.HasField("failed"):
            reply = Reply(error=completion.failed.message)
        elif completion.HasField("succeeded"):
            result = completion.succeeded
            reply = Reply(_checked_result(result.output_json), terse=result.result_format == TERSE)
        else:
            raise GRPCError(Status.INVALID_ARGUMENT, "A completion needs a result or a failure.")
        pending = self._pending.pop(completion.invocation_id, None)
        if pending and not pending.reply.done():
            pending.reply.set_result(reply)

    @contextmanager
    def subscribe(self, tool_names: Iterable[pb.ToolName]) -> Iterator[asyncio.Queue[pb.ToolCall | None]]:
        tools = frozenset((name.namespace, name.name) for name in tool_names)
        subscription = _Subscription(tools, asyncio.Queue())
        self._subscriptions.append(subscription)
        try:
            yield subscription.calls
        finally:
            self._subscriptions.remove(subscription)
            for reply, sent_to in self._pending.values():
                if sent_to is subscription and not reply.done():
                    reply.set_result(Reply(error="Codex stopped taking calls before it answered this one."))

    def close(self) -> None:
        for subscription in self._subscriptions:
            subscription.calls.put_nowait(None)

    def _subscription_to(self, name: pb.ToolName) -> _Subscription | None:
        for subscription in self._subscriptions:
            if not subscription.tools or (name.namespace, name.name) in subscription.tools:
                return subscription
        return None


def _input_json(request: Request) -> bytes | None:
    """None if the script passed no argument, and the user has not typed one in its place."""
    if not request.has_argument and request.arguments == "{}":
        return None
    return request.arguments.encode(errors="replace")


def _checked_result(output: bytes) -> JsonText:
    try:
        _check_json(output)
        return output.decode()
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise GRPCError(Status.INVALID_ARGUMENT, f"The tool's result cannot be read: {error}") from None


def _tool(name: str, definition: pb.ToolDefinition) -> Tool:
    """Codex decides which calls may overlap, so here all may."""
    namespace = definition.tool_name.namespace
    return Tool(
        name,
        definition.description,
        server=namespace.removeprefix("mcp__") if namespace.startswith("mcp__") else None,
        parallel=True,
        freeform=definition.kind == FREEFORM,
        signature=definition.signature or None,
        hosted=True,
    )
