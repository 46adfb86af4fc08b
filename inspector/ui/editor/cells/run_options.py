"""The controls above an edited cell's script, which say what its calls reach."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from inspector.ui.widgets.basic import row, stack_in


class RunOptions(QWidget):
    """They are not kept with the draft, so a restored editor is on recorded results."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.answers = QComboBox()
        self.answers.setAccessibleName("What answers the calls")
        self.answers.setToolTip("What answers the script's calls")
        self.answers.setStyleSheet("QComboBox { padding: 1px 6px; }")
        self.answers.addItems(["Recorded results", "Live tools"])
        self.onward = QCheckBox("Later cells too")
        self.onward.setToolTip("Go on with the cells after this one, on their recorded results")
        self._row = row(self.answers, self.onward, margins=(0, 0, 0, 0))
        stack_in(self, self._row)
        self.answers.currentIndexChanged.connect(self._switched)

    @property
    def is_live(self) -> bool:
        return bool(self.answers.currentIndex())

    def add_button(self, button: QWidget) -> None:
        layout = self._row.layout()
        assert layout
        layout.addWidget(button)

    def set_live(self, live: bool) -> None:
        self.answers.setCurrentIndex(int(live))

    def _switched(self) -> None:
        self.onward.setHidden(self.is_live)
        self.changed.emit()
