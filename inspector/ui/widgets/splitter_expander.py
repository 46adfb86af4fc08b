"""In a low window, lends a page the larger part of its splitter while it is in front."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

_ENOUGH, _MOST = 500, 0.7  # pixels, and a share


class SplitterExpander(QObject):
    def __init__(self, page: QWidget, splitter: QSplitter, spare: QTabWidget) -> None:
        """The page is in the first of two parts. `spare` is in the second, and is hidden so that this can shrink."""
        super().__init__(page)
        self._page, self._splitter, self._spare = page, splitter, spare
        self._lent = False
        self._before: list[int] = []
        splitter.splitterMoved.connect(lambda: self._before.clear())  # the user's own choice stays
        spare.currentChanged.connect(self._take_back)  # something there wants to be seen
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
        if not self._lent and self._page.isVisible() and (wanted := min(_ENOUGH, round(sum(sizes) * _MOST))) > sizes[0]:
            self._lent, self._before = True, sizes
            self._spare.hide()
            for splitter in (*self._splitter.findChildren(QSplitter), self._splitter):
                splitter.refresh()
            self._splitter.setSizes([wanted, sum(sizes) - wanted])

    def _take_back(self) -> None:
        if self._lent:
            self._lent = False
            self._spare.show()
            if self._before:
                self._splitter.setSizes(self._before)
