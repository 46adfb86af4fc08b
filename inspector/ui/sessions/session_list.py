"""The list of sessions, newest first, with replays, re-runs and sub-agents under their origin."""

import asyncio
from collections import defaultdict
from pathlib import PureWindowsPath
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QStyleOptionViewItem

from inspector.timeline.records import Session
from inspector.timeline.text import count, format_day, format_time, one_line
from inspector.timeline.values import Origin
from inspector.ui.badges import LOOKS
from inspector.ui.coalesced import Coalesced
from inspector.ui.context import WindowContext
from inspector.ui.sessions.sidebar_rows import GAP, TwoLinePainter
from inspector.ui.widgets.basic import tooltip

_ICONS: dict[str, str] = {
    Origin.MANUAL: "code",
    Origin.REPLAY: "history",
    Origin.CODEX_HOST: "broadcast",
    Origin.MCP: "plug",
    Origin.ANTHROPIC: "comment-discussion",
    Origin.OPENAI: "comment-discussion",
    Origin.CLOUDFLARE: "cloud",
}
_NOWHERE = QModelIndex()
_MAX_INDENT, _ICON = 3, 14
_FEW = 200  # sessions; more are read in the background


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
    if session.is_branch:
        return "git-branch"
    is_rerun = session.origin == Origin.MANUAL and session.parent
    return "debug-rerun" if is_rerun else _ICONS.get(session.origin, "hubot")


class _SessionModel(QAbstractListModel):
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
        if role == Qt.ItemDataRole.DisplayRole:
            return session.title
        found = [count(number, severity) for severity, number in _findings(session)]
        facts = [
            f"{session.origin}, {format_time(session.started_at)}",
            ", ".join([*(text for text, _ in _tallies(session)), *found]),
            session.cwd or "",
        ]
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip("\n".join(filter(None, [session.title, *facts, session.id])))
        return ". ".join(facts) if role == Qt.ItemDataRole.AccessibleDescriptionRole else None


def _tallies(session: Session) -> list[tuple[str, str]]:
    if session.awaits_import and not session.cell_count:
        return [("not imported yet", "muted")]
    failed = [(f"{session.failed_count:,} failed", "error")] * bool(session.failed_count)
    cells = (f"{'≥ ' * session.awaits_import}{count(session.cell_count, 'cell')}", "muted")
    if _awaits_review(session) and not _findings(session):
        return [("not reviewed", "muted"), *failed, cells]  # first, since what does not fit is left out
    return [cells, *failed]


def _awaits_review(session: Session) -> bool:
    is_reviewed = session.findings and session.findings.revision == session.revision
    return not is_reviewed and (session.cell_count > 0 or session.imported)


def _findings(session: Session) -> list[tuple[str, int]]:
    found = session.findings
    counts = [("error", found.errors), ("warning", found.warnings)] if found else []
    return [(severity, number) for severity, number in counts if number]


def _project(session: Session) -> str:
    """The folder that an agent worked in, on whichever system."""
    is_agents = session.origin not in (Origin.MANUAL, Origin.REPLAY)
    return one_line(PureWindowsPath(session.cwd).name, 60) if session.cwd and is_agents else ""


class _SessionPainter(TwoLinePainter):
    def __init__(self, context: WindowContext, model: _SessionModel) -> None:
        super().__init__(context.theme, model)
        self._model = model

    def paint_row(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        session, depth = self._model.rows[index.row()]
        first, second = self.lines(option, 23 + 14 * min(depth, _MAX_INDENT))
        icon = ("play-circle", "accent") if session.running else (_icon(session), "muted")
        self.theme.icon(*icon).paint(painter, first.left() - 23, first.top(), 16, first.height())
        spare = 1 - (option.fontMetrics.horizontalAdvance(session.title) + 2 * GAP) / max(first.width(), 1)
        self.write_last(painter, first, "" if depth else _project(session), max(spare, 0.35))
        self.write(painter, first, session.title, "text")
        self.write_last(painter, second, "running" if session.running else format_day(session.started_at), 1)
        found = [(f"{number:,}", *LOOKS[severity]) for severity, number in _findings(session)]
        tallies = [(text, "", color) for text, color in _tallies(session)]
        for text, mark, color in [*tallies[:1], *(found or tallies[1:])]:  # failed cells are among the findings
            if option.fontMetrics.horizontalAdvance(text) + _ICON * bool(mark) < second.width():
                if mark:
                    self.theme.icon(mark, color).paint(painter, second.left(), second.top(), _ICON, second.height())
                    second.setLeft(second.left() + _ICON + 2)
                self.write(painter, second, text, color)


class SessionList(QListView):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context, self._model = context, _SessionModel()
        self._syncing = False
        self._reading = Coalesced(context.start, self._read_in_background)
        self.setModel(self._model)
        self.setItemDelegate(_SessionPainter(context, self._model))
        self.setAccessibleName("Sessions")
        self.setProperty("role", "sidebar")
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        context.database_changed.connect(self._reload)
        context.selection.session_changed.connect(self._reveal)
        self._replace(self._read())

    @property
    def sessions(self) -> list[Session]:
        return [session for session, _ in self._model.rows]

    def selectionChanged(self, selected: Any, deselected: Any) -> None:
        super().selectionChanged(selected, deselected)
        if not self._syncing and (rows := self.selectedIndexes()):
            self._context.selection.open(self._model.rows[rows[0].row()][0].id)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._model.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(self._context.theme.color("muted"))
                hint = "What you open or run is kept here."
                painter.drawText(self.viewport().rect().adjusted(12, 4, -12, 0), Qt.TextFlag.TextWordWrap, hint)

    def _reload(self) -> None:
        # An import may list thousands at once.
        if len(self._model.rows) < _FEW and not self._context.state.jobs and not self._reading.busy:
            self._replace(self._read())
        else:
            self._reading.ask()

    async def _read_in_background(self) -> None:
        self._replace(await asyncio.to_thread(self._read))
        await asyncio.sleep(len(self._model.rows) / 10_000)  # the thread competes with the window for Python

    def _read(self) -> list[tuple[Session, int]]:
        return nested(self._context.reader.sessions())

    def _replace(self, rows: list[tuple[Session, int]]) -> None:
        scrolled = self.verticalScrollBar().value()
        self._model.replace(rows)
        self._mark()
        self.verticalScrollBar().setValue(scrolled)

    def _reveal(self) -> None:
        self._mark()
        self.scrollTo(self.currentIndex())

    def _mark(self) -> None:
        selected = self._context.selection.session
        row = next((row for row, session in enumerate(self.sessions) if selected and session.id == selected.id), -1)
        self._syncing = True
        self.setCurrentIndex(self._model.index(row))
        self._syncing = False
