"""One session of the host protocol: Codex's requests about its cells, and the events that it is owed."""

import asyncio
import logging
import uuid
from collections import deque
from collections.abc import Awaitable, Callable

from grpclib import GRPCError
from grpclib import Status as Code

from inspector.errors import InspectorError
from inspector.runtime.cell import Cell, Observation
from inspector.runtime.session import EXEC_YIELD_MS, Observed, Refused, Runtime
from inspector.serve.host.delegate import Delegate, Execution
from inspector.serve.host.hosted_session import HostedSession
from inspector.serve.host.messages import MAX_BYTES, Message, make, optional
from inspector.timeline.events import Event, Notified
from inspector.timeline.text import well_formed
from inspector.timeline.values import Status, items_size
from inspector.workbench.hosting import Hosting

PATIENT_YIELD_MS = 86_400_000
"""As Codex's default yield time, this only moves its deadline: a cell that nobody holds yields as usual."""

_GRACE_SECONDS = 50  # Codex drops the session 60 s after a request's yield time
_REMEMBERED = 256

log = logging.getLogger(__name__)


class HostSession:
    def __init__(self, hosting: Hosting, most_pending: int | None) -> None:
        self.id = str(uuid.uuid4())
        self.events: asyncio.Queue[Message] = asyncio.Queue()  # None ends its stream
        self.delegate = Delegate(self.id, most_pending, self._tell)
        self._hosted = HostedSession(hosting, self.delegate, self._heard)
        self._changed = hosting.notify_changed
        self._starting = asyncio.Lock()
        self._closed = False
        self._cells: dict[str, Execution] = {}
        self._observations: dict[str, tuple[asyncio.Task[Observed], Cell]] = {}  # by execution or wait id
        # Streams are not ordered against each other, so these can arrive before the request that they are about.
        self._hurried: deque[str] = deque(maxlen=_REMEMBERED)
        self._cancelled: deque[str] = deque(maxlen=_REMEMBERED)
        self._tell(opened={"session_id": self.id, "supports_tool_catalog_signature": True})

    async def execute(self, request: Message, send: Callable[[Message], Awaitable[None]]) -> None:
        definitions = {definition.name: definition for definition in request.enabled_tools}
        execution = Execution(request.execution_id, request.tool_call_id, "", definitions)
        if failure := await self._start(execution, request.source):
            execution.cell_id = f"refused-{uuid.uuid4().hex[:8]}"
            await send(_started(execution))
            self._close_cell(execution)
            outcome = _outcome(execution.cell_id, Observation(Status.FAILED, [], failure))
        else:
            given = optional(request, "yield_time_ms")
            yield_ms = EXEC_YIELD_MS if given is None else given
            observing = self._observe(execution, execution.id, "exec", request, yield_ms)
            try:
                await send(_started(execution))
            except BaseException:  # Codex cannot terminate a cell that it has not heard of
                observing.cancel()
                self._runtime.forget(execution.cell_id)
                self._close_cell(execution)
                raise
            outcome = await self._outcome_of(execution, observing)
        await send(make("ExecuteEvent", outcome=outcome))

    async def wait(self, request: Message) -> Message:
        if request.wait_id in self._cancelled:
            raise GRPCError(Code.CANCELLED, "The wait was cancelled.")
        if not (execution := self._cells.get(request.cell_id)) or not (cell := self._runtime.cell(request.cell_id)):
            return _missing(request.cell_id)
        if self._is_observed(cell):
            raise GRPCError(Code.FAILED_PRECONDITION, f"Another call is already waiting for cell {request.cell_id}.")
        observing = self._observe(execution, request.wait_id, "wait", request, request.yield_time_ms)
        return make("Waited", live_cell=await self._outcome_of(execution, observing))

    async def terminate(self, request: Message) -> Message:
        await asyncio.sleep(0)  # lets an observation that has just been asked for begin
        if not (execution := self._cells.get(request.cell_id)) or not (cell := self._runtime.cell(request.cell_id)):
            return _missing(request.cell_id)
        interrupted = execution.abandoned or self._is_observed(cell)
        cell.terminate()
        if interrupted:  # the model never gets this answer, so it is not recorded as received
            outcome = _outcome(execution.cell_id, await cell.observe(0))
            self._runtime.forget(execution.cell_id)
        else:
            observed = await self._runtime.observe(execution.cell_id, "wait", 0, optional(request, "max_output_tokens"))
            outcome = _sendable(execution.cell_id, observed)
        self._close_cell(execution)
        return make("Waited", live_cell=outcome)

    def hurry(self, observation: str) -> None:
        """The user has typed a message, so Codex wants its answer now."""
        self._hurried.append(observation)
        if observation in self._observations:
            asyncio.get_running_loop().call_soon(self._observations[observation][1].answer_now)

    def cancel_wait(self, wait_id: str) -> None:
        self._cancelled.append(wait_id)
        if observation := self._observations.pop(wait_id, None):
            observation[0].cancel()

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
        self, execution: Execution, name: str, tool: str, request: Message, yield_ms: int
    ) -> asyncio.Task[Observed]:
        """A task of its own, so that it is in place before the script can ask to yield."""
        runtime, cell = self._runtime, self._runtime.cell(execution.cell_id)
        assert cell
        usual_ms = runtime.options.yield_ms if (tool, yield_ms) == ("exec", PATIENT_YIELD_MS) else yield_ms
        budget, patience = optional(request, "max_output_tokens"), yield_ms / 1000 + _GRACE_SECONDS
        task = asyncio.create_task(runtime.observe(execution.cell_id, tool, usual_ms, budget, patience))
        self._observations[name], execution.abandoned = (task, cell), False
        task.add_done_callback(lambda _: self._observations.pop(name, None))
        task.add_done_callback(lambda _: self._changed())
        if name in self._hurried:
            self.hurry(name)
        self._changed()
        return task

    async def _outcome_of(self, execution: Execution, observing: asyncio.Task[Observed]) -> Message:
        try:
            await asyncio.wait([observing])
        finally:
            execution.abandoned = observing.cancel() or observing.cancelled()
            if not execution.abandoned and observing.result().seen.status != Status.RUNNING:
                self._close_cell(execution)
        if execution.abandoned:
            raise GRPCError(Code.CANCELLED, "The wait was cancelled.")
        return _sendable(execution.cell_id, observing.result())

    def _close_cell(self, execution: Execution) -> None:
        self._cells.pop(execution.cell_id, None)
        if self.delegate.executions.pop(execution.key, None):
            fields = {"execution_id": execution.id, "cell_id": execution.cell_id}
            self._tell(cell_closed=fields | {"final_tool_call_sequence": execution.calls_sent})

    def _heard(self, event: Event) -> None:
        if isinstance(event, Notified) and (execution := self.delegate.executions.get(event.cell)):
            self._tell(
                notification={
                    "notification_id": str(uuid.uuid4()),
                    "execution_id": execution.id,
                    "cell_id": execution.cell_id,
                    "call_id": execution.call_id,
                    "text": well_formed(event.text[: MAX_BYTES // 4]),
                }
            )

    def _tell(self, **event: object) -> None:
        self.events.put_nowait(make("SessionEvent", **event))


def _started(execution: Execution) -> Message:
    return make("ExecuteEvent", started={"execution_id": execution.id, "cell_id": execution.cell_id})


def _missing(cell_id: str) -> Message:
    seen = Observation(Status.FAILED, [], f"exec cell {cell_id} not found")
    return make("Waited", missing_cell=_outcome(cell_id, seen))


def _sendable(cell_id: str, observed: Observed) -> Message:
    """Codex truncates the output itself, unless it is too much to send."""
    seen = observed.seen
    if items_size(seen.output) + 8 * len(seen.output) + 4 * len(seen.error or "") > MAX_BYTES:
        kept = observed.answer.output
        kept = kept if items_size(kept) < MAX_BYTES // 2 else [item for item in kept if item.kind == "text"]
        seen = Observation(seen.status, kept, seen.error and seen.error[: MAX_BYTES // 16])
    return _outcome(cell_id, seen, observed.seconds)


def _outcome(cell_id: str, seen: Observation, seconds: float = 0) -> Message:
    ending: dict[str, dict[str, str]]
    match seen.status:
        case Status.RUNNING:
            ending = {"yielded": {}}
        case Status.TERMINATED:
            ending = {"terminated": {}}
        case _:
            ending = {"completed": {} if seen.error is None else {"error_text": well_formed(seen.error)}}
    items = [{item.kind: {"value": well_formed(item.value)}} for item in seen.output]
    return make(
        "Outcome", cell_id=cell_id, content_items=items, code_mode_host_duration_ns=int(seconds * 1e9), **ending
    )
