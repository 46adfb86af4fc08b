"""What can stand beside the selected entry's values in Details, one part at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QToolButton

from inspector.ui.shell.tabs import LazyPane, P
from inspector.ui.widgets.basic import row, tool_button


class _Offer(NamedTuple):
    button: QToolButton
    when: Callable[[], object]


class SideParts(QStackedWidget):
    """Shows the part that the user chose, else the one that Details suggests for the entry."""

    wanted = Signal()  # a part was opened by an action, so Details should be in view
    changed = Signal()
    pane_made = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.buttons = row(margins=(0, 0, 0, 0))
        self.buttons.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.shown: LazyPane[Any] | None = None
        self._offers: dict[LazyPane[Any], _Offer] = {}
        self._suggested: LazyPane[Any] | None = None
        self._chosen: LazyPane[Any] | None = None
        self._asked_for: LazyPane[Any] | None = None  # shown for this entry, even with nothing to show
        self._closed = False  # by the user, so that no suggestion counts
        self.hide()

    def add(self, title: str, make: Callable[[], P], when: Callable[[], object]) -> LazyPane[P]:
        """Its button is offered while `when` gives something true."""
        part = LazyPane(make)
        part.pane_made.connect(self.pane_made)
        button = tool_button(title, partial(self._toggle, part))
        button.setCheckable(True)
        button.setProperty("role", "switch")
        layout = self.buttons.layout()
        assert layout
        layout.addWidget(button)
        self._offers[part] = _Offer(button, when)
        self.addWidget(part)
        return part

    def open(self, part: LazyPane[Any]) -> None:
        self._chosen = part
        self._asked_for = part
        self._closed = False
        self.wanted.emit()
        self.refresh()

    def suggest(self, part: LazyPane[Any] | None) -> None:
        self._suggested = part
        self.refresh()

    def forget_choice(self) -> None:
        self._chosen = None
        self._asked_for = None
        self.refresh()

    def entry_changed(self) -> None:
        self._asked_for = None
        self._closed = False

    def refresh(self) -> None:
        offered = [part for part, offer in self._offers.items() if offer.when() or part is self._asked_for]
        candidates = [] if self._closed else [self._chosen, self._suggested]
        shown = next((part for part in candidates if part in offered), None)
        for part, offer in self._offers.items():
            offer.button.setVisible(part in offered)
            offer.button.setChecked(part is shown)
        if shown is not self.shown:
            self.shown = shown
            if shown:
                self.setCurrentWidget(shown)
            self.setVisible(bool(shown))
            self.changed.emit()

    def _toggle(self, part: LazyPane[Any]) -> None:
        self._closed = part is self.shown
        self._chosen = None if self._closed else part
        self.refresh()
