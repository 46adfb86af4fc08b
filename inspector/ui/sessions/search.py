"""Search across all sessions, for a text or by a filter. Its hits take the place of the session list."""

import asyncio
import re
from itertools import islice
from typing import Any, NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QStackedWidget, QStyleOptionViewItem, QWidget

from inspector.database.search import Hit
from inspector.errors import InspectorError
from inspector.timeline.filters import Filter, parse_filter
from inspector.timeline.records import Kind
from inspector.timeline.text import count, format_day, format_time, one_line
from inspector.ui.context import WindowContext
from inspector.ui.sessions.filtered_search import FilteredSearch
from inspector.ui.sessions.sidebar_rows import TwoLinePainter
from inspector.ui.widgets.basic import Label, bind_key, column, row, stack_in, tooltip
from inspector.workbench.control.files import CountUnimported

LIMIT, SCREENFUL = 200, 25
_LEAD = 12  # characters before the match, so that it is in view in a narrow list
_HELP = """\
Any text, or a filter as in the timeline:
status:failed tool:exec cargo"""


def _as_filter(query: str) -> tuple[Filter | None, str]:
    """None for plain text, which is searched for as one phrase; with advice, if it may be a mistyped filter."""
    try:
        wanted = parse_filter(query)
    except InspectorError as error:
        return None, str(error)
    return (wanted if wanted.has_fields else None), ""


class _Found(NamedTuple):
    """An entry is gone to by kind and key: its id may pass to another once it is deleted or rebuilt."""

    hit: Hit
    kind: Kind
    key: str


class _HitRow(QListWidgetItem):
    def __init__(self, found: _Found, query: str) -> None:
        hit = found.hit
        self.found = found
        start = max(hit.preview.casefold().find(query.casefold()) - _LEAD, 0)
        self.preview = "…" * bool(start) + hit.preview[start:]
        self.title = one_line(hit.title)
        self.match = re.search(re.escape(query), self.preview, re.IGNORECASE)
        cell = f"cell {hit.cell_number}" * bool(hit.cell_number)
        self.place = ", ".join(filter(None, [cell, format_day(hit.at)]))
        super().__init__(f"{self.preview}\n{self.title}, {self.place}")
        self.setToolTip(tooltip(f"{hit.preview}\n\n{self.title}\n{format_time(hit.at)}  {cell}"))


