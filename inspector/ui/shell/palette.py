"""The command palette: every action of the menus, found by typing."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from inspector.ui.shell.actions import Actions
from inspector.ui.widgets.basic import Label, stack_in
from inspector.ui.widgets.list_search_box import ListSearchBox


class _PaletteItem(QTreeWidgetItem):
    def __init__(self, menu: str, action: QAction) -> None:
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        super().__init__([action.text().replace("&", "") + "  ✓" * action.isChecked(), menu, keys])
        self.action = action
        self.setDisabled(not action.isEnabled())

    def rank(self, words: list[str]) -> tuple[bool, int] | None:
        """What can be done now comes first, and then what is named so before what is only described so."""
        name = self.text(0).casefold()
        described = f"{name} {self.text(1)} {self.action.toolTip()}".casefold()
        fits = [name.startswith(" ".join(words)), *(all(word in text for word in words) for text in (name, described))]
        return (self.isDisabled(), fits.index(True)) if any(fits) else None


class Palette(QDialog):
    def __init__(self, parent: QWidget, actions: Actions) -> None:
        super().__init__(parent)
        self.setWindowTitle("Commands")
        self._menus = actions.by_menu()
        self.found = QTreeWidget()
        self.typed = ListSearchBox(self.found)
        self._none = Label("No command matches.", "empty")
        self.typed.setAccessibleName("Command")
        self.typed.setPlaceholderText("Type a command")
        self.found.setAccessibleName("Matching commands")
        self.found.setColumnCount(3)
        self.found.setHeaderHidden(True)
        self.found.setIndentation(6)
        self.found.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.found.setColumnWidth(2, self.fontMetrics().horizontalAdvance("Ctrl+Shift+Return") + 16)
        self.found.header().setStretchLastSection(False)
        self.found.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        stack_in(self, self.typed, self.found, self._none, margin=10, spacing=8).setStretchFactor(self._none, 1)
        self.resize(620, 440)
        self.typed.textChanged.connect(self._find)
        self.typed.returnPressed.connect(self._take)
        self.found.itemClicked.connect(self._take)
        self._find()

    @property
    def chosen(self) -> QAction | None:
        item = self.found.currentItem()
        return item.action if isinstance(item, _PaletteItem) and not item.isDisabled() else None

    def _find(self) -> None:
        words = self.typed.text().casefold().split()
        commands = [_PaletteItem(menu, action) for menu, actions in self._menus.items() for action in actions]
        ranked = [(rank, one) for one in commands if (rank := one.rank(words))]
        self.found.clear()
        for _, command in sorted(ranked, key=lambda pair: pair[0]):
            self.found.addTopLevelItem(command)
            for column in (1, 2):
                command.setForeground(column, self.palette().placeholderText())
        if first := self.found.topLevelItem(0):
            self.found.setCurrentItem(first)
        self.found.setVisible(bool(ranked))
        self._none.setVisible(not ranked)

    def _take(self, clicked: QTreeWidgetItem | None = None) -> None:
        if self.chosen and not (clicked and clicked.isDisabled()):
            self.accept()
