"""Two runs side by side, opened at their first difference."""

import asyncio
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QComboBox, QHeaderView, QTreeWidget, QTreeWidgetItem

from inspector.analysis.comparison import (
    CellPair,
    ComparedLine,
    Likeness,
    Side,
    changed_parts,
    compare,
    compare_branch,
    line_up,
)
from inspector.script.assist.formatting import format_script, is_cramped
from inspector.timeline.records import Session
from inspector.timeline.text import count, format_time, one_line
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.values.text_view import PAGE, TextView, displayable
from inspector.ui.widgets.basic import HORIZONTAL, VERTICAL, ElidedLabel, Label, splitter, strip

_MOST_OFFERED = 40
_MOST_FORMATTED = 20_000  # characters; the window waits for the formatter
_MOST_REFINED = 200  # changed lines whose words are compared
_ICONS = {
    Likeness.SAME: ("check", "faint"),
    Likeness.DIFFERENT: ("diff-modified", "error"),
    Likeness.UNKNOWN: ("question", "warning"),
}


class _CompareRow(QTreeWidgetItem):
    def __init__(self, subject: CellPair | ComparedLine, texts: list[str]) -> None:
        super().__init__(texts)
        self.subject = subject


def _label(side: Side | None) -> str:
    return one_line(side.label) if side else "–"


def _text_of(side: Side | None) -> str:
    if not side:
        return "This run has none."
    return "Unknown." if side.text is None else side.text


def _laid_out(scripts: list[str]) -> list[str]:
    """Formats both scripts or neither, so that a change marks its own line. An edited one is formatted already."""
    if not any(map(is_cramped, scripts)) or max(map(len, scripts)) > _MOST_FORMATTED:
        return scripts
    formatted = [format_script(script).text for script in scripts]
    return scripts if formatted[0] == formatted[1] and scripts[0] != scripts[1] else formatted