class _HitPainter(TwoLinePainter):
    def __init__(self, context: WindowContext, hits: QListWidget) -> None:
        super().__init__(context.theme, hits)
        self._hits = hits

    def paint_row(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        hit = self._hits.item(index.row())
        assert isinstance(hit, _HitRow)
        first, second = self.lines(option)
        if hit.match:
            left, right = (option.fontMetrics.horizontalAdvance(hit.preview[:at]) for at in hit.match.span())
            mark = QRect(first.left() + left, first.top(), right - left, first.height())
            painter.fillRect(mark & first, self.theme.color("mark"))
        self.write(painter, first, hit.preview, "text")
        self.write_last(painter, second, hit.place, 0.6)
        self.write(painter, second, hit.title, "muted")


class SearchBox(QWidget):
    def __init__(self, context: WindowContext, sessions: QWidget) -> None:
        super().__init__()
        self._context = context
        self._work: asyncio.Task[Any] | None = None
        self._listed: tuple[str, list[_Found]] = "", []
        self.query = QLineEdit(placeholderText="Search all sessions", clearButtonEnabled=True)
        self.query.setAccessibleName("Search all sessions")
        self.query.setToolTip(tooltip(_HELP))
        self._filtered = FilteredSearch(context.reader)
        self.tally = Label(role="muted")
        self.hits = QListWidget()
        self.remark = Label(role="muted", wrap=True)
        self.remark.setContentsMargins(12, 0, 4, 4)
        self.remark.hide()
        self.hits.setAccessibleName("Search results")
        self.hits.setProperty("role", "sidebar")
        self.hits.setItemDelegate(_HitPainter(context, self.hits))
        self.hits.setMouseTracking(True)
        self.hits.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._pages = QStackedWidget()
        self._pages.addWidget(sessions)
        self._pages.addWidget(column(row(self.tally, margins=(12, 2, 4, 4)), self.remark, self.hits))
        stack_in(self, row(self.query, margins=(8, 8, 8, 6)), self._pages)
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._start)
        self.query.textChanged.connect(self._typed)
        self.query.returnPressed.connect(self._enter_hits)
        self.hits.itemSelectionChanged.connect(self._go)
        self.hits.itemActivated.connect(self._go)
        bind_key(self, Qt.Key.Key_Escape, self.query.clear)
        context.database_changed.connect(self._search_again)

    def begin(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def _typed(self, text: str) -> None:
        self._work = None
        self._pages.setCurrentIndex(int(bool(text)))
        self.tally.setText("Searching…")
        self.remark.hide()
        self._pause.start(150 if text else 0)

    def _search_again(self) -> None:
        if self.query.text() and not self._pause.isActive():
            self._pause.start(1000)

    def _start(self) -> None:
        if self._work and not self._work.done():  # else a growing database would keep a long search from ending
            self._search_again()
        else:
            self._work = self._context.start(self._search(self.query.text()))

    async def _search(self, query: str) -> None:
        reader = self._context.reader
        me = asyncio.current_task()

        def abandoned() -> bool:
            return self._work is not me or bool(me and me.done())

        wanted, advice = _as_filter(query)
        coming = self._filtered.hits(wanted, abandoned) if wanted else None
        so_far: list[Hit] = []

        def find(limit: int) -> list[_Found]:
            if coming:
                so_far.extend(islice(coming, limit - len(so_far)))
            hits = so_far if coming else reader.search(query, limit, abandoned)
            entries = {entry.id: entry for entry in reader.entries_by_id([hit.entry for hit in hits])}
            return [_Found(hit, entry.kind, entry.key) for hit in hits if (entry := entries.get(hit.entry))]

        # In a large database the first few come long before the rest.
        for limit in (LIMIT,) if query == self._listed[0] else (SCREENFUL, LIMIT):
            found = await asyncio.to_thread(find, limit) if query else []
            if abandoned():
                return
            self._list(query, found)
            if len(found) < limit:
                break
        self.tally.setText(f"The first {LIMIT} results" if len(found) == LIMIT else count(len(found), "result"))
        remarks = ["" if found else advice, await self._unimported() if query else ""]
        if not abandoned():
            self.remark.show_text("\n".join(filter(None, remarks)))

    async def _unimported(self) -> str:
        waiting = await self._context.control.send(CountUnimported())
        verb = "is" if waiting == 1 else "are"
        return f"{count(waiting, 'Codex session')} {verb} not imported yet, and so not searched." if waiting else ""

    def _list(self, query: str, found: list[_Found]) -> None:
        if (query, found) == self._listed:
            return
        same_query = query == self._listed[0]
        self._listed = (query, found)
        chosen = self._chosen()
        scrolled = self.hits.verticalScrollBar().value()
        with QSignalBlocker(self.hits):  # what the list selects meanwhile is not the user's choice
            self.hits.clear()
            for one in found:
                self.hits.addItem(_HitRow(one, query))
            if same_query and chosen in found:
                self.hits.setCurrentRow(found.index(chosen))
        self.hits.doItemsLayout()
        self.hits.verticalScrollBar().setValue(scrolled * same_query)

    def _chosen(self) -> _Found | None:
        return next((item.found for item in self.hits.selectedItems() if isinstance(item, _HitRow)), None)

    def _enter_hits(self) -> None:
        self.hits.setFocus()
        self.hits.setCurrentRow(0)

    def _go(self) -> None:
        if not (found := self._chosen()):
            return
        if entry := self._context.reader.entry_by_key(found.hit.session, found.kind, found.key):
            self._context.show(found.hit.session)
            self._context.hit_opened.emit()
            self._context.selection.select(entry.id)
        else:
            self._pause.start(0)
