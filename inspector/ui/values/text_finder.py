"""Ctrl+F in a pane of read-only text."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame, QLineEdit, QPlainTextEdit, QTextEdit, QWidget

from inspector.ui.theme import Theme
from inspector.ui.values.text_view import TextView
from inspector.ui.widgets.basic import Label, row, stack_in, tool_button

_Text = QPlainTextEdit | QTextEdit
_Move = QTextCursor.MoveOperation


class TextFinder(QFrame):
    """A bar that goes from match to match through every text that its pane shows. Letter case does not matter."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setProperty("role", "strip")
        self.wanted = QLineEdit(placeholderText="Find")
        self.wanted.setAccessibleName("Find")
        self.count = Label(role="muted")
        icons = {
            "arrow-up": tool_button("Previous match (Shift+Enter)", lambda: self.step(backward=True)),
            "arrow-down": tool_button("Next match (Enter)", self.step),
            "close": tool_button("Close (Esc)", self._close),
        }
        for icon, button in icons.items():
            theme.keep_icon(button.setIcon, icon)
        stack_in(self, row(self.wanted, self.count, *icons.values(), margins=(8, 4, 4, 4)))
        self.hide()
        self._pane: QWidget = self
        self._current: _Text | None = None
        self.wanted.textChanged.connect(self._search_again)

    def serve(self, pane: QWidget) -> None:
        self._pane = pane
        pane.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The pane gets the keys that its children leave, before the window's shortcuts do."""
        if not isinstance(event, QKeyEvent) or not event.matches(QKeySequence.StandardKey.Find):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self.begin()
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F3):
            self.step(backward=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        else:
            super().keyPressEvent(event)

    def begin(self) -> None:
        self._current = next((text for text in self._texts() if text.hasFocus()), None)
        self.show()
        self.wanted.selectAll()
        self.wanted.setFocus()

    def step(self, backward: bool = False) -> None:
        wanted = self.wanted.text()
        texts = self._texts()
        if not (wanted and texts):
            self.count.setText("No matches" if wanted else "")
            return
        total = sum(_whole_text(text).lower().count(wanted.lower()) for text in texts)
        self.count.setText(f"{total:,} found" if total else "No matches")
        if backward:
            texts.reverse()
        first = texts.index(self._current) if self._current in texts else 0
        for turn in range(len(texts) + 1):
            text = texts[(first + turn) % len(texts)]
            if _find(text, wanted, backward, from_the_edge=turn > 0):
                self._current = text
                return
            _unselect(text)

    def _search_again(self) -> None:
        if self._current:
            _unselect(self._current)
        self.step()

    def _texts(self) -> list[_Text]:
        """A tree hides most of its value, so it gives way to the text."""
        from inspector.ui.values.value_view import TREE, ValueView

        for view in self._pane.findChildren(ValueView):
            if view.isVisible() and view.content and view.mode == TREE and self.wanted.text():
                view.show_as_text()
        return [one for one in self._pane.findChildren(QWidget) if isinstance(one, _Text) and one.isVisible()]

    def _close(self) -> None:
        (self._current or self._pane).setFocus()
        self.hide()


def _whole_text(text: _Text) -> str:
    pages = text.parent()
    return pages.whole_text if isinstance(pages, TextView) else text.toPlainText()


def _unselect(text: _Text) -> None:
    cursor = text.textCursor()
    cursor.setPosition(cursor.selectionStart())
    text.setTextCursor(cursor)


def _find(text: _Text, wanted: str, backward: bool, from_the_edge: bool) -> bool:
    """Selects the next match in one text, on a later page if need be."""
    flags = QTextDocument.FindFlag.FindBackward if backward else QTextDocument.FindFlag(0)
    pages = text.parent()

    def find_from_the_edge() -> bool:
        edge = QTextCursor(text.document())
        edge.movePosition(_Move.End if backward else _Move.Start)
        match = text.document().find(wanted, edge, flags)
        if not match.isNull():
            text.setTextCursor(match)
        return not match.isNull()

    if not from_the_edge and text.find(wanted, flags):
        return True
    if isinstance(pages, TextView):
        return pages.turn_to(wanted, backward, from_the_edge) and find_from_the_edge()
    return from_the_edge and find_from_the_edge()
