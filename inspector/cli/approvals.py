"""Answers approvals for a command: all with yes, by asking at the terminal, or with no if nobody is there."""

import asyncio
import sys
import threading
from textwrap import indent

import click

from inspector.cli.common import warn
from inspector.timeline.text import visible
from inspector.timeline.values import Approval, Decider
from inspector.workbench.control import Control, Decide, PendingApproval

_CHOICES = {
    "y": (Approval.ONCE, "Allowed once by the user"),
    "a": (Approval.SESSION, "Allowed for this session by the user"),
}
_DECLINED = (Approval.DECLINED, "Declined by the user")


async def answer_approvals(control: Control, approve_all: bool) -> None:
    """Runs until it is cancelled."""
    changed = asyncio.Event()
    control.subscribe(changed.set)
    while await changed.wait():
        changed.clear()
        while answer := await _next_answer(control, approve_all):  # one answer may settle several
            await control.send(answer)


async def _next_answer(control: Control, approve_all: bool) -> Decide | None:
    state = control.state()
    for pending in state.approvals:
        if approve_all and pending.by == Decider.APPROVAL and not pending.once_only:
            decision = Approval.ONCE, "Allowed by --approve-all"
        elif sys.stdin and sys.stdin.isatty():
            decision = await _ask(control, pending)
        elif state.windows:
            continue
        else:
            warn(" ".join(filter(None, (f"{pending.tool} was refused.", pending.warning, _advice(pending)))))
            decision = Approval.DECLINED, "Declined, because there was nobody to ask for approval"
        return Decide(pending.call, *decision, pending.session)
    return None


def _advice(pending: PendingApproval) -> str:
    nobody = "It needs approval, and there is no terminal or window to ask at."
    if pending.by == Decider.GUARD:
        return (
            f"{nobody} --approve-all does not answer the flow guard; "
            'unseen_flow = "allow" under [inspector.guard] in the configuration does.'
        )
    if pending.once_only:
        return (
            f"{nobody} --approve-all does not lift the sandbox; "
            'sandbox_mode = "danger-full-access" in the configuration does.'
        )
    return f"{nobody} Pass --approve-all to allow it."


async def _ask(control: Control, pending: PendingApproval) -> tuple[Approval, str]:
    for line in (f"{pending.tool} {pending.arguments}", pending.warning, indent(pending.excerpt or "", "  > ")):
        if line:
            click.echo(visible(line), err=True)
    for_session = "" if pending.once_only else "[a] this tool for the session, "
    click.echo(f"Allow this call? [y] once, {for_session}[N] no: ", err=True, nl=False)
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        # Unbuffered and in a daemon thread, so that a question left unanswered does not hold up the exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as terminal:
            loop.call_soon_threadsafe(lines.put_nowait, terminal.readline())

    threading.Thread(target=read, daemon=True).start()
    choice = (await lines.get()).decode(errors="replace").strip().lower()[:1]
    if pending not in control.state().approvals:
        click.echo("That question had been settled meanwhile.", err=True)
    return _DECLINED if pending.once_only and choice == "a" else _CHOICES.get(choice, _DECLINED)
