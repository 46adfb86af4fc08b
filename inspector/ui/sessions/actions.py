"""The actions on sessions: each asks the user what it must, sends commands, and moves the selection to the result."""

from collections.abc import Callable
from pathlib import Path

from inspector.errors import InspectorError
from inspector.script.files import SCRIPT_SUFFIXES
from inspector.timeline.debugging import Phase
from inspector.timeline.text import count, format_size
from inspector.timeline.values import Status
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import FILE, RUN, SESSION, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.widgets.dialogs import ask_number, ask_text, choose_files, confirm
from inspector.workbench import control as c
from inspector.workbench.control.files import Delete, Import, ImportSession, Prune, Pruned, Rename


class SessionActions:
    def __init__(self, context: WindowContext, slots: WindowSlots, open_script: Callable[[Path], None]) -> None:
        self._window = slots.window
        self._context = context
        self._scripts = slots.scripts
        self._open_script = open_script
        selection = self._selection = context.selection
        self._send = context.control.send
        selection.session_changed.connect(lambda: self._can_import() and context.start(self.import_session()))
        context.hit_opened.connect(lambda: self._scripts.setCurrentIndex(0))
        slots.actions.add(
            FILE,
            ActionSpec(
                "open_file", "&Open…", self.open_file, "Ctrl+O", "go-to-file", "Open", "Open sessions or scripts"
            ),
            ActionSpec(
                "open_folder",
                "Open &folder…",
                self.open_folder,
                "Ctrl+Shift+O",
                "folder-opened",
                tip="Open a trace bundle, or all sessions in a folder",
            ),
            ActionSpec("demo", "Run the &demo", self.demo),
        )
        slots.actions.add(
            SESSION,
            ActionSpec("rename", "Re&name…", self.rename, "F2", when=lambda: selection.session),
            ActionSpec("delete", "&Delete…", self.delete, "Ctrl+Shift+Del", when=lambda: selection.session),
            ActionSpec("import_session", "&Import now", self.import_session, when=self._can_import),
            ActionSpec("prune", "&Prune old sessions…", self.prune),
        )
        slots.actions.add(
            RUN,
            ActionSpec(
                "stop",
                "&Stop",
                self.stop,
                "Shift+F5",
                "debug-stop",
                tip="Stop all that this session is running",
                when=self._is_busy,
                color="error",
            ),
            ActionSpec(
                "stop_cell",
                "Stop this &cell",
                self.stop_cell,
                when=lambda: self._is_busy() and selection.cell and selection.cell.status == Status.RUNNING,
            ),
        )

    def _is_busy(self) -> bool:
        session = self._selection.session
        state = self._context.state
        debugged = (one.session for one in state.debuggers if one.phase != Phase.ENDED)
        return bool(session and session.id in {*state.running, *(job.session for job in state.jobs), *debugged})

    def _can_import(self) -> bool:
        """While an import is under way, the session's turn is still to come."""
        return bool(self._selection.session and self._selection.session.awaits_import and not self._context.state.jobs)

    async def import_session(self) -> None:
        imported = await self._send(ImportSession(self._selection.need_session().id))
        if problems := imported.errors + imported.warnings:
            self._context.warned.emit("\n".join(problems))

    def running_scripts(self) -> int:
        """Those that quitting would stop. An agent's own process outlives the window."""
        sessions = (
            (self._context.reader.session(name), number) for name, number in self._context.state.running.items()
        )
        return sum(number for session, number in sessions if session and session.takes_scripts)

    async def quit(self) -> None:
        running = self.running_scripts()
        consequence = "What has been recorded so far is kept."
        if not running or await confirm(
            self._window, f"Stop {count(running, 'script')} and quit?", consequence, "Quit"
        ):
            self._window.close()

    async def open_folder(self) -> None:
        await self.open_paths(await choose_files(self._window, "Open a trace bundle, or a folder of sessions", None))

    async def open_file(self) -> None:
        kinds = "Scripts and sessions (*.js *.mjs *.ts *.json *.jsonl *.zst *.inspector);;All files (*)"
        await self.open_paths(await choose_files(self._window, "Open", kinds))

    async def open_paths(self, paths: list[str]) -> None:
        scripts = [path for path in paths if path.lower().endswith(SCRIPT_SUFFIXES) and not Path(path).is_dir()]
        errors = []
        for script in scripts:
            try:
                self._open_script(Path(script))
            except InspectorError as error:
                errors.append(str(error))
        if recordings := [str(Path(path).absolute()) for path in paths if path not in scripts]:
            imported = await self._send(Import(recordings))
            errors += imported.errors
            if imported.warnings:
                self._context.warned.emit("\n".join(imported.warnings))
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

    async def stop(self) -> None:
        await self._send(c.Stop(self._selection.need_session().id))

    async def stop_cell(self) -> None:
        await self._send(c.Stop(self._selection.need_session().id, self._selection.need_cell().key))

    async def rename(self) -> None:
        session = self._selection.need_session()
        if (title := await ask_text(self._window, "Rename session", "Title", session.title)) is not None:
            await self._send(Rename(session.id, title))

    async def delete(self) -> None:
        session = self._selection.need_session()
        consequence = f"Its {count(session.cell_count, 'cell')} will be gone for good."
        consequence += " The files that it came from are not touched." * session.imported
        if await confirm(self._window, f"Delete “{session.title}”?", consequence, "Delete"):
            await self._send(Delete(session.id))

    async def prune(self) -> None:
        days = await ask_number(
            self._window, "Prune old sessions", "Delete sessions with no activity in the last (days):", 90
        )
        if days is None:
            return
        old = await self._send(Prune(days, dry_run=True))
        if not old.sessions:
            self._context.warned.emit(f"No session is older than {count(days, 'day')}.")
        elif await confirm(self._window, f"Delete {count(old.sessions, 'session')}?", _losses(old), "Delete"):
            await self._send(Prune(days, dry_run=False))

    def _show(self, session: str, script: bool = True) -> None:
        self._context.show(session)
        if script:
            self._scripts.setCurrentIndex(0)


def _losses(old: Pruned) -> str:
    lines = {
        f"Written, replayed or recorded here, and gone for good: {old.only_here:,}.": old.only_here,
        f"Imported, from files that are not touched: {old.imported:,}.": old.imported,
        f"Their scripts, results and output come to {format_size(old.text_bytes)}.": old.text_bytes,
    }
    return "\n".join(line for line, applies in lines.items() if applies)
