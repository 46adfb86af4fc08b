"""One session of the host protocol: Codex's requests about its cells, and the events that it is owed."""

import asyncio
import logging
import uuid
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from grpclib import GRPCError
from grpclib import Status as Code

from inspector.errors import InspectorError
from inspector.runtime.cell import Cell
from inspector.runtime.limits import HOSTED_LIMITS
from inspector.runtime.session import EXEC_YIELD_MS, Observed, Refused, Runtime
from inspector.serve.host import host_pb2 as pb
from inspector.serve.host.codex_host import CodexHost
from inspector.serve.host.codex_thread import CodexThread
from inspector.serve.host.delegate import Delegate, Execution, by_identifier
from inspector.serve.host.messages import MAX_BYTES, optional
from inspector.serve.host.outcomes import failure_of, outcome_of, sendable_outcome
from inspector.timeline.events import Event, Notified
from inspector.timeline.text import well_formed
from inspector.timeline.values import Status

PATIENT_YIELD_MS = 86_400_000
"""As Codex's default yield time, this only moves its deadline: a cell that nobody holds yields as usual."""

_GRACE_SECONDS = 50  # Codex drops the session 60 s after a request's yield time
_REMEMBERED = 256

log = logging.getLogger(__name__)


class _Observation(NamedTuple):
    """An `Execute` or a `Wait` that has not been answered yet."""

    task: asyncio.Task[Observed]
    cell: Cell


