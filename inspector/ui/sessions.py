"""The list of sessions, newest first, with replays, re-runs and sub-agents under their origin."""

from collections import defaultdict
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from inspector.timeline.records import Session
from inspector.timeline.text import count, format_time
from inspector.timeline.values import Origin
from inspector.ui.desk import Desk
from inspector.ui.widgets import tooltip

_ICONS: dict[str, str] = {
    Origin.MANUAL: "code",
    Origin.REPLAY: "history",
    Origin.CODEX_HOST: "broadcast",
    Origin.MCP: "plug",
    Origin.ANTHROPIC: "comment-discussion",
    Origin.CLOUDFLARE: "cloud",
}
_NOWHERE = QModelIndex()
_MAX_INDENT = 3


def nested(sessions: list[Session]) -> list[tuple[Session, int]]:
    """Each session with its depth."""
    ids = {session.id for session in sessions}
    children: defaultdict[str | None, list[Session]] = defaultdict(list)
    for session in sessions:
        children[session.parent if session.parent in ids else None].append(session)
    listed: dict[str, tuple[Session, int]] = {}
    for root in (*children[None], *sessions):  # the second round finds those whose parents form a circle
        pending = [(root, 0)]
        while pending:
            session, depth = pending.pop()
            if session.id not in listed:
                listed[session.id] = session, depth
                pending += ((child, depth + 1) for child in reversed(children[session.id]))
    return list(listed.values())


def _icon(session: Session) -> str:
    is_rerun = session.origin == Origin.MANUAL and session.parent
    return "debug-rerun" if is_rerun else _ICONS.get(session.origin, "hubot")


class _Model(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[Session, int]] = []

    def replace(self, rows: list[tuple[Session, int]]) -> None:
        if len(rows) == len(self.rows):
            self.rows = rows
            self.dataChanged.emit(self.index(0), self.index(len(rows) - 1))
        else:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = _NOWHERE) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        session = self.rows[index.row()][0]
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(f"{session.title}\n{session.origin}, {format_time(session.started_at)}\n{session.id}")
        return session.title if role == Qt.ItemDataRole.DisplayRole else None


class _Painter(QStyledItemDelegate):
    def __init__(self, desk: Desk, model: _Model) -> None:
        super().__init__(model)
        self._theme, self._model = desk.theme, model

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 16)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        session, depth = self._model.rows[index.row()]
        box, metrics, color = option.rect.adjusted(6, 1, -6, -1), option.fontMetrics, self._theme.color
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(color("selection" if option.state & QStyle.StateFlag.State_Selected else "hover"))
            painter.drawRoundedRect(box, 6, 6)
        left = box.left() + 8 + 14 * min(depth, _MAX_INDENT)
        icon = ("play-circle", "accent") if session.running else (_icon(session), "muted")
        self._theme.icon(*icon).paint(painter, left, box.top() + 6, 16, metrics.height())
        line = QRect(left + 23, box.top() + 6, box.right() - left - 27, metrics.height())
        painter.setPen(color("text"))
        painter.drawText(
            line.left(),
            line.top() + metrics.ascent(),
            metrics.elidedText(session.title, Qt.TextElideMode.ElideRight, line.width()),
        )
        line.translate(0, metrics.height() + 2)
        when = "running" if session.running else format_time(session.started_at, "%d %b %H:%M")
        parts = [
            (count(session.cell_count, "cell"), "muted"),
            (f"{session.failed_count} failed" * bool(session.failed_count), "error"),
            (when, "muted"),
        ]
        for text, tone in parts:
            if text and metrics.horizontalAdvance(text) <= line.width():
                painter.setPen(color(tone))
                painter.drawText(line.left(), line.top() + metrics.ascent(), text)
                line.setLeft(line.left() + metrics.horizontalAdvance(text) + 10)
        painter.restore()


class SessionList(QListView):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._model = desk, _Model()
        self._syncing = False
        self.setModel(self._model)
        self.setItemDelegate(_Painter(desk, self._model))
        self.setAccessibleName("Sessions")
        self.setProperty("role", "sidebar")
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        desk.database_changed.connect(self._reload)
        desk.selection.session_changed.connect(self._reveal)
        self._reload()

    @property
    def sessions(self) -> list[Session]:
        return [session for session, _ in self._model.rows]

    def selectionChanged(self, selected: Any, deselected: Any) -> None:
        super().selectionChanged(selected, deselected)
        if not self._syncing and (rows := self.selectedIndexes()):
            self._desk.selection.open(self._model.rows[rows[0].row()][0].id)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._model.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(self._desk.theme.color("muted"))
                hint = "What you open or run is kept here."
                painter.drawText(self.viewport().rect().adjusted(12, 4, -12, 0), Qt.TextFlag.TextWordWrap, hint)

    def _reload(self) -> None:
        scrolled = self.verticalScrollBar().value()
        self._model.replace(nested(self._desk.reader.sessions()))
        self._mark()
        self.verticalScrollBar().setValue(scrolled)

    def _reveal(self) -> None:
        self._mark()
        self.scrollTo(self.currentIndex())

    def _mark(self) -> None:
        selected = self._desk.selection.session
        row = next((row for row, session in enumerate(self.sessions) if selected and session.id == selected.id), -1)
        self._syncing = True
        self.setCurrentIndex(self._model.index(row))
        self._syncing = False
