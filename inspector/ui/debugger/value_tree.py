"""A paused script's values as a tree that fetches each level when it is opened, and stays open from step to step."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QKeySequence
from PySide6.QtWidgets import QApplication, QTreeWidget, QTreeWidgetItem

from inspector.errors import Cancelled
from inspector.timeline.debugging import Value
from inspector.timeline.text import one_line, visible
from inspector.ui.context import WindowContext
from inspector.ui.debugger.focus import ActiveDebugger
from inspector.ui.theme import code_font
from inspector.ui.widgets.basic import bind_key, tooltip

_PAGE = 100
_COLORS = {
    "string": "string",
    "number": "number",
    "bigint": "number",
    "boolean": "keyword",
    "error": "error",
    "object": "text",
    "function": "text",
    "symbol": "text",
}


class ValueItem(QTreeWidgetItem):
    """What an expression and a path of members lead to. One with a `start` stands for the members from there on."""

    def __init__(self, name: str, expression: str | None, path: tuple[int, ...] = (), start: int = 0) -> None:
        super().__init__([one_line(name)])
        self.name = name
        self.expression = expression
        self.path = path
        self.start = start
        self.loaded = False

    @property
    def names(self) -> tuple[str, ...]:
        parent = self.parent()
        return (*parent.names, self.name) if isinstance(parent, ValueItem) else (self.name,)


class ValueTree(QTreeWidget):
    """Sections of values, all of one frame at one pause."""

    def __init__(self, context: WindowContext, focus: ActiveDebugger) -> None:
        super().__init__()
        self._context = context
        self._focus = focus
        self._opened: dict[tuple[str, ...], bool] = {}
        self._generation = 0  # rises whenever the rows are replaced
        self._view_number = 0  # of the frame that the rows belong to
        self.setAccessibleName("Variables")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(12)
        self.setFont(code_font())
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemExpanded.connect(lambda item: self._toggled(item, True))
        self.itemCollapsed.connect(lambda item: self._toggled(item, False))
        self.itemClicked.connect(self._fetch_more)
        self.itemActivated.connect(self._fetch_more)
        bind_key(self, QKeySequence.StandardKey.Copy, lambda: context.start(self._copy()))

    def begin(self) -> None:
        self._generation += 1
        self._view_number = self._focus.view_number
        self.clear()

    def add_section(
        self, title: str, rows: list[tuple[str | None, tuple[int, ...], Value]], at_top: bool = False
    ) -> ValueItem:
        section = ValueItem(title, None)
        font = QFont(QApplication.font())
        font.setWeight(QFont.Weight.DemiBold)
        section.setFont(0, font)
        section.setForeground(0, self._context.theme.color("muted"))
        section.loaded = True
        self.insertTopLevelItem(0 if at_top else self.topLevelItemCount(), section)
        section.setFirstColumnSpanned(True)
        for expression, path, value in rows:
            self.add_value(section, expression, path, value)
        section.setExpanded(self._opened.get((title,), True))
        self.fit()
        return section

    def add_value(self, parent: ValueItem, expression: str | None, path: tuple[int, ...], value: Value) -> ValueItem:
        item = ValueItem(value.name, expression, path)
        parent.addChild(item)
        self.show_value(item, value)
        return item

    def show_value(self, item: ValueItem, value: Value) -> None:
        item.setText(1, visible(value.text[:400].replace("\n", " ")))
        item.setToolTip(1, tooltip(value.text) if len(value.text) > 30 else "")
        item.setForeground(1, self._context.theme.color(_COLORS.get(value.kind, "muted")))
        policy = QTreeWidgetItem.ChildIndicatorPolicy
        item.setChildIndicatorPolicy(policy.ShowIndicator if value.size else policy.DontShowIndicator)
        if value.size > 0 and self._opened.get(item.names):
            item.setExpanded(True)

    def fit(self) -> None:
        self.setColumnWidth(0, min(self.sizeHintForColumn(0) + 12, max(self.width() * 2 // 5, 120)))

    def sizeHintForColumn(self, column: int) -> int:
        widest = 60
        metrics = self.fontMetrics()
        pending = [(self.invisibleRootItem(), 0)]
        while pending:
            item, depth = pending.pop()
            if depth > 1:  # the sections' titles span both columns
                widest = max(widest, depth * self.indentation() + metrics.horizontalAdvance(item.text(0)))
            children = map(item.child, range(item.childCount()))
            pending += [(child, depth + 1) for child in children if child]
        return widest

    def _toggled(self, item: ValueItem, opened: bool) -> None:
        self._opened[item.names] = opened
        if opened and not item.loaded:
            item.loaded = True
            self._context.start(self._fetch(item, 0, self._generation))

    def _fetch_more(self, item: ValueItem) -> None:
        parent = item.parent()
        if item.start and isinstance(parent, ValueItem):
            parent.removeChild(item)
            self._context.start(self._fetch(parent, item.start, self._generation))

    async def _fetch(self, item: ValueItem, start: int, generation: int) -> None:
        value, *members = await self._evaluate(item, start)
        if generation != self._generation:
            return
        if item.expression is not None or item.path:
            self.show_value(item, value)
        self.add_members(item, value, members, start)

    def add_members(self, item: ValueItem, value: Value, members: list[Value], start: int = 0) -> None:
        for index, member in enumerate(members, start):
            self.add_value(item, item.expression, (*item.path, index), member)
        left = value.size - start - _PAGE
        if left > 0:
            more = ValueItem("…", item.expression, item.path, start + _PAGE)
            more.setText(1, f"Show more of the other {left:,}")
            more.setForeground(1, self._context.theme.color("accent"))
            item.addChild(more)
        self.fit()

    async def _evaluate(self, item: ValueItem, start: int = 0) -> list[Value]:
        if self._view_number != self._focus.view_number:  # its name may mean something else there
            raise Cancelled("Another frame is shown.")
        return await self._focus.evaluate(item.expression, item.path, start)

    async def _copy(self) -> None:
        item = self.currentItem()
        if not (isinstance(item, ValueItem) and item.parent()):
            return
        text = item.text(1)
        if item.expression is not None or item.path:  # the row may show only the start
            value, *_ = await self._evaluate(item)
            text = value.text
        QApplication.clipboard().setText(text)
