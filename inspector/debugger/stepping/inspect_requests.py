"""Requests for the values of a paused script, matched to their answers by number."""

import asyncio
from dataclasses import replace

from inspector.debugger.stepping.scratch import ScratchRun
from inspector.errors import Cancelled
from inspector.runtime.cell import RunningCell
from inspector.runtime.stepping import DebugCommand, InspectRequest, InspectResult

MOVED_ON = "The script has moved on."


class InspectRequests:
    """Sends one request at a time. The script also answers cancelled ones, which are dropped."""

    def __init__(self) -> None:
        self._number = 0
        self._answer: asyncio.Future[InspectResult] | None = None

    async def send(self, look: InspectRequest, script: ScratchRun | RunningCell) -> InspectResult:
        self._number += 1
        look = replace(look, number=self._number)
        answer: asyncio.Future[InspectResult]
        if isinstance(script, ScratchRun):
            answer = asyncio.create_task(script.look(look))
        else:
            answer = asyncio.get_running_loop().create_future()
            script.instruct(DebugCommand(look=look))
        self._answer = answer
        try:
            await asyncio.wait([answer])
        finally:
            answer.cancel()
        if answer.cancelled():
            raise Cancelled(MOVED_ON)
        return answer.result()

    def on_answer(self, seen: InspectResult) -> None:
        """Takes an answer from the live cell."""
        if seen.number == self._number and self._answer and not self._answer.done():
            self._answer.set_result(seen)

    def cancel(self) -> None:
        if self._answer:
            self._answer.cancel()
