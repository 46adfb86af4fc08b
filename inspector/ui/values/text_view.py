"""Text of any size, a page at a time. Qt takes seconds over one very long line."""

import re
from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtGui import QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from inspector.timeline.text import visible
from inspector.ui.theme import code_font
from inspector.ui.widgets.basic import ElidedLabel, restyle, stack_in, strip, tool_button

PAGE, LONGEST_LINE = 64_000, 2000
_LONG_LINE = re.compile(rf"[^\n]{{{LONGEST_LINE}}}(?=[^\n])")


def displayable(text: str) -> str:
    """Harmless, and with very long lines broken."""
    text = visible(text.replace("\r\n", "\n"))
    return "\n".join(
        _LONG_LINE.sub("\\g<0>\n", line) if len(line) > LONGEST_LINE else line for line in text.split("\n")
    )


class TextView(QWidget):
    def __init__(self, name: str = "Value as text") -> None:
        super().__init__()
        self.editor = QPlainTextEdit(readOnly=True, undoRedoEnabled=False, tabChangesFocus=True)
        self.editor.setAccessibleName(name)
        self.editor.setFont(code_font())
        self.editor.document().setDocumentMargin(8)
        self._text = ""
        self._page = 0
        self._style: Callable[[QTextDocument, int], None] | None = None
        self._position = ElidedLabel(role="muted")
        self._earlier = tool_button("Earlier", lambda: self._turn(self._page - 1))
        self._later = tool_button("Later", lambda: self._turn(self._page + 1))
        self._pager = strip(self._position, None, self._earlier, self._later)
        stack_in(self, self._pager, self.editor)
        self._pager.hide()
        self.setFocusProxy(self.editor)

    def show_text(self, text: str, role: str = "", style: Callable[[QTextDocument, int], None] | None = None) -> None:
        """`style` colours each page, given its number. For a terminal it writes the page too."""
        if role != self.editor.property("role"):
            restyle(self.editor, role)
            wrapping = QPlainTextEdit.LineWrapMode
            self.editor.setLineWrapMode(wrapping.NoWrap if role == "diff" else wrapping.WidgetWidth)
        if text != self._text or style or self._style:
            self._text = text
            self._style = style
            self._turn(0)

    @property
    def whole_text(self) -> str:
        return self._text

    def go_to_end(self) -> None:
        last = max(len(self._text) - 1, 0) // PAGE
        if last != self._page:
            self._turn(last)
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        QTimer.singleShot(0, self, self.editor.ensureCursorVisible)  # once it has its size

    def turn_to(self, wanted: str, backward: bool, from_the_edge: bool) -> bool:
        """Shows the next page that has a text, counted from this page or from the edge. Says if there is one."""
        pages = list(range(len(self._text) // PAGE + 1))
        if backward:
            pages.reverse()
        for page in pages if from_the_edge else pages[pages.index(self._page) + 1 :]:
            if wanted.lower() in self._text[page * PAGE : (page + 1) * PAGE].lower():
                if page != self._page:
                    self._turn(page)
                return True
        return False

    def _turn(self, page: int) -> None:
        self._page, start, total = page, page * PAGE, len(self._text)
        self.editor.setCurrentCharFormat(QTextCharFormat())  # else the last page's style would carry over
        left_to_style = self._style and self.editor.property("role") == "terminal"
        self.editor.setPlainText("" if left_to_style else displayable(self._text[start : start + PAGE]))
        if self._style:
            self._style(self.editor.document(), page)
            self.editor.moveCursor(QTextCursor.MoveOperation.Start)
        self._pager.setVisible(total > PAGE)
        self._position.setText(
            f"Characters {start + 1:,} to {min(start + PAGE, total):,} of {total:,}; long lines are broken"
        )
        self._earlier.setEnabled(page > 0)
        self._later.setEnabled(start + PAGE < total)
