"""The Data flow page: the graph, with its flows listed beside it."""

import asyncio
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QStackedWidget

from inspector.analysis.flows.flow import Flows, Visibility
from inspector.analysis.flows.graph import Edge, Graph, Node
from inspector.analysis.flows.layout import lay_out
from inspector.exporters.svg import svg_of
from inspector.timeline.text import count
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.review.flow_list import FlowList
from inspector.ui.review.graph_view import ZOOM_STEP, GraphView
from inspector.ui.review.painting import png_of
from inspector.ui.review.reviews import Reviews
from inspector.ui.shell.actions import Actions
from inspector.ui.widgets.basic import HORIZONTAL, ElidedLabel, Label, action_button, bind_key, column, splitter, strip
from inspector.ui.widgets.dialogs import choose_save_path, save_file

_LEGEND = (
    "Thick red: untrusted text that the model never saw reached a sensitive argument.\n"
    "Solid amber: other text that the model never saw.\n"
    "Dashed blue: text that the model received or copied.\n"
    "Dotted grey: a weak match."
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
        self._body = QStackedWidget()
        self._body.setSizePolicy(self.view.sizePolicy())
        self._body.addWidget(self.nothing)
        self._body.addWidget(splitter("flows", HORIZONTAL, (self.view, 680), (self.list, 320)))
        toggles = [action_button(action) for action in actions.some("focus_flow", "copied_flows", "weak_flows")]
        tools = [action_button(one, labelled=False) for one in actions.some("zoom_out", "zoom_in", "fit", "save_graph")]
        super().__init__(context, column(strip(self.tally, None, *toggles, *tools), self.caveat, self._body))
        self.tally.setToolTip(_LEGEND)
        self.setFocusProxy(self.list)
        self.view.picked.connect(self._pick)
        self.view.opened.connect(lambda node: self.focus_on(GraphFocus(node.id)))
        self.list.picked.connect(self._pick_flow)
        self.list.activated.connect(self.toggle_focus)
        bind_key(self, Qt.Key.Key_Escape, partial(self.focus_on, None))
        bind_key(self, QKeySequence.StandardKey.ZoomIn, partial(self.view.zoom_by, ZOOM_STEP))
        reviews.changed.connect(self.invalidate)
        reviews.flow_chosen.connect(self.invalidate)
        context.selection.session_changed.connect(partial(self.focus_on, None))

    @property
    def can_focus(self) -> bool:
        entry = self.selection.entry
        return bool(self._focus or (entry and _node_of(self.view.graph, entry.id)))

    def offer(self, menu: QMenu) -> None:
        """For the graph and the list."""
        for widget in (self.view, self.list):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(lambda point, on=widget: menu.popup(on.mapToGlobal(point)))

    def focus_on(self, focus: GraphFocus | None) -> None:
        self._focus = focus
        self._actions["focus_flow"].setChecked(focus is not None)
        self.invalidate()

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
        switches = [action.isChecked() for action in self._actions.some("weak_flows", "copied_flows")]
        if not (self._drawn and self._drawn[0] is review and self._drawn[1:] == (switches, self._focus)):
            graph, focus = review.graph(*switches), self._focus
            if focus and (node := _node_of(graph, focus.entry)):
                part = graph.only(graph.lineage(node.id, focus.upward, focus.downward))
                graph = await asyncio.to_thread(lay_out, part)
            if review is not self._reviews.current:
                return self._reviews.wait
            self._drawn = review, switches, focus
            self._draw(graph, review.flows)
        asyncio.get_running_loop().call_soon(self._mark)  # by then the view has its size
        return None

    def _draw(self, graph: Graph, flows: Flows) -> None:
        places = {place for edge in graph.edges for place in edge.flows}
        self.view.show_graph(graph)
        self.list.show_flows(places)
        unseen = [flows.found[place] for place in places if flows.found[place].sight == Visibility.UNSEEN]
        hidden, alarming = len(flows.found) - len(places), sum(flow.alarming for flow in unseen)
        tallies = {
            f"{len(unseen):,} never seen": len(unseen) > alarming,
            f"{alarming:,} unseen from untrusted to sensitive": alarming,
            f"{hidden:,} hidden": hidden,
        }
        said = [count(len(places), "flow") + " found" * bool(flows.caveat), *filter(tallies.get, tallies)]
        self.tally.setText("  ·  ".join(said) if flows.found else "")
        self.caveat.show_text((places and flows.caveat) or "")
        none = f"{count(hidden, 'flow')} hidden: turn on Weak or Copied above." if hidden else ""
        unknown = flows.caveat or ("" if hidden else "No result was found to reach a later call.")
        self.nothing.setText(f"{unknown}\n{none}".strip())
        self._body.setCurrentIndex(bool(places))

    def _mark(self) -> None:
        session, entry, chosen = self.selection.session, self.selection.entry, self._reviews.chosen
        self.list.mark(chosen)
        if (framed := (session and session.id, self._drawn[1:])) != self._framed and self.view.graph.nodes:
            self._framed = framed
            self.view.fit_width()
            self.view.mark(None, next(iter(self.list.places), None))
        self.view.mark(entry.id if entry else None, chosen)
        self._actions.enable()

    def toggle_focus(self) -> None:
        entry = self.selection.entry
        self.focus_on(GraphFocus(entry.id) if entry and not self._focus else None)

    def _pick(self, thing: Node | Edge) -> None:
        if isinstance(thing, Node):
            self.selection.select(thing.id)
        elif thing.flows:
            # Each click on an edge that carries several goes on to the next.
            chosen = self._reviews.chosen
            after = thing.flows.index(chosen) + 1 if chosen is not None and chosen in thing.flows else 0
            self._pick_flow(thing.flows[after % len(thing.flows)])
        else:
            self.selection.select(thing.target)

    def _pick_flow(self, place: int) -> None:
        self._reviews.choose(place)
        self.selection.select(self._reviews.flows[place].to_call)
        self.flow_picked.emit()

    async def save(self) -> None:
        graph, theme = self.view.graph, self.context.theme
        if path := await choose_save_path(self, "data-flow.svg", {"svg": "SVG image", "png": "PNG image"}):
            if path.suffix.lower() == ".png":
                save_file(path, await asyncio.to_thread(png_of, graph, theme))
            else:
                save_file(path, svg_of(graph, lambda name: theme.color(name).name()).encode())


def _node_of(graph: Graph, entry: int) -> Node | None:
    return next((node for node in graph.nodes if entry in node.entries), None)
