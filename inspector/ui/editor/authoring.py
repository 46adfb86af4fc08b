"""The editor's actions."""

from inspector.errors import InspectorError
from inspector.ui.actions import FILE, RUN, Spec
from inspector.ui.desk import Desk
from inspector.ui.editor.script_tabs import ScriptTabs
from inspector.ui.places import Places
from inspector.workbench.control import NewSession, RunScript


class Authoring:
    def __init__(self, desk: Desk, places: Places, scripts: ScriptTabs) -> None:
        self._desk, self._scripts, self._selection = desk, scripts, desk.selection
        actions, editing = places.actions, lambda: scripts.editor
        actions.add(
            FILE,
            Spec("new_script", "&New script", scripts.new, "Ctrl+N", "new-file"),
            Spec(
                "new_session",
                "New s&ession",
                self._new_session,
                "Ctrl+Shift+N",
                tip="Run the next script on an empty store",
            ),
            Spec("save_script", "&Save script", self._save, "Ctrl+S", "save", "Save", when=editing),
            Spec("close_script", "&Close script", self._close, "Ctrl+W", when=editing),
        )
        actions.add(
            RUN,
            Spec(
                "run",
                "&Run script",
                self._run,
                "Ctrl+Return",
                "play",
                "Run",
                "Run the script in the editor",
                editing,
                "good",
            ),
            Spec(
                "edit_cell",
                "&Edit a copy",
                self._edit_cell,
                "Ctrl+E",
                "edit",
                "Edit",
                "Open a copy of this cell's script in the editor",
                lambda: desk.selection.cell,
            ),
        )
        scripts.editor_actions += actions.some("save_script", "run")
        scripts.editors_changed.connect(actions.enable)

    async def prepare_run(self) -> tuple[str, str]:
        """The session in which the editor's script is to run, which may be a new one, and that script."""
        editor, session = self._scripts.editor, self._selection.session
        if not editor or not (source := editor.view.code()).strip():
            raise InspectorError("The script is empty: there is nothing to run.")
        self._scripts.setCurrentWidget(editor)
        if not (session and session.takes_scripts):
            self._desk.show(await self._desk.control.send(NewSession(editor.name)))
        self._selection.follow_new_cells()
        return self._selection.need_session().id, source

    async def _run(self) -> None:
        await self._desk.control.send(RunScript(*await self.prepare_run()))

    def _new_session(self) -> None:
        self._selection.open(None)
        editor = self._scripts.editor or self._scripts.new()
        self._scripts.setCurrentWidget(editor)
        editor.setFocus()

    def _edit_cell(self) -> None:
        cell = self._selection.need_cell()
        self._scripts.new(self._desk.reader.text(cell.body) or "", f"cell-{self._selection.cell_numbers[cell.id]}.js")

    async def _save(self) -> None:
        if editor := self._scripts.editor:
            await self._scripts.save(editor)

    async def _close(self) -> None:
        if editor := self._scripts.editor:
            await self._scripts.close_editor(editor)
