"""What keys do in a script beyond typing themselves: indenting, pairing brackets and quotes, and placeholders."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor

from inspector.script.assist.line_edits import INDENT, indent_of, indented, outdented
from inspector.script.assist.templates import Snippet
from inspector.script.tokens import CLOSERS, literal_at, matching_bracket
from inspector.ui.editor.edit_view import KEEP_ANCHOR, EditView

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier
_QUOTES = ('"', "'", "`")
_PAIRS = {"(": ")", "[": "]", "{": "}"} | {quote: quote for quote in _QUOTES}
_REMEMBERED_CLOSERS = 64


def is_plain(event: QKeyEvent) -> bool:
    return not event.modifiers() & ~(_Modifier.ShiftModifier | _Modifier.KeypadModifier)


class KeyHandler(QObject):
    def __init__(self, view: EditView) -> None:
        super().__init__(view)
        self._view = view
        self._closers: list[QTextCursor] = []  # each just before one that we put there, and that typing steps over
        self._stops: list[QTextCursor] = []
        self._snippet = QTextCursor()
        self._leaving = False  # after Escape, Tab moves the focus
        view.installEventFilter(self)

    def insert(self, template: str, replaced: QTextCursor) -> None:
        view = self._view
        start = replaced.selectionStart()
        snippet = Snippet.of(template, indent_of(view.document().findBlock(start).text()))
        with view.one_step():
            replaced.insertText(snippet.text)
        first = view.positions.index_of_offset(start)
        last = first + len(snippet.text)
        stops = [view.span_of_indexes(first + begin, first + end) for begin, end in snippet.stops]
        if stops:
            later = range(first + snippet.stops[0][1], last)
            closing = [index for index in later if view.text[index] in _PAIRS.values()]
            self._closers += [view.span_of_indexes(index, index) for index in closing]
            still_to_come = self._stops if self._in_snippet() else []
            self._stops = [*stops[1:], view.span_of_indexes(last, last), *still_to_come]
            self._snippet = self._snippet if still_to_come else view.span_of_indexes(first, last)
        view.point_at(stops[0] if stops else view.span_of_indexes(last, last))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent) or event.key() == _Key.Key_Shift:
            return False
        leaving = self._leaving
        self._leaving = event.key() == _Key.Key_Escape
        handled = self._press(event, leaving)
        if handled:
            self._view.ensureCursorVisible()
        return handled

    def _press(self, event: QKeyEvent, leaving: bool) -> bool:
        key = event.key()
        typed = event.text()
        if typed in _PAIRS or typed in CLOSERS:  # many keyboards need AltGr for these, which can read as Ctrl+Alt
            is_command = event.modifiers() & _Modifier.ControlModifier and not event.modifiers() & _Modifier.AltModifier
            return not is_command and self._view.assisted and (self._close(typed) or self._open(typed))
        if not is_plain(event):
            return False
        if key in (_Key.Key_Return, _Key.Key_Enter):
            self._new_line()
        elif key in (_Key.Key_Tab, _Key.Key_Backtab):
            self._tab(key == _Key.Key_Tab and not event.modifiers() & _Modifier.ShiftModifier, leaving)
        elif key == _Key.Key_Home:
            self._home(extend=bool(event.modifiers() & _Modifier.ShiftModifier))
        else:
            self._stops = [] if key == _Key.Key_Escape else self._stops
            return key == _Key.Key_Backspace and self._erase()
        return True

    def _line(self) -> tuple[str, str]:
        """What stands before the selection and after it."""
        view = self._view
        start = view.index
        end = view.positions.index_of_offset(view.textCursor().selectionEnd())
        line_end = view.text.find("\n", end)
        return view.text[view.text.rfind("\n", 0, start) + 1 : start], view.text[
            end : line_end if line_end >= 0 else None
        ]

    def _literal(self) -> str:
        token = literal_at(self._view.text, self._view.index) if self._view.assisted else None
        return token.kind if token else ""

    def _in_snippet(self) -> bool:
        place = self._view.textCursor().selectionStart()
        return bool(self._stops) and self._snippet.selectionStart() <= place < self._snippet.selectionEnd()

    def _new_line(self) -> None:
        view, cursor, (before, after), literal = self._view, self._view.textCursor(), self._line(), self._literal()
        indent = "" if literal == "template" else indent_of(before)
        opener = "" if literal else before.rstrip()[-1:]
        opens = opener in ("(", "[", "{")
        with view.one_step():
            cursor.insertText("\n" + indent + INDENT * opens)
            inside = cursor.position()
            if opens and after.lstrip().startswith(_PAIRS[opener]):
                cursor.setPosition(inside + len(indent_of(after)), KEEP_ANCHOR)
                cursor.insertText("\n" + indent)
        view.go_to(inside)

    def _tab(self, forward: bool, leaving: bool) -> None:
        view = self._view
        if leaving:
            view.window().focusNextPrevChild(forward)
        elif not forward:
            view.change_lines(outdented)
        elif self._in_snippet():
            view.point_at(self._stops.pop(0))
        elif view.textCursor().hasSelection():
            view.change_lines(indented)
        else:
            view.insertPlainText(INDENT)

    def _home(self, extend: bool) -> None:
        cursor = self._view.textCursor()
        text_start = len(indent_of(cursor.block().text()))
        place = cursor.block().position() + text_start * (cursor.positionInBlock() != text_start)
        cursor.setPosition(place, KEEP_ANCHOR if extend else QTextCursor.MoveMode.MoveAnchor)
        self._view.setTextCursor(cursor)

    def _erase(self) -> bool:
        cursor, (before, after) = self._view.textCursor(), self._line()
        place = cursor.position()
        if cursor.hasSelection() or not before:
            return False
        if after[:1] == _PAIRS.get(before[-1]) and any(closer.position() == place for closer in self._closers):
            self._closers = [closer for closer in self._closers if closer.position() != place]
            self._view.span(place - 1, place + 1).removeSelectedText()
        elif not before.strip(" ") and not len(before) % len(INDENT):
            self._view.span(place - len(INDENT), place).removeSelectedText()
        else:
            return False
        return True

    def _open(self, typed: str) -> bool:
        view, cursor, (before, after) = self._view, self._view.textCursor(), self._line()
        ends_a_word = typed in _QUOTES and (before[-1:].isalnum() or before.endswith(_QUOTES))
        if typed not in _PAIRS or ends_a_word or after[:1] not in ("", " ", ";", ",", *CLOSERS) or self._literal():
            return False
        cursor.insertText(typed + _PAIRS[typed])
        view.go_to(cursor.position() - 1)
        self._closers = [*self._closers[-_REMEMBERED_CLOSERS:], view.textCursor()]
        return True

    def _close(self, typed: str) -> bool:
        """A closer that we put there is used up by the one that is typed, so blind typing gives what was typed."""
        view, cursor, (before, _) = self._view, self._view.textCursor(), self._line()
        literal = self._literal()
        rest = view.text[view.index :]
        escaped = (len(before) - len(before.rstrip("\\"))) % 2
        if cursor.hasSelection() or escaped or typed not in _PAIRS.values() or (literal and typed in CLOSERS):
            return False
        gap = 0 if typed in _QUOTES else len(rest) - len(rest.lstrip(" \n"))
        ours = [closer for closer in self._closers if closer.position() == cursor.position() + gap]
        steps_over = bool(ours) and rest[gap : gap + 1] == typed
        starts_the_line = typed in CLOSERS and not before.strip()
        if not (steps_over or starts_the_line):
            return False
        if steps_over:
            self._closers = [closer for closer in self._closers if closer not in ours]
            cursor.setPosition(cursor.position() + gap + 1, KEEP_ANCHOR)
        cursor.insertText(typed)
        view.setTextCursor(cursor)
        if starts_the_line and (pair := matching_bracket(view.text, view.index)) and pair[1]:
            indent = indent_of(view.span_of_indexes(pair[1].start, pair[1].start).block().text())
            view.change_lines(lambda lines: [indent + lines[0].lstrip()])
        return True
