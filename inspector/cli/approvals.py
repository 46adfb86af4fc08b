"""Answers approvals for a command: all with yes, by asking at the terminal, or with no if nobody is there."""

import asyncio
import sys
import threading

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
        while pending := next(iter(control.state().approvals), None):  # one answer may settle several
            if approve_all and pending.by == Decider.APPROVAL:
                decision = Approval.ONCE, "Allowed by --approve-all"
            elif sys.stdin and sys.stdin.isatty():
                decision = await _ask(pending)
            else:
                warn(
                    f"{pending.tool} needs approval and there is no terminal to ask at. Pass --approve-all to allow it."
                )
                decision = Approval.DECLINED, "Declined, because there was nobody to ask for approval"
            await control.send(Decide(pending.call, *decision))


async def _ask(pending: PendingApproval) -> tuple[Approval, str]:
    click.echo(f"{pending.tool} {visible(pending.arguments)}", err=True)
    click.echo("Allow this call? [y] once, [a] this tool for the session, [N] no: ", err=True, nl=False)
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        # Unbuffered and in a daemon thread, so that a question left unanswered does not hold up the exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as terminal:
            loop.call_soon_threadsafe(lines.put_nowait, terminal.readline())

    threading.Thread(target=read, daemon=True).start()
    return _CHOICES.get((await lines.get()).decode(errors="replace").strip().lower()[:1], _DECLINED)
