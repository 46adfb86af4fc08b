"""What the window shows while no session is open."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from inspector.config.locations import resource
from inspector.ui.theme import Theme
from inspector.ui.widgets import Label, column, push_button, row, stack_in

_WIDTH = 520


class Welcome(QFrame):
    def __init__(self, theme: Theme, choices: list[tuple[QAction, str, str, str]]) -> None:
        """Each choice is an action, its icon, a title and a sentence."""
        super().__init__()
        self.setProperty("role", "surface")
        self.buttons = [_card(theme, *choice) for choice in choices]
        logo = QLabel(pixmap=QIcon(str(resource("icon.svg"))).pixmap(QSize(52, 52)))
        intro = "In code mode an agent sees only what its scripts print. Here you see everything else."
        content = column(
            logo,
            Label("Code Mode Inspector", "display"),
            Label(intro, "muted", wrap=True),
            Label(),
            *self.buttons,
            Label("You can also drop a trace folder or a .js file on this window.", "muted"),
            spacing=9,
        )
        content.setFixedWidth(_WIDTH)
        stack_in(self, None, row(None, content, None), None, None)


def _card(theme: Theme, action: QAction, icon: str, title: str, sentence: str) -> QPushButton:
    button = push_button("", action.trigger, "choice")
    button.setAccessibleName(title)
    picture = QLabel()
    theme.keep_icon(lambda made: picture.setPixmap(made.pixmap(QSize(22, 22))), icon, "accent")
    picture.setFixedWidth(32)
    face = row(
        picture, column(Label(title, "strong"), Label(sentence, "muted"), spacing=2), None, margins=(16, 11, 16, 11)
    )
    face.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    stack_in(button, face)
    button.setMinimumHeight(face.sizeHint().height())
    return button
