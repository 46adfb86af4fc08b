"""Colours, icons and fonts. Follows the system's light or dark scheme unless the user picks one."""

import json
import sys
from collections.abc import Callable
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from inspector.config.locations import resource
from inspector.ui.icons import codicon

SYSTEM, LIGHT, DARK = "system", "light", "dark"

_Role = QPalette.ColorRole
_PALETTE = {
    "window": [_Role.Window],
    "surface": [_Role.Base, _Role.Button, _Role.ToolTipBase],
    "raised": [_Role.AlternateBase],
    "text": [_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.HighlightedText, _Role.ToolTipText],
    "muted": [_Role.PlaceholderText],
    "selection": [_Role.Highlight],
    "accent": [_Role.Link, _Role.Accent],
}


def code_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    if sys.platform == "win32":  # its own choice is Courier New, which is thin and wide
        font.setFamilies(["Consolas", "DejaVu Sans Mono", font.family()])
    font.setPointSizeF(QApplication.font().pointSizeF())
    return font


class Theme(QObject):
    changed = Signal()

    def __init__(self, choice: str) -> None:
        super().__init__()
        self.choice = choice
        self._colors: dict[str, str] = {}
        self._icons: dict[tuple[str, str], QIcon] = {}
        QApplication.setStyle("Fusion")
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._take_colors()

    def choose(self, choice: str) -> None:
        self.choice = choice
        self._apply()

    def color(self, name: str) -> QColor:
        return QColor(self._colors[name])

    def icon(self, name: str, color: str = "text") -> QIcon:
        if (name, color) not in self._icons:
            self._icons[name, color] = codicon(name, self.color(color), self.color("faint"))
        return self._icons[name, color]

    def keep_icon(self, set_icon: Callable[[QIcon], None], name: str, color: str = "text") -> None:
        """Give something that lives as long as the window an icon, now and after each change of theme."""
        set_icon(self.icon(name, color))
        self.changed.connect(lambda: set_icon(self.icon(name, color)))

    def dress(self) -> None:
        """Call it once the widgets are in place. Each change of parent would style a widget's whole tree again."""
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        sheet = resource("themes", "style.qss")
        template = Template(sheet.read_text("utf-8"))
        application.setStyleSheet(template.substitute(self._colors, folder=sheet.parent.as_posix(), name=self._name))

    def _apply(self) -> None:
        self._take_colors()
        self.dress()
        self.changed.emit()

    def _take_colors(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        of_system = DARK if system_is_dark else LIGHT
        self._name = self.choice if self.choice in (LIGHT, DARK) else of_system
        self._colors = json.loads(resource("themes", f"{self._name}.json").read_bytes())
        self._icons.clear()
        palette = QPalette(self.color("window"))
        for color, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(role, self.color(color))
        for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, self.color("faint"))
        QApplication.setPalette(palette)
