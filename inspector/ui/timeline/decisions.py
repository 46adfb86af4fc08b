"""Shows what the gate decided about a call as badges on the call's row."""

import asyncio

from inspector.timeline.records import Entry, Kind
from inspector.timeline.values import Approval, Decider
from inspector.ui.badges import Badge
from inspector.ui.coalesced import Coalesced
from inspector.ui.context import WindowContext

_SOURCE = "decisions"
_ALLOWED: dict[str, str] = {Decider.APPROVAL: "approved", Decider.GUARD: "guard", Decider.DEBUGGER: "debugger"}


def badge_of(decision: Entry) -> Badge | None:
    """A call that a mock answered has its badge from the mocks."""
    by = decision.decided_by
    if decision.status == Approval.DECLINED:
        return Badge("warning", "declined" if by == Decider.APPROVAL else f"{by}: declined", decision.label)
    return Badge("note", _ALLOWED[by], decision.label) if by in _ALLOWED else None


class DecisionBadges:
    """Publishes the open session's decisions. A cell is read again only when it has more of them."""

    def __init__(self, context: WindowContext) -> None:
        self._context = context
        self._counts: dict[int, int] = {}
        self._badges: dict[int, list[Badge]] = {}
        self._loading = Coalesced(context.start, self._load)
        context.selection.session_changed.connect(self._session_opened)
        context.selection.session_revised.connect(self._loading.ask)

    def _session_opened(self) -> None:
        self._counts = {}
        self._badges = {}
        self._context.badges.publish(_SOURCE, {})
        self._loading.ask()

    async def _load(self) -> None:
        session = self._context.selection.session
        known = self._counts
        if not session:
            return
        counts, badges = await asyncio.to_thread(self._read, session.id, known)
        if self._counts is known:  # else another session has been opened
            self._counts = counts
            self._badges = self._badges | badges
            self._context.badges.publish(_SOURCE, self._badges)

    def _read(self, session: str, known: dict[int, int]) -> tuple[dict[int, int], dict[int, list[Badge]]]:
        reader = self._context.reader
        counts = reader.counts_by_cell(session, Kind.DECISION)
        badges: dict[int, list[Badge]] = {}
        for cell, _ in counts.items() - known.items():
            entries = reader.entries(session, [Kind.CALL, Kind.DECISION], cell)
            calls = {entry.key: entry.id for entry in entries if entry.kind == Kind.CALL}
            for decision in entries:
                badge = badge_of(decision) if decision.kind == Kind.DECISION else None
                if badge:
                    badges.setdefault(calls.get(decision.call_key or "", cell), []).append(badge)
        return counts, badges
