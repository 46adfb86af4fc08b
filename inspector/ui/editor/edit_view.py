"""The text of a script that is being written, and the edits that its commands make."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QTextBlock, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from inspector.script.positions import Positions
from inspector.script.tokens import MAX_ASSISTED, Token, matching_bracket
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.theme import Theme

KEEP_ANCHOR = QTextCursor.MoveMode.KeepAnchor


def _shared_start(one: str, other: str) -> int:
    lengths = range(1, min(len(one), len(other)) + 1)
    return bisect_left(lengths, True, key=lambda length: one[:length] != other[:length])


class EditView(CodeView):
    edited = Signal()  # unlike textChanged, not for a change of colours

    def __init__(self, theme: Theme, name: str, code: str) -> None:
        super().__init__(theme, name)
        self.theme = theme
        self.set_code(code)
        self.document().setModified(False)
        self.text = self.code()
        self._positions: Positions | None = None
        self._pointed_at: QTextCursor | None = None
        self._rest = QTimer(self, singleShot=True, interval=60)
        self._rest.timeout.connect(self._mark_brackets)
        self.cursorPositionChanged.connect(self._rest.start)
        self.textChanged.connect(self._take_text)

    @property
    def assisted(self) -> bool:
        return len(self.text) <= MAX_ASSISTED

    @property
    def positions(self) -> Positions:
        self._positions = self._positions or Positions(self.text)
        return self._positions

    @property
    def index(self) -> int:
        """Of the cursor, or of the start of the selection."""
        return self.positions.index_of_offset(self.textCursor().selectionStart())

    @property
    def users_selection(self) -> str:
        """Not a placeholder or a match of a search, which nobody means to run."""
        cursor = self.textCursor()
        text = "" if cursor == self._pointed_at else cursor.selectedText().replace("\u2029", "\n")
        return text if text.strip() else ""

    def point_at(self, cursor: QTextCursor) -> None:
        self._pointed_at = QTextCursor(cursor)
        self.setTextCursor(cursor)

    def span(self, start: int, end: int) -> QTextCursor:
        """By offsets. It moves with the text."""
        cursor = QTextCursor(self.document())
        last = self.document().characterCount() - 1
        cursor.setPosition(min(start, last))
        cursor.setPosition(min(end, last), KEEP_ANCHOR)
        return cursor

    def span_of_indexes(self, start: int, end: int) -> QTextCursor:
        return self.span(self.positions.offset_of_index(start), self.positions.offset_of_index(end))

    def go_to(self, offset: int) -> None:
        self.setTextCursor(self.span(offset, offset))
        self.setFocus()

    def painted(self, cursor: QTextCursor, fill: str = "", underline: str = "") -> QTextEdit.ExtraSelection:
        mark = QTextEdit.ExtraSelection()
        style = QTextCharFormat()
        if fill:
            style.setBackground(self.theme.color(fill))
        if underline:
            style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            style.setUnderlineColor(self.theme.color(underline))
        mark.cursor = cursor
        mark.format = style
        return mark

    @contextmanager
    def one_step(self) -> Iterator[None]:
        """To undo. `text` is brought up to date at its end."""
        cursor = self.textCursor()
        cursor.beginEditBlock()
        try:
            yield
        finally:
            cursor.endEditBlock()

    def change_lines(self, change: Callable[[list[str]], list[str]]) -> None:
        """Those that the selection touches."""
        cursor = self.textCursor()
        document = self.document()
        first = document.findBlock(cursor.selectionStart()).blockNumber()
        last = document.findBlock(cursor.selectionEnd() - cursor.hasSelection()).blockNumber()
        blocks = [document.findBlockByNumber(number) for number in range(first, last + 1)]
        with self.one_step():
            for block, line in zip(blocks, change(list(map(QTextBlock.text, blocks))), strict=True):
                self._replace(block.position(), block.text(), line)

    def replace_code(self, code: str) -> None:
        """Unlike set_code(), this can be undone."""
        with self.one_step():
            self._replace(0, self.text, code)

    def go_to_matching_bracket(self) -> None:
        if (pair := self._brackets()) and pair[1]:
            self.go_to(self.positions.offset_of_index(pair[1].end if pair[1].start > pair[0].start else pair[1].start))

    def _replace(self, offset: int, old: str, new: str) -> None:
        """Only the part that differs, so that cursors and marks in the rest stay."""
        if old != new:
            tail = _shared_start(old[::-1], new[::-1])
            old = old[: len(old) - tail]
            new = new[: len(new) - tail]
            head = _shared_start(old, new)
            positions = Positions(old)
            self.span(offset + positions.offset_of_index(head), offset + positions.length).insertText(new[head:])

    def _take_text(self) -> None:
        if (text := self.code()) != self.text:
            self.text = text
            self._positions = None
            self.edited.emit()

    def _brackets(self) -> tuple[Token, Token | None] | None:
        usable = self.assisted and not self.textCursor().hasSelection()
        return matching_bracket(self.text, self.index) if usable else None

    def _mark_brackets(self) -> None:
        found = [token for token in self._brackets() or () if token]
        fill = "selection" if len(found) == 2 else "error_surface"
        self.set_marks("brackets", [self.painted(self.span_of_indexes(one.start, one.end), fill) for one in found])
