"""Puts data flow and findings in the window."""

from functools import partial

from PySide6.QtWidgets import QMenu

from inspector.analysis.findings.finding import Severity
from inspector.timeline.records import Kind
from inspector.ui.context import WindowContext
from inspector.ui.review.data_flow import DataFlowPane, GraphFocus
from inspector.ui.review.findings_pane import FindingsPane
from inspector.ui.review.flow_pane import FlowPane
from inspector.ui.review.returned import ReturnedPane
from inspector.ui.review.review_queue import ReviewQueue
from inspector.ui.review.reviews import Reviews
from inspector.ui.shell.actions import REVIEW, ActionSpec
from inspector.ui.shell.pane_actions import PaneSlot
from inspector.ui.shell.slots import WindowSlots


class ReviewFeature:
    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context, self._slots, self.reviews = context, slots, Reviews(context)
        self.backlog, actions, session = ReviewQueue(context), slots.actions, slots.session
        actions.add(
            REVIEW,
            ActionSpec("show_findings", "&Findings", lambda: session.bring_up(self.findings), "Ctrl+8"),
            ActionSpec("show_data_flow", "&Data flow", lambda: session.bring_up(self.data_flow), "Ctrl+9"),
            ActionSpec("show_returned", "&Returned beside received", lambda: session.bring_up(self.returned)),
            ActionSpec("show_flow", "The selected f&low", self._show_flow),
        )
        self._add_questions()
        self.findings, self.flow = (
            FindingsPane(context, self.reviews),
            FlowPane(context, self.reviews, actions["verify"]),
        )
        self.data_flow, self.returned = DataFlowPane(context, actions, self.reviews), ReturnedPane(context, actions)
        for page, title in ((self.findings, "Findings"), (self.data_flow, "Data flow"), (self.returned, "Returned")):
            session.add_page(page, title)
        slots.tabs.addTab(self.flow, "Flow")
        context.offers.add(PaneSlot.ARGUMENTS, actions["where_from"])
        context.offers.add(PaneSlot.RESULT, actions["where_to"])
        actions.fill(slots.timeline_menu, [None, "where_from", "where_to", "show_returned"])
        menu = QMenu(self.data_flow)
        actions.fill(menu, ["focus_flow", "where_from", "where_to", "verify", "show_event", None, "fit", "save_graph"])
        self.data_flow.offer(menu)
        self.data_flow.flow_picked.connect(self._show_flow)
        self.findings.event_wanted.connect(self._show_event)
        self.findings.flow_wanted.connect(lambda: context.start(self._trace(upward=True)))
        self.reviews.changed.connect(self._count)
        for signal in (self.reviews.changed, self.reviews.flow_chosen):
            signal.connect(actions.enable)

    def _add_questions(self) -> None:
        selection = self._context.selection

        def traceable() -> bool:
            return bool(selection.entry and selection.entry.kind in (Kind.CALL, Kind.STORE_WRITE))

        self._slots.actions.add(
            REVIEW,
            ActionSpec(
                "where_from",
                "&Where did this come from?",
                partial(self._trace, upward=True),
                "Ctrl+Alt+,",
                short="Origin",
                tip="Where did this come from?",
                when=traceable,
            ),
            ActionSpec(
                "where_to",
                "W&here did this go?",
                partial(self._trace, upward=False),
                "Ctrl+Alt+.",
                short="Uses",
                tip="Where did this go?",
                when=traceable,
            ),
            ActionSpec(
                "verify",
                "&Verify the flow",
                self._verify,
                icon="beaker",
                short="Verify",
                tip="Replay with this text altered, and see whether the argument changes. Calls no real tool",
                when=lambda: self.reviews.flow,
            ),
            ActionSpec("show_event", "Show in the &timeline", self._show_event, when=lambda: selection.entry),
        )

    def _count(self) -> None:
        found = self.reviews.current.findings if self.reviews.current else []
        number = sum(finding.severity != Severity.NOTE for finding in found)
        self._slots.session.retitle(self.findings, f"Findings {number:,}" if number else "Findings")

    def _show_flow(self) -> None:
        self._slots.tabs.setCurrentWidget(self.flow)

    def _show_event(self) -> None:
        self._context.hit_opened.emit()
        self._slots.session.timeline.setFocus()

    async def _verify(self) -> None:
        self._show_flow()
        await self.flow.verify()
        await self.reviews.renew()

    async def _trace(self, upward: bool) -> None:
        review, entry = await self.reviews.fresh(), self._context.selection.entry
        if not entry:
            return
        if slots := self.reviews.of_entry(entry.id, into=upward, out_of=not upward):
            self.reviews.choose(slots[0])
            self.flow.answer(None)
            self.data_flow.include(slots[0])
            self.data_flow.focus_on(GraphFocus(entry.id, upward, not upward))
            self._slots.session.bring_up(self.data_flow)
        elif review.flows.caveat:
            self.flow.answer(f"Where this {'came from' if upward else 'went'} cannot be known. {review.flows.caveat}")
        elif upward:
            self.flow.answer("No text of this was found in an earlier result.")
        else:
            self.flow.answer("No text of this was found in a later call's arguments.")
        self._show_flow()
