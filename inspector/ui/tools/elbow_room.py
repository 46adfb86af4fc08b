"""Lends a page the larger part of its splitter while it is in front."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QSplitter, QWidget

_ENOUGH, _MOST = 520, 0.72  # pixels, and a share


class ElbowRoom(QObject):
    def __init__(self, page: QWidget, splitter: QSplitter) -> None:
        """The page is somewhere in the first of two parts."""
        super().__init__(page)
        self._page, self._splitter = page, splitter
        self._before: list[int] = []
        splitter.splitterMoved.connect(lambda: self._before.clear())  # the user's own choice stays
        page.installEventFilter(self)
        splitter.window().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Show and watched is self._page and not event.spontaneous():
            sizes = self._splitter.sizes()
            if (wanted := min(_ENOUGH, round(sum(sizes) * _MOST))) > sizes[0]:
                self._before = sizes
                self._splitter.setSizes([wanted, sum(sizes) - wanted])
        # A closing window remembers its layout, which must be the user's.
        elif (kind == QEvent.Type.Close or (kind == QEvent.Type.Hide and not event.spontaneous())) and self._before:
            self._splitter.setSizes(self._before)
            self._before = []
        return False
