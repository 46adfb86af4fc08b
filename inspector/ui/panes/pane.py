"""The base of the panes that show something about the selected entry."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QGridLayout, QStackedLayout, QWidget

from inspector.ui.coalesced import Coalesced
from inspector.ui.context import WindowContext
from inspector.ui.widgets.basic import Label, column, stack_in

GRACE_MS = 150  # a quicker load replaces the old content directly, and so does not flicker


class Pane(QFrame):
    """A view that loads its content in the background.

    It loads only while it is visible, and one load at a time, so a flood of changes cannot queue up.
    Content that belongs to an earlier selection is covered until the new content is whole.
    """

    follows_entry = False  # its content depends on the selected entry, and not only on the session

    def __init__(self, context: WindowContext, content: QWidget, top: QWidget | None = None) -> None:
        """`top` stays in view also while there is no content."""
        super().__init__()
        self.setProperty("role", "surface")
        self.context = context
        self.selection = context.selection
        self.reader = context.reader
        self.placeholder = Label(role="empty", wrap=True)
        self.placeholder.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._content = content
        # It lies over the content, which would lose the keyboard's focus if it were hidden.
        self.cover = column(Label("Loading…", "empty"), role="surface")
        self._pages = QStackedLayout()
        layers = QGridLayout()
        stack_in(self, *filter(None, [top])).addLayout(layers, 1)
        layers.addLayout(self._pages, 0, 0)
        layers.addWidget(self.cover, 0, 0)
        self._pages.addWidget(self.placeholder)
        self._pages.addWidget(content)
        self.cover.hide()
        self._grace = QTimer(self, singleShot=True, interval=GRACE_MS)
        self._grace.timeout.connect(self._show_cover)
        self._stale = True
        self._loading_for: object = None
        self._loading = Coalesced(context.start, self._catch_up)
        context.selection.entry_changed.connect(self.invalidate)
        context.selection.session_revised.connect(self.invalidate)
        context.theme.changed.connect(self.invalidate)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._keep_focus_in_view)

    @property
    def settled(self) -> bool:
        return not self._stale and not self._loading.busy

    async def load(self) -> str | None:
        """Fill the content, or return the words to show in its place."""
        raise NotImplementedError

    def invalidate(self) -> None:
        self._stale = True
        self._begin()

    def showEvent(self, event: QShowEvent) -> None:
        self._begin()

    def _selected_subject(self) -> object:
        session = self.selection.session
        entry = self.selection.entry if self.follows_entry else None
        return session and session.id, entry and entry.id

    def _begin(self) -> None:
        if not (self._stale and self.isVisible()):
            return
        self._stale = False
        subject = self._selected_subject()
        if subject != self._loading_for and not self._grace.isActive():
            self._grace.start()
        self._loading_for = subject
        self._loading.ask()

    def _keep_focus_in_view(self, _before: QWidget | None, now: QWidget | None) -> None:
        """While there is no content, the words in its place hold the focus for it."""
        if now and not self._pages.currentIndex() and self._content.isAncestorOf(now):
            self.placeholder.setFocus()

    def _show_cover(self) -> None:
        self.cover.show()
        self.cover.raise_()

    async def _catch_up(self) -> None:
        subject = self._selected_subject()
        try:
            instead = await self.load()
        except Exception as error:
            self.context.report(error)
            instead = "This could not be loaded."
        if subject != self._selected_subject():
            return  # another load follows
        self.placeholder.setText(instead or "")
        holds_focus = self.placeholder.hasFocus()
        self._pages.setCurrentIndex(0 if instead else 1)
        if holds_focus and not instead:
            self.setFocus()
        self._grace.stop()
        self.cover.hide()
