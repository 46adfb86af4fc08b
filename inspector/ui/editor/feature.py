"""The editor's actions: scripts, runs, examples, and recorded cells to edit."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QMenu

from inspector.errors import InspectorError
from inspector.script.assist.examples import Example, examples
from inspector.script.dialects.description import can_run, describe
from inspector.timeline.values import Dialect
from inspector.ui.context import WindowContext
from inspector.ui.editor.cells.feature import CellEditing
from inspector.ui.editor.edit_menu import EditMenu
from inspector.ui.editor.mock_actions import MockActions
from inspector.ui.editor.runs import RunWatcher
from inspector.ui.editor.script_tabs import ScriptTabs
from inspector.ui.editor.store_edits import StoreEdits
from inspector.ui.scripts.arguments import RunArguments
from inspector.ui.shell.actions import FILE, RUN, TOOLS, VIEW, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.workbench.control import NewSession, RunScript
from inspector.workbench.control.authoring import ForkOnMocks

_OUTPUT = {
    Dialect.CODEX: "text({});",
    Dialect.CLOUDFLARE: "console.log(JSON.stringify({}));",
    Dialect.ANTHROPIC: "console.log({});",
    Dialect.PI: "text({});",
}


class EditorFeature(QObject):
    run_began = Signal()

    def __init__(self, context: WindowContext, slots: WindowSlots, scripts: ScriptTabs) -> None:
        super().__init__(scripts)
        self._context, self._slots, self._scripts, self._selection = context, slots, scripts, context.selection
        self._arguments = RunArguments(context, slots.window)
        self._add_actions()
        self.cells = CellEditing(context, slots, scripts)
        EditMenu(slots.actions, scripts)
        self.mocking = MockActions(context, slots, scripts.target, self._own_session)
        self._store_edits = StoreEdits(context, slots, self._own_session)
        scripts.editor_actions += slots.actions.some("enlarge_editor", "save_script", "run")
        scripts.editors_changed.connect(slots.actions.enable)
        scripts.editors_changed.connect(self._name_run)
        scripts.editor_opened.connect(lambda editor: editor.view.selectionChanged.connect(self._name_run))
        context.call_wanted.connect(lambda name: context.start(self.insert_call(name)))
        slots.window.installEventFilter(self)

    def _add_actions(self) -> None:
        actions, scripts = self._slots.actions, self._scripts
        editing, has_cell = lambda: scripts.editor, lambda: can_run(self._selection.cell)
        actions.add(
            FILE,
            ActionSpec("new_script", "&New script", scripts.new, "Ctrl+N", "new-file"),
            ActionSpec(
                "new_session",
                "New s&ession",
                self._new_session,
                "Ctrl+Shift+N",
                tip="Run the next script on an empty store",
            ),
            ActionSpec("examples", "Open an e&xample", lambda: None),
            ActionSpec("save_script", "&Save script", self._save, "Ctrl+S", "save", "Save", when=editing),
            ActionSpec("save_script_as", "Save script &as…", partial(self._save, True), "Ctrl+Shift+S", when=editing),
            ActionSpec("close_script", "&Close script", self._close, "Ctrl+W", when=editing),
        )
        self.examples = QMenu(self._slots.window)
        for example in examples():
            self.examples.addAction(example.title, partial(self._choose_example, example))
        actions["examples"].setMenu(self.examples)
        _, enlarge = actions.add(
            VIEW,
            ActionSpec("show_editor", "Ed&itor", scripts.bring_up, "Ctrl+0"),
            ActionSpec(
                "enlarge_editor",
                "Enlar&ge the editor",
                lambda: None,
                "Ctrl+Shift+M",
                "screen-full",
                when=editing,
                checkable=True,
            ),
        )
        enlarge.toggled.connect(self._enlarge)
        for signal in (self._selection.session_changed, self._selection.entry_changed):
            signal.connect(lambda: enlarge.setChecked(False))
        scripts.editors_changed.connect(lambda: enlarge.setChecked(enlarge.isChecked() and bool(scripts.editor)))
        run_tip = "Run the script in the editor, or its selection"
        mocks_tip = "Open this cell in a new session of your own, with its store, and its recorded results as mocks"
        actions.add(
            RUN,
            ActionSpec("run", "&Run script", self._run, "Ctrl+Return", "play", "Run", run_tip, editing, "good"),
            ActionSpec("choose_dialect", "Choose the &dialect…", self._choose_dialect, when=self._has_own_script),
            ActionSpec("copy_cell", "C&opy cell to the editor", self._copy_cell, "Ctrl+Shift+E", when=has_cell),
        )
        actions.add(
            TOOLS, ActionSpec("mock_cell", "Mock this cell's calls", self._mock_cell, "", tip=mocks_tip, when=has_cell)
        )

    async def prepare_run(self, selection_only: bool = False) -> tuple[str, str, Dialect]:
        """The session in which the editor's script is to run, which may be a new one, that script and its dialect."""
        editor = self._scripts.editor
        if not editor or not editor.view.text.strip():
            raise InspectorError("The script is empty: there is nothing to run.")
        view = editor.view
        place, source = view.span(0, view.positions.length), editor.source
        if selection_only and (selected := view.users_selection):
            place, source = view.textCursor(), selected
        self._scripts.setCurrentWidget(editor)
        editor.completer.dismiss()
        self._slots.actions["enlarge_editor"].setChecked(False)
        if editor.session and not self._scripts.target.session:
            self._scripts.untie(editor)
            raise InspectorError("This script's session and its mocks are gone. Its next run will call real tools.")
        if editor.session:
            self._context.show(editor.session)
        target = self._selection.session
        arguments = await self._arguments.ask(
            editor.name, source, target.id if target and target.takes_scripts else None
        )
        session = await self._own_session()
        await self._arguments.put(session, arguments)
        self._selection.follow_new_cells()
        self._slots.session.show_timeline()
        self.run_began.emit()
        if editor in self._scripts.editors:
            RunWatcher(self._context, editor, session, source, place)
        return session, source, editor.dialect

    async def insert_call(self, name: str) -> None:
        from inspector.script.callees import call_of

        editor = self._scripts.bring_up()
        vocabulary = await self._scripts.target.current()
        if name not in vocabulary.tools:
            vocabulary = await self._scripts.target.current(start_servers=True)
        if editor not in self._scripts.editors:
            return
        call, needed_import = call_of(name, editor.view.text, vocabulary)
        editor.view.span(0, 0).insertText(needed_import)
        cursor, output = editor.view.textCursor(), _OUTPUT[editor.dialect]
        line = cursor.block().text()
        if cursor.atBlockEnd() and line.rstrip().endswith((";", "}")):
            call = "\n" + output.format(call)
        elif not line.strip():
            call = output.format(call)
        editor.key_handler.insert(call, cursor)
        editor.completer.offer_if_expected()

    def _choose_example(self, example: Example) -> None:
        self._context.began.emit()
        self._context.start(self.open_example(example))

    async def open_example(self, example: Example) -> None:
        """One that comes with mocks gets a session of its own."""
        session = None
        if mocks := example.mocks:
            session = await self._context.control.send(NewSession(f"Example: {example.title}"))
            await self._scripts.target.session_mocks.set(session, mocks)
            self._context.show(session)
        self._scripts.new(example.source, example.name, session)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Hide and not event.spontaneous():
            self._scripts.shut()
        return False

    async def _own_session(self) -> str:
        """The selected one if it takes scripts, else a new one."""
        session, editor = self._selection.session, self._scripts.editor
        if session and session.takes_scripts:
            return session.id
        made = await self._context.control.send(NewSession(editor.name if editor else "My scripts"))
        self._context.show(made)
        return made

    def _enlarge(self, large: bool) -> None:
        """Until the next run, whose results need the other panes."""
        if large:
            self._scripts.bring_up()

    def _name_run(self) -> None:
        run, editor = self._slots.actions["run"], self._scripts.editor
        part = editor and not editor.draft.cell and editor.view.users_selection
        run.setText("&Run selection" if part else "&Run script")
        run.setIconText(" Run selection" if part else " Run")

    def _has_own_script(self) -> bool:
        editor = self._scripts.editor
        return bool(editor and not editor.draft.cell)

    async def _run(self) -> None:
        editor = self._scripts.editor
        if editor and editor.draft.cell:
            await self.cells.run(editor)
            return
        file = editor.file_name if editor else None
        session, source, dialect = await self.prepare_run(selection_only=True)
        await self._context.control.send(RunScript(session, source, dialect=dialect, file=file))

    def _choose_dialect(self) -> None:
        chooser = self._scripts.bring_up().chooser
        chooser.setFocus()
        chooser.showPopup()

    def _new_session(self) -> None:
        self._selection.open(None)
        editor = self._scripts.own_script()
        if editor.session:
            self._scripts.untie(editor)

    async def _mock_cell(self) -> None:
        session, cell = self._selection.need_session(), self._selection.need_cell()
        source, name = self._cell_script()
        fork = await self._context.control.send(ForkOnMocks(session.id, cell.key))
        self._context.show(fork)
        self._scripts.new(source, name, fork, cell.dialect)
        self.mocking.tab.select()

    def _copy_cell(self) -> None:
        self._scripts.new(*self._cell_script(), dialect=self._selection.need_cell().dialect)

    def _cell_script(self) -> tuple[str, str]:
        cell = self._selection.need_cell()
        name = f"cell-{self._selection.cell_numbers[cell.id]}{describe(cell.dialect).suffix}"
        return self._context.reader.text(cell.body) or "", name

    async def _save(self, elsewhere: bool = False) -> None:
        if editor := self._scripts.editor:
            await self._scripts.save(editor, elsewhere)

    async def _close(self) -> None:
        if editor := self._scripts.editor:
            await self._scripts.close_editor(editor)
