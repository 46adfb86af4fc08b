"""Codex as a tool source. It performs each call itself, behind its own sandbox and approvals."""

import asyncio
import itertools
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from grpclib import GRPCError, Status

from inspector.runtime.tool_source import Reply, Request, Tool
from inspector.serve.host.messages import FREEFORM, MAX_BYTES, TERSE, Message, make

_DEFAULT_PENDING_CALLS = 1024


@dataclass(slots=True, eq=False)
class Execution:
    """A cell, as Codex knows it."""

    id: str
    call_id: str
    key: str
    definitions: dict[str, Message]
    cell_id: str = ""
    calls_sent: int = 0  # a call that a mock or the user answers is not among them
    abandoned: bool = False  # Codex gave up its last request about the cell


@dataclass(frozen=True, slots=True)
class _Subscription:
    tools: frozenset[tuple[str, str]]  # none means all
    calls: asyncio.Queue[Message]


class Delegate:
    def __init__(self, session_id: str, most_pending: int | None, tell: Callable[..., None]) -> None:
        self.executions: dict[str, Execution] = {}  # by key, until their last answer
        self._session_id, self._most_pending, self._tell = session_id, most_pending or _DEFAULT_PENDING_CALLS, tell
        self._id_stem, self._numbers = str(uuid.uuid4())[:-12], itertools.count()  # UUIDs, at a tenth of the cost
        self._tools: list[Tool] = []
        self._subscriptions: list[_Subscription] = []
        self._pending: dict[str, tuple[asyncio.Future[Reply], _Subscription]] = {}

    def expect(self, execution: Execution) -> None:
        """The cell that starts next."""
        self.executions[execution.key] = execution
        self._tools = [_tool(execution.definitions[name]) for name in sorted(execution.definitions)]

    async def list_tools(self) -> list[Tool]:
        return self._tools

    async def call(self, request: Request) -> Reply:
        execution, arguments = self.executions[request.cell], request.arguments.encode(errors="replace")
        definition = execution.definitions.get(request.tool.name)
        if not definition or not (subscription := self._subscription_to(definition.tool_name)):
            return Reply(error=f"Codex is not taking calls to {request.tool.name}.")
        if len(self._pending) >= self._most_pending:
            return Reply(error=f"Codex takes at most {self._most_pending:,} unanswered calls.")
        if len(arguments) > MAX_BYTES:
            return Reply(error=f"The arguments are over the limit of {MAX_BYTES >> 20} MiB.")
        execution.calls_sent += 1
        invocation, reply = f"{self._id_stem}{next(self._numbers):012x}", asyncio.get_running_loop().create_future()
        self._pending[invocation] = reply, subscription
        subscription.calls.put_nowait(
            make(
                "ToolCall",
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
            answer: Reply = await reply
            return answer
        finally:
            if self._pending.pop(invocation, None):
                self._tell(tool_call_cancelled={"invocation_id": invocation})

    def complete(self, completion: Message) -> None:
        """The result of a call that was cancelled meanwhile is dropped."""
        if completion.HasField("failed"):
            answer = Reply(error=completion.failed.message)
        elif output := completion.succeeded.output_json:
            answer = Reply(output.decode(errors="replace"), terse=completion.succeeded.result_format == TERSE)
        else:
            raise GRPCError(Status.INVALID_ARGUMENT, "A completion needs a result or a failure.")
        reply, _ = self._pending.pop(completion.invocation_id, (None, None))
        if reply and not reply.done():
            reply.set_result(answer)

    @contextmanager
    def subscribe(self, tool_names: list[Message]) -> Iterator[asyncio.Queue[Message]]:
        subscription = _Subscription(frozenset((one.namespace, one.name) for one in tool_names), asyncio.Queue())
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

    def _subscription_to(self, name: Message) -> _Subscription | None:
        wanted = name.namespace, name.name
        return next((one for one in self._subscriptions if not one.tools or wanted in one.tools), None)


def _tool(definition: Message) -> Tool:
    """Codex decides which calls may overlap, so here all may."""
    server = definition.tool_name.namespace
    return Tool(
        definition.name,
        definition.description,
        server=server.removeprefix("mcp__") if server.startswith("mcp__") else None,
        parallel=True,
        freeform=definition.kind == FREEFORM,
        signature=definition.signature or None,
    )
