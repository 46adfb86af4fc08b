"""What the window shows while no session is open."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from inspector.config.locations import resource
from inspector.config.sockets import HAS_SOCKETS
from inspector.ui.shell.actions import Actions
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import ElidedLabel, Label, column, row, stack_in

_WIDTH = 540
_CHOICES = (
    ("follow_codex", "hubot", "Show my Codex sessions", ""),
    ("import_pi", "hubot", "Show my pi sessions", ""),
    (
        "inspect_codex",
        "broadcast",
        "Inspect a live agent",
        f"{'Watch and pause' if HAS_SOCKETS else 'Watch'} the scripts of Codex, or of any MCP client.",
    ),
    ("demo", "play", "Run the demo", "Five scripts against sample tools. Needs no account or network."),
    ("open_folder", "folder-opened", "Open a folder", "A trace bundle, or any folder with Codex sessions in it."),
    ("new_script", "new-file", "Write a script", "Call your own MCP servers the way an agent would."),
)


class Card(QPushButton):
    def __init__(self, theme: Theme, action: QAction, icon: str, title: str, sentence: str) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.sentence, picture = ElidedLabel(sentence, "muted"), QLabel()
        theme.keep_icon(lambda made: picture.setPixmap(made.pixmap(QSize(22, 22))), icon, "accent")
        picture.setFixedWidth(32)
        face = row(picture, column(Label(title, "strong"), self.sentence, spacing=2), None, margins=(16, 11, 16, 11))
        face.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        stack_in(self, face)
        self.setMinimumHeight(face.sizeHint().height())
        self.clicked.connect(action.trigger)
        if action.isCheckable():  # there is nothing left to offer once it is on
            action.toggled.connect(self.setHidden)


class Welcome(QFrame):
    def __init__(self, theme: Theme, actions: Actions) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self.cards = {name: Card(theme, actions[name], *face) for name, *face in _CHOICES}
        content = column(
            QLabel(pixmap=QIcon(str(resource("icon.svg"))).pixmap(QSize(52, 52))),
            Label("Code Mode Inspector", "display"),
            Label("In code mode an agent sees only what its scripts print. Here you see the rest.", "muted", wrap=True),
            Label(),
            *self.cards.values(),
            Label("You can also drop sessions and .js files on this window.", "muted"),
            spacing=9,
        )
        content.setFixedWidth(_WIDTH)
        stack_in(self, None, row(None, content, None), None, None)
