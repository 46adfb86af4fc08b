"""What there is to see at a pause: the call stack, the values, and a prompt for expressions."""

import asyncio
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem

from inspector.timeline.debugging import Value, Variables
from inspector.timeline.text import one_line
from inspector.ui.context import WindowContext
from inspector.ui.debugger.breakpoint_store import BreakpointStore
from inspector.ui.debugger.focus import ActiveDebugger
from inspector.ui.debugger.value_tree import ValueItem, ValueTree
from inspector.ui.panes.pane import GRACE_MS
from inspector.ui.scripts.script_pane import ScriptPane
from inspector.ui.theme import code_font
from inspector.ui.widgets.basic import HORIZONTAL, Label, bind_key, column, row, splitter, stack_in, tool_button

_WATCHES = "Watches"
_EXPRESSIONS = "Expressions"


def _placeholder(expression: str) -> Value:
    return Value(expression, "unset", "…", 0)


class PausedView(QFrame):
    """The call stack, the values of the selected frame, and the prompt."""

    def __init__(
        self, context: WindowContext, focus: ActiveDebugger, breakpoint_store: BreakpointStore, script: ScriptPane
    ) -> None:
        super().__init__()
        self._script = script
        self._context = context
        self._focus = focus
        self._breakpoint_store = breakpoint_store
        self.stack = QListWidget()
        self.values = ValueTree(context, focus)
        self.prompt = QLineEdit()
        self.stack.setAccessibleName("Call stack")
        self.stack.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.prompt.setAccessibleName("Expression")
        self.prompt.setPlaceholderText("Evaluate an expression")
        self.prompt.setFont(code_font())
        self.watch = tool_button("Watch", self._toggle_watch)
        self._expressions: ValueItem | None = None  # the section
        self._history: list[str] = []
        self._loading: asyncio.Task[Any] | None = None
        self._grace = QTimer(self, singleShot=True, interval=GRACE_MS)
        self._grace.timeout.connect(self._show_loading)
        frames = column(row(Label("Call stack", "heading"), margins=(10, 5, 4, 3)), self.stack)
        stack_in(
            self,
            splitter("debug", HORIZONTAL, (frames, 290), (self.values, 710)),
            row(self.prompt, self.watch, margins=(6, 4, 4, 4)),
        )
        self.stack.currentRowChanged.connect(focus.select_frame)
        self.prompt.returnPressed.connect(self._submit)
        self.prompt.textChanged.connect(self._label_watch)
        self.values.currentItemChanged.connect(self._label_watch)
        bind_key(self.prompt, Qt.Key.Key_Up, self._recall)
        bind_key(self.values, QKeySequence.StandardKey.Delete, self._unwatch)
        focus.arrived.connect(self._show_stack)
        script.loaded.connect(self._name_frames)
        focus.frame_changed.connect(self._show_loading)
        for signal in (focus.arrived, focus.frame_changed, breakpoint_store.watches_changed, context.theme.changed):
            signal.connect(self._reload)
        self._label_watch()
        self._show_stack()  # it may be made during a pause
        self._reload()

    @property
    def settled(self) -> bool:
        return not self._loading or self._loading.done()

    def _show_stack(self) -> None:
        self.stack.clear()
        for frame in self._focus.state.frames if self._focus.state else ():
            item = QListWidgetItem(self.stack)
            item.setForeground(self._context.theme.color("text" if frame.has_variables else "muted"))
        self._name_frames()
        self.stack.setCurrentRow(0)

    def _name_frames(self) -> None:
        """A position is one in the text beside the stack, which may be formatted."""
        state = self._focus.state
        if not state:
            return
        is_shown = self._script.cell == (state.session, state.cell)
        for number, frame in enumerate(state.frames[: self.stack.count()]):
            site = self._script.shown.shown_site(frame.span.start) if is_shown else frame.span.start
            self.stack.item(number).setText(f"{one_line(frame.function, 40)}  {site.line}:{site.column}")

    def _clear(self) -> None:
        self._grace.stop()
        self._expressions = None
        self.values.begin()

    def _show_loading(self) -> None:
        self._clear()
        self.values.add_section("Loading…", [])

    def _reload(self) -> None:
        if self._loading:
            self._loading.cancel()
        self._loading = None
        if self._focus.frame:
            self._grace.start()
            self._loading = self._context.start(self._load())

    async def _load(self) -> None:
        scopes = await self._focus.variables()
        store, *keys = await self._focus.evaluate(None)
        self._clear()
        watches = self._add_watches()
        self._add_frame(scopes, store, keys)
        for item in watches:
            value, *_ = await self._focus.evaluate(item.expression)
            self.values.show_value(item, value)

    def _add_watches(self) -> list[ValueItem]:
        if not self._breakpoint_store.watches:
            return []
        section = self.values.add_section(_WATCHES, [])
        items = [self.values.add_value(section, one, (), _placeholder(one)) for one in self._breakpoint_store.watches]
        self.values.fit()
        return items

    def _add_frame(self, scopes: list[Variables], store: Value, keys: list[Value]) -> None:
        tree = self.values
        state = self._focus.state
        frame = self._focus.frame
        for title, values in scopes:
            tree.add_section(title, [(value.name, (), value) for value in values])
        if frame and not frame.has_variables:
            tree.add_section("The variables of this frame are not known", [])
        if keys:
            tree.add_members(tree.add_section("Store", []), store, keys)
        if state and state.calls:
            calls = [Value(tool, "object", arguments, 0) for tool, arguments in state.calls]
            tree.add_section(f"Calls in flight ({state.call_count:,})", [(None, (), call) for call in calls])

    def _submit(self) -> None:
        expression = self.prompt.text().strip()
        if expression:
            self._history.append(expression)
            self.prompt.clear()
            self._context.start(self._evaluate(expression, self._focus.view_number))

    async def _evaluate(self, expression: str, view_number: int) -> None:
        while self._loading and not self._loading.done():  # a load would clear its row
            await asyncio.wait([self._loading])
        if view_number != self._focus.view_number:
            return
        section = self._expressions or self.values.add_section(_EXPRESSIONS, [], at_top=True)
        self._expressions = section
        item = self.values.add_value(section, expression, (), _placeholder(expression))
        self.values.fit()
        self.values.setCurrentItem(item)
        value, *_ = await self._focus.evaluate(expression)
        if section is self._expressions:
            self.values.show_value(item, value)

    def _recall(self) -> None:
        if self._history:
            self._history.insert(0, self._history.pop())
            self.prompt.setText(self._history[0])

    def _to_watch(self) -> str | None:
        """What is typed, else the selected variable or expression."""
        typed = self.prompt.text().strip()
        if typed:
            return typed
        item = self.values.currentItem()
        return item.expression if isinstance(item, ValueItem) and not item.path else None

    def _label_watch(self) -> None:
        self.watch.setEnabled(bool(self._to_watch()))
        self.watch.setText("Unwatch" if self._to_watch() in self._breakpoint_store.watches else "Watch")

    def _toggle_watch(self) -> None:
        expression = self._to_watch()
        if expression:
            self.prompt.clear()
            self._breakpoint_store.watch(expression, expression not in self._breakpoint_store.watches)

    def _unwatch(self) -> None:
        item = self.values.currentItem()
        if isinstance(item, ValueItem) and item.names[0] == _WATCHES and item.expression:
            self._breakpoint_store.watch(item.expression, False)