class ComparePane(Pane):
    def __init__(self, context: WindowContext) -> None:
        self.other = QComboBox()
        self.verdict = ElidedLabel(role="muted")
        self.rows = QTreeWidget()
        self.left = TextView("The other run's value")
        self.right = TextView("This run's value")
        self.other.setAccessibleName("The session to compare with")
        self.other.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.other.setMinimumContentsLength(34)
        self.rows.setAccessibleName("The two runs, lined up")
        self.rows.setColumnCount(3)
        self.rows.setUniformRowHeights(True)
        self.rows.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rows.setColumnWidth(0, 230)
        self.rows.header().setStretchLastSection(False)
        for column in (1, 2):
            self.rows.header().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        values = splitter("", HORIZONTAL, (self.left, 500), (self.right, 500))
        top = strip(Label("Compare with", "muted"), self.other, self.verdict, None)
        top.setFixedHeight(self.other.sizeHint().height() + 14)
        super().__init__(context, splitter("compare", VERTICAL, (self.rows, 550), (values, 450)), top)
        self._offered_for: str | None = None
        self._compared: object = None
        self._first: ComparedLine | None = None
        self.setFocusProxy(self.other)
        self.other.activated.connect(self.invalidate)
        self.rows.itemExpanded.connect(self._fill)
        self.rows.currentItemChanged.connect(self._show_values)

    async def load(self) -> str | None:
        if not (session := self.selection.session):
            return "Open a session to compare it with another."
        if self._offered_for != session.id or not self.other.currentData():
            self._offer(session, await asyncio.to_thread(self.reader.sessions))
        if not (other := self.reader.session(self.other.currentData() or "")):
            self.verdict.setText("")
            return "Replay or re-run a cell to see here what changed, or choose a session above."
        # The origin goes on the left.
        left, right = (session, other) if other.parent == session.id else (other, session)
        compared = left.id, left.revision, right.id, right.revision, self.context.theme.color("text")
        if compared != self._compared:
            pairs = await asyncio.to_thread(self._compare, left, right)
            self._show(
                left, right, pairs, moves=not isinstance(self._compared, tuple) or self._compared[::2] != compared[::2]
            )
            self._compared = compared
        return None

    def _compare(self, left: Session, right: Session) -> list[CellPair]:
        recordings = self.reader.recording(left.id), self.reader.recording(right.id)
        is_from_left = right.parent == left.id
        if is_from_left and right.is_branch:
            return compare_branch(*recordings)
        return compare(*recordings, is_from_left)

    def _offer(self, session: Session, sessions: list[Session]) -> None:
        def distance(other: Session) -> int:
            kin = [
                other.id == session.parent,
                other.parent == session.id,
                other.parent and other.parent == session.parent,
            ]
            return next((place for place, holds in enumerate(kin) if holds), len(kin))

        others = sorted((other for other in sessions if other.id != session.id), key=distance)[:_MOST_OFFERED]
        self.other.clear()
        for other in others:
            self.other.addItem(f"{one_line(other.title, 60)}  ·  {format_time(other.started_at)}", other.id)
        self.other.setCurrentIndex(0 if others and distance(others[0]) < 2 else -1)
        self._offered_for = session.id

    def _show(self, left: Session, right: Session, pairs: list[CellPair], moves: bool) -> None:
        different = [pair for pair in pairs if pair.likeness == Likeness.DIFFERENT]
        unknown = sum(pair.likeness == Likeness.UNKNOWN for pair in pairs)
        lines = (line for pair in different for line in pair.lines if line.likeness == Likeness.DIFFERENT)
        self._first = next(lines, None)
        cells = sum(not pair.is_answer for pair in pairs)
        differing = sum(not pair.is_answer for pair in different)
        said = "The answers differ" if different else "No difference found"
        if differing:
            said = f"{differing:,} of {count(cells, 'cell')} differ{'s' * (differing == 1)}"
        self.verdict.setText(said + f"; {unknown:,} with parts that are unknown" * bool(unknown))
        self.rows.setHeaderLabels(["", one_line(left.title), one_line(right.title)])
        scrolled = self.rows.verticalScrollBar().value()
        self.rows.clear()
        self._show_values(None)
        for pair in pairs:
            texts = ["–" if number is None else f"Cell {number}" for number in (pair.left, pair.right)]
            if pair.is_answer:
                texts = ["Answer", "Answer"]
            row = self._row(pair, [pair.likeness.capitalize(), *texts])
            row.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            self.rows.addTopLevelItem(row)
            row.setExpanded(len(pairs) == 1 or any(pair is one for one in different[:10]))
        if not moves:
            self.rows.verticalScrollBar().setValue(scrolled)

    def _row(self, subject: CellPair | ComparedLine, texts: list[str]) -> _CompareRow:
        row = _CompareRow(subject, texts)
        theme = self.context.theme
        row.setIcon(0, theme.icon(*_ICONS[subject.likeness]))
        row.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, subject.likeness.value)
        for column in range(3):
            row.setForeground(column, theme.color("muted" if subject.likeness == Likeness.SAME else "text"))
        return row

    def _fill(self, parent: _CompareRow) -> None:
        if parent.childCount() or not isinstance(parent.subject, CellPair):
            return
        for line in parent.subject.lines:
            row = self._row(
                line, [line.part + ": first difference" * (line is self._first), _label(line.left), _label(line.right)]
            )
            parent.addChild(row)
            if line is self._first:
                row.setForeground(0, self.context.theme.color("error"))
                self.rows.setCurrentItem(row)

    def _show_values(self, row: _CompareRow | None) -> None:
        line = None
        if row:
            line = row.subject if isinstance(row.subject, ComparedLine) else row.subject.lines[0]
        sides = (line.left, line.right) if line else (Side("", ""),) * 2
        texts = [_text_of(side) for side in sides]
        if line and line.part == "script" and all(sides):
            texts = _laid_out(texts)
        shown = [displayable(text[:PAGE]).split("\n") for text in texts]
        pairs = line_up(*shown) if line and line.likeness == Likeness.DIFFERENT else ()
        unequal = [
            pair for pair in pairs if pair[0] is None or pair[1] is None or shown[0][pair[0]] != shown[1][pair[1]]
        ]
        # The lines before the first change are the same, so it is at the same line on both sides.
        first_change = max(number or 0 for number in unequal[0]) if unequal else 0
        for side, (view, color) in enumerate(((self.left, "error_surface"), (self.right, "good_surface"))):
            changes: dict[int, list[tuple[int, int]]] = {}
            for place, pair in enumerate(unequal):
                number = pair[side]
                other = pair[1 - side]
                if number is None:
                    continue
                changes[number] = []
                if other is not None and place < _MOST_REFINED:
                    changes[number] = changed_parts(shown[side][number], shown[1 - side][other])
            view.show_text(texts[side], style=partial(self._tint, changes, color))
            above = view.editor.document().findBlockByNumber(max(first_change - 1, 0))
            view.editor.verticalScrollBar().setValue(above.firstLineNumber())

    def _tint(self, changes: dict[int, list[tuple[int, int]]], color: str, document: QTextDocument, page: int) -> None:
        line = QTextBlockFormat()
        part = QTextCharFormat()
        line.setBackground(self.context.theme.color(color))
        part.setBackground(self.context.theme.color("mark"))
        part.setFontUnderline(True)
        for number, spans in {} if page else changes.items():
            block = document.findBlockByNumber(number)
            cursor = QTextCursor(block)
            cursor.setBlockFormat(line)
            for start, end in spans:
                cursor.setPosition(block.position() + start)
                cursor.setPosition(block.position() + end, QTextCursor.MoveMode.KeepAnchor)
                cursor.mergeCharFormat(part)
