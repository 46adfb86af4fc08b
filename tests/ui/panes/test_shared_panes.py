"""What the features put in the shared panes: badges, buttons, questions and edits."""

import asyncio
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QToolButton

from inspector.database.writing.changes import ensure_session
from inspector.database.writing.writer import Writer
from inspector.timeline import events as e
from inspector.timeline.records import SessionInfo
from inspector.timeline.values import Approval, Decider, Origin, Outcome, Status, Verdict
from inspector.ui.badges import Badge
from inspector.ui.shell.bars import readable_arguments
from inspector.ui.shell.pane_actions import PaneSlot
from inspector.workbench.control import PendingApproval

SECOND = 10**6


def show(app, *events, origin=Origin.MANUAL):
    """Opens a session of these events, a second apart."""

    async def write():
        writer, info = Writer(app.database, pytest.fail), SessionInfo("made", origin, e.now(), "Made")
        stream = writer.stream(await writer.change(lambda connection: ensure_session(connection, info)))
        for number, event in enumerate(events):
            stream.record_at(event, info.started_at + number * SECOND)
        await writer.close()

    writing = asyncio.ensure_future(write())
    app.until(writing.done)
    writing.result()
    app.window.context.show("made")
    app.settle()


def in_a_cell(*events, cell="c"):
    return [e.CellStarted(cell, "script"), *events, e.CellEnded(cell, Status.COMPLETED)]


CALL = e.CallStarted("c", "k", 1, "send", '{"to":"ann"}')
ANSWER = e.CallEnded("k", Outcome.RESOLVED, "true")


def test_badges_and_offered_actions_appear_with_their_entry(app):
    show(app, *in_a_cell(CALL, ANSWER))
    context, details, action = app.window.context, app.window.details, QAction("Trace", app.window)
    context.offers.add(PaneSlot.RESULT, action)
    (button,) = [one for one in details.second.findChildren(QToolButton) if one.defaultAction() is action]
    app.select("call")
    context.badges.publish("test", {app.selection.entry.id: [Badge("note", "aside", "n"), Badge("error", "leak", "e")]})
    app.settle()
    assert app.window.timeline.currentIndex().data().endswith("leak  aside")
    assert [label.text() for label in details.remarks.values()] == ["Error: e", "", "Note: n"]
    assert button.isVisible()
    app.select("cell")
    assert not any(part.isVisible() for part in (button, *details.remarks.values()))


