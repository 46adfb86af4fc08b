"""In a low window, lends a page the larger part of its splitter while it is in front."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QSplitter, QWidget

_ENOUGH, _MOST = 500, 0.7  # pixels, and a share


class SplitterExpander(QObject):
    def __init__(self, page: QWidget, splitter: QSplitter) -> None:
        """The page is in the second of two parts."""
        super().__init__(page)
        self._page = page
        self._splitter = splitter
        self._lent = False
        self._before: list[int] = []
        splitter.splitterMoved.connect(lambda: self._before.clear())  # the user's own choice stays
        page.installEventFilter(self)
        splitter.window().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Show and watched is self._page and not event.spontaneous():
            QTimer.singleShot(0, self, self._lend)  # once the splitter has its sizes
        # A closing window remembers its layout, which must be the user's.
        elif kind == QEvent.Type.Close or (kind == QEvent.Type.Hide and not event.spontaneous()):
            self._take_back()
        return False

    def _lend(self) -> None:
        sizes = self._splitter.sizes()
        if not self._lent and self._page.isVisible() and (wanted := min(_ENOUGH, round(sum(sizes) * _MOST))) > sizes[1]:
            self._lent = True
            self._before = sizes
            self._splitter.setSizes([sum(sizes) - wanted, wanted])

    def _take_back(self) -> None:
        if self._lent:
            self._lent = False
            if self._before:
                self._splitter.setSizes(self._before)
