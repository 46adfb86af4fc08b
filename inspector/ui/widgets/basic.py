"""Small building blocks. Qt guesses at HTML in labels and tooltips, so recorded text goes through these."""

import asyncio
import html
from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QFrame,
    QLabel,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QToolButton,
    QToolTip,
    QWidget,
)

from inspector.timeline.text import visible

HORIZONTAL, VERTICAL = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


def tooltip(text: str) -> str:
    return f"<qt>{html.escape(visible(text[:2000])).replace(chr(10), '<br>')}</qt>" if text else ""


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        self.setText(text)
        if wrap:  # else one long word would widen the window
            self.setMinimumWidth(1)
        if role == "empty":
            self.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def setText(self, text: str) -> None:
        super().setText(visible(text))

    def show_text(self, text: str) -> None:
        """Takes no room while there is nothing to say."""
        self.setText(text)
        self.setVisible(bool(text))


class ElidedLabel(Label):
    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, role)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and self.sizeHint().width() > self.width():
            QToolTip.showText(self.cursor().pos(), tooltip(self.text()), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


def _fill(host: QWidget, direction: QBoxLayout.Direction, parts: tuple[QWidget | None, ...]) -> QBoxLayout:
    layout = QBoxLayout(direction, host)
    for part in parts:
        if part is None:
            layout.addStretch()
        else:
            layout.addWidget(part)
    return layout


def stack_in(host: QWidget, *parts: QWidget | None, margin: int = 0, spacing: int = 0) -> QBoxLayout:
    """Lay parts out from top to bottom. None is a stretch."""
    layout = _fill(host, QBoxLayout.Direction.TopToBottom, parts)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    return layout


def frame(role: str = "") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    return made


def restyle(widget: QWidget, role: str) -> None:
    """Qt applies the style sheet to a changed property only when told to."""
    widget.setProperty("role", role)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


def column(*parts: QWidget | None, role: str = "", margin: int = 0, spacing: int = 0) -> QFrame:
    made = frame(role)
    stack_in(made, *parts, margin=margin, spacing=spacing)
    return made


def row(*parts: QWidget | None, role: str = "", margins: tuple[int, int, int, int] = (10, 2, 4, 2)) -> QFrame:
    made = frame(role)
    layout = _fill(made, QBoxLayout.Direction.LeftToRight, parts)
    layout.setContentsMargins(*margins)
    layout.setSpacing(6)
    made.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
    return made


def strip(*parts: QWidget | None) -> QFrame:
    """The bar at the top of a pane."""
    made = row(*parts, role="strip")
    made.setFixedHeight(max(made.fontMetrics().height() + 15, 30))
    return made


def splitter(name: str, orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    """Parts with their first sizes. The window remembers a splitter by its name."""
    made = QSplitter(orientation)
    made.setObjectName(name)
    made.setHandleWidth(1)
    made.setChildrenCollapsible(False)
    for part, _ in parts:
        made.addWidget(part)
    made.setSizes([size for _, size in parts])
    return made


def action_button(action: QAction, *, labelled: bool = True) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    button.setAccessibleName(action.iconText().strip())
    button.setToolButtonStyle(
        Qt.ToolButtonStyle.ToolButtonTextBesideIcon if labelled else Qt.ToolButtonStyle.ToolButtonIconOnly
    )
    return button


def tool_button(name: str, on_click: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setText(name)
    button.setToolTip(name)
    button.setAccessibleName(name)
    button.clicked.connect(lambda: on_click())
    return button


def push_button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    button = QPushButton(text)
    button.setProperty("role", role)
    button.clicked.connect(lambda: on_click())
    return button


def bind_key(widget: QWidget, key: Qt.Key | QKeySequence.StandardKey, act: Callable[[], object]) -> None:
    """Only while the focus is in the widget. PySide ignores a context that is passed along with the callback."""
    QShortcut(QKeySequence(key), widget, act).setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)


async def answer_of(dialog: QDialog) -> int:
    """Show a dialog and wait for its result. `exec()` would stop every other task."""
    finished: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(lambda result: None if finished.done() else finished.set_result(result))
    dialog.open()
    try:
        return await finished
    finally:
        dialog.hide()
        dialog.deleteLater()
