"""Puts the debugger in the window: its actions, its panes, and the selection's following of a pause."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt

from inspector.errors import InspectorError
from inspector.script.dialects.description import can_run
from inspector.timeline.debugging import Held, Hold, Motion, Phase
from inspector.timeline.records import Kind
from inspector.timeline.values import Origin
from inspector.ui.context import WindowContext
from inspector.ui.debugger.breakpoint_store import BreakpointStore
from inspector.ui.debugger.focus import ActiveDebugger
from inspector.ui.debugger.held_bar import HeldBar
from inspector.ui.debugger.margin import Margin
from inspector.ui.debugger.paused_script import PausedScript
from inspector.ui.editor.feature import EditorFeature
from inspector.ui.editor.script_tabs import ScriptTabs
from inspector.ui.scripts.shown_script import ShownScript
from inspector.ui.shell.actions import DEBUG, VIEW, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.workbench.control.debugging import DebugRecorded, DebugScript, Pause, PauseAtNextCell

if TYPE_CHECKING:
    from inspector.ui.debugger.compare import ComparePane
    from inspector.ui.debugger.debug_pane import DebugPane
    from inspector.ui.editor.editor import Editor

STEPS = ["continue", "pause", "step_over", "step_into", "step_out", "to_call", "step_back", "reverse"]
_REPEATS = Origin.REPLAY, Origin.MANUAL
_MOTIONS = (
    (Motion.OVER, "step_over", "Step &over", "F10", "debug-step-over"),
    (Motion.INTO, "step_into", "Step &into", "F11", "debug-step-into"),
    (Motion.OUT, "step_out", "Step o&ut", "Shift+F11", "debug-step-out"),
    (Motion.TO_CALL, "to_call", "Run to the &next call", "Ctrl+F11", "debug-line-by-line"),
)


class DebugFeature:
    """The Debug menu, and the panes and bars that belong to it."""

    def __init__(
        self, context: WindowContext, slots: WindowSlots, scripts: ScriptTabs, authoring: EditorFeature
    ) -> None:
        self._context = context
        self._slots = slots
        self._scripts = scripts
        self._authoring = authoring
        self._selection = context.selection
        self._send = context.control.send
        self.focus = ActiveDebugger(context)
        self.breakpoint_store = BreakpointStore(context, slots.home / "breakpoints.json")
        self._paused_script = PausedScript(context, self.focus, scripts.script)
        self._margin = Margin(context, self.breakpoint_store, scripts.script.view, lambda: scripts.script.shown)
        self.held = HeldBar(context)
        self.compare_tab = slots.session.tabs.add("Compare", self._make_compare, self._is_a_repeat)
        self.compare_tab.stands_alone = True
        self.tab = slots.tabs.add("Debug", self._make_pane, lambda: self.focus.state)
        self._wanted: tuple[str, Kind, str] | None = None  # a row to select, once it is in the database
        self._came_from: Editor | None = None  # the tab that a pause or a hold took out of view
        self._add_actions()
        authoring.cells.ran.connect(self.compare_tab.select)
        context.state_changed.connect(self._return_to_editor)
        slots.bars.addWidget(self.held)
        scripts.editor_actions.append(slots.actions["debug_script"])
        scripts.editor_opened.connect(self._give_margin)
        scripts.script.loaded.connect(self._margin.redraw)
        scripts.script.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        scripts.script.view.customContextMenuRequested.connect(self._offer_menu)
        self.focus.changed.connect(slots.actions.enable)
        self.focus.changed.connect(slots.tabs.refresh)
        self.focus.arrived.connect(self._arrived)
        self.held.came.connect(self._on_held)
        self.held.came.connect(slots.actions.enable)
        context.database_changed.connect(self._select_wanted, Qt.ConnectionType.QueuedConnection)
        context.selection.session_changed.connect(self._leave_ended)
        slots.actions["stop"].triggered.connect(self._stopped)

    @property
    def pane(self) -> "DebugPane":
        return self.tab.pane

    @property
    def is_stepping(self) -> bool:
        """A script is under the debugger, or a call is held."""
        return bool(self.focus.state or self._context.state.held)

    def _make_compare(self) -> "ComparePane":
        from inspector.ui.debugger.compare import ComparePane

        return ComparePane(self._context)

    def _make_pane(self) -> "DebugPane":
        from inspector.ui.debugger.debug_pane import DebugPane

        return DebugPane(
            self._context, self.focus, self.breakpoint_store, self._slots.actions["pause_next"], self._scripts.script
        )

    def _is_a_repeat(self) -> bool:
        """The session is a replay, a re-run, a fork or a branch, which has an origin to be compared with."""
        session = self._selection.session
        if not session or not session.parent or not session.cell_count:
            return False
        return session.is_branch or session.origin in _REPEATS

    def _add_actions(self) -> None:
        actions = self._slots.actions
        focus = self.focus
        selection = self._selection
        actions.add(
            DEBUG,
            ActionSpec(
                "debug_script",
                "&Debug script",
                self._debug_script,
                "Ctrl+Shift+Return",
                "debug-alt",
                "Debug",
                "Run the script in the editor under the debugger",
                lambda: self._scripts.editor,
            ),
            ActionSpec(
                "debug_here",
                "Debug from &here",
                self._debug_here,
                "Ctrl+D",
                "debug-alt",
                "Debug",
                "Step through this cell from the selected event. Calls no real tool",
                lambda: can_run(selection.cell),
            ),
            ActionSpec("detach", "&End debugging", focus.detach, tip="A live script runs on", when=lambda: focus.state),
        )
        actions.add(
            DEBUG,
            ActionSpec(
                "continue",
                "&Continue",
                self._continue,
                "F5",
                "debug-continue",
                tip="Continue, or start debugging",
                when=self._can_continue,
                color="accent",
            ),
            ActionSpec("pause", "&Pause", self._pause, "F6", "debug-pause", when=self._can_pause, color="accent"),
            *(
                ActionSpec(name, text, partial(self._step, motion), keys, icon, when=self._can_step, color="accent")
                for motion, name, text, keys, icon in _MOTIONS
            ),
            ActionSpec("to_cursor", "Run to cu&rsor", self._to_cursor, "Ctrl+F10", when=lambda: focus.paused),
            ActionSpec(
                "step_back",
                "Step &back",
                partial(focus.move, Motion.BACK),
                "F7",
                "debug-step-back",
                when=self._can_go_back,
                color="accent",
            ),
            ActionSpec(
                "reverse",
                "Re&verse-continue",
                partial(focus.move, Motion.REVERSE),
                "Shift+F7",
                "debug-reverse-continue",
                when=self._can_go_back,
                color="accent",
            ),
        )
        actions.add(
            DEBUG,
            ActionSpec(
                "toggle_breakpoint",
                "&Toggle breakpoint",
                lambda: self._margin_in_front().toggle(),
                "F9",
                when=self._has_code,
            ),
            ActionSpec(
                "condition",
                "Conditiona&l breakpoint…",
                lambda: self._margin_in_front().edit_condition(),
                "Shift+F9",
                when=self._has_code,
            ),
            ActionSpec("show_breakpoints", "&All breakpoints", self._show_breakpoints, "Ctrl+Shift+B"),
            ActionSpec("pause_next", "Pause at the ne&xt cell", self._pause_next, checkable=True),
        )
        actions.add(
            VIEW,
            ActionSpec("show_debug", "De&bug", self.tab.bring_up, "Ctrl+Shift+D"),
            ActionSpec("show_compare", "Com&pare", self.compare_tab.bring_up, "Ctrl+Shift+C"),
        )

    def _give_margin(self, editor: "Editor") -> None:
        Margin(
            self._context,
            self.breakpoint_store,
            editor.view,
            lambda: ShownScript(editor.view.code(), dialect=editor.dialect),
        )

    def _margin_in_front(self) -> Margin:
        front = self._scripts.front_editor
        if front:
            margin = front.view.findChild(Margin)
            assert margin
            return margin
        if not self._selection.cell:
            raise InspectorError("Select a cell first.")
        return self._margin

    def _offer_menu(self, point: QPoint) -> None:
        view = self._scripts.script.view
        if not view.textCursor().hasSelection():
            view.setTextCursor(view.cursorForPosition(point))
        menu = view.createStandardContextMenu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._slots.actions.fill(menu, [None, "toggle_breakpoint", "condition", "to_cursor"])
        menu.popup(view.viewport().mapToGlobal(point))

    async def _debug_script(self) -> None:
        editor = self._scripts.editor
        if editor and editor.draft.cell:
            self._scripts.setCurrentWidget(editor)
            margin = self._margin_in_front()
            margin.catch_up()
            await self.breakpoint_store.publish()
            await self._authoring.cells.run(editor, debug=True, as_shown=margin.has_breakpoints)
            return
        session, source, dialect = await self._authoring.prepare_run()
        self._margin_in_front().catch_up()
        await self.breakpoint_store.publish()
        await self._send(DebugScript(session, source, dialect, editor.file_name if editor else None))

    async def _debug_here(self) -> None:
        session = self._selection.need_session()
        cell = self._selection.need_cell()
        entry = self._selection.entry
        await self._send(DebugRecorded(session.id, cell.key, entry.id if entry else None))

    def _has_code(self) -> object:
        return self._scripts.editor or can_run(self._selection.cell)

    def _can_go_back(self) -> object:
        return self.focus.state and self.focus.state.can_go_back

    def _can_step(self) -> bool:
        return self.focus.paused or self.held.can_step

    async def _step(self, motion: Motion) -> None:
        """From a hold, every step leads to the next statement."""
        if self.focus.paused:
            await self.focus.move(motion)
        else:
            self.held.step_on()

    def _can_continue(self) -> object:
        state = self.focus.state
        idle = not state or state.phase == Phase.ENDED
        return self.focus.paused or self._context.state.held or (idle and self._has_code())

    async def _continue(self) -> None:
        if self.focus.paused:
            await self.focus.move(Motion.CONTINUE)
        elif self.held.held:
            self.held.go_on()
        elif self._scripts.front_editor or not self._selection.cell:
            await self._debug_script()
        else:
            await self._debug_here()

    def _is_running(self) -> bool:
        return bool(self.focus.state and self.focus.state.phase == Phase.RUNNING)

    def _can_pause(self) -> bool:
        if self._is_running():
            return True
        session = self._selection.session
        return bool(session and session.id in self._context.state.running and not self.focus.paused)

    async def _pause(self) -> None:
        if self._is_running():
            await self.focus.interrupt()
        else:
            await self._send(Pause(self._selection.need_session().id))
        self.tab.select()

    async def _to_cursor(self) -> None:
        margin = self._margin_in_front()
        shown = margin.shown()
        if not self._paused_script.in_view or shown.digest != self._scripts.script.shown.digest:
            raise InspectorError("Put the cursor in the script that is paused.")
        await self.focus.move(Motion.TO_CURSOR, shown.site_at(margin.view.textCursor().position()))

    async def _pause_next(self) -> None:
        await self._send(PauseAtNextCell(self._slots.actions["pause_next"].isChecked()))

    def _show_breakpoints(self) -> None:
        self.tab.select()
        if self.focus.state and not self.pane.show_breakpoints.isChecked():
            self.pane.show_breakpoints.click()
        self.pane.breakpoints.target.setFocus()

    def _stopped(self) -> None:
        if self.focus.state and not self.focus.state.live:
            self._context.start(self.focus.detach())

    def _leave_ended(self) -> None:
        state = self.focus.state
        session = self._selection.session
        if state and state.phase == Phase.ENDED and not (session and session.id == state.session):
            self._context.start(self.focus.detach())

    def _arrived(self, first: bool) -> None:
        state = self.focus.state
        if not state or not (self.focus.paused or first):
            return
        self._reveal(state.session, Kind.CELL, state.cell)
        if first:
            self.tab.select()
            if self.pane.show_breakpoints.isChecked():
                self.pane.show_breakpoints.click()

    def _on_held(self, held: Held) -> None:
        if held.hold == Hold.SCRIPT and self._slots.actions["pause_next"].isChecked():
            self._slots.actions["pause_next"].trigger()
        if not self.focus.paused:
            self._reveal(held.session, Kind.CALL if held.call else Kind.CELL, held.call or held.cell)
        if held.hold == Hold.UNANSWERED:  # the user's own run asks; an agent's hold must not take their keys
            self.held.focus_editor()

    def _reveal(self, session: str, kind: Kind, key: str) -> None:
        self._wanted = session, kind, key
        self._context.refresh()
        self._select_wanted()
        front = self._scripts.front_editor
        if front:
            self._came_from = front
        self._scripts.setCurrentIndex(0)

    def _return_to_editor(self) -> None:
        """A pause is shown in the Script tab, which is read-only. Whoever was writing goes on with that."""
        state = self.focus.state
        if self._context.state.held or (state and state.phase != Phase.ENDED):
            return
        editor = self._came_from
        self._came_from = None
        if editor and editor in self._scripts.editors and not self._scripts.currentIndex():
            self._scripts.setCurrentWidget(editor)
            editor.setFocus()

    def _select_wanted(self) -> None:
        if not self._wanted:
            return
        session, kind, key = self._wanted
        entry = self._context.reader.entry_by_key(session, kind, key)
        if entry:
            self._wanted = None
            self._context.show(session)
            if not self._selection.cell or self._selection.cell.id != entry.id:
                self._selection.select(entry.id)
