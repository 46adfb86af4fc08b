"""A user who branches in the window. test_branch.py runs this in Codex's network namespace, and plays the model."""

import asyncio
import sys
from pathlib import Path

from PySide6.QtWidgets import QDialog
from qasync import QEventLoop

from inspector.config.locations import inspector_home
from inspector.database.connection import Database
from inspector.timeline.breakpoints import Breakpoint, Breakpoints, Trigger
from inspector.timeline.debugging import Choice, Decision
from inspector.timeline.records import Kind
from inspector.timeline.values import Approval
from inspector.ui.environment import start_qt
from inspector.workbench.control.debugging import Release, SetBreakpoints


async def branch_twice(window, origin):
    context = window.context
    selection = context.selection

    async def until(condition):
        async with asyncio.timeout(60):
            while not (value := condition()):
                assert not window.errors.isVisible(), window.errors.label.text()
                await asyncio.sleep(0.02)
        return value

    async def choose(action):
        await until(window.commands[action].isEnabled)
        window.commands[action].trigger()

    async def dialog():
        return await until(lambda: next((one for one in window.findChildren(QDialog) if one.isVisible()), None))

    context.show(origin)
    selection.select(context.reader.entries(origin, [Kind.CELL])[1].id)
    await choose("edit_cell")
    editor = await until(lambda: window.authoring.cells.editor)
    editor.view.setPlainText(editor.view.text.replace("WRONG", "FIXED"))
    await context.control.send(SetBreakpoints(Breakpoints((Breakpoint(Trigger.RESULT, "held"),))))
    await choose("branch")
    notice = await dialog()
    assert "about 110 for each response" in notice.notice.text()
    notice.message.setText("Task again")
    notice.writing.click()
    notice.accept()

    for _ in ("in the edited cell", "in the model's"):
        (held,) = await until(lambda: context.control.state().held)
        await until(lambda: selection.session.is_branch and selection.cell and window.debugging.held.isVisible())
        await context.control.send(Release(held.session, held.id, Decision(Choice.ANSWER, '{"output": "by hand"}')))
    for approval in (Approval.DECLINED, Approval.ONCE):
        await until(lambda: window.approval.pending and window.approval.pending in context.control.state().approvals)
        assert "touch asked" in window.approval.pending.arguments
        window.approval.decide(approval)
        await asyncio.sleep(0)

    compare = await until(lambda: window.debugging.compare_tab.made)
    await until(lambda: compare.isVisible() and compare.rows.topLevelItemCount() == 5)
    rows = [compare.rows.topLevelItem(place) for place in range(5)]
    assert [(row.text(1), row.text(2)) for row in (*rows[:2], rows[4])] == [
        ("Cell 2", "Cell 1"),
        ("Cell 3", "Cell 2"),
        ("Answer", "Answer"),
    ]

    first = selection.session.id
    await context.control.send(SetBreakpoints(Breakpoints()))
    window.scripts.setCurrentIndex(0)
    selection.select(context.reader.entries(first, [Kind.CELL])[1].id)
    await choose("branch")
    (await dialog()).accept()
    await until(lambda: selection.session.parent == first and selection.session.cell_count == 2)
    await choose("resume_branch")  # while the model is still thinking
    await until(Path("../terminal.txt").exists)


async def main():
    from inspector.ui.application import Application

    application = Application(inspector_home(), Database(inspector_home()))
    application.window.show()
    running = asyncio.create_task(application.run())
    try:
        await branch_twice(application.window, sys.argv[1])
    finally:
        application.window.closed.emit()
        await running


if __name__ == "__main__":
    qt = start_qt()
    with QEventLoop(qt) as loop:
        asyncio.set_event_loop(loop)
        loop.run_until_complete(main())
