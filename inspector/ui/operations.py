"""What the actions do: each asks the user what it must, sends commands, and moves the selection to the result."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from inspector.errors import InspectorError
from inspector.script.files import SCRIPT_SUFFIXES
from inspector.timeline.records import Entry, Session
from inspector.timeline.text import count
from inspector.timeline.values import Status
from inspector.ui.desk import Desk
from inspector.ui.dialogs import RerunDialog, ask_number, ask_text, choose_files, confirm
from inspector.ui.scripts.script_tabs import ScriptTabs
from inspector.ui.widgets import answer_of
from inspector.workbench import control as c


class Operations:
    def __init__(self, window: QWidget, desk: Desk, scripts: ScriptTabs) -> None:
        self._window, self._desk, self._scripts = window, desk, scripts
        self._selection, self._send = desk.selection, desk.control.send

    async def open_folder(self) -> None:
        await self.open_paths(await choose_files(self._window, "Open a trace bundle, or a folder of sessions", None))

    async def open_file(self) -> None:
        kinds = "Scripts and sessions (*.js *.mjs *.jsonl *.zst manifest.json);;All files (*)"
        await self.open_paths(await choose_files(self._window, "Open", kinds))

    async def open_paths(self, paths: list[str]) -> None:
        scripts = [path for path in paths if path.lower().endswith(SCRIPT_SUFFIXES) and not Path(path).is_dir()]
        errors = []
        for script in scripts:
            try:
                self._scripts.open_file(Path(script))
            except InspectorError as error:
                errors.append(str(error))
        if recordings := [str(Path(path).absolute()) for path in paths if path not in scripts]:
            imported = await self._send(c.Import(recordings))
            errors += imported.errors
            if imported.warnings:
                self._desk.warned.emit("\n".join(imported.warnings))
            if imported.sessions:
                self._show(imported.sessions[0], script=not scripts)
        if errors:
            raise InspectorError("\n".join(errors))

    async def demo(self) -> None:
        demo = await self._send(c.NewDemo())
        self._show(demo.session)
        self._selection.follow_new_cells()
        for source in demo.scripts:
            if await self._send(c.RunScript(demo.session, source)) == Status.TERMINATED:
                break

    async def run(self) -> None:
        if not (editor := self._scripts.editor):
            return
        self._scripts.setCurrentWidget(editor)
        source, session = editor.view.code(), self._selection.session
        if not source.strip():
            raise InspectorError("The script is empty: there is nothing to run.")
        if session and session.takes_scripts:
            await self._run(session.id, source)
        else:
            new = await self._send(c.NewSession(editor.name))
            self._show(new, script=False)
            await self._run(new, source)

    async def stop(self) -> None:
        await self._send(c.Stop(self._session().id))

    async def stop_cell(self) -> None:
        await self._send(c.Stop(self._session().id, self._cell().key))

    async def replay(self) -> None:
        self._show(await self._send(c.Replay(self._session().id)))

    async def replay_cell(self) -> None:
        self._show(await self._send(c.Replay(self._session().id, self._cell().key)))

    async def rerun_cell(self) -> None:
        session, cell = self._session(), self._cell()
        number, source = self._selection.cell_numbers[cell.id], self._desk.reader.text(cell.body) or ""
        plan = await self._send(c.PlanRerun(session.id, cell.key))
        if await answer_of(RerunDialog(self._window, number, plan)):
            fork = await self._send(c.Fork(session.id, cell.key))
            self._show(fork)
            await self._run(fork, source)

    async def edit_cell(self) -> None:
        cell = self._cell()
        editor = self._scripts.new(
            self._desk.reader.text(cell.body) or "", f"cell-{self._selection.cell_numbers[cell.id]}.js"
        )
        editor.setFocus()

    async def save_script(self) -> None:
        if editor := self._scripts.editor:
            await self._scripts.save(editor)

    async def close_script(self) -> None:
        if editor := self._scripts.editor:
            await self._scripts.close_editor(editor)

    async def rename(self) -> None:
        session = self._session()
        if (title := await ask_text(self._window, "Rename session", "Title", session.title)) is not None:
            await self._send(c.Rename(session.id, title))

    async def delete(self) -> None:
        session = self._session()
        consequence = f"Its {count(session.cell_count, 'cell')} will be gone for good."
        consequence += " The files that it came from are not touched." * session.imported
        if await confirm(self._window, f"Delete “{session.title}”?", consequence, "Delete"):
            await self._send(c.Delete(session.id))

    async def prune(self) -> None:
        days = await ask_number(
            self._window, "Prune old sessions", "Delete sessions with no activity in the last (days):", 90
        )
        if days is None:
            return
        old = (await self._send(c.Prune(days, dry_run=True))).sessions
        if not old:
            self._desk.warned.emit(f"No session is older than {count(days, 'day')}.")
        elif await confirm(
            self._window, f"Delete {count(old, 'session')}?", "Codex's own files are not touched.", "Delete"
        ):
            await self._send(c.Prune(days, dry_run=False))

    async def _run(self, session: str, source: str) -> None:
        self._selection.follow_new_cells()
        await self._send(c.RunScript(session, source))

    def _show(self, session: str, script: bool = True) -> None:
        self._desk.refresh()
        self._selection.open(session)
        if script:
            self._scripts.setCurrentIndex(0)

    def _session(self) -> Session:
        if not self._selection.session:
            raise InspectorError("Select a session first.")
        return self._selection.session

    def _cell(self) -> Entry:
        if not self._selection.cell:
            raise InspectorError("Select a cell first.")
        return self._selection.cell
