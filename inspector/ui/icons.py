"""Icons from the Codicons font that qtawesome ships.

Only its font is used: importing qtawesome itself would take as long again as starting Qt.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap

_FILL = 0.875  # of the height, which leaves room for a glyph's bearings


@cache
def _codicons() -> tuple[str, dict[str, str]]:
    """The font's family, and each icon's code point in hexadecimal."""
    package = find_spec("qtawesome")
    assert package
    assert package.submodule_search_locations
    fonts = Path(package.submodule_search_locations[0], "fonts")
    font = QFontDatabase.addApplicationFontFromData(next(fonts.glob("codicon*.ttf")).read_bytes())
    return QFontDatabase.applicationFontFamilies(font)[0], json.loads(next(fonts.glob("codicon*.json")).read_bytes())


class _Glyph(QIconEngine):
    def __init__(self, name: str, color: QColor, disabled: QColor) -> None:
        super().__init__()
        self._name = name
        self._color = color
        self._disabled = disabled
        self._pixmaps: dict[tuple[int, int, QIcon.Mode], QPixmap] = {}
        family, codes = _codicons()
        self._font = QFont(family)
        self._character = chr(int(codes[name], 16))

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        self._font.setPixelSize(max(round(rect.height() * _FILL), 1))
        painter.save()
        painter.setFont(self._font)
        painter.setPen(self._disabled if mode == QIcon.Mode.Disabled else self._color)
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, self._character)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        if (key := (size.width(), size.height(), mode)) not in self._pixmaps:
            pixmap = self._pixmaps[key] = QPixmap(size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                self.paint(painter, QRect(QPoint(), size), mode, state)
        return self._pixmaps[key]

    def clone(self) -> QIconEngine:
        return _Glyph(self._name, self._color, self._disabled)


def codicon(name: str, color: QColor, disabled: QColor) -> QIcon:
    return QIcon(_Glyph(name, color, disabled))
