"""Runs work on a workbench for a caller that is not asynchronous, and answers the approvals of its scripts."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from inspector.errors import InspectorError
from inspector.script.dialects.description import RUNNABLE
from inspector.timeline.values import Approval, Decider, Dialect
from inspector.workbench.control import Control, Decide, NewSession, PendingApproval, RunScript
from inspector.workbench.control.debugging import Traced, TraceScript
from inspector.workbench.control.tools import ServerState
from inspector.workbench.opening import open_workbench

if TYPE_CHECKING:
    from inspector.database.connection import Database

_OUTAGE_TIMEOUT_SECONDS = 10

T = TypeVar("T")

Ask: TypeAlias = Callable[[Control, PendingApproval], Awaitable[tuple[Approval, str]]]
"""Puts a call to the user. Gives their decision, and the reason to record."""


def with_workbench(
    open_database: Callable[[], "Database"], work: Callable[[Control], Awaitable[T]], runs_scripts: bool = False
) -> T:
    """Nothing that the work started is left running afterwards."""

    async def main() -> T:
        async with open_workbench(open_database, runs_scripts) as workbench:
            return await work(workbench)

    if not _has_running_loop():
        return asyncio.run(main())
    with ThreadPoolExecutor(1) as thread:  # in a notebook, this thread's loop is taken
        return thread.submit(asyncio.run, main()).result()


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


@dataclass
class Run:
    """Some scripts, each to be run as one cell of a new session."""

    sources: Sequence[str]
    title: str
    config: str | None
    dialect: str
    timeout: float | None
    steps: bool
    approve_all: bool
    ask: Ask | None
    warn: Callable[[str], None]
    traces: list[Traced] = field(default_factory=list)

    async def start(self, control: Control) -> str:
        """Gives the session's id once every cell has ended."""
        if self.dialect not in RUNNABLE:
            raise InspectorError(f"{self.dialect} is not a dialect. The dialects are {', '.join(RUNNABLE)}.")
        session = await control.send(NewSession(self.title, self.config))
        approver = asyncio.create_task(answer_approvals(control, self.approve_all, self.ask, self.warn))
        try:
            for source in self.sources:
                await self._run_cell(control, session, source)
        finally:
            approver.cancel()
            for failure in server_failures(control.state().servers):
                self.warn(failure)
        return session

    async def _run_cell(self, control: Control, session: str, source: str) -> None:
        dialect = Dialect(self.dialect)
        if self.steps:
            self.traces.append(await control.send(TraceScript(session, source, self.timeout, dialect)))
        else:
            await control.send(RunScript(session, source, self.timeout, dialect))
        await _wait_for_recording(control)


async def _wait_for_recording(control: Control) -> None:
    """A run's result is read from the database, so it does not go on while that cannot be written."""
    deadline = time.monotonic() + _OUTAGE_TIMEOUT_SECONDS
    while problem := control.state().problem:
        if time.monotonic() > deadline:
            raise InspectorError(problem)
        await asyncio.sleep(0.1)


def server_failures(servers: Iterable[ServerState]) -> Iterator[str]:
    for server in servers:
        if server.state == "failed":
            yield f"MCP server {server.name} failed: {server.cause}\n{server.stderr}".rstrip()


async def answer_approvals(control: Control, approve_all: bool, ask: Ask | None, warn: Callable[[str], None]) -> None:
    """Says yes to all, asks, or declines if nobody can be asked. Runs until it is cancelled."""

    async def next_answer() -> Decide | None:
        state = control.state()
        for pending in state.approvals:
            if approve_all and pending.by == Decider.APPROVAL and not pending.once_only:
                decision = Approval.ONCE, "Allowed by --approve-all"
            elif ask:
                decision = await ask(control, pending)
            elif state.windows:
                continue
            elif pending.optional:
                warn(f"{pending.tool} was let through, as there is no terminal or window to ask at. {pending.warning}")
                decision = Approval.UNASKED, "Allowed, because there was nobody to ask"
            else:
                warn(_refusal(pending))
                decision = Approval.DECLINED, "Declined, because there was nobody to ask for approval"
            return Decide(pending.call, *decision, pending.session)
        return None

    changed = asyncio.Event()
    control.subscribe(changed.set)
    while await changed.wait():
        changed.clear()
        while answer := await next_answer():  # one answer may settle several
            await control.send(answer)


def _refusal(pending: PendingApproval) -> str:
    if pending.by == Decider.NETWORK:
        advice = "Add it to `domains` under [features.network_proxy] in the configuration."
        return f"A connection to {pending.routes[0]} was blocked, as there is no terminal or window to ask at. {advice}"
    if pending.by == Decider.GUARD:
        keys = " with ".join(f'{rule} = "allow"' for rule in pending.rules)
        advice = (
            f"--approve-all does not answer the flow guard; {keys} under [inspector.guard] in the configuration does."
            " To allow just this flow, run it once at a terminal and answer: for good."
        )
    elif pending.once_only:
        advice = "--approve-all does not lift the sandbox or an approval_mode."
    else:
        advice = "Pass --approve-all to allow it."
    nobody = "It needs approval, and there is no terminal or window to ask at."
    return " ".join(filter(None, (f"{pending.tool} was refused.", pending.warning, nobody, advice)))
