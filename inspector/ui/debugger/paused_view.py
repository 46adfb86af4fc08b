"""What there is to see at a pause: the call stack, the values, and a prompt for expressions."""

import asyncio
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem

from inspector.timeline.debugging import Value
from inspector.timeline.text import one_line
from inspector.ui.debugger.book import Book
from inspector.ui.debugger.focus import Focus
from inspector.ui.debugger.value_tree import ValueItem, ValueTree
from inspector.ui.desk import Desk
from inspector.ui.theme import code_font
from inspector.ui.widgets import HORIZONTAL, Label, bind_key, column, row, splitter, stack_in, tool_button

_WATCHES, _ASKED = "Watches", "Expressions"
_COMING = Value("", "unset", "…", 0)


class PausedView(QFrame):
    def __init__(self, desk: Desk, focus: Focus, book: Book) -> None:
        super().__init__()
        self._desk, self._focus, self._book = desk, focus, book
        self.stack, self.values, self.prompt = QListWidget(), ValueTree(desk, focus), QLineEdit()
        self.stack.setAccessibleName("Call stack")
        self.stack.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.prompt.setAccessibleName("Expression")
        self.prompt.setPlaceholderText("Evaluate an expression")
        self.prompt.setFont(code_font())
        self.watch = tool_button("Watch", self._toggle_watch)
        self._asked: ValueItem | None = None
        self._history: list[str] = []
        self._loading: asyncio.Task[Any] | None = None
        frames = column(row(Label("Call stack", "heading"), margins=(10, 5, 4, 3)), self.stack)
        stack_in(
            self,
            splitter("debug", HORIZONTAL, (frames, 290), (self.values, 710)),
            row(self.prompt, self.watch, margins=(6, 4, 4, 4)),
        )
        self.stack.currentRowChanged.connect(focus.select_frame)
        self.prompt.returnPressed.connect(lambda: desk.start(self._ask()))
        self.prompt.textChanged.connect(self._label_watch)
        self.values.currentItemChanged.connect(self._label_watch)
        bind_key(self.prompt, Qt.Key.Key_Up, self._recall)
        bind_key(self.values, QKeySequence.StandardKey.Delete, self._unwatch)
        focus.arrived.connect(self._show_stack)
        for signal in (focus.arrived, focus.frame_changed, book.watches_changed, desk.theme.changed):
            signal.connect(self._reload)
        self._label_watch()

    @property
    def settled(self) -> bool:
        return not self._loading or self._loading.done()

    def _show_stack(self) -> None:
        self.stack.clear()
        for frame in self._focus.state.frames if self._focus.state else ():
            item = QListWidgetItem(
                f"{one_line(frame.function, 40)}  {frame.span.start.line}:{frame.span.start.column}", self.stack
            )
            item.setForeground(self._desk.theme.color("text" if frame.has_variables else "muted"))
        self.stack.setCurrentRow(0)

    def _reload(self) -> None:
        if self._loading:
            self._loading.cancel()
        self._loading = self._desk.start(self._load()) if self._focus.frame else None

    async def _load(self) -> None:
        focus, tree, state, frame = self._focus, self.values, self._focus.state, self._focus.frame
        if not (state and frame):
            return
        scopes, (store, *keys) = await focus.variables(), await focus.evaluate(None)
        tree.begin()
        self._asked = None
        watches = self._book.watches
        watched = (
            tree.add_section(_WATCHES, [(one, (), _COMING._replace(name=one)) for one in watches]) if watches else None
        )
        for title, values in scopes:
            tree.add_section(title, [(value.name, (), value) for value in values])
        if not frame.has_variables:
            tree.add_section("The variables of this frame are not known", [])
        if keys:
            tree.add_members(tree.add_section("Store", []), store, keys)
        if state.calls:
            rows = [(None, (), Value(tool, "object", arguments, 0)) for tool, arguments in state.calls]
            tree.add_section(f"Calls in flight ({state.call_count:,})", list(rows))
        for index, expression in enumerate(watches):
            value = (await focus.evaluate(expression))[0]
            if watched and isinstance(item := watched.child(index), ValueItem):
                tree.show_value(item, value)

    async def _ask(self) -> None:
        if not (expression := self.prompt.text().strip()):
            return
        self._history.append(expression)
        self.prompt.clear()
        section = self._asked = self._asked or self.values.add_section(_ASKED, [], at_top=True)
        item = self.values.add_value(section, expression, (), _COMING._replace(name=expression))
        self.values.fit()
        self.values.setCurrentItem(item)
        value = (await self._focus.evaluate(expression))[0]
        if section is self._asked:
            self.values.show_value(item, value)

    def _recall(self) -> None:
        if self._history:
            self._history.insert(0, self._history.pop())
            self.prompt.setText(self._history[0])

    def _to_watch(self) -> str | None:
        """What is typed, else the selected variable or expression."""
        item = self.values.currentItem()
        return self.prompt.text().strip() or (
            item.expression if isinstance(item, ValueItem) and not item.path else None
        )

    def _label_watch(self) -> None:
        self.watch.setEnabled(bool(self._to_watch()))
        self.watch.setText("Unwatch" if self._to_watch() in self._book.watches else "Watch")

    def _toggle_watch(self) -> None:
        if expression := self._to_watch():
            self.prompt.clear()
            self._book.watch(expression, expression not in self._book.watches)

    def _unwatch(self) -> None:
        if isinstance(item := self.values.currentItem(), ValueItem) and item.names[0] == _WATCHES and item.expression:
            self._book.watch(item.expression, False)