def test_a_call_tells_of_its_edit_and_its_wait_and_the_edit_shows_both_values(app):
    edit = e.Edited("c", "k", "arguments", "send", '{"to":"bob"}', '{"to":"ann"}')
    decision = e.CallDecided("c", "k", "send", Approval.ONCE, "Allowed", Decider.GUARD)
    show(app, *in_a_cell(CALL, edit, decision, ANSWER))
    details = app.window.details
    assert [row.split("  ")[0] for row in app.rows()] == ["cell", "call", "edit"]
    app.select("call")
    assert "arguments were edited" in details.note.text()
    assert "3.0 s, of which 2.0 s waiting for approval" in details.facts.text()
    app.select("edit")
    assert (details.first.content.value, details.second.content.value) == ({"to": "ann"}, {"to": "bob"})
    details.second.tree.setCurrentItem(details.second.tree.topLevelItem(0))
    details.second.tree.setFocus()
    app.qtbot.keyClick(details.second.tree, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == "bob"


def test_a_removed_key_has_no_value(app):
    show(app, *in_a_cell(e.StoreWritten("c", 0, "k", "1")), e.StoreWritten(None, 0, "k", None, removed=True))
    assert app.store() == {"k": ("1", "cell 1")}
    assert app.selection.key.write.label == "1"
    app.select("store  k  removed")
    assert app.store() == {"k": ("removed by the user", "")}
    assert app.selection.key == ("k", None)


def test_a_replay_opens_on_its_first_difference_and_is_filtered_by_verdict(app):
    verdicts = {"a": Verdict.SAME, "b": Verdict.DIFFERENT, "c": Verdict.INCOMPLETE}
    cells = [one for key, verdict in verdicts.items() for one in in_a_cell(e.ReplayJudged(key, verdict), cell=key)]
    show(app, *cells, origin=Origin.REPLAY)
    assert app.selection.entry.key == "b"
    app.window.session.filter.setText("not status:same")
    app.settle()
    assert app.window.session.tally.text() == "2 of 3 cells"


def test_a_warning_stands_out_and_the_next_question_cannot_be_answered_at_once(app):
    context, bar = app.window.context, app.window.approval
    plain = PendingApproval("s", "1", "send", "{}")
    alarming = replace(plain, call="2", warning="It passes on fetched text.", excerpt="<b>x</b>", once_only=True)

    def ask(*waiting):
        context.state = replace(context.state, approvals=list(waiting))
        context.state_changed.emit()
        return bar.property("role"), bar.always.isVisible(), bar.warning.isVisible(), bar.once.isEnabled()

    assert ask(plain, alarming) == ("notice", True, False, True)
    assert bar.where.text().startswith("1 more after this")
    assert ask(alarming) == ("failure", False, True, False)
    assert bar.excerpt.text() == "“<b>x</b>”"
    app.until(bar.once.isEnabled)


@pytest.mark.parametrize(
    ("tool", "arguments", "shown"),
    [
        ("exec_command", '{"cmd":"a\\nb","workdir":"/x"}', ('workdir: "/x"\n$ a\nb', False)),
        ("apply_patch", '"*** Begin Patch\\n+a"', ("*** Begin Patch\n+a", True)),
        ("mcp__x__run", '{"cmd":"a"}', ('{"cmd":"a"}', False)),
        (
            "mcp__x__write",
            '{"content":"a \\"b\\"\\npath: x\\n","path":"/f"}',
            ('path: "/f"\ncontent (2 lines):\n│ a "b"\n│ path: x', False),
        ),
        (
            "mcp__x__edit",
            '{"edits":[{"new text":"a\\nb","all":true}],"tags":[]}',
            ('edits[0].all: true\ntags: []\nedits[0]["new text"] (2 lines):\n│ a\n│ b', False),
        ),
        ("exec_command", "[" * 200, ("[" * 200, False)),
    ],
)
def test_a_question_shows_all_arguments_readably(tool, arguments, shown):
    assert readable_arguments(tool, arguments) == shown


def test_a_printed_shell_result_is_shown_as_a_terminal(app):
    call = e.CallStarted("c", "k", 1, "exec_command", '{"cmd":"make"}')
    printed = r'{"exit_code":2,"output":"5%\r\u001b[31merror\u001b[0m"}'
    show(app, *in_a_cell(call, e.OutputAdded("c", 0, "text", printed)))
    app.select("text")
    view = app.window.details.first
    assert view.text.editor.toPlainText() == "$ make\nerror"
    assert view.text.editor.document().find("error").charFormat().foreground().color().name() == "#ff8383"
    assert (view.ending.text(), view.ending.property("role")) == ("exit 2", "ending-badly")


def test_running_scrolls_to_the_new_cell_and_quitting_asks(app):
    app.run("for (let i = 0; i < 200; i++) text(i)")
    timeline = app.window.timeline
    app.select("cell")
    timeline.scrollToTop()
    app.run('text("new"); await new Promise(done => setTimeout(done, 1e6))', wait=False)
    app.row("text  new")
    assert timeline.viewport().rect().contains(timeline.visualRect(timeline.currentIndex()).center())
    assert timeline.currentIndex().row() == 201

    app.window.context.start(app.window.operations.quit())
    assert app.dialog().text().startswith("Stop 1 script and quit?")
    app.answer("Cancel")
    assert app.window.isVisible()
