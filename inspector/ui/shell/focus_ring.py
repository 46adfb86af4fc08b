"""A ring around the list, text or row of tabs that has the keyboard's focus. They draw no sign of it themselves."""

from PySide6.QtCore import QEvent, QMargins, QObject, Qt
from PySide6.QtGui import QRegion
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QLabel, QTabBar, QWidget
from shiboken6 import isValid

from inspector.ui.theme import Theme

_WIDTH = 2
_RINGED = (QAbstractScrollArea, QTabBar, QLabel)


class FocusRing(QObject):
    """Follows the focus through the window and its dialogs. A click does not bring it up."""

    def __init__(self, window: QWidget, theme: Theme) -> None:
        super().__init__(window)
        self._theme = theme
        self._ring: QWidget | None = None
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self._ring and watched is self._ring.parent():
            _fit(self._ring)
        return False

    def _follow(self) -> None:
        now = QApplication.focusWidget()  # not the signal's, since another listener may have passed the focus on
        if self._ring and isValid(self._ring):
            _ringed_by(self._ring).removeEventFilter(self)
            self._ring.hide()
            self._ring.deleteLater()
        self._ring = None
        if not isinstance(now, _RINGED) or not _came_by_keyboard(now):
            return
        self._ring = QWidget(now)
        self._ring.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._ring.setStyleSheet(f"background: {self._theme.color('accent').name()}")
        _fit(self._ring)
        self._ring.show()
        now.installEventFilter(self)


def _came_by_keyboard(widget: QWidget) -> bool:
    has_used_tab = widget.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    return bool(has_used_tab or QApplication.keyboardModifiers()) and not QApplication.mouseButtons()


def _ringed_by(ring: QWidget) -> QWidget:
    parent = ring.parentWidget()
    assert parent
    return parent


def _fit(ring: QWidget) -> None:
    whole = _ringed_by(ring).rect()
    ring.setGeometry(whole)
    ring.setMask(QRegion(whole).subtracted(whole.marginsRemoved(QMargins(_WIDTH, _WIDTH, _WIDTH, _WIDTH))))
