"""Keeps what the guard needs to know of a running session's secrets."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeAlias

from inspector.analysis.egress.secret_flows import ResultSource, SecretTracker
from inspector.analysis.flows.flow import Flow
from inspector.timeline import events as e
from inspector.timeline.recording import Recording

if TYPE_CHECKING:
    from inspector.analysis.flows.live import LiveFlows

History: TypeAlias = Callable[[int], Awaitable[list[tuple[Recording, int]]]]
"""What led up to a time: recordings, the oldest first, each with the time until which it counts."""

_MOST_KEPT = 4_000_000  # characters of results that wait to be searched
_MOST_AT_ONCE = 50_000  # that are searched on the event loop, since a thread would cost more


class SecretWatch:
    """Results are kept as they come, and searched only once a call could carry something away."""

    def __init__(self, history: History, has_past: bool) -> None:
        self._history = history
        self._past_until = e.now() if has_past else None  # until the database has been asked for it
        self._calls: dict[str, e.CallStarted] = {}  # in flight
        self._results: list[ResultSource] = []
        self._size = 0
        self.tracker = SecretTracker()

    @property
    def is_full(self) -> bool:
        return self._size > _MOST_KEPT

    def observe(self, event: e.Event) -> None:
        if isinstance(event, e.CallStarted):
            self._calls[event.call] = event
        elif isinstance(event, e.CallEnded) and event.call in self._calls:
            call = self._calls.pop(event.call)
            text = event.result or event.error or ""
            self._results.append(ResultSource(None, call.tool, call.arguments, text))
            self._size += len(text)

    async def catch_up(self) -> None:
        if self._past_until is not None:
            await asyncio.to_thread(self._recall, await self._history(self._past_until))
            self._past_until = None
        results = list(self._results)
        size = self._size
        if size > _MOST_AT_ONCE:
            await asyncio.to_thread(self.tracker.search, results)
        else:
            self.tracker.search(results)
        # Only now, since a call that is cancelled meanwhile must not lose them.
        del self._results[: len(results)]
        self._size -= size

    def _recall(self, past: list[tuple[Recording, int]]) -> None:
        from inspector.analysis.egress.listing import result_sources

        for recording, until in past:
            self.tracker.search(source for at, source in result_sources(recording) if at < until)


def live_source(watch: "LiveFlows | None", flow: Flow) -> ResultSource | None:
    made = watch.source(flow) if watch else None
    return ResultSource(None, made.tool, made.arguments, made.result or made.error or "") if made else None
