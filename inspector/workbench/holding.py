"""The scripts, calls and results that wait for the user."""

import asyncio
import secrets
from collections.abc import Callable
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.timeline.debugging import Choice, Decision, Held, HeldTexts, Hold, check_json
from inspector.timeline.text import one_line
from inspector.workbench.control.debugging import ReadHeld, Release
from inspector.workbench.owner import Handlers

_CHOICES = {
    Hold.SCRIPT: (Choice.GO_ON, Choice.STEP),
    Hold.CALL: (Choice.GO_ON, Choice.ANSWER, Choice.REJECT),
    Hold.RESULT: (Choice.GO_ON, Choice.ANSWER, Choice.REJECT),
    Hold.UNANSWERED: (Choice.ANSWER, Choice.REJECT, Choice.CALL_TOOL, Choice.END),
}


class _Waiting(NamedTuple):
    held: Held
    texts: HeldTexts
    decision: asyncio.Future[Decision]


class Holding:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._waiting: dict[str, _Waiting] = {}
        self.handlers: Handlers = {ReadHeld: self._read, Release: self._release}

    @property
    def held(self) -> list[Held]:
        return [one.held for one in self._waiting.values() if not one.decision.done()]

    async def hold(
        self, session: str, cell: str, call: str | None, hold: Hold, tool: str, texts: HeldTexts
    ) -> Decision:
        held = Held(secrets.token_hex(6), session, cell, hold, tool, one_line(texts.subject), call)
        waiting = self._waiting[held.id] = _Waiting(held, texts, asyncio.get_running_loop().create_future())
        self._changed()
        try:
            return await waiting.decision
        finally:
            del self._waiting[held.id]
            self._changed()

    def let_go(self) -> None:
        """Everything goes on as it was."""
        for one in self._waiting.values():
            if not one.decision.done():
                one.decision.set_result(Decision(Choice.END if one.held.hold == Hold.UNANSWERED else Choice.GO_ON))

    def _find(self, held: str) -> _Waiting:
        if held not in self._waiting or self._waiting[held].decision.done():
            raise InspectorError("That is no longer held: its cell has ended, or another window let it go.")
        return self._waiting[held]

    async def _read(self, command: ReadHeld) -> HeldTexts:
        return self._find(command.held).texts

    async def _release(self, command: Release) -> None:
        (held, texts, future), (choice, text) = self._find(command.held), command.decision
        if choice not in _CHOICES[held.hold]:
            raise InspectorError(f"A held {held.hold} cannot be released with {choice}.")
        if choice == Choice.ANSWER:
            check_json(text or "", "result")
        elif choice == Choice.REJECT:
            text = text or "The user rejected the call."
        elif held.hold == Hold.CALL and text is not None:
            freeform = texts.subject.startswith('"')
            if not isinstance(check_json(text, "arguments"), str if freeform else dict):
                raise InspectorError(f"{held.tool} takes {'a string' if freeform else 'an object'} as its argument.")
        elif held.hold != Hold.SCRIPT:
            text = None
        future.set_result(Decision(choice, text))
