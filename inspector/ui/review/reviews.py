"""The open session's review, kept fresh, and the flow that is chosen in it."""

import asyncio
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.markup import plain
from inspector.analysis.flows.flow import Flow
from inspector.errors import Cancelled, InspectorError
from inspector.timeline.values import Origin
from inspector.ui.badges import Badge
from inspector.ui.context import WindowContext
from inspector.workbench.control.review import MOST_ROWS_UNASKED, DismissFindings, ReviewSession

if TYPE_CHECKING:
    from inspector.analysis.review import Review


def badge_of(finding: Finding) -> Badge:
    return Badge(finding.severity.value, finding.title.lower(), plain(finding.message))


def _badged_entries(finding: Finding) -> set[int]:
    """A note is on most cells of a real session, and would hide what matters. A failed row speaks for itself."""
    if finding.severity == Severity.NOTE or finding.kind == "turn-failed":
        return set()
    cell = {finding.cell} if finding.cell else set()
    return {finding.entry} - cell if finding.kind == "cell-failed" else {finding.entry} | cell


class Reviews(QObject):
    changed = Signal()
    flow_chosen = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._context, self._selection = context, context.selection
        self.current: Review | None = None
        self.chosen: int | None = None  # a place in the review's flows
        self.failure: str | None = None
        self._task: asyncio.Task[Any] | None = None
        self._asked_for: int | None = None  # the revision
        context.selection.session_changed.connect(self._session_opened)
        context.selection.entry_changed.connect(self._follow_selection)
        context.idle.connect(self._ask_if_quick)

    @property
    def busy(self) -> bool:
        return bool(self._task and not self._task.done())

    @property
    def flows(self) -> list[Flow]:
        return self.current.flows.found if self.current else []

    @property
    def flow(self) -> Flow | None:
        return None if self.chosen is None else self.flows[self.chosen]

    @property
    def wait(self) -> str:
        """What to say while there is no review."""
        return self.failure or ("Reviewing…" if self._selection.session else "Open a session, or run a script.")

    def of_entry(self, entry: int, into: bool = True, out_of: bool = True) -> list[int]:
        """The flows that an entry has a part in, the gravest first."""
        from inspector.analysis.flows.graph import gravity  # it would slow the window's start

        places = [
            place
            for place, flow in enumerate(self.flows)
            if (into and flow.to_call == entry)
            or (out_of and flow.from_call == entry)
            or any(stop.write == entry for stop in flow.stops)
        ]
        return sorted(places, key=lambda place: gravity(self.flows[place]), reverse=True)

    def choose(self, place: int | None) -> None:
        if place != self.chosen:
            self.chosen = place
            self.flow_chosen.emit()

    def ask(self) -> None:
        """Have the session reviewed, once for each revision."""
        session = self._selection.session
        if session and session.revision != self._asked_for and not self.busy:
            self._asked_for, self._task = session.revision, self._context.start(self._review(session.id))

    def need(self) -> None:
        """A pane is in view. While the session grows, it does with the last review."""
        if not self.current or not self._is_quick():
            self.ask()

    async def fresh(self) -> "Review":
        self._asked_for = None if self.failure else self._asked_for
        for _ in range(2):  # one that is under way may be of an earlier revision
            self.ask()
            if self._task:
                await asyncio.wait([self._task])
        if not self.current:
            raise InspectorError(self.failure) if self.failure else Cancelled("Another session was opened.")
        return self.current

    async def renew(self) -> None:
        """Review again though the revision is the same, as after Verify."""
        if self._task:
            await asyncio.wait([self._task])
        self._asked_for = None
        await self.fresh()

    async def dismiss(self, findings: list[Finding], note: str | None) -> None:
        """With no note at all, restores them."""
        keys = [finding.key for finding in findings]
        await self._context.control.send(DismissFindings(self._selection.need_session().id, keys, note))
        await self.renew()

    def _is_quick(self) -> bool:
        return sum(1 + row.child_count for row in self._selection.outline) <= MOST_ROWS_UNASKED

    def _ask_if_quick(self) -> None:
        if (session := self._selection.session) and (session.cell_count or session.imported) and self._is_quick():
            self.ask()

    def _session_opened(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = self._asked_for = None
        self._take(None, None)
        self._ask_if_quick()

    async def _review(self, session: str) -> None:
        try:
            review = await self._context.control.send(ReviewSession(session, drawn=True))
        except InspectorError as error:
            self._take(self.current, f"The session was not reviewed. {error}")
            return
        self._context.refresh()  # a rebuild has added rows, which the review names
        if self._selection.session and self._selection.session.id == session:
            is_first, self._asked_for = not self.current, review.revision
            self._take(review, None)
            if is_first:
                self._open_on_what_mattered(review)
            if self._selection.session.revision > review.revision:
                self._context.await_idle()

    def _take(self, review: "Review | None", failure: str | None) -> None:
        before, self.current, self.failure = self.flow, review, failure
        self.chosen = self._place_of(before) if before else None
        badges = defaultdict(list)
        for finding in review.open_findings if review else ():
            for entry in _badged_entries(finding):
                badges[entry].append(badge_of(finding))
        self._context.badges.publish("findings", dict(badges))
        self.changed.emit()
        self._follow_selection()

    def _place_of(self, earlier: Flow) -> int | None:
        """Of the same flow in the current review, or else of one between the same calls."""
        if earlier in self.flows:
            return self.flows.index(earlier)
        ends = [(flow.from_call, flow.to_call) for flow in self.flows]
        was = earlier.from_call, earlier.to_call
        return ends.index(was) if was in ends else None

    def _open_on_what_mattered(self, review: "Review") -> None:
        selection = self._selection
        is_replay = selection.session and selection.session.origin == Origin.REPLAY  # its first difference comes first
        if review.opening and selection.untouched and not selection.follows and not is_replay:
            selection.select(review.opening, by_user=False)

    def _follow_selection(self) -> None:
        entry = self._selection.entry
        places = self.of_entry(entry.id) if entry else []
        if self.chosen not in places and not (entry and self.flow and self.flow.seen_in == entry.id):
            self.choose(next((place for place in places if self.flows[place].shown_by_default), None))
