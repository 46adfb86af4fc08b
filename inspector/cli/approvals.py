"""Asks for approval at the terminal."""

import asyncio
import sys
import threading
from textwrap import indent

import click

from inspector.api.running import Ask
from inspector.timeline.text import visible
from inspector.timeline.values import Approval, Decider
from inspector.workbench.control import Control, PendingApproval

_CHOICES = {
    "y": (Approval.ONCE, "Allowed once by the user"),
    "a": (Approval.SESSION, "Allowed for this session by the user"),
    "g": (Approval.ALWAYS, "Allowed for good by the user"),
}
_DECLINED = (Approval.DECLINED, "Declined by the user")


def terminal_prompt() -> Ask | None:
    """None if stdin is no terminal."""
    return _ask if sys.stdin and sys.stdin.isatty() else None


async def _ask(control: Control, pending: PendingApproval) -> tuple[Approval, str]:
    for line in (f"{pending.tool} {pending.arguments}", pending.warning, indent(pending.excerpt or "", "  > ")):
        if line:
            click.echo(visible(line), err=True)
    offers = _offers(pending)
    choices = "".join(f"[{key}] {words}, " for key, words in offers.items())
    subject = "connection" if pending.by == Decider.NETWORK else "call"
    click.echo(visible(f"Allow this {subject}? {choices}[N] no: "), err=True, nl=False)
    loop = asyncio.get_running_loop()
    lines = asyncio.Queue[bytes]()

    def read() -> None:
        # Unbuffered and in a daemon thread, so that a question left unanswered does not hold up the exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as terminal:
            loop.call_soon_threadsafe(lines.put_nowait, terminal.readline())

    threading.Thread(target=read, daemon=True).start()
    choice = (await lines.get()).decode(errors="replace").strip().lower()[:1]
    if pending not in control.state().approvals:
        click.echo("That question had been settled meanwhile.", err=True)
    return _CHOICES[choice] if choice in offers else _DECLINED


def _offers(pending: PendingApproval) -> dict[str, str]:
    if pending.once_only:
        return {"y": "once"}
    if pending.routes:
        return {"y": "once", "a": f"{', '.join(pending.routes)} for the session", "g": "for good"}
    return {"y": "once", "a": "this tool for the session"}
