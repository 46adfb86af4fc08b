"""A text widget for code: highlighted, with line numbers."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QTextCharFormat, QTextCursor, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from inspector.ui.scripts.highlighter import Highlighter
from inspector.ui.theme import Theme, code_font

_SIGN = 16
_LONGEST_WORD = 5000


class GutterIcon(NamedTuple):
    """An icon in the gutter, beside the line that a cursor is in."""

    cursor: QTextCursor
    icon: str
    color: str


class CodeView(QPlainTextEdit):
    gutter_clicked = Signal(int, int)  # the positions at which that line starts and ends

    def __init__(self, theme: Theme, name: str, language: str = "javascript") -> None:
        super().__init__()
        self._theme = theme
        self._marks: dict[str, list[QTextEdit.ExtraSelection]] = {}
        self._signs: dict[str, list[GutterIcon]] = {}
        self._gutter = QWidget(self)
        self._gutter.installEventFilter(self)
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.setFont(code_font())
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.document().setDocumentMargin(6)
        self.highlighter = Highlighter(self.document(), language, theme)
        self._place_gutter()
        self.blockCountChanged.connect(self._place_gutter)
        self.cursorPositionChanged.connect(self._gutter.update)
        self.updateRequest.connect(lambda *_: self._gutter.update())

    def set_code(self, code: str) -> None:
        # Qt takes seconds to look for a place to break in a very long word.
        unbroken = max(map(len, code.split()), default=0) > _LONGEST_WORD
        wrapping = QTextOption.WrapMode
        self.highlighter.forget()
        if unbroken:
            self.setWordWrapMode(wrapping.WrapAnywhere)
        self.setPlainText(code)
        if not unbroken:  # only now that the last text is gone
            self.setWordWrapMode(wrapping.WrapAtWordBoundaryOrAnywhere)
        self.highlighter.lex()

    def code(self) -> str:
        """Unlike toPlainText(), this keeps no-break spaces."""
        return self.document().toRawText().replace("\u2029", "\n")

    def make_read_only(self) -> None:
        """It keeps a cursor, for the debugger's keys."""
        self.setReadOnly(True)
        flags = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)
        self.cursorPositionChanged.connect(self.viewport().update)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt leaves out the caret of a read-only text, though F9 and Run to cursor act where it is."""
        super().paintEvent(event)
        if self.isReadOnly() and self.hasFocus():
            caret = self.cursorRect()
            with QPainter(self.viewport()) as painter:
                painter.fillRect(caret.left(), caret.top(), 2, caret.height(), self._theme.color("text"))

    def cursor_over(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        last = self.document().characterCount() - 1
        cursor.setPosition(min(start, last))
        cursor.setPosition(min(end, last), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def mark(self, span: tuple[int, int], style: QTextCharFormat) -> QTextEdit.ExtraSelection:
        selection = QTextEdit.ExtraSelection()
        selection.cursor = self.cursor_over(*span)
        selection.format = style
        return selection

    def set_signs(self, layer: str, signs: list[GutterIcon]) -> None:
        self._signs[layer] = signs
        self._gutter.update()

    def set_marks(self, layer: str, marks: list[QTextEdit.ExtraSelection]) -> None:
        """Replaces the marks of one layer, and leaves the others."""
        self._marks[layer] = marks
        self.setExtraSelections([mark for marks in self._marks.values() for mark in marks])

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """Dropped files are for the window to open."""
        return not source.hasUrls() and super().canInsertFromMimeData(source)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and watched is self._gutter:
            self._paint_gutter()
            return True
        clicks = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
        if watched is self._gutter and isinstance(event, QMouseEvent) and event.type() in clicks:
            height = round(event.position().y())
            first, last = (self.cursorForPosition(QPoint(across, height)) for across in (0, self.viewport().width()))
            if event.button() == Qt.MouseButton.LeftButton and height <= self.cursorRect(first).bottom():
                self.gutter_clicked.emit(first.position(), last.position())
            return True
        return super().eventFilter(watched, event)

    def _place_gutter(self) -> None:
        width = _SIGN + 8 + self.fontMetrics().horizontalAdvance("9" * max(len(str(self.blockCount())), 2))
        self.setViewportMargins(width, 0, 0, 0)
        inside = self.contentsRect()
        self._gutter.setGeometry(inside.left(), inside.top(), width, inside.height())

    def _paint_gutter(self) -> None:
        with QPainter(self._gutter) as painter:
            painter.fillRect(self._gutter.rect(), self._theme.color("surface"))
            painter.setFont(self.font())
            block = self.firstVisibleBlock()
            while block.isValid():
                top = round(self.blockBoundingGeometry(block).translated(self.contentOffset()).top())
                if top > self.height():
                    break
                first_line = block.layout().lineAt(0)
                drop = round(first_line.ascent()) - self.fontMetrics().ascent() if first_line.isValid() else 0
                place = QRect(0, top + drop, self._gutter.width() - 6, self.fontMetrics().height())
                painter.setPen(self._theme.color("text" if block == self.textCursor().block() else "faint"))
                painter.drawText(place, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))
                block = block.next()
            for cursor, icon, color in (sign for signs in self._signs.values() for sign in signs):
                line = self.cursorRect(self.cursor_over(cursor.selectionStart(), cursor.selectionStart()))
                self._theme.icon(icon, color).paint(painter, QRect(2, line.center().y() - _SIGN // 2 + 1, _SIGN, _SIGN))
