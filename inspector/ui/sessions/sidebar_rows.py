"""How the lists in the sidebar draw their rows of two lines."""

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from inspector.ui.theme import Theme

GAP = 9


class TwoLinePainter(QStyledItemDelegate):
    def __init__(self, theme: Theme, parent: QObject) -> None:
        super().__init__(parent)
        self.theme = theme

    def paint_row(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        raise NotImplementedError

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 16)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            selected = option.state & QStyle.StateFlag.State_Selected
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self.theme.color("selection" if selected else "hover"))
            painter.drawRoundedRect(option.rect.adjusted(6, 1, -6, -1), 6, 6)
        self.paint_row(painter, option, index)
        painter.restore()

    @staticmethod
    def lines(option: QStyleOptionViewItem, indent: int = 0) -> tuple[QRect, QRect]:
        first = option.rect.adjusted(14 + indent, 7, -12, 0)
        first.setHeight(option.fontMetrics.height())
        return first, first.translated(0, first.height() + 2)

    def write(self, painter: QPainter, line: QRect, text: str, color: str) -> None:
        """Draw as much as fits, and take that room off the left of the line."""
        metrics = painter.fontMetrics()
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, line.width())
        painter.setPen(self.theme.color(color))
        painter.drawText(line.left(), line.top() + metrics.ascent(), text)
        line.setLeft(line.left() + metrics.horizontalAdvance(text) + GAP)

    def write_last(self, painter: QPainter, line: QRect, text: str, share: float) -> None:
        """Draw at the right, in at most a share of the line, and take that room off it."""
        if text:
            width = min(painter.fontMetrics().horizontalAdvance(text) + 1, int(line.width() * share))
            self.write(painter, QRect(line.right() - width, line.top(), width, line.height()), text, "muted")
            line.setRight(line.right() - width - GAP)
