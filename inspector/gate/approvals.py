"""The gate's last stage, which asks the user before a call that may change something."""

from functools import partial
from typing import Protocol, runtime_checkable

from inspector.gate.gate import Onward, Question, SessionContext, Stage
from inspector.runtime.tool_source import Reply, Request, Tool, ToolSource, mcp_error_result
from inspector.timeline.events import CallDecided
from inspector.timeline.values import Approval
from inspector.tools.source import CallPlan


def needs_approval(tool: Tool) -> bool:
    return not tool.read_only


@runtime_checkable
class Planner(Protocol):
    """A tool source that can judge a call's risk from its arguments."""

    @property
    def approval_scope(self) -> object:
        """An approval for the session holds until this value changes."""

    async def plan(self, request: Request) -> CallPlan:
        """Its `needs_approval` already follows the approval policy that holds in the working directory."""


class Approvals(Stage):
    """Asks before each tool that is not read-only, or as the source's plan of the call says.

    It runs the very plan that was approved, so no stage can follow it.
    """

    def __init__(self, seat: SessionContext, tools: ToolSource | None = None) -> None:
        self._session_context = seat
        self._planner = tools if isinstance(tools, Planner) else None
        self._scope: object = None
        self._allowed: set[str] = set()  # the tools that are approved for the session
        self._approved: dict[str, str | None] = {}  # the calls that the guard's prompt covered, each with its warning

    @property
    def scope(self) -> object:
        """A yes for the session holds until this value changes."""
        return self._planner.approval_scope if self._planner else None

    async def warning_for(self, request: Request, onward: Onward) -> str | None:
        """The unusual risk that this stage would ask about, for a prompt that covers it too."""
        plan = await self._plan(request, onward)
        return plan.warning if plan.needs_approval else None

    def count_as_approved(self, request: Request, warning: str | None = None) -> None:
        """It still asks if the call has a warning other than this one."""
        self._approved[request.call] = warning

    def forget(self) -> None:
        self._allowed.clear()

    async def call(self, request: Request, onward: Onward) -> Reply:
        was_approved = request.call in self._approved
        accepted_warning = self._approved.pop(request.call, None)
        plan = await self._plan(request, onward)
        if plan.needs_approval and not (was_approved and plan.warning in (None, accepted_warning)):
            once_only = plan.warning is not None
            question = Question(request, warning=plan.warning, excerpt=plan.excerpt, once_only=once_only)
            refusal = await self._ask(question)
            if refusal:
                return refusal
        return await plan.run()

    async def refusal(self, question: Question) -> Reply | None:
        """None if the call may run. Neither the policy nor an earlier yes answers a question that is `once_only`."""
        if not (question.once_only or self._session_context.settings().ask_approval):
            return None
        return await self._ask(question)

    async def _ask(self, question: Question) -> Reply | None:
        request = question.request
        name = request.tool.name
        approval, reason = await self._decide(question)
        if question.warning:
            reason = f"{reason}. {question.warning}"
        self._session_context.emit(CallDecided(request.cell, request.call, name, approval, reason))
        if approval == Approval.SESSION:
            self._allowed.add(name)
        if approval != Approval.DECLINED:
            return None
        message = f"{name} was not called. {reason.removesuffix('.')}."
        if request.tool.server is None:
            return Reply(error=message)
        return Reply(mcp_error_result(message), message)

    async def _plan(self, request: Request, onward: Onward) -> CallPlan:
        if not self._planner:
            asks = self._session_context.settings().ask_approval and needs_approval(request.tool)
            return CallPlan(partial(onward, request), asks)
        if self._planner.approval_scope != self._scope:
            self._scope = self._planner.approval_scope
            self.forget()
        return await self._planner.plan(request)

    async def _decide(self, question: Question) -> tuple[Approval, str]:
        if question.request.tool.name in self._allowed and not question.once_only:
            return Approval.SESSION, "Allowed earlier for this session"
        approval, reason = await self._session_context.ask(question)
        if approval == Approval.ALWAYS:  # only the guard keeps an answer for good
            approval = Approval.SESSION
        if approval == Approval.SESSION and question.once_only:
            return Approval.ONCE, reason
        return approval, reason
