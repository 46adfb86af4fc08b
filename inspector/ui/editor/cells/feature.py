"""Edit and run: opens a recorded cell in the editor, and runs it on its recorded results or with live tools."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from inspector.errors import InspectorError
from inspector.script.assist.formatting import is_cramped
from inspector.script.assist.line_edits import formatted
from inspector.script.dialects.description import can_run, describe
from inspector.script.files import editable, read_script
from inspector.timeline.debugging import check_json
from inspector.timeline.records import Entry, Kind
from inspector.ui.coalesced import Coalesced
from inspector.ui.context import WindowContext
from inspector.ui.editor.drafts import Draft
from inspector.ui.editor.runs import RunWatcher
from inspector.ui.editor.script_tabs import ScriptTabs
from inspector.ui.shell.actions import RUN, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.widgets.basic import answer_of
from inspector.ui.widgets.dialogs import choose_files, confirm
from inspector.workbench.control import RunScript
from inspector.workbench.control.debugging import DebugScript, Rerun
from inspector.workbench.control.replays import Fork, PlanRerun

if TYPE_CHECKING:
    from inspector.ui.editor.cells.results_pane import ResultsPane
    from inspector.ui.editor.editor import Editor


class CellEditing(QObject):
    """The actions on an edited cell, and its Results tab. `Editor.cell_edit` is the edit as a plain value."""

    ran = Signal()  # the selected session is the run of an edited cell, and has ended

    def __init__(self, context: WindowContext, slots: WindowSlots, scripts: ScriptTabs) -> None:
        super().__init__(scripts)
        self._context = context
        self._slots = slots
        self._scripts = scripts
        self._selection = context.selection
        self._send = context.control.send
        self._calls: list[Entry] = []  # of the cell in front, while it is on recorded results
        self._loading = Coalesced(context.start, self._load_calls)
        self.tab = slots.tabs.add("Results", self._make_pane, self._has_calls)
        self._add_actions()
        scripts.editors_changed.connect(self._loading.ask)
        context.selection.session_revised.connect(self._loading.ask)  # recovery brings results

    @property
    def editor(self) -> "Editor | None":
        """The one in front, if it edits a cell."""
        front = self._scripts.front_editor
        return front if front and front.draft.cell else None

    def _add_actions(self) -> None:
        def has_cell() -> bool:
            return can_run(self._selection.cell)

        has_calls = self._has_calls
        edit_tip = "Run this cell with another script or other results. Calls no real tool unless you say so"
        self._slots.actions.add(
            RUN,
            ActionSpec("edit_cell", "&Edit and run", self.open, "Ctrl+E", "edit", tip=edit_tip, when=has_cell),
            ActionSpec("rerun_cell", "Ed&it the cell's results", self._edit_results, "Ctrl+Alt+R", when=has_cell),
            ActionSpec("rerun_live", "Run the cell &live…", self._open_live, "Ctrl+Alt+L", when=has_cell),
            ActionSpec(
                "result_from_file", "Result from a &file…", self._from_file, short="From a file…", when=has_calls
            ),
            ActionSpec(
                "result_from_cell", "Result from &another cell…", self._from_cell, short="From a cell…", when=has_calls
            ),
            ActionSpec(
                "restore_result",
                "Res&tore the recorded result",
                lambda: self.tab.pane.restore(),
                short="Restore",
                tip="Take back your edit to this result",
                when=has_calls,
            ),
        )

    async def open(self) -> "Editor":
        """A cell has one editor, so a second call leads back to the edits."""
        session = self._selection.need_session()
        cell = self._selection.need_cell()
        selected = self._selection.entry
        description = describe(cell.dialect)
        name = f"cell-{self._selection.cell_numbers[cell.id]}{description.suffix}"
        source = self._context.reader.text(cell.body) or ""
        if description.language == "javascript" and is_cramped(source):
            with suppress(InspectorError):  # it will be run, so it stays as it is unless its meaning surely does
                source = await asyncio.to_thread(formatted, source)
        editors = {(one.session, one.draft.cell): one for one in self._scripts.editors}
        editor = editors.get((session.id, cell.key))
        if not editor:
            draft = Draft(name, editable(source), source, None, False, session.id, cell.dialect)
            editor = self._scripts.add(replace(draft, cell=cell.key, cell_script=editable(source)))
        self._scripts.setCurrentWidget(editor)
        editor.options.set_live(False)
        editor.setFocus()
        await self._load_calls()
        if self._has_calls():
            self.tab.select()
            self.tab.pane.choose(selected.key if selected else "")
        return editor

    async def run(self, editor: "Editor", debug: bool = False, as_shown: bool = False) -> None:
        """An unedited script runs as it was recorded, unless breakpoints need it `as_shown`, which is formatted."""
        edit = editor.cell_edit
        assert edit
        if not editor.view.text.strip():
            raise InspectorError("The script is empty: there is nothing to run.")
        if not self._context.reader.entry_by_key(edit.session, Kind.CELL, edit.cell):
            raise InspectorError("This cell's session was deleted. Copy the script to a new tab to run it.")
        self._scripts.setCurrentWidget(editor)
        editor.completer.dismiss()
        self._slots.actions["enlarge_editor"].setChecked(False)
        edit = replace(edit, source=editor.source if as_shown else edit.source, debug=debug)
        run = self._run_live if editor.options.is_live else self._run_recorded
        made = await run(editor, edit)
        if made and self._selection.session and self._selection.session.id == made and not debug:
            self.ran.emit()

    async def _run_recorded(self, editor: "Editor", edit: Rerun) -> str:
        for key, decision in edit.results.items():
            try:
                check_json(decision.text or "", "result")
            except InspectorError:
                self.tab.bring_up()
                self.tab.pane.choose(key)
                raise
        before = self._selection.session
        text = editor.view.text
        made = await self._send(edit)
        now = self._selection.session
        if not now or not before or now.id in (before.id, made):  # else the user has moved on
            self._context.show(made)
        if editor in self._scripts.editors and editor.view.text == text == edit.source:
            self._watch(editor, made).look_at_all()
        return made

    async def _run_live(self, editor: "Editor", edit: Rerun) -> str | None:
        from inspector.ui.editor.cells.live_plan import describe_plan

        cell = self._context.reader.entry_by_key(edit.session, Kind.CELL, edit.cell)
        source = edit.source or self._context.reader.text(cell.body if cell else None) or ""
        dialect = editor.dialect
        question = f"Run {editor.name} with real tools?"
        plan = await self._send(PlanRerun(edit.session, edit.cell, source))
        if not await confirm(self._slots.window, question, describe_plan(plan), "Run live"):
            return None
        fork = await self._send(Fork(edit.session, edit.cell))
        self._context.show(fork)
        self._selection.follow_new_cells()
        self._slots.session.show_timeline()
        if editor in self._scripts.editors and editor.source == source:
            self._watch(editor, fork)
        command = DebugScript if edit.debug else RunScript
        await self._send(command(fork, source, dialect=dialect))
        self._context.refresh()
        return fork

    def _watch(self, editor: "Editor", session: str) -> RunWatcher:
        whole = editor.view.span(0, editor.view.positions.length)
        return RunWatcher(self._context, editor, session, editor.source, whole)

    async def _edit_results(self) -> None:
        await self.open()
        if self._has_calls():
            self.tab.bring_up()

    async def _open_live(self) -> None:
        editor = await self.open()
        editor.options.set_live(True)
        await self.run(editor)

    async def _from_file(self) -> None:
        for path in (await choose_files(self._slots.window, "Take a result from a file", "All files (*)"))[:1]:
            self.tab.pane.field.take_text(await asyncio.to_thread(partial(read_script, path, "a result")))
            self.tab.bring_up()

    async def _from_cell(self) -> None:
        from inspector.ui.editor.cells.call_picker import CallPicker, calls_with_results
        from inspector.ui.editor.cells.results_pane import known_result

        editor = self.editor
        assert editor
        assert editor.session
        reader = self._context.reader
        picker = CallPicker(self._slots.window, await asyncio.to_thread(calls_with_results, reader, editor.session))
        if await answer_of(picker) and picker.chosen:
            self.tab.pane.field.take_result(known_result(reader, picker.chosen).result)
            self.tab.bring_up()

    def _has_calls(self) -> bool:
        return bool(self._calls and self.editor)

    def _make_pane(self) -> "ResultsPane":
        from inspector.ui.editor.cells.results_pane import ResultsPane

        actions = self._slots.actions.some("result_from_file", "result_from_cell", "restore_result")
        pane = ResultsPane(self._context, actions)
        pane.show_calls(self.editor, self._calls)
        return pane

    async def _load_calls(self) -> None:
        from inspector.ui.editor.cells.results_pane import editable_calls

        editor = self.editor
        calls = []
        if editor and editor.session and editor.draft.cell and not editor.options.is_live:
            calls = await asyncio.to_thread(editable_calls, self._context.reader, editor.session, editor.draft.cell)
        if editor is not self.editor or not (calls or self._calls):
            return
        appears = not self._calls
        self._calls = calls
        if self.tab.made:
            self.tab.made.show_calls(editor, calls)
        self._slots.tabs.refresh()
        self._slots.actions.enable()
        if appears:
            self.tab.select()
