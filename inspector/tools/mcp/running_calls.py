"""The requests that a server is working on, and what it sends about them meanwhile."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from mcp import types

from inspector.errors import InspectorError
from inspector.timeline.text import dump_json, one_line
from inspector.tools.credentials import CredentialMasker
from inspector.tools.mcp.observer import CallObserver, Elicitation, ElicitationAnswer
from inspector.tools.mcp.server_log import ServerLog


@dataclass(eq=False)
class RunningCall:
    """One request. Its time limit does not run while the user is being asked."""

    observer: CallObserver
    seconds: float
    limit: asyncio.Timeout
    request_id: int = 0  # of its latest round
    questions: int = 0  # those that the user has not answered yet

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.questions += 1
        self._reschedule(None)
        try:
            yield
        finally:
            self.questions -= 1
            if not self.questions:
                self._reschedule(asyncio.get_running_loop().time() + self.seconds)

    def _reschedule(self, deadline: float | None) -> None:
        with suppress(RuntimeError):  # the call has ended
            self.limit.reschedule(deadline)


class RunningCalls:
    """Passes a server's messages and questions to the observers of its calls, without its credentials."""

    def __init__(self, server: str, log: ServerLog, masker: CredentialMasker) -> None:
        self._server = server
        self._log = log
        self._masker = masker
        self._calls: dict[RunningCall, set[asyncio.Task[ElicitationAnswer]]] = {}

    @contextmanager
    def track(self, call: RunningCall) -> Iterator[None]:
        """A question ends with its call."""
        self._calls[call] = set()
        try:
            yield
        finally:
            for question in self._calls.pop(call):
                question.cancel()

    async def on_progress(self, call: RunningCall, progress: float, total: float | None, message: str | None) -> None:
        call.observer.on_progress(progress, total, message and self._masker.mask(message))

    async def on_log(self, params: types.LoggingMessageNotificationParams) -> None:
        text = params.data if isinstance(params.data, str) else dump_json(params.data)
        text = self._masker.mask(f"{params.logger}: {text}" if params.logger else text)
        oldest = next(iter(self._calls), None)
        if oldest:
            oldest.observer.on_log(params.level, text, is_certain=len(self._calls) == 1)
        else:
            self._log.note(f"logged at level {params.level}: {one_line(text, 1000)}")

    async def on_elicitation(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        """Before 2026-07-28 a question names no call. It is taken to be the oldest one's that has none yet."""
        call = min(self._calls, key=lambda one: one.questions, default=None)
        return await self._elicit(call, params)

    async def answer_input(self, call: RunningCall, result: dict[str, Any]) -> dict[str, Any]:
        """What to add to a request whose result says `input_required`, before it is sent again."""
        try:
            required = types.InputRequiredResult.model_validate(result, by_name=False)
        except ValueError:
            raise InspectorError("asked for input in a form that could not be read") from None
        responses = {}
        for key, request in (required.input_requests or {}).items():
            if not isinstance(request, types.ElicitRequest):
                raise InspectorError(f"asked for {request.method}, which the inspector does not offer")
            answer = await self._elicit(call, request.params)
            responses[key] = answer.model_dump(by_alias=True, mode="json", exclude_none=True)
        added: dict[str, Any] = {"inputResponses": responses} if responses else {}
        if required.request_state is not None:
            added["requestState"] = required.request_state
        return added

    async def _elicit(self, call: RunningCall | None, params: types.ElicitRequestParams) -> types.ElicitResult:
        mask = self._masker.mask
        if call is None or call not in self._calls:
            self._log.note(f"asked a question outside any call: {one_line(mask(params.message))}")
            return types.ElicitResult(action="cancel")
        if isinstance(params, types.ElicitRequestURLParams):
            elicitation = Elicitation(self._server, mask(params.message), url=params.url)
        else:
            elicitation = Elicitation(self._server, mask(params.message), dump_json(params.requested_schema))
        question = asyncio.create_task(call.observer.elicit(elicitation))
        self._calls[call].add(question)
        try:
            with call.paused():
                await asyncio.wait([question])
        finally:
            question.cancel()
        if question.cancelled():
            return types.ElicitResult(action="cancel")
        answer = question.result()
        if answer.action != "accept" or isinstance(params, types.ElicitRequestURLParams):
            return types.ElicitResult(action=answer.action)
        return types.ElicitResult(action="accept", content=_defaults(params.requested_schema) | answer.content)


def _defaults(schema: dict[str, Any]) -> dict[str, Any]:
    properties = schema.get("properties")
    fields = properties.items() if isinstance(properties, dict) else ()
    return {name: one["default"] for name, one in fields if isinstance(one, dict) and one.get("default") is not None}
