"""Call breakpoints: holds a call before it is made, or its result before the script gets it."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Literal, TypeAlias

from inspector.gate.gate import Onward, SessionContext, Stage
from inspector.runtime.tool_source import Reply, Request
from inspector.timeline.breakpoints import Breakpoints, CallFacts, Trigger
from inspector.timeline.debugging import Choice, Decision, HeldTexts, Hold
from inspector.timeline.events import CallDecided, Edited
from inspector.timeline.values import Approval, Decider

Holder: TypeAlias = Callable[[Request, Hold, HeldTexts], Awaitable[Decision]]


class CallBreakpoints(Stage):
    """The stage of the gate at which the user can edit, answer or reject a call."""

    def __init__(self, seat: SessionContext, breakpoints: Callable[[], Breakpoints], hold: Holder) -> None:
        self._session_context = seat
        self._breakpoints = breakpoints
        self._hold = hold

    async def call(self, request: Request, onward: Onward) -> Reply:
        tool = request.tool.name
        if self._breakpoints().catch(Trigger.CALL, CallFacts(tool, request.arguments)):
            decision = await self._hold(request, Hold.CALL, HeldTexts(request.arguments))
            if decision.choice != Choice.GO_ON:
                return self._reply_without_tool(request, decision)
            if decision.text is not None and decision.text != request.arguments:
                self._record_edit(request, "arguments", decision.text, request.arguments)
                request = replace(request, arguments=decision.text)
        began = time.monotonic_ns()
        reply = await onward(request)
        microseconds = (time.monotonic_ns() - began) // 1000
        facts = CallFacts(tool, request.arguments, reply.result, reply.error, microseconds)
        if self._breakpoints().catch(Trigger.RESULT, facts):
            return await self._hold_result(request, reply)
        return reply

    async def _hold_result(self, request: Request, reply: Reply) -> Reply:
        texts = HeldTexts(request.arguments, reply.result, reply.error)
        choice, text = await self._hold(request, Hold.RESULT, texts)
        answered = choice == Choice.ANSWER
        if text is None or (answered and text == reply.result):
            return reply
        self._record_edit(request, "result", text, reply.result or reply.error)
        return Reply(text) if answered else Reply(error=text)

    def _record_edit(
        self, request: Request, part: Literal["arguments", "result"], text: str, original: str | None
    ) -> None:
        self._session_context.emit(Edited(request.cell, request.call, part, request.tool.name, text, original))

    def _reply_without_tool(self, request: Request, decision: Decision) -> Reply:
        if decision.choice == Choice.ANSWER:
            self._record_decision(request, Approval.ONCE, "Answered")
            return Reply(decision.text)
        self._record_decision(request, Approval.DECLINED, "Rejected")
        return Reply(error=decision.text or "")

    def _record_decision(self, request: Request, approval: Approval, verb: str) -> None:
        reason = f"{verb} by the user; the tool was not called"
        tool = request.tool.name
        self._session_context.emit(CallDecided(request.cell, request.call, tool, approval, reason, Decider.DEBUGGER))
