"""The list that opens under the cursor. It never takes the focus, so typing goes on."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem

from inspector.script.assist.completion import Suggestion
from inspector.timeline.text import one_line
from inspector.ui.theme import Theme, code_font
from inspector.ui.widgets.basic import Label, stack_in

_ICONS = {
    "tool": ("tools", "accent"),
    "key": ("symbol-field", "store"),
    "field": ("symbol-field", "accent"),
    "value": ("symbol-enum-member", "string"),
    "helper": ("symbol-method", "accent"),
    "store": ("database", "store"),
    "word": ("symbol-key", "muted"),
}
_WIDTH, _MAX_ROWS, _HELP_LINES = 440, 6, 5
_NOTE = Qt.ItemDataRole.AccessibleDescriptionRole


def shortened(text: str, lines: int) -> str:
    kept = text[: lines * 64].splitlines()[:lines]
    return "\n".join(kept).rstrip() + " …" * (len("\n".join(kept)) < len(text.rstrip()))


class _WithNote(QStyledItemDelegate):
    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        painter.setPen(option.palette.placeholderText().color())
        place = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(option.rect.adjusted(0, 0, -8, 0), place, index.data(_NOTE))


class SuggestionList(QFrame):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.suggestions: list[Suggestion] = []
        self.rows = QListWidget()
        self.help = Label(role="muted", wrap=True)
        self.note = Label(role="note", wrap=True)
        self.rows.setAccessibleName("Suggestions")
        self.rows.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.rows.setFont(code_font())
        self.rows.setItemDelegate(_WithNote(self.rows))
        self.rows.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rows.setUniformItemSizes(True)
        self.rows.setIconSize(QSize(14, 14))
        self.setProperty("role", "card")
        self.setStyleSheet("QListWidget { background: transparent; } QListWidget::item { padding: 2px; margin: 0; }")
        self.help.setContentsMargins(6, 4, 6, 2)
        stack_in(self, self.rows, self.help, self.note, margin=4, spacing=2)
        self._anchor = QRect()
        self.rows.currentRowChanged.connect(self._place)

    @property
    def chosen(self) -> Suggestion | None:
        return self.suggestions[self.rows.currentRow()] if self.rows.currentRow() >= 0 else None

    def offer(self, suggestions: list[Suggestion], note: str, anchor: QRect, choose_first: bool) -> None:
        """The anchor is the start of the word, in the parent's coordinates."""
        self.suggestions = suggestions
        self._anchor = anchor
        self.rows.setCurrentRow(-1)
        self.rows.clear()
        for one in suggestions:
            row = QListWidgetItem(self._theme.icon(*_ICONS[one.kind]), one_line(one.label, 80), self.rows)
            row.setData(_NOTE, one.note)
        self.rows.setVisible(bool(suggestions))
        self.rows.setFixedHeight(max(self.rows.sizeHintForRow(0), 0) * min(len(suggestions), _MAX_ROWS))
        self.note.show_text(one_line(note))
        self.rows.setCurrentRow(0 if choose_first else -1)
        self._place()
        self.show()
        self.raise_()

    def step(self, rows: int) -> None:
        if self.suggestions:
            self.rows.setCurrentRow(max(self.rows.currentRow() + rows, -1) % len(self.suggestions))

    def _place(self) -> None:
        """Under the line if the list fits there with any help, so that it does not jump about."""
        self.help.show_text(shortened(self.chosen.help.replace("\n\n", "\n"), _HELP_LINES) if self.chosen else "")
        layout = self.layout()
        room = self.parentWidget()
        line = self._anchor
        assert layout
        assert room
        layout.invalidate()
        height = max(layout.totalHeightForWidth(_WIDTH), layout.totalMinimumSize().height())
        usual = self.rows.height() + (_HELP_LINES + 2) * self.fontMetrics().lineSpacing()
        below = room.height() - line.bottom() - 4
        top, height = (line.bottom() + 3, min(height, below)) if usual < below else (line.top() - height - 2, height)
        self.setGeometry(max(min(line.left() - 28, room.width() - _WIDTH - 4), 0), max(top, 0), _WIDTH, height)
