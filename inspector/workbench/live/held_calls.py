"""The scripts, calls and results that wait for the user."""

import secrets
from collections.abc import Callable
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.timeline.debugging import Choice, Decision, Held, HeldTexts, Hold, check_json
from inspector.timeline.text import one_line
from inspector.workbench.control.command import merge_handlers
from inspector.workbench.control.debugging import ReadHeld, Release
from inspector.workbench.live.pending import Pending

_CHOICES = {
    Hold.SCRIPT: (Choice.GO_ON, Choice.STEP),
    Hold.CALL: (Choice.GO_ON, Choice.ANSWER, Choice.REJECT),
    Hold.RESULT: (Choice.GO_ON, Choice.ANSWER, Choice.REJECT),
    Hold.UNANSWERED: (Choice.ANSWER, Choice.REJECT, Choice.CALL_TOOL, Choice.END),
}


class _HeldRequest(NamedTuple):
    held: Held
    texts: HeldTexts


class HeldCalls:
    """Holds a script, a call or a result until the user releases it."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._pending: Pending[_HeldRequest, Decision] = Pending(changed)
        self.handlers = merge_handlers(ReadHeld.handled_by(self._read), Release.handled_by(self._release))

    @property
    def held(self) -> list[Held]:
        return [request.held for request in self._pending.requests]

    async def hold(
        self, session: str, cell: str, call: str | None, hold: Hold, tool: str, texts: HeldTexts
    ) -> Decision:
        held = Held(secrets.token_hex(6), session, cell, hold, tool, one_line(texts.subject), call)
        return await self._pending.ask(_HeldRequest(held, texts))

    def let_go(self) -> None:
        """Releases everything unchanged. A call that has no answer ends its cell."""
        for request in self._pending.requests:
            choice = Choice.END if request.held.hold == Hold.UNANSWERED else Choice.GO_ON
            self._pending.answer(request, Decision(choice))

    def _find(self, held_id: str) -> _HeldRequest:
        for request in self._pending.requests:
            if request.held.id == held_id:
                return request
        raise InspectorError("That is no longer held: its cell has ended, or another window let it go.")

    async def _read(self, command: ReadHeld) -> HeldTexts:
        return self._find(command.held).texts

    async def _release(self, command: Release) -> None:
        request = self._find(command.held)
        self._pending.answer(request, _validated(command.decision, request))


def _validated(decision: Decision, request: _HeldRequest) -> Decision:
    held = request.held
    choice, text = decision
    if choice not in _CHOICES[held.hold]:
        raise InspectorError(f"A held {held.hold} cannot be released with {choice}.")
    if choice == Choice.ANSWER:
        check_json(text or "", "result")
    elif choice == Choice.REJECT:
        text = text or "The user rejected the call."
    elif held.hold == Hold.CALL and text is not None:
        _check_arguments(text, request)
    elif held.hold != Hold.SCRIPT:
        text = None
    return Decision(choice, text)


def _check_arguments(edited: str, request: _HeldRequest) -> None:
    """Edited arguments must be of the same JSON type as the original ones."""
    arguments = check_json(edited, "arguments")
    is_freeform = request.texts.subject.startswith('"')
    if is_freeform and not isinstance(arguments, str):
        raise InspectorError(f"{request.held.tool} takes a string as its argument.")
    if not is_freeform and not isinstance(arguments, dict):
        raise InspectorError(f"{request.held.tool} takes an object as its argument.")
