"""The actions that make a recorded script last: as a test, or as a tool."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from inspector.script.dialects.description import can_run
from inspector.timeline.records import Entry, Session
from inspector.timeline.text import count, one_line
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import FILE, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.widgets.basic import answer_of


class SavingFeature:
    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context = context
        self._slots = slots
        self._selection = selection = context.selection

        def has_cells() -> object:
            return selection.session and selection.session.cell_count and not selection.session.in_python

        test, tool = slots.actions.add(
            FILE,
            ActionSpec("save_test", "Sa&ve as a test…", self._save_test, when=has_cells),
            ActionSpec("save_tool", "Save as a too&l…", self._save_tool, when=lambda: can_run(selection.cell)),
        )
        slots.timeline_menu.addActions([test, tool])
        slots.sessions_menu.addAction(test)

    async def _save_test(self) -> None:
        from inspector.api.saved_tests import save_test_in
        from inspector.ui.scripts.save_dialogs import SavedDialog, SaveTestDialog
        from inspector.workbench import background

        session = self._selection.need_session()
        cell = self._selection.cell
        number = self._selection.cell_numbers[cell.id] if cell else None
        folder = _project(session) / "tests" / self._stem(cell)
        dialog = SaveTestDialog(self._slots.window, self._context, folder, number, session.cell_count)
        chosen: list[tuple[Path, bool]] = []
        dialog.accepted.connect(lambda: chosen.append((dialog.path, dialog.one_cell.isChecked())))
        if not await answer_of(dialog):
            return
        [(folder, is_one_cell)] = chosen
        self._slots.window.statusBar().showMessage("Saving the test…")
        try:
            saving = partial(save_test_in, self._slots.home, session.id, folder, number if is_one_cell else None)
            saved = await background.run(saving, doing="saves the test")
        finally:
            self._slots.window.statusBar().clearMessage()
        summary = (
            f"Wrote {count(len(saved['scripts']), 'script')} and a recording to {folder}, "
            f"with {count(saved['secrets_masked'], 'secret')} masked."
        )
        commands = {"To check it": saved["command"], "To record it again, on real tools": saved["update_command"]}
        await answer_of(SavedDialog(self._slots.window, "Saved as a test", summary, commands))

    async def _save_tool(self) -> None:
        from inspector.api.saved_tools import save_tool_in
        from inspector.script.parameters.signature import read_signature
        from inspector.ui.scripts.save_dialogs import SavedDialog, SaveToolDialog
        from inspector.workbench import background

        session = self._selection.need_session()
        cell = self._selection.need_cell()
        number = self._selection.cell_numbers[cell.id]
        signature = read_signature(self._context.reader.text(cell.body) or "", f"Cell {number}")
        file = _project(session) / "tools" / f"{self._stem(cell)}.js"
        dialog = SaveToolDialog(self._slots.window, self._context, file, one_line(signature.description))
        chosen: list[tuple[Path, str]] = []
        dialog.accepted.connect(lambda: chosen.append((dialog.path, dialog.description.text())))
        if not await answer_of(dialog):
            return
        [(file, description)] = chosen
        saving = partial(save_tool_in, self._slots.home, session.id, file, number, description)
        saved = await background.run(saving, doing="saves the tool")
        parameters = ", ".join(saved["input_schema"]["properties"]) or "no parameters"
        summary = f"Wrote {file}. The tool {saved['name']} takes {one_line(parameters)}."
        commands = {"Add this to an agent as a stdio MCP server": saved["command"]}
        await answer_of(SavedDialog(self._slots.window, "Saved as a tool", summary, commands))

    def _stem(self, cell: Entry | None) -> str:
        if not cell:
            return "session"
        named = re.sub(r"[^A-Za-z0-9_-]+", "_", Path(cell.file or "").stem)[:60].strip("_")
        return named or f"cell-{self._selection.cell_numbers[cell.id]}"


def _project(session: Session) -> Path:
    """The folder that the session worked in, if that is on this machine."""
    with suppress(OSError):
        if session.cwd and not session.copy and Path(session.cwd).is_dir():
            return Path(session.cwd)
        return Path.cwd()
    return Path.home()
