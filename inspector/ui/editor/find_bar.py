"""Find and replace in one script."""

import re

from PySide6.QtCore import QRegularExpression, QRegularExpressionMatch, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QToolButton

from inspector.ui.editor.edit_view import EditView
from inspector.ui.widgets.basic import Label, row, stack_in, tool_button

_Option = QRegularExpression.PatternOption
_MAX_MATCHES, _MAX_MARKED = 10_000, 500
_REFERENCE = re.compile(r"\$([$&\d])")


class FindBar(QFrame):
    def __init__(self, view: EditView) -> None:
        super().__init__()
        self.setProperty("role", "strip")
        self._view = view
        self._matches: list[QRegularExpressionMatch] = []
        self.wanted = _field("Find")
        self.replacement = _field("Replace with")
        self.count = Label(role="muted")
        self.case = self._toggle("Match case")
        self.word = self._toggle("Whole words")
        self.regex = self._toggle("Regular expression")
        self._icons = {
            self.case: "case-sensitive",
            self.word: "whole-word",
            self.regex: "regex",
            tool_button("Previous match (Shift+F3)", lambda: self.step(-1)): "arrow-up",
            tool_button("Next match (F3)", lambda: self.step(1)): "arrow-down",
            tool_button("Close (Esc)", self.close_bar): "close",
        }
        self.replace_button = tool_button("Replace", self.replace)
        self.replace_all_button = tool_button("Replace all", self.replace_all)
        self._replacing = row(self.replacement, self.replace_button, self.replace_all_button, margins=(8, 0, 4, 4))
        finding = row(self.wanted, self.count, *self._icons, margins=(8, 4, 4, 4))
        if layout := finding.layout():
            layout.setSpacing(1)
        self.count.setContentsMargins(6, 0, 2, 0)
        stack_in(self, finding, self._replacing)
        self.hide()
        self._paint_icons()
        view.theme.changed.connect(self._paint_icons)
        view.edited.connect(self._search_again)
        self.wanted.textChanged.connect(self._search_from_here)

    def begin(self, replacing: bool = False) -> None:
        selected = self._view.textCursor().selectedText()
        self._replacing.setVisible(replacing)
        self.show()
        if selected and "\u2029" not in selected and len(selected) <= 200 and self._current() is None:
            self.wanted.setText(QRegularExpression.escape(selected) if self.regex.isChecked() else selected)
        self._search_again()
        self.wanted.selectAll()
        self.wanted.setFocus()

    def close_bar(self) -> None:
        self._view.setFocus()
        self.hide()
        self._matches = []
        self._view.set_marks("find", [])

    def step(self, direction: int) -> None:
        if self.isHidden():
            self.show()
            self._search_again()
        cursor = self._view.textCursor()
        matches = self._matches
        if direction > 0:
            self._select([one for one in matches if one.capturedStart() >= cursor.selectionEnd()][:1] or matches[:1])
        else:
            self._select([one for one in matches if one.capturedEnd() <= cursor.selectionStart()][-1:] or matches[-1:])

    def replace(self) -> None:
        if (current := self._current()) is not None:
            self._view.insertPlainText(self._replacement_for(self._matches[current]))
        self.step(1)

    def replace_all(self) -> None:
        if len(self._matches) > _MAX_MATCHES:
            self.count.setText(f"Over {_MAX_MATCHES:,}: too many to replace")
            return
        matches = self._matches
        with self._view.one_step():
            for match in reversed(matches):
                self._view.span(match.capturedStart(), match.capturedEnd()).insertText(self._replacement_for(match))
        self.count.setText(f"{len(matches):,} replaced")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_bar()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.replacement.hasFocus():
            self.replace()
        else:
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def _toggle(self, name: str) -> QToolButton:
        button = tool_button(name, self._search_from_here)
        button.setCheckable(True)
        return button

    def _paint_icons(self) -> None:
        for button, icon in self._icons.items():
            button.setIcon(self._view.theme.icon(icon))
        self._search_again()

    def _pattern(self) -> QRegularExpression:
        text = self.wanted.text() if self.regex.isChecked() else QRegularExpression.escape(self.wanted.text())
        options = _Option.MultilineOption | _Option.UseUnicodePropertiesOption
        options |= _Option.NoPatternOption if self.case.isChecked() else _Option.CaseInsensitiveOption
        return QRegularExpression(rf"(?<![\w$])(?:{text})(?![\w$])" if self.word.isChecked() else text, options)

    def _search_again(self) -> None:
        if self.isHidden():
            return
        view = self._view
        pattern = self._pattern()
        self._matches = []
        if self.wanted.text() and pattern.isValid():
            found = pattern.globalMatch(view.text)
            for _ in range(10 * _MAX_MATCHES):
                if not found.hasNext() or len(self._matches) > _MAX_MATCHES:
                    break
                if (match := found.next()).capturedLength():
                    self._matches.append(match)
        spans = (view.span(one.capturedStart(), one.capturedEnd()) for one in self._matches[:_MAX_MARKED])
        view.set_marks("find", [view.painted(span, "mark") for span in spans])
        self._show_status()

    def _search_from_here(self) -> None:
        self._search_again()
        start = self._view.textCursor().selectionStart()
        self._select([one for one in self._matches if one.capturedStart() >= start][:1] or self._matches[:1])

    def _select(self, matches: list[QRegularExpressionMatch]) -> None:
        for match in matches:
            self._view.point_at(self._view.span(match.capturedStart(), match.capturedEnd()))
        self._show_status()

    def _current(self) -> int | None:
        cursor = self._view.textCursor()
        spans = [(one.capturedStart(), one.capturedEnd()) for one in self._matches]
        selected = cursor.selectionStart(), cursor.selectionEnd()
        return spans.index(selected) if selected in spans else None

    def _show_status(self) -> None:
        pattern = self._pattern()
        current = self._current()
        total = f"{min(len(self._matches), _MAX_MATCHES):,}{'+' * (len(self._matches) > _MAX_MATCHES)}"
        if not pattern.isValid():
            self.count.setText("Bad pattern")
        elif self._matches:
            self.count.setText(f"{total} found" if current is None else f"{current + 1:,} of {total}")
        else:
            self.count.setText("No matches" * bool(self.wanted.text()))
        self.count.setToolTip("" if pattern.isValid() else pattern.errorString())

    def _replacement_for(self, match: QRegularExpressionMatch) -> str:
        """With a regular expression, $1 and $& work as in JavaScript."""

        def referred(reference: re.Match[str]) -> str:
            return "$" if reference[1] == "$" else match.captured(int(reference[1].replace("&", "0")))

        text = self.replacement.text()
        return _REFERENCE.sub(referred, text) if self.regex.isChecked() else text


def _field(name: str) -> QLineEdit:
    field = QLineEdit(placeholderText=name)
    field.setAccessibleName(name)
    return field
