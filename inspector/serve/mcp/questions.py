"""Puts approvals, and the questions of the configured servers, to the MCP client's user."""

import asyncio
import json
import secrets
from collections.abc import Callable, Coroutine
from typing import Any, TypeAlias

import mcp.types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError

from inspector.timeline.text import dump_json, one_line, visible, well_formed
from inspector.timeline.values import Approval
from inspector.workbench.control import Decide, PendingApproval
from inspector.workbench.workbench import Workbench

Context: TypeAlias = ServerRequestContext[Any]
Work: TypeAlias = Callable[[Context, types.CallToolRequestParams], Coroutine[Any, Any, types.CallToolResult]]

_LONGEST_ARGUMENTS = 10_000
_FIRST_STATELESS = "2026-07-28"
_CHOICES = {
    "Allow once": (Approval.ONCE, "Allowed once by the user, in the MCP client"),
    "Allow for this session": (Approval.SESSION, "Allowed for this session by the user, in the MCP client"),
}
_DECLINED = Approval.DECLINED, "Declined in the MCP client"


class ClientQuestions:
    """Asks through the client's elicitation while no window is open.

    A question travels with a tool call of the client's. One that comes up between two waits for the next.
    """

    def __init__(self, workbench: Workbench, work: Work) -> None:
        self._workbench = workbench
        self._work = work
        self._changed = asyncio.Event()
        self._being_asked: set[PendingApproval] = set()
        # From 2026-07-28 on, a call ends with the question, and the client calls again with the answer.
        self._interrupted: dict[str, tuple[asyncio.Task[types.CallToolResult], PendingApproval]] = {}
        workbench.subscribe(self._on_change)

    async def call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        capabilities = context.session.client_capabilities
        modes = capabilities and capabilities.elicitation
        self._workbench.questions.client_can_ask = (lambda pending: _can_show(modes, pending)) if modes else None
        task = await self._start_or_resume(context, params)
        try:
            while pending := await self._next_question(task):
                request = types.ElicitRequest(params=_request(pending))
                if context.session.protocol_version >= _FIRST_STATELESS:
                    state = secrets.token_hex(16)
                    self._interrupted[state] = task, pending
                    return types.InputRequiredResult(input_requests={state: request}, request_state=state)
                await self._ask(context, pending, request)
            return await task
        except asyncio.CancelledError:
            task.cancel()
            raise

    async def _start_or_resume(
        self, context: Context, params: types.CallToolRequestParams
    ) -> asyncio.Task[types.CallToolResult]:
        if params.request_state is None:
            task = asyncio.create_task(self._work(context, params))
            task.add_done_callback(lambda _: self._on_change())
            return task
        if params.request_state not in self._interrupted:
            raise MCPError(types.INVALID_PARAMS, "That requestState is unknown, or has been used.")
        task, pending = self._interrupted.pop(params.request_state)
        answer = (params.input_responses or {}).get(params.request_state)
        await self._decide(pending, answer if isinstance(answer, types.ElicitResult) else None)
        return task

    async def _next_question(self, task: asyncio.Task[types.CallToolResult]) -> PendingApproval | None:
        """None once the task is done."""
        questions = self._workbench.questions
        while not task.done():
            # A client that has dropped a question is asked again, once that question's own call has ended.
            taken = self._being_asked | {pending for other, pending in self._interrupted.values() if not other.done()}
            for pending in questions.pending:
                if not questions.windows and questions.goes_to_client(pending) and pending not in taken:
                    return pending
            await self._changed.wait()
        return None

    async def _ask(self, context: Context, pending: PendingApproval, request: types.ElicitRequest) -> None:
        self._being_asked.add(pending)
        try:
            answer = await context.session.send_request(request, types.ElicitResult)
        except (MCPError, ValueError):
            answer = None
        finally:
            self._being_asked.discard(pending)
        await self._decide(pending, answer)

    async def _decide(self, pending: PendingApproval, answer: types.ElicitResult | None) -> None:
        if pending in self._workbench.questions.pending:
            await self._workbench.send(_decision(pending, answer or types.ElicitResult(action="cancel")))

    def _on_change(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()


def _can_show(modes: types.ElicitationCapability, pending: PendingApproval) -> bool:
    if pending.elicitation and pending.elicitation.url:
        return modes.url is not None
    has_forms = modes.form is not None or modes.url is None
    return has_forms and len(pending.arguments) <= _LONGEST_ARGUMENTS  # nobody should allow what they cannot read


def _request(pending: PendingApproval) -> types.ElicitRequestParams:
    asked = pending.elicitation
    if asked:
        message = well_formed(f"The MCP server {asked.server} asks: {asked.message}")
        if asked.url:
            return types.ElicitRequestURLParams(message=message, url=asked.url, elicitation_id=secrets.token_hex(8))
        return types.ElicitRequestFormParams(message=message, requested_schema=json.loads(asked.schema or "{}"))
    excerpt = pending.excerpt and f"“{one_line(pending.excerpt, 400)}”"
    parts = [f"Let the script call {pending.tool}?", pending.warning, excerpt, pending.arguments]
    # The choice is required, since some clients accept an empty form without asking.
    choices = [*list(_CHOICES)[: 1 if pending.once_only else 2], "Decline"]
    properties = {"decision": {"type": "string", "title": "Decision", "enum": choices}}
    return types.ElicitRequestFormParams(
        message=well_formed(visible("\n\n".join(filter(None, parts)))),
        requested_schema={"type": "object", "properties": properties, "required": ["decision"]},
    )


def _decision(pending: PendingApproval, answer: types.ElicitResult) -> Decide:
    content = answer.content or {}
    if pending.elicitation:
        approval = {"accept": Approval.ONCE, "decline": Approval.DECLINED}.get(answer.action, Approval.UNASKED)
        return Decide(pending.call, approval, "Answered in the MCP client", pending.session, dump_json(content))
    choice = str(content.get("decision")) if answer.action == "accept" else ""
    return Decide(pending.call, *_CHOICES.get(choice, _DECLINED), pending.session)
