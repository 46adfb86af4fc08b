"""Puts data flow and findings in the window."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from inspector.analysis.findings.finding import Severity
from inspector.timeline.records import Kind
from inspector.ui.context import WindowContext
from inspector.ui.review.review_queue import ReviewQueue
from inspector.ui.review.reviews import Reviews
from inspector.ui.shell.actions import REVIEW, ActionSpec
from inspector.ui.shell.pane_actions import PaneSlot
from inspector.ui.shell.slots import WindowSlots
from inspector.workbench.control.review import MOST_ROWS_UNASKED

if TYPE_CHECKING:
    from inspector.ui.review.data_flow import DataFlowPane
    from inspector.ui.review.findings_pane import FindingsPane
    from inspector.ui.review.flow_pane import FlowPane


class ReviewFeature:
    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context = context
        self._slots = slots
        self.reviews = Reviews(context)
        self.backlog = ReviewQueue(context)
        actions = slots.actions
        self.findings_tab = slots.session.tabs.add("Findings", self._make_findings, self._may_have_findings)
        self.data_flow_tab = slots.session.tabs.add("Data flow", self._make_data_flow, self._has_flows)
        self.flow_part = slots.parts.add("Flow", self._make_flow, lambda: self.reviews.flow)
        actions.add(
            REVIEW,
            ActionSpec("show_findings", "&Findings", self.findings_tab.bring_up, "Ctrl+8"),
            ActionSpec("show_data_flow", "&Data flow", self.data_flow_tab.bring_up, "Ctrl+9"),
            ActionSpec(
                "show_egress",
                "What left this machine",
                self._toggle_egress,
                icon="globe",
                short="What left this machine",
                tip="Show a table of what left this machine, in place of the graph",
                checkable=True,
            ),
            ActionSpec("show_flow", "The selected f&low", self._show_flow),
            ActionSpec(
                "dismiss_finding",
                "Dismiss or restore the finding…",
                lambda: self.findings.toggle_dismissal(),
                when=lambda: self.findings_tab.made and self.findings.isVisible() and self.findings.chosen,
            ),
        )
        self._add_questions()
        self._add_graph_actions()
        context.offers.add(PaneSlot.ARGUMENTS, actions["where_from"])
        context.offers.add(PaneSlot.RESULT, actions["where_to"])
        actions.fill(slots.timeline_menu, [None, "where_from", "where_to"])
        self.reviews.changed.connect(self._count)
        for signal in (self.reviews.changed, self.reviews.flow_chosen):
            signal.connect(actions.enable)
            signal.connect(slots.parts.refresh)

    @property
    def findings(self) -> "FindingsPane":
        return self.findings_tab.pane

    @property
    def data_flow(self) -> "DataFlowPane":
        return self.data_flow_tab.pane

    @property
    def flow(self) -> "FlowPane":
        return self.flow_part.pane

    def _make_findings(self) -> "FindingsPane":
        from inspector.ui.review.findings_pane import FindingsPane

        pane = FindingsPane(self._context, self.reviews)
        pane.chosen_changed.connect(self._slots.actions.enable)
        pane.event_wanted.connect(self._show_event)
        pane.flow_wanted.connect(lambda: self._context.start(self._trace(upward=True)))
        return pane

    def _make_data_flow(self) -> "DataFlowPane":
        from inspector.ui.review.data_flow import DataFlowPane

        actions = self._slots.actions
        pane = DataFlowPane(self._context, actions, self.reviews)
        menu = QMenu(pane)
        actions.fill(menu, ["focus_flow", "where_from", "where_to", "verify", "show_event", None, "fit", "save_graph"])
        pane.offer(menu)
        pane.flow_picked.connect(self._show_flow)
        return pane

    def _make_flow(self) -> "FlowPane":
        from inspector.ui.review.flow_pane import FlowPane

        return FlowPane(self._context, self.reviews, self._slots.actions["verify"])

    def _may_have_findings(self) -> bool:
        """A very long session is reviewed only once its tab is opened."""
        if self.reviews.current:
            return bool(self.reviews.current.findings)
        rows = sum(1 + row.child_count for row in self._context.selection.outline)
        return bool(self.reviews.failure) or rows > MOST_ROWS_UNASKED

    def _has_flows(self) -> bool:
        review = self.reviews.current
        return bool(review and review.transfers) or any(flow.shown_by_default for flow in self.reviews.flows)

    def _add_graph_actions(self) -> None:
        tab = self.data_flow_tab

        def drawn() -> bool:
            return bool(tab.made and tab.made.view.isVisible())

        def shows_map() -> bool:
            return bool(tab.made and tab.made.shows_map)

        def redraw() -> None:
            if tab.made:
                tab.made.invalidate()

        def zoom(steps: int) -> None:
            from inspector.ui.review.graph_view import ZOOM_STEP

            tab.pane.view.zoom_by(ZOOM_STEP**steps)

        actions = self._slots.actions
        actions.add(
            REVIEW,
            ActionSpec(
                "each_call",
                "Show e&ach call, not the map",
                redraw,
                short="Calls",
                tip="Draw each call as a node of its own, in the order of time",
                checkable=True,
            ),
            ActionSpec("next_edge", "Next &edge of the map", lambda: tab.pane.step(1), when=shows_map),
            ActionSpec("previous_edge", "Previous edge of the map", lambda: tab.pane.step(-1), when=shows_map),
            ActionSpec(
                "focus_flow",
                "Fo&cus on the selected node",
                lambda: tab.pane.toggle_focus(),
                short="Focus",
                tip="Show only the selected node, with its ancestors and descendants",
                when=lambda: drawn() and tab.pane.can_focus,
                checkable=True,
            ),
            ActionSpec(
                "copied_flows",
                "Show what the &model copied",
                redraw,
                short="Copied",
                tip="Show text that the model received and wrote into a script itself",
                checkable=True,
            ),
            ActionSpec(
                "weak_flows",
                "Show wea&k flows",
                redraw,
                short="Weak",
                tip="Show short or common matches, which may be coincidences",
                checkable=True,
            ),
            ActionSpec("zoom_in", "Zoom &in", partial(zoom, 1), "Ctrl+=", "zoom-in", when=drawn),
            ActionSpec("zoom_out", "Zoom &out", partial(zoom, -1), "Ctrl+-", "zoom-out", when=drawn),
            ActionSpec("fit", "Fit the &graph", lambda: tab.pane.view.fit(), "Ctrl+Alt+0", short="Fit", when=drawn),
            ActionSpec(
                "fill_window",
                "Fill the window with the graph",
                redraw,
                "Ctrl+Alt+9",
                "screen-full",
                when=drawn,
                checkable=True,
            ),
            ActionSpec(
                "save_graph", "&Save the graph as SVG or PNG…", lambda: tab.pane.save(), icon="save", when=drawn
            ),
        )
        actions["copied_flows"].setChecked(True)
        self._slots.session.tabs.current_changed.connect(lambda: actions["fill_window"].setChecked(False))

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
        found = self.reviews.current.open_findings if self.reviews.current else []
        number = sum(finding.severity != Severity.NOTE for finding in found)
        self.findings_tab.set_count(number)

    def _toggle_egress(self) -> None:
        self.data_flow_tab.bring_up()
        self.data_flow.show_egress(self._slots.actions["show_egress"].isChecked())
        self._slots.actions.enable()

    def _show_flow(self) -> None:
        self._slots.parts.open(self.flow_part)

    def _show_event(self) -> None:
        self._context.hit_opened.emit()
        self._slots.session.timeline.setFocus()

    async def _verify(self) -> None:
        self._show_flow()
        await self.flow.verify()
        await self.reviews.renew()

    async def _trace(self, upward: bool) -> None:
        from inspector.ui.review.data_flow import GraphFocus

        review, entry = await self.reviews.fresh(), self._context.selection.entry
        if not entry:
            return
        if slots := self.reviews.of_entry(entry.id, into=upward, out_of=not upward):
            self.reviews.choose(slots[0])
            self.flow.answer(None)
            self.data_flow.include(slots[0])
            self.data_flow.focus_on(GraphFocus(entry.id, upward, not upward))
            self.data_flow_tab.bring_up()
        elif review.flows.caveat:
            self.flow.answer(f"Where this {'came from' if upward else 'went'} cannot be known. {review.flows.caveat}")
        elif upward:
            self.flow.answer("No earlier result was found to reach this.")
        else:
            self.flow.answer("This was not found to reach a later call.")
        self._show_flow()
