"""The base of the panes that show something about the selected entry."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QStackedLayout, QWidget

from inspector.ui.coalesced import Coalesced
from inspector.ui.desk import Desk
from inspector.ui.widgets import Label, stack_in


class Pane(QFrame):
    """Loads only while it is visible, and one load at a time, so a flood of changes cannot queue up behind it."""

    def __init__(self, desk: Desk, content: QWidget, top: QWidget | None = None) -> None:
        """`top` stays in view also while there is no content."""
        super().__init__()
        self.setProperty("role", "surface")
        self.desk, self.selection, self.reader = desk, desk.selection, desk.reader
        self.placeholder = Label(role="empty", wrap=True)
        self._pages = QStackedLayout()
        stack_in(self, *filter(None, [top])).addLayout(self._pages, 1)
        self._pages.addWidget(self.placeholder)
        self._pages.addWidget(content)
        self._stale = True
        self._loading = Coalesced(desk.start, self._catch_up)
        desk.selection.entry_changed.connect(self.invalidate)
        desk.selection.session_revised.connect(self.invalidate)
        desk.theme.changed.connect(self.invalidate)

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

    def _begin(self) -> None:
        if self._stale and self.isVisible():
            self._stale = False
            self._loading.ask()

    async def _catch_up(self) -> None:
        instead = await self.load()
        self.placeholder.setText(instead or "")
        self._pages.setCurrentIndex(0 if instead else 1)
