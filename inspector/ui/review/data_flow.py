"""The Data flow page: the map or the graph of calls, with their flows listed beside them."""

import asyncio
from collections import defaultdict
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QStackedWidget

from inspector.analysis.flows.flow import Flow, Flows, Visibility
from inspector.analysis.flows.graph import Edge, Graph, Node
from inspector.analysis.flows.layout import lay_out
from inspector.analysis.flows.map.building import build_map
from inspector.analysis.flows.map.placing import lay_out_map
from inspector.analysis.review import Review
from inspector.exporters.svg import svg_of
from inspector.timeline.text import count
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.review.egress_table import EgressTable
from inspector.ui.review.flow_list import FlowList, FlowRow, flow_row, transfer_row
from inspector.ui.review.graph_view import ZOOM_STEP, GraphView
from inspector.ui.review.painting import png_of
from inspector.ui.review.reviews import Reviews
from inspector.ui.shell.actions import Actions
from inspector.ui.widgets.basic import (
    HORIZONTAL,
    ElidedLabel,
    Label,
    action_button,
    bind_key,
    column,
    row,
    splitter,
    strip,
    tool_button,
)
from inspector.ui.widgets.dialogs import choose_save_path, save_file

_LEGEND = (
    "Red, thick or marked with “!”: untrusted text that the model never saw reached a sensitive argument.\n"
    "Solid amber: other text that the model never saw.\n"
    "Dashed blue: text that the model received or copied.\n"
    "Dotted grey: a weak match, or a call that was stopped.\n"
    "On the map, an edge's width and number tell how many flows it stands for."
)


class GraphFocus(NamedTuple):
    entry: int
    upward: bool = True
    downward: bool = True


