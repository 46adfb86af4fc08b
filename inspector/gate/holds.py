"""Call breakpoints: holds a call before it is made, or its result before the script gets it."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeAlias

from inspector.gate.gate import Onward, Seat, Stage
from inspector.runtime.tool_source import Reply, Request
from inspector.timeline.breakpoints import Breakpoints, CallFacts, Trigger
from inspector.timeline.debugging import Choice, Decision, HeldTexts, Hold
from inspector.timeline.events import CallDecided, Edited
from inspector.timeline.values import Approval, Decider

Holder: TypeAlias = Callable[[Request, Hold, HeldTexts], Awaitable[Decision]]


class CallBreakpoints(Stage):
    def __init__(self, seat: Seat, breakpoints: Callable[[], Breakpoints], hold: Holder) -> None:
        self._seat, self._breakpoints, self._hold = seat, breakpoints, hold

    async def call(self, request: Request, onward: Onward) -> Reply:
        tool = request.tool.name
        if self._breakpoints().catch(Trigger.CALL, CallFacts(tool, request.arguments)):
            choice, text = await self._hold(request, Hold.CALL, HeldTexts(request.arguments))
            if choice != Choice.GO_ON:
                return self._instead(request, Decision(choice, text))
            if text is not None and text != request.arguments:
                self._seat.emit(Edited(request.cell, request.call, "arguments", tool, text, request.arguments))
                request = replace(request, arguments=text)
        began = time.monotonic_ns()
        reply = await onward(request)
        facts = CallFacts(tool, request.arguments, reply.result, reply.error, (time.monotonic_ns() - began) // 1000)
        if not self._breakpoints().catch(Trigger.RESULT, facts):
            return reply
        choice, text = await self._hold(request, Hold.RESULT, HeldTexts(request.arguments, reply.result, reply.error))
        if text is None or (choice == Choice.ANSWER and text == reply.result):
            return reply
        self._seat.emit(Edited(request.cell, request.call, "result", tool, text, reply.result or reply.error))
        return Reply(text) if choice == Choice.ANSWER else Reply(error=text)

    def _instead(self, request: Request, decision: Decision) -> Reply:
        answered = decision.choice == Choice.ANSWER
        approval = Approval.ONCE if answered else Approval.DECLINED
        reason = f"{'Answered' if answered else 'Rejected'} by the user; the tool was not called"
        self._seat.emit(CallDecided(request.cell, request.call, request.tool.name, approval, reason, Decider.DEBUGGER))
        return Reply(decision.text) if answered else Reply(error=decision.text or "")
