"""Records what a server sends during one call, and puts its questions to the user."""

import itertools
import time

from inspector.runtime.tool_source import Request
from inspector.timeline.events import CallMessage
from inspector.timeline.text import JsonText, dump_json
from inspector.tools.mcp.observer import CallObserver, Elicitation, ElicitationAnswer
from inspector.tools.source import ToolContext

_MOST_MESSAGES = 500  # of progress and log
_LONGEST_MESSAGE = 4000
_PROGRESS_IN_FULL = 20  # later reports are recorded once a second
_ANSWERS = {"accept": "Accepted", "decline": "Declined", "cancel": "Not answered"}


class CallRecorder(CallObserver):
    """Emits a `CallMessage` for each, without the configuration's credentials."""

    def __init__(self, request: Request, context: ToolContext) -> None:
        self._request = request
        self._context = context
        self._numbers = itertools.count(1)
        self._routine = 0
        self._progress_reports = 0
        self._progress_at = 0.0

    def on_progress(self, progress: float, total: float | None, message: str | None) -> None:
        self._progress_reports += 1
        is_soon = time.monotonic() - self._progress_at < 1
        if self._progress_reports > _PROGRESS_IN_FULL and is_soon and progress != total:
            return
        self._progress_at = time.monotonic()
        amount = f"{progress:.10g} of {total:.10g}" if total else f"{progress:.10g}"
        self._record_routine("progress", f"{amount}: {message}" if message else amount)

    def on_log(self, level: str, text: str, is_certain: bool) -> None:
        doubt = "" if is_certain else " (may be about another call to this server)"
        self._record_routine("log", f"{level}{doubt}: {text}")

    def on_late_answer(self, result: JsonText) -> None:
        masked = self._context.place.masker.mask_json(result)
        self._record("late-answer", masked)
        if self._context.note_problem:
            self._context.note_problem(
                f"{self._request.tool.name} answered after its call had timed out, so it may have taken effect."
                f"\n\nThe script did not get this result:\n{masked}"
            )

    async def elicit(self, elicitation: Elicitation) -> ElicitationAnswer:
        # The rest of such an address is often a credential.
        page = f" (a page at {elicitation.host})" if elicitation.host else ""
        self._record("question", elicitation.message + page)
        answer = ElicitationAnswer("cancel")
        if self._context.elicit:
            answer = await self._context.elicit(self._request, elicitation)
        content = f": {dump_json(answer.content)}" if answer.content else ""
        self._record("answer", _ANSWERS[answer.action] + content)
        return answer

    def _record_routine(self, kind: str, text: str) -> None:
        self._routine += 1
        if self._routine <= _MOST_MESSAGES:
            masked = self._context.place.masker.mask(text)
            self._record(kind, masked[:_LONGEST_MESSAGE] + "…" * (len(masked) > _LONGEST_MESSAGE))
        elif self._routine == _MOST_MESSAGES + 1:
            self._record("note", f"Progress and log messages after the first {_MOST_MESSAGES} are not recorded.")

    def _record(self, kind: str, text: str) -> None:
        if self._context.emit:
            masked = self._context.place.masker.mask(text)
            self._context.emit(CallMessage(self._request.cell, self._request.call, next(self._numbers), kind, masked))