class DataFlowPane(Pane):
    flow_picked = Signal()

    def __init__(self, context: WindowContext, actions: Actions, reviews: Reviews) -> None:
        self.view, self.list = GraphView(context.theme), FlowList(reviews, context.theme)
        self.tally, self.nothing = ElidedLabel(role="muted"), Label(role="empty", wrap=True)
        self.caveat = Label(role="note", wrap=True)
        self._reviews, self._actions = reviews, actions
        self._focus: GraphFocus | None = None
        self._drawn: tuple[object, ...] = ()  # what the graph in view was made from
        self._framed: object = None
        self._opened: Node | Edge | None = None  # the part of the map whose calls are listed
        self.heading = Label(role="strong", wrap=True)
        self.subheading = Label(role="muted", wrap=True)
        close = tool_button("List all flows", partial(self.open_part, None))
        context.theme.keep_icon(close.setIcon, "close")
        self._list_top = row(column(self.heading, self.subheading), close, role="ruled", margins=(10, 5, 4, 5))
        self._list_top.hide()
        self._body = QStackedWidget()
        self._body.setSizePolicy(self.view.sizePolicy())
        self._body.addWidget(self.nothing)
        self._body.addWidget(splitter("flows", HORIZONTAL, (self.view, 740), (column(self._list_top, self.list), 260)))
        toggles = [
            action_button(action)
            for action in actions.some("each_call", "focus_flow", "copied_flows", "weak_flows", "fit")
        ]
        unlabelled = actions.some("zoom_out", "zoom_in", "fill_window", "save_graph")
        tools = [action_button(action, labelled=False) for action in unlabelled]
        self.egress = EgressTable(context, reviews)
        self._graph_tools = row(*toggles, *tools, margins=(0, 0, 0, 0))
        top = strip(action_button(actions["show_egress"]), self.tally, None, self._graph_tools)
        super().__init__(context, column(top, self.caveat, self._body, self.egress))
        self.egress.hide()
        self.tally.setToolTip(_LEGEND)
        self.setFocusProxy(self.list)
        self.view.picked.connect(self._pick)
        self.view.opened.connect(lambda node: self.focus_on(GraphFocus(node.id)))
        self.view.stepped.connect(self.step)
        self.view.entered.connect(self.list.setFocus)
        self.list.picked.connect(self._pick_row)
        self.list.activated.connect(self.toggle_focus)
        bind_key(self, Qt.Key.Key_Escape, self._go_back)
        bind_key(self, QKeySequence.StandardKey.ZoomIn, partial(self.view.zoom_by, ZOOM_STEP))
        reviews.changed.connect(self.invalidate)
        reviews.flow_chosen.connect(self.invalidate)
        context.selection.session_changed.connect(self._session_opened)

    @property
    def can_focus(self) -> bool:
        entry = self.selection.entry
        return bool(self._focus or (entry and _node_of(self.view.graph, entry.id)))

    @property
    def shows_map(self) -> bool:
        return self.view.isVisible() and self.view.graph.is_map

    def show_egress(self, wanted: bool) -> None:
        """The table takes the place of the graph."""
        self._body.setVisible(not wanted)
        self._graph_tools.setVisible(not wanted)
        self.egress.setVisible(wanted)
        self.setFocusProxy(self.egress.tree if wanted else self.list)
        self.setFocus()

    def offer(self, menu: QMenu) -> None:
        """For the graph and the list."""
        for widget in (self.view, self.list):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(lambda point, on=widget: menu.popup(on.mapToGlobal(point)))

    def focus_on(self, focus: GraphFocus | None) -> None:
        if focus and self._actions["show_egress"].isChecked():
            self._actions["show_egress"].trigger()
        self._focus = focus
        self._actions["focus_flow"].setChecked(focus is not None)
        self.invalidate()

    def open_part(self, part: Node | Edge | None) -> None:
        """List the calls behind an edge or a node of the map, or else all flows."""
        self._opened = part
        self._fill_list()
        if part and self.list.rows:
            self._pick_row(self.list.rows[0])
        self.invalidate()

    def step(self, by: int) -> None:
        """Open the next edge, in reading order."""
        edges = sorted(self.view.graph.edges, key=lambda edge: edge.label_at)
        if isinstance(self._opened, Edge) and self._opened in edges:
            self.open_part(edges[(edges.index(self._opened) + by) % len(edges)])
        elif edges:
            self.open_part(edges[0 if by > 0 else -1])

    def _go_back(self) -> None:
        if self._focus:
            self.focus_on(None)
        elif self._opened and self.shows_map:
            self.open_part(None)
        else:
            self._actions["fill_window"].setChecked(False)

    def _session_opened(self) -> None:
        self._opened = None
        self.focus_on(None)

    def include(self, place: int) -> None:
        """Turn on whichever switch would hide a flow."""
        flow = self._reviews.flows[place]
        if flow.sight == Visibility.COPIED or not flow.strong:
            self._actions["copied_flows" if flow.sight == Visibility.COPIED else "weak_flows"].setChecked(True)
            self.invalidate()

    async def load(self) -> str | None:
        self._reviews.need()
        if not (review := self._reviews.current):
            return self._reviews.wait
        weak, copied, each_call = (
            one.isChecked() for one in self._actions.some("weak_flows", "copied_flows", "each_call")
        )
        wanted = weak, copied, each_call, self._focus
        if not (self._drawn and self._drawn[0] is review and self._drawn[1:] == wanted):
            graph = await asyncio.to_thread(_graph_of, review, *wanted)
            if review is not self._reviews.current:
                return self._reviews.wait
            self._drawn = review, *wanted
            self._draw(graph, review.flows)
        asyncio.get_running_loop().call_soon(self._mark)  # by then the view has its size
        return None

    def _draw(self, graph: Graph, flows: Flows) -> None:
        places = {place for edge in graph.edges for place in edge.flows}
        self._opened = _same_part(self._opened, self.view.graph, graph)
        self.view.show_graph(graph)
        self._fill_list()
        unseen = [flows.found[place] for place in places if flows.found[place].sight == Visibility.UNSEEN]
        hidden, alarming = len(flows.found) - len(places), sum(flow.alarming for flow in unseen)
        tallies = {
            f"{len(unseen):,} never seen": len(unseen) > alarming,
            f"{alarming:,} untrusted to sensitive": alarming,
            f"{hidden:,} hidden": hidden,
        }
        said = [count(len(places), "flow") + " found" * bool(flows.caveat), *filter(tallies.get, tallies)]
        self.tally.setText("  ·  ".join(said) if flows.found else "")
        self.caveat.show_text((places and flows.caveat) or "")
        none = f"{count(hidden, 'flow')} hidden: turn on Weak or Copied above." if hidden else ""
        unknown = flows.caveat or ("" if hidden else "No result was found to reach a later call.")
        self.nothing.setText(f"{unknown}\n{none}".strip())
        self._body.setCurrentIndex(bool(graph.edges))

    def _fill_list(self) -> None:
        review = self._reviews.current
        graph = self.view.graph
        part = self._opened
        if not review or review is not self._drawn[0]:
            return
        edges = graph.edges_of(part)
        places = sorted({place for edge in edges for place in edge.flows})
        places.sort(key=lambda place: _urgency(review.flows.found[place]))
        rows = [flow_row(review, place) for place in places]
        calls = {call for edge in edges for call in edge.calls} if part or not rows else set()
        if part or calls:
            rows = self._in_time_order(review, rows, calls)
        self.list.show_rows(rows)
        self.view.mark_opened(part)
        self._list_top.setVisible(bool(part))
        if part:
            words = graph.describe(part) if isinstance(part, Edge) else f"{part.title}\nTo it and from it"
            title, _, detail = words.partition("\n")
            self.heading.setText(title)
            self.subheading.setText(detail)

    def _in_time_order(self, review: Review, flows: list[FlowRow], calls: set[int]) -> list[FlowRow]:
        """The flows' rows, and one for each of these calls that sent something outside."""
        entries = {entry.id: entry for entry in self.reader.entries_by_id([*calls, *{row.call for row in flows}])}
        transfers = defaultdict(list)
        for transfer in review.transfers:
            if transfer.call in calls and transfer.call in entries:
                transfers[transfer.call].append(transfer)
        rows = [row for row in flows if row.call in entries]
        rows += [transfer_row(review, entries[call], sent) for call, sent in transfers.items()]
        return sorted(rows, key=lambda row: entries[row.call].order)

    def _mark(self) -> None:
        session, entry, chosen = self.selection.session, self.selection.entry, self._reviews.chosen
        self.list.mark(chosen, entry.id if entry else None)
        if (framed := (session and session.id, self._drawn[1:])) != self._framed and self.view.graph.nodes:
            self._framed = framed
            self.view.fit_width()
            self.view.mark(None, next((row.place for row in self.list.rows), None))
        self.view.mark(entry.id if entry else None, chosen)
        self._actions.enable()

    def toggle_focus(self) -> None:
        entry = self.selection.entry
        self.focus_on(GraphFocus(entry.id) if entry and not self._focus else None)

    def _pick(self, thing: Node | Edge) -> None:
        if self.view.graph.is_map:
            self.open_part(thing)
        elif isinstance(thing, Node):
            self.selection.select(thing.id)
        elif thing.flows:
            # Each click on an edge that carries several goes on to the next.
            chosen = self._reviews.chosen
            after = thing.flows.index(chosen) + 1 if chosen is not None and chosen in thing.flows else 0
            self._pick_flow(thing.flows[after % len(thing.flows)])
        else:
            self.selection.select(thing.target)

    def _pick_row(self, picked: FlowRow) -> None:
        if picked.place is None:
            self.selection.select(picked.call)
        else:
            self._pick_flow(picked.place)

    def _pick_flow(self, place: int) -> None:
        self._reviews.choose(place)
        self.selection.select(self._reviews.flows[place].to_call)
        if not self._actions["fill_window"].isChecked():  # the flow's own pane would take the room back
            self.flow_picked.emit()

    async def save(self) -> None:
        graph, theme = self.view.graph, self.context.theme
        if path := await choose_save_path(self, "data-flow.svg", {"svg": "SVG image", "png": "PNG image"}):
            if path.suffix.lower() == ".png":
                save_file(path, await asyncio.to_thread(png_of, graph, theme))
            else:
                save_file(path, svg_of(graph, lambda name: theme.color(name).name()).encode())


