"""Runs work on a workbench for a caller that is not asynchronous, and answers the approvals of its scripts."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from inspector.timeline.values import Approval, Decider
from inspector.workbench.control import Control, Decide, PendingApproval
from inspector.workbench.control.tools import ServerState
from inspector.workbench.opening import open_workbench

if TYPE_CHECKING:
    from inspector.database.connection import Database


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
    return _run_in_thread(main())  # in a notebook, this thread's loop is taken


def _run_in_thread(work: Coroutine[object, object, T]) -> T:
    """An interrupt of this thread stops the work, as it does under `asyncio.run`."""
    interrupted = Future[None]()

    async def until_interrupted() -> T:
        task = asyncio.create_task(work)
        asyncio.wrap_future(interrupted).add_done_callback(lambda _: task.cancel())
        return await task

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, until_interrupted()).result()
        except KeyboardInterrupt:
            interrupted.set_result(None)
            raise


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def server_failures(servers: Iterable[ServerState]) -> Iterator[str]:
    for server in servers:
        if server.state == "failed":
            yield f"MCP server {server.name} failed: {server.cause}\n{server.stderr}".rstrip()


async def answer_approvals(
    control: Control, approve_all: bool | None, ask: Ask | None, warn: Callable[[str], None], window_seconds: float = 0
) -> None:
    """Says yes to all, asks, or declines if nobody can be asked. Runs until it is cancelled.

    `approve_all` is None for a command that has no such option.
    With `window_seconds`, it looks for an open window itself, and waits only that long for its answer.
    """
    from inspector.api.window_approvals import UNANSWERED, WindowApprovals

    window = WindowApprovals(control, window_seconds, warn) if window_seconds else None

    async def next_answer() -> Decide | None:
        state = control.state()
        for pending in state.approvals:
            if approve_all and pending.by == Decider.APPROVAL and not pending.once_only:
                decision = Approval.ONCE, "Allowed by --approve-all"
            elif ask and not pending.elicitation:
                decision = await ask(control, pending)
            elif state.windows and not window:
                continue
            elif window and await window.settles(pending):
                return None  # the state has changed, so it is looked at again
            elif pending.elicitation:
                warn(f"{pending.tool} asked a question, and no window answered it. `inspector open` opens one.")
                decision = Approval.UNASKED, "No window answered"
            elif window and window.has_timed_out and not pending.optional:
                warn(f"{pending.tool} was refused, because nobody answered in the window.")
                decision = UNANSWERED
            elif pending.optional:
                warn(f"{pending.tool} was let through, as there is no terminal or window to ask at. {pending.warning}")
                decision = Approval.UNASKED, "Allowed, because there was nobody to ask"
            else:
                warn(_refusal(pending, has_approve_all=approve_all is not None))
                decision = Approval.DECLINED, "Declined, because there was nobody to ask for approval"
            return Decide(pending.call, *decision, pending.session)
        return None

    changed = asyncio.Event()
    control.subscribe(changed.set)
    try:
        while await changed.wait():
            changed.clear()
            while answer := await next_answer():  # one answer may settle several
                await control.send(answer)
    finally:
        if window:
            await window.close()


def _refusal(pending: PendingApproval, has_approve_all: bool) -> str:
    if pending.by == Decider.NETWORK:
        advice = "Add it to `domains` under [features.network_proxy] in the configuration."
        return f"A connection to {pending.routes[0]} was blocked, as there is no terminal or window to ask at. {advice}"
    if pending.by == Decider.GUARD:
        keys = " with ".join(f'{rule} = "allow"' for rule in pending.rules)
        advice = (
            f"--approve-all does not answer the flow guard; {keys} under [inspector.guard] in the configuration does."
            " To allow just this flow, run it once at a terminal and answer: for good."
        )
    elif not has_approve_all:
        advice = ""
    elif pending.once_only:
        advice = "--approve-all does not lift the sandbox or an approval_mode."
    else:
        advice = "Pass --approve-all to allow it."
    nobody = "It needs approval, and there is no terminal or window to ask at."
    return " ".join(filter(None, (f"{pending.tool} was refused.", pending.warning, nobody, advice)))
