"""mini-racer, with short evaluations that do not go through the event loop."""

import asyncio
import queue
from collections.abc import Callable
from typing import Any

from py_mini_racer import MiniRacer
from py_mini_racer._context import _UNCANCELABLE_TASK_CALLBACK_ID

_SHORT_SECONDS = 0.002


class Engine(MiniRacer):
    """A V8 context whose evaluations are quick and can be stopped. mini-racer's own are one or the other."""

    def __init__(self) -> None:
        super().__init__()
        # Waiting on its own queue, which is written in Python, costs as much as a short evaluation.
        object.__setattr__(self._ctx, "_non_cancelable_mr_task_results_queue", queue.SimpleQueue())

    async def eval_cancelable(self, code: str, if_long: Callable[[], object] = lambda: None) -> Any:
        """One at a time. Once one has been cancelled, the engine is only good for closing.

        `if_long` is called before the event loop gets a turn, which it does not during a short evaluation.
        """
        context: Any = self._ctx
        source = context._python_to_value_handle(code)
        results = context._non_cancelable_mr_task_results_queue
        task = context._dll.mr_eval(context._ctx, source.raw, _UNCANCELABLE_TASK_CALLBACK_ID)
        try:
            result = results.get(timeout=_SHORT_SECONDS)
        except queue.Empty:
            if_long()
            try:
                result = await asyncio.to_thread(results.get)
            except asyncio.CancelledError:
                context._dll.mr_cancel_task(context._ctx, task)
                results.put(None)  # frees the thread
                raise
        return context._value_handle_to_python(result)
