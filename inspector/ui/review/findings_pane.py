"""The Findings page: a line for each habit or kind of failure, and beside them what to do about the selected one."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QScrollArea, QTreeWidget, QTreeWidgetItem

from inspector.analysis.findings.finding import Finding
from inspector.analysis.findings.markup import plain
from inspector.analysis.findings.topics import Topic
from inspector.analysis.review import Review
from inspector.timeline.text import count, format_tokens, one_line
from inspector.ui.badges import LOOKS
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.review.reviews import Reviews
from inspector.ui.widgets.basic import HORIZONTAL, Label, column, push_button, row, splitter, tooltip
from inspector.ui.widgets.dialogs import ask_text

_OPEN_UP_TO = 12
_AT_A_TIME = 500
_COLUMNS = ("Finding", "Cached tokens", "Fresh tokens")
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class _GroupRow(QTreeWidgetItem):
    def __init__(self, topic: Topic) -> None:
        super().__init__([f"{plain(topic.title)}  ·  {topic.tally}"])
        self.topic = topic
        self.setToolTip(0, tooltip(plain(topic.line)))
        if topic.cost:
            for place, tokens in enumerate((topic.cost.cached, topic.cost.fresh), 1):
                self.setText(place, format_tokens(tokens))
                self.setTextAlignment(place, _RIGHT)


class _FindingRow(QTreeWidgetItem):
    def __init__(self, finding: Finding, place: str) -> None:
        message = plain(finding.message)
        super().__init__([f"{place}   {one_line(message, 300)}"])
        self.finding = finding
        self.place = place
        self.setToolTip(0, tooltip(message))


class FindingsPane(Pane):
    event_wanted = Signal()
    flow_wanted = Signal()
    chosen_changed = Signal()

    def __init__(self, context: WindowContext, reviews: Reviews) -> None:
        self.tree, self.caveat = QTreeWidget(), Label(role="aside", wrap=True)
        self.tree.setAccessibleName("Findings")
        self.tree.setHeaderLabels(_COLUMNS)
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for place in range(1, len(_COLUMNS)):
            self.tree.headerItem().setTextAlignment(place, _RIGHT)
            header.resizeSection(place, header.sectionSizeHint(place))
        self.tree.setUniformRowHeights(True)
        self.tree.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.title, self.message, self.advice = Label(role="strong", wrap=True), Label(wrap=True), Label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.to_event = push_button("Show in timeline", lambda: self._follow(flow=False))
        self.to_flow = push_button("Show the flow", lambda: self._follow(flow=True))
        self.dismissal = Label(role="aside", wrap=True)
        self.dismiss = push_button("Dismiss…", lambda: context.start(self.toggle_dismissal()))
        self.chosen: list[Finding] = []  # one, or all of a line
        words = QScrollArea(widgetResizable=True)
        words.setAccessibleName("The selected finding")
        parts = self.title, self.dismissal, self.message, Label("What to change", "heading"), self.advice
        words.setWidget(column(*parts, None, role="surface", margin=10, spacing=5))
        side = column(words, row(self.to_event, self.to_flow, None, self.dismiss, margins=(10, 4, 4, 8)))
        both = splitter("findings", HORIZONTAL, (self.tree, 660), (side, 340))
        both.setSizePolicy(self.tree.sizePolicy())
        super().__init__(context, column(self.caveat, both))
        self._reviews = reviews
        self._shown: tuple[Review | None, object] = None, None
        self._finding: Finding | None = None
        self._syncing = False
        self.setFocusProxy(self.tree)
        self.tree.itemExpanded.connect(self._open)
        self.tree.currentItemChanged.connect(self._current_changed)
        self.tree.itemClicked.connect(self._current_changed)
        self.tree.itemActivated.connect(
            lambda item: self._follow(flow=False) if isinstance(item, _FindingRow) else None
        )
        reviews.changed.connect(self.invalidate)

    async def load(self) -> str | None:
        self._reviews.need()
        if not (review := self._reviews.current):
            return self._reviews.wait
        if not review.findings:
            return f"Nothing was found in what is on record.\n{review.flows.caveat or ''}".strip()
        self.caveat.show_text(review.flows.caveat or "")
        self._syncing = True
        look = self.context.theme.color("text")
        if self._shown[0] is not review or self._shown[1] != look:
            self._shown = review, look
            self._list(review)
        self._mark()
        self._syncing = False
        return None

    async def toggle_dismissal(self) -> None:
        findings = self.chosen
        if findings[0].is_dismissed:
            await self._reviews.dismiss(findings, None)
            return
        title = f"Dismiss {count(len(findings), 'finding')}"
        note = await ask_text(self, title, "A note on why, which is kept with the session:", "")
        if note is not None:
            await self._reviews.dismiss(findings, note.strip())

    def _groups(self) -> list[_GroupRow]:
        rows = map(self.tree.topLevelItem, range(self.tree.topLevelItemCount()))
        return [one for one in rows if isinstance(one, _GroupRow)]

    def _list(self, review: Review) -> None:
        was_open = {one.topic.findings[0]: one.isExpanded() for one in self._groups()}
        self.tree.clear()
        bold = self.tree.font()
        bold.setBold(True)
        has_costs = any(topic.cost for topic in review.topics)
        self.tree.setHeaderHidden(not has_costs)
        for place in range(1, len(_COLUMNS)):
            self.tree.setColumnHidden(place, not has_costs)
        for topic in review.topics:
            heading = _GroupRow(topic)
            self.tree.addTopLevelItem(heading)
            icon, color = LOOKS[topic.severity]
            is_settled = topic.resolved or topic.is_dismissed
            heading.setIcon(0, self.context.theme.icon(icon, "muted" if is_settled else color))
            if not is_settled:
                heading.setFont(0, bold)
            heading.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            few = not topic.is_habit and len(topic.findings) <= _OPEN_UP_TO
            heading.setExpanded(was_open.get(topic.findings[0], few))

    def _open(self, heading: QTreeWidgetItem) -> None:
        if not heading.childCount():
            self._add_more(heading)

    def _add_more(self, heading: QTreeWidgetItem) -> None:
        if isinstance(heading, _GroupRow) and (review := self._shown[0]):
            more = heading.topic.findings[heading.childCount() :][:_AT_A_TIME]
            rows = [_FindingRow(finding, review.place_of(finding)) for finding in more]
            heading.addChildren(rows)
            for added in rows:
                added.setFirstColumnSpanned(True)
            if left := len(heading.topic.findings) - heading.childCount():
                heading.addChild(QTreeWidgetItem([f"Show more ({left:,} left)"]))

    def _mark(self) -> None:
        """The selected entry's finding, unless the one in view is about it already."""
        entry, current = self.selection.entry, self.tree.currentItem()
        if isinstance(current, _FindingRow) and entry and current.finding.entry == entry.id:
            return
        children = (one.child(place) for one in self._groups() for place in range(one.childCount()))
        rows = [one for one in children if isinstance(one, _FindingRow)]
        about = [one for one in rows if entry and entry.id in (one.finding.entry, one.finding.cell)]
        if about or not current:
            self.tree.setCurrentItem(about[0] if about else self._groups()[0])

    def _current_changed(self, item: QTreeWidgetItem | None) -> None:
        if isinstance(item, _FindingRow):
            self._explain(item.finding, item.place)
            if not self._syncing:
                self.selection.select(item.finding.entry)
        elif isinstance(item, _GroupRow) and (review := self._shown[0]):
            self._explain_topic(item.topic, review)
        elif item and (heading := item.parent()):
            self.context.start(self._show_more(heading))

    async def _show_more(self, heading: QTreeWidgetItem) -> None:
        """Later, since Qt is still using the row that this removes."""
        if not isinstance(heading.child(last := heading.childCount() - 1), _FindingRow):
            heading.takeChild(last)
            self._add_more(heading)

    def _explain_topic(self, topic: Topic, review: Review) -> None:
        first = topic.findings[0]
        place = review.place_of(first)
        self._explain(first, place)
        self.chosen = topic.findings
        if len(topic.findings) == 1 and topic.kind != "polling":  # whose line also counts the scattered polls
            return
        self.title.setText(f"{plain(topic.title)}: {topic.tally}")
        self.advice.setText(plain(topic.advice))
        if topic.cost:
            self.message.setText(f"The model's responses there cost {topic.cost.describe()}.")
        else:
            self.message.setText(f"{place}: {plain(first.message)}")

    def _explain(self, finding: Finding, place: str) -> None:
        self._finding = finding
        self.chosen = [finding]
        self.chosen_changed.emit()
        self.dismiss.setText("Restore" if finding.is_dismissed else "Dismiss…")
        self.dismissal.show_text(f"Dismissed: {finding.dismissal or 'no note'}" if finding.is_dismissed else "")
        remarks = ["put right later"] * finding.resolved + ["inferred"] * finding.inferred
        self.title.setText(", ".join([f"{place}: {finding.title.lower()}", *remarks]))
        self.message.setText(plain(finding.message))
        self.advice.setText(plain(finding.advice))
        self.to_flow.setVisible(bool(self._reviews.of_entry(finding.entry, out_of=False)))

    def _follow(self, flow: bool) -> None:
        if self._finding:
            self.selection.select(self._finding.entry)
            (self.flow_wanted if flow else self.event_wanted).emit()