def _graph_of(review: Review, weak: bool, copied: bool, each_call: bool, focus: GraphFocus | None) -> Graph:
    graph = review.graph(weak, copied)
    node = _node_of(graph, focus.entry) if focus else None
    if focus and node:
        return lay_out(graph.only(graph.lineage(node.id, focus.upward, focus.downward)))
    return graph if each_call else lay_out_map(build_map(review.flows, review.transfers, weak, copied))


def _same_part(part: Node | Edge | None, before: Graph, after: Graph) -> Node | Edge | None:
    """What stands for a part of one map in another, as when the session has grown."""

    def name(graph: Graph, one: Node | Edge) -> object:
        if isinstance(one, Node):
            return one.role, one.title
        titles = {node.id: node.title for node in graph.nodes}
        return titles[one.source], titles[one.target], one.sight, one.weak, one.alarming

    if not (part and after.is_map):
        return None
    candidates: list[Node | Edge] = [*after.nodes, *after.edges]
    return next((one for one in candidates if name(after, one) == name(before, part)), None)


def _urgency(flow: Flow) -> tuple[bool, bool, bool]:
    return not flow.alarming, not flow.strong, flow.sight != Visibility.UNSEEN


def _node_of(graph: Graph, entry: int) -> Node | None:
    return next((node for node in graph.nodes if entry in node.entries), None)
