"""Tabs that appear when they have something to show, and whose panes are made when they are first shown."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QTabBar, QWidget

from inspector.ui.context import WindowContext
from inspector.ui.widgets.basic import row, stack_in

P = TypeVar("P", bound=QWidget)


class LazyPane(QWidget, Generic[P]):
    """Stands in for a pane, and makes it when it is first shown or asked for."""

    pane_made = Signal(object)

    def __init__(self, make: Callable[[], P]) -> None:
        super().__init__()
        self._make = make
        self._layout = stack_in(self)
        self.made: P | None = None  # for what must not cause the making, such as an action's condition

    @property
    def pane(self) -> P:
        if self.made is None:
            self.made = self._make()
            self._layout.addWidget(self.made)
            self.made.show()
            self.setFocusProxy(self.made)
            self.pane_made.emit(self.made)
        return self.made

    def showEvent(self, event: QShowEvent) -> None:
        self.pane.show()


class Tab(LazyPane[P]):
    """One page of `PaneTabs`."""

    def __init__(self, tabs: "PaneTabs", title: str, make: Callable[[], P], when: Callable[[], object]) -> None:
        super().__init__(make)
        self._tabs = tabs
        self.title = title
        self.when = when
        self.count = 0
        self.stands_alone = False  # it does not use the panes below it

    def set_count(self, number: int) -> None:
        """The number follows the title, unless it is 0."""
        self.count = number
        self._tabs.refresh()

    def select(self) -> None:
        """Puts it in front, even with nothing to show, and leaves the focus where it is."""
        self._tabs.select(self)

    def bring_up(self) -> None:
        self.select()
        if self.isVisible():  # on the welcome page it is not
            self.pane.setFocus()


class PaneTabs(QFrame):
    """A row of tabs. One that has nothing to show is left out, except while the user has asked for it."""

    current_changed = Signal()
    tabs_changed = Signal()  # one has come or gone
    wanted = Signal()  # a tab was selected by an action, so these tabs should be in view
    pane_made = Signal(object)

    def __init__(self, context: WindowContext, name: str, order: Sequence[str], corner: QWidget | None = None) -> None:
        """`order` has titles, from left to right. A tab with another title goes last."""
        super().__init__()
        self.bar = QTabBar(expanding=False)
        self.bar.setAccessibleName(name)
        self._pages = QStackedWidget()
        self._pages.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._order = list(order)
        self._tabs: list[Tab[Any]] = []
        self._asked_for: Tab[Any] | None = None
        self._awaited: str | None = None
        stack_in(self, row(self.bar, None, *filter(None, [corner]), role="ruled", margins=(0, 0, 6, 0)), self._pages)
        self.bar.currentChanged.connect(self._turned)
        selection = context.selection
        selection.session_changed.connect(self._session_opened)
        for signal in (selection.session_revised, selection.entry_changed, context.state_changed):
            signal.connect(self.refresh)

    @property
    def current(self) -> Tab[Any]:
        return self._tabs[self.bar.currentIndex()]

    @property
    def titles(self) -> list[str]:
        """Of the tabs in view."""
        return [self.bar.tabText(index) for index in range(self.bar.count()) if self.bar.isTabVisible(index)]

    def add(self, title: str, make: Callable[[], P], when: Callable[[], object] = lambda: True) -> Tab[P]:
        """`when` is asked again as the selection or the owner's state changes, and on `refresh`.

        The first tab is added first. It is the one that comes to the front when another goes.
        """
        tab = Tab(self, title, make, when)
        tab.pane_made.connect(self.pane_made)
        if title not in self._order:
            self._order.append(title)
        index = sum(self._order.index(other.title) < self._order.index(title) for other in self._tabs)
        self._tabs.insert(index, tab)
        self._pages.insertWidget(index, tab)
        self.bar.insertTab(index, title)
        self.bar.setTabVisible(index, not index)
        return tab

    def select(self, tab: Tab[Any]) -> None:
        self._asked_for = tab
        self._awaited = None
        self.bar.setTabVisible(self._tabs.index(tab), True)
        self.bar.updateGeometry()  # or the new tab pushes the last one out of view
        self.bar.setCurrentIndex(self._tabs.index(tab))
        self.refresh()
        self.wanted.emit()

    def select_first(self) -> None:
        self.bar.setTabVisible(0, True)
        self.bar.setCurrentIndex(0)

    def restore(self, title: str) -> None:
        """Puts a tab in front once it has something to show, unless the user has moved on by then."""
        self._awaited = title
        self.refresh()

    def refresh(self) -> None:
        before = self.titles
        for index, tab in enumerate(self._tabs):
            has_content = bool(tab.when()) or (not index and tab is self.current)
            if has_content and tab is self._asked_for:
                self._asked_for = None  # from now on it goes when its content does
            shown = has_content or tab is self._asked_for
            if not shown and tab is self.current:
                self.select_first()
            if shown != self.bar.isTabVisible(index):
                self.bar.setTabVisible(index, shown)
            text = f"{tab.title} {tab.count:,}" if tab.count else tab.title
            if text != self.bar.tabText(index):
                self.bar.setTabText(index, text)
            if shown and tab.title == self._awaited:
                self._awaited = None
                self.bar.setCurrentIndex(index)
        if self.titles != before:
            self.bar.updateGeometry()
            self.tabs_changed.emit()

    def _turned(self, index: int) -> None:
        self._awaited = None
        self._pages.setCurrentIndex(index)
        if self._asked_for is not self.current:
            self._asked_for = None
        self.refresh()
        self.current_changed.emit()

    def _session_opened(self) -> None:
        self._asked_for = None
        self._awaited = None
        self.refresh()
