"""Actions that features offer inside the shared panes."""

from collections import defaultdict
from enum import Enum, auto

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QBoxLayout, QWidget

from inspector.ui.widgets.basic import action_button


class PaneSlot(Enum):
    ARGUMENTS = auto()  # of the selected call, in Details
    RESULT = auto()
    STORE = auto()  # above the keys; `Selection.key` is the selected one


class PaneActions(QObject):
    added = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.at: defaultdict[PaneSlot, list[QAction]] = defaultdict(list)

    def add(self, spot: PaneSlot, *actions: QAction) -> None:
        for action in actions:
            self.at[spot].append(action)
            self.added.emit(spot, action)


class PaneButtons(QWidget):
    """A button for each action at a spot, also for those that are offered later."""

    def __init__(self, offers: PaneActions, spot: PaneSlot) -> None:
        super().__init__()
        self._spot, self._line = spot, QBoxLayout(QBoxLayout.Direction.LeftToRight, self)
        self._line.setContentsMargins(0, 0, 0, 0)
        self._line.setSpacing(2)
        for action in offers.at[spot]:
            self._add(spot, action)
        offers.added.connect(self._add)

    def _add(self, spot: PaneSlot, action: QAction) -> None:
        if spot == self._spot:
            self._line.addWidget(action_button(action))
