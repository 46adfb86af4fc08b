"""The actions that let Codex go on from a cell, and that hand such a branch over to `codex resume`."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QSizePolicy

from inspector.errors import InspectorError
from inspector.timeline.records import Kind, Session
from inspector.timeline.values import TurnEnding
from inspector.ui.context import WindowContext
from inspector.ui.editor.script_tabs import ScriptTabs
from inspector.ui.shell.actions import RUN, SESSION, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.widgets.basic import action_button, answer_of
from inspector.workbench.control import Stop
from inspector.workbench.control.branching import Branch, PlanBranch

if TYPE_CHECKING:
    from inspector.ui.editor.editor import Editor

_RELEASE_CHECKS = 300  # ten a second


class BranchFeature:
    """Adds the two actions, and a button to the editor of each cell of a Codex session."""

    def __init__(self, context: WindowContext, slots: WindowSlots, scripts: ScriptTabs) -> None:
        self._context = context
        self._slots = slots
        self._scripts = scripts
        self._selection = context.selection
        self._send = context.control.send
        slots.actions.add(
            RUN,
            ActionSpec(
                "branch",
                "Contin&ue in Codex…",
                self._branch,
                "Ctrl+Alt+B",
                "git-branch",
                tip="Run this cell with your edits, and let Codex go on from there in a new thread",
                when=self._wanted,
            ),
        )
        slots.actions.add(
            SESSION,
            ActionSpec(
                "resume_branch",
                "&Hand over to Codex",
                self._hand_over,
                icon="terminal",
                tip="Open this branch in a terminal, with codex resume",
                when=self._selected_branch,
            ),
        )
        self._hand_over_button = action_button(slots.actions["resume_branch"])
        slots.session.header.add_button(self._hand_over_button)
        self._update_button()
        slots.actions["resume_branch"].enabledChanged.connect(self._update_button)
        scripts.editor_opened.connect(self._give_button)
        scripts.editors_changed.connect(slots.actions.enable)
        for editor in scripts.editors:
            self._give_button(editor)

    def _update_button(self) -> None:
        self._hand_over_button.setVisible(bool(self._selected_branch()))

    def _give_button(self, editor: "Editor") -> None:
        if self._edit_in(editor):
            button = action_button(self._slots.actions["branch"])
            button.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
            button.setMinimumWidth(button.sizeHint().height())  # in a narrow window its text gives way
            editor.options.add_button(button)

    def _edit_in(self, editor: "Editor | None") -> Branch | None:
        edit = editor.cell_edit if editor else None
        session = self._context.reader.session(edit.session) if edit else None
        if not (edit and session and session.thread_id):
            return None
        return Branch(edit.session, edit.cell, edit.source, edit.results)

    def _selected_cell(self) -> Branch | None:
        """With the edits in its editor, if it has one."""
        session = self._selection.session
        cell = self._selection.cell
        if not (session and session.thread_id and cell):
            return None
        for editor in self._scripts.editors:
            if (editor.session, editor.draft.cell) == (session.id, cell.key):
                return self._edit_in(editor)
        return Branch(session.id, cell.key)

    def _wanted(self) -> Branch | None:
        """The cell in the editor that is in front, unless the user is in the timeline."""
        edited = self._edit_in(self._scripts.front_editor)
        focus = QApplication.focusWidget()
        if focus and self._slots.session.isAncestorOf(focus):
            return self._selected_cell() or edited
        return edited or self._selected_cell()

    def _selected_branch(self) -> Session | None:
        session = self._selection.session
        return session if session and session.is_branch and session.thread_id else None

    async def _branch(self) -> None:
        from inspector.ui.branch.dialogs import BranchDialog

        command = self._wanted()
        assert command
        plan = await self._send(PlanBranch(command.session, command.cell))
        dialog = BranchDialog(self._slots.window, command, plan)
        if not await answer_of(dialog):
            return
        self._slots.actions["enlarge_editor"].setChecked(False)
        self._slots.session.show_timeline()
        self._scripts.setCurrentIndex(0)
        branch = await self._send(replace(command, say=dialog.say, write=dialog.write))
        self._context.refresh()
        turns = self._context.reader.entries(branch, [Kind.TURN])
        is_shown = self._selection.session and self._selection.session.id == branch
        if is_shown and turns and turns[-1].status == TurnEnding.COMPLETED:  # else the timeline says what happened
            self._slots.actions["show_compare"].trigger()

    async def _hand_over(self) -> None:
        from inspector.serve.codex.planning import find_codex
        from inspector.ui.branch.dialogs import ResumeDialog
        from inspector.ui.shell.agents_dialog import start_in_terminal

        session = self._selected_branch()
        assert session
        await self._send(Stop(session.id))
        await self._until_released(session.id)
        stopped = self._context.reader.session(session.id)
        if not stopped or not stopped.thread_id:
            raise InspectorError("The branch was stopped before Codex had taken it up, so there is no thread.")
        command = [find_codex(None), "resume", stopped.thread_id]
        if not start_in_terminal(command, stopped.cwd or ""):
            await answer_of(ResumeDialog(self._slots.window, command, stopped.cwd or ""))

    async def _until_released(self, session_id: str) -> None:
        """Codex lets only one server write to a thread."""
        for _ in range(_RELEASE_CHECKS):
            session = self._context.reader.session(session_id)
            if not session or not session.running:
                return
            await asyncio.sleep(0.1)
        raise InspectorError("This branch is still running in another process. Stop it there first.")
