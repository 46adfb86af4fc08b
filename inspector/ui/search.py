"""Search across all sessions. While there is a query, its hits take the place of the session list."""

import asyncio

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QStackedWidget, QWidget

from inspector.database.search import Hit
from inspector.timeline.text import count, one_line
from inspector.ui.desk import Desk
from inspector.ui.widgets import Label, column, row, stack_in, tooltip

_LIMIT = 200
_LEAD = 12  # characters before the match, so that it is in view in a narrow list


class _HitRow(QListWidgetItem):
    def __init__(self, hit: Hit, title: str, query: str) -> None:
        start = max(hit.preview.casefold().find(query.casefold()) - _LEAD, 0)
        super().__init__(f"{'…' * bool(start)}{hit.preview[start:]}\n{one_line(title)}")
        self.hit = hit
        self.setToolTip(tooltip(f"{hit.preview}\n\n{title}"))


class SearchBox(QWidget):
    def __init__(self, desk: Desk, sessions: QWidget) -> None:
        super().__init__()
        self._desk = desk
        self.query = QLineEdit(placeholderText="Search all sessions", clearButtonEnabled=True)
        self.query.setAccessibleName("Search all sessions")
        self.tally, self.hits = Label(role="muted"), QListWidget()
        self.hits.setAccessibleName("Search results")
        self.hits.setProperty("role", "sidebar")
        self.hits.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._pages = QStackedWidget()
        self._pages.addWidget(sessions)
        self._pages.addWidget(column(row(self.tally, margins=(12, 2, 4, 4)), self.hits))
        stack_in(self, row(self.query, margins=(8, 8, 8, 6)), self._pages)
        self._pause = QTimer(self, singleShot=True, interval=150)
        self._pause.timeout.connect(lambda: desk.start(self._search(self.query.text())))
        self.query.textChanged.connect(self._typed)
        self.query.returnPressed.connect(self._enter_hits)
        self.hits.currentItemChanged.connect(self._go)

    def begin(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def _typed(self, text: str) -> None:
        self._pages.setCurrentIndex(int(bool(text)))
        self.tally.setText("Searching…")
        self._pause.start()

    async def _search(self, query: str) -> None:
        reader = self._desk.reader

        def find() -> list[tuple[Hit, str]]:
            hits = reader.search(query, _LIMIT)
            sessions = {name: reader.session(name) for name in {hit.session for hit in hits}}
            return [(hit, session.title) for hit in hits if (session := sessions[hit.session])]

        found = await asyncio.to_thread(find) if query else []
        if query == self.query.text():
            self.hits.clear()
            for hit, title in found:
                self.hits.addItem(_HitRow(hit, title, query))
            self.tally.setText(f"The first {_LIMIT} results" if len(found) == _LIMIT else count(len(found), "result"))

    def _enter_hits(self) -> None:
        self.hits.setFocus()
        self.hits.setCurrentRow(0)

    def _go(self, item: _HitRow | None) -> None:
        if item:
            self._desk.selection.open(item.hit.session)
            self._desk.selection.select(item.hit.entry)