class GrpcSession:
    """One gRPC session. It translates Codex's requests for the runtime, and the runtime's events for Codex."""

    def __init__(self, hosting: CodexHost, most_pending: int | None) -> None:
        self.id = str(uuid.uuid4())
        self.events: asyncio.Queue[pb.SessionEvent | None] = asyncio.Queue()  # None ends its stream
        self.delegate = Delegate(self.id, most_pending, self._send_event)
        self._hosted = CodexThread(hosting, self.delegate, self._on_event)
        self._changed = hosting.notify_changed
        self._starting = asyncio.Lock()
        self._closed = False
        self._cells: dict[str, Execution] = {}
        self._observations: dict[str, _Observation] = {}  # by execution or wait id
        # Streams are not ordered against each other, so these can arrive before the request that they are about.
        self._hurried: deque[str] = deque(maxlen=_REMEMBERED)
        self._cancelled: deque[str] = deque(maxlen=_REMEMBERED)
        self._send_event(opened=pb.SessionOpened(session_id=self.id, supports_tool_catalog_signature=True))

    async def execute(self, request: pb.ExecuteRequest, send: Callable[[pb.ExecuteEvent], Awaitable[None]]) -> None:
        definitions = by_identifier(request.enabled_tools)
        execution = Execution(request.execution_id, request.tool_call_id, "", definitions)
        failure = await self._start(execution, request.source)
        if failure:
            execution.cell_id = f"refused-{uuid.uuid4().hex[:8]}"
            await send(_started(execution))
            self._close_cell(execution)
            outcome = failure_of(execution.cell_id, failure)
        else:
            yield_ms = request.yield_time_ms if request.HasField("yield_time_ms") else EXEC_YIELD_MS
            observing = self._observe(execution, execution.id, "exec", request, yield_ms)
            try:
                await send(_started(execution))
            except BaseException:  # Codex cannot terminate a cell that it has not heard of
                observing.cancel()
                self._runtime.forget(execution.cell_id)
                self._close_cell(execution)
                raise
            outcome = await self._outcome_of(execution, observing)
        await send(pb.ExecuteEvent(outcome=outcome))

    async def wait(self, request: pb.WaitRequest) -> pb.WaitResponse:
        if request.wait_id in self._cancelled:
            raise GRPCError(Code.CANCELLED, "The wait was cancelled.")
        execution = self._cells.get(request.cell_id)
        cell = self._runtime.cell(request.cell_id) if execution else None
        if not execution or not cell:
            return _missing(request.cell_id)
        if self._is_observed(cell):
            raise GRPCError(Code.FAILED_PRECONDITION, f"Another call is already waiting for cell {request.cell_id}.")
        observing = self._observe(execution, request.wait_id, "wait", request, request.yield_time_ms)
        return pb.WaitResponse(live_cell=await self._outcome_of(execution, observing))

    async def terminate(self, request: pb.TerminateRequest) -> pb.WaitResponse:
        await asyncio.sleep(0)  # lets an observation that has just been asked for begin
        execution = self._cells.get(request.cell_id)
        cell = self._runtime.cell(request.cell_id) if execution else None
        if not execution or not cell:
            return _missing(request.cell_id)
        interrupted = execution.abandoned or self._is_observed(cell)
        cell.terminate()
        if interrupted:  # the model never gets this answer, so it is not recorded as received
            outcome = outcome_of(execution.cell_id, await cell.observe(0))
            self._runtime.forget(execution.cell_id)
        else:
            budget = optional(request, "max_output_tokens")
            observed = await self._runtime.observe(execution.cell_id, "wait", 0, budget)
            outcome = sendable_outcome(execution.cell_id, observed)
        self._close_cell(execution)
        return pb.WaitResponse(live_cell=outcome)

    def hurry(self, observation: str) -> None:
        """The user has typed a message, so Codex wants its answer now."""
        self._hurried.append(observation)
        if observation in self._observations:
            asyncio.get_running_loop().call_soon(self._observations[observation].cell.answer_now)

    def cancel_wait(self, wait_id: str) -> None:
        self._cancelled.append(wait_id)
        observation = self._observations.pop(wait_id, None)
        if observation:
            observation.task.cancel()

    async def close(self) -> None:
        self._closed = True
        self.events.put_nowait(None)
        self.delegate.close()
        async with self._starting:
            await self._hosted.close()

    @property
    def _runtime(self) -> Runtime:
        assert self._hosted.live
        return self._hosted.live.runtime

    async def _start(self, execution: Execution, code: str) -> str | None:
        """Returns why it did not start. Codex is told that as a script's failure, which leaves it its session."""
        async with self._starting:
            if self._closed:
                raise GRPCError(Code.NOT_FOUND, "The session is closed.")
            live, execution.key, source, partial = await self._hosted.prepare(execution.call_id, code)
            live.runtime.limits = HOSTED_LIMITS
            self.delegate.expect(execution)
            try:
                execution.cell_id = await live.start_cell(execution.key, source, execution.call_id, partial)
            except Exception as error:
                if not isinstance(error, Refused | InspectorError):
                    log.exception("A hosted cell could not start")
                live.runtime.refuse(execution.key, source, execution.call_id, str(error))
                return f"The inspector could not run the script. {error}"
        self._cells[execution.cell_id] = execution
        return None

    def _is_observed(self, cell: Cell) -> bool:
        return any(observed is cell and not task.done() for task, observed in self._observations.values())

    def _observe(
        self, execution: Execution, name: str, tool: str, request: pb.ExecuteRequest | pb.WaitRequest, yield_ms: int
    ) -> asyncio.Task[Observed]:
        """A task of its own, so that it is in place before the script can ask to yield."""
        runtime = self._runtime
        cell = runtime.cell(execution.cell_id)
        assert cell
        deadline_seconds = yield_ms / 1000 + _GRACE_SECONDS
        if tool == "exec" and yield_ms == PATIENT_YIELD_MS:
            yield_ms = runtime.options.yield_ms
        budget = optional(request, "max_output_tokens")
        task = asyncio.create_task(runtime.observe(execution.cell_id, tool, yield_ms, budget, deadline_seconds))
        self._observations[name] = _Observation(task, cell)
        execution.abandoned = False
        task.add_done_callback(lambda _: self._observations.pop(name, None))
        task.add_done_callback(lambda _: self._changed())
        if name in self._hurried:
            self.hurry(name)
        self._changed()
        return task

    async def _outcome_of(self, execution: Execution, observing: asyncio.Task[Observed]) -> pb.CellOutcome:
        try:
            await asyncio.wait([observing])
        finally:
            execution.abandoned = observing.cancel() or observing.cancelled()
            if not execution.abandoned and observing.result().seen.status != Status.RUNNING:
                self._close_cell(execution)
        if execution.abandoned:
            raise GRPCError(Code.CANCELLED, "The wait was cancelled.")
        return sendable_outcome(execution.cell_id, observing.result())

    def _close_cell(self, execution: Execution) -> None:
        self._cells.pop(execution.cell_id, None)
        if self.delegate.executions.pop(execution.key, None):
            closed = pb.CellClosed(
                execution_id=execution.id,
                cell_id=execution.cell_id,
                final_tool_call_sequence=execution.calls_sent,
            )
            self._send_event(cell_closed=closed)

    def _on_event(self, event: Event) -> None:
        if not isinstance(event, Notified) or event.cell not in self.delegate.executions:
            return
        execution = self.delegate.executions[event.cell]
        notification = pb.Notification(
            notification_id=str(uuid.uuid4()),
            execution_id=execution.id,
            cell_id=execution.cell_id,
            call_id=execution.call_id,
            text=well_formed(event.text[: MAX_BYTES // 4]),
        )
        self._send_event(notification=notification)

    def _send_event(self, **event: Any) -> None:
        self.events.put_nowait(pb.SessionEvent(**event))


def _started(execution: Execution) -> pb.ExecuteEvent:
    return pb.ExecuteEvent(started=pb.ExecutionStarted(execution_id=execution.id, cell_id=execution.cell_id))


def _missing(cell_id: str) -> pb.WaitResponse:
    return pb.WaitResponse(missing_cell=failure_of(cell_id, f"exec cell {cell_id} not found"))
