import os
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt

from inspector.ui.timeline.lines import LineStyle, Sign, call_line
from inspector.ui.timeline.model import DURATION, TOKENS, column_text
from tests.release_session import BUILD, USAGE_LIMIT, release_session
from tests.rollouts import Rollout
from tests.ui.driver import LEFT

CTRL = Qt.KeyboardModifier.ControlModifier


def lines(app):
    rows = app.window.timeline.rows
    return [rows.line(row) for row in range(rows.rowCount())]


def current(app):
    timeline = app.window.timeline
    return timeline.rows.line(timeline.currentIndex().row())


def press(app, *keys):
    for key in keys:
        app.qtbot.keyClick(app.window.timeline, getattr(Qt.Key, f"Key_{key}"))


def test_a_run_reads_as_turns_and_commands_and_works_by_keyboard(app, tmp_path):
    app.drop(release_session(tmp_path).write())
    timeline = app.window.timeline
    headings = [line for line in lines(app) if line.style == LineStyle.HEADING]
    assert [(line.failures and line.failures[0], line.files) for line in headings] == [
        ("1 command failed", ""),
        ("1 command looks failed", "3 files changed"),
        (None, ""),
        (None, "1 file changed"),
        (None, ""),
    ]
    assert headings[0].row.text.startswith("Why did the release build fail")
    assert (column_text(headings[0], DURATION), column_text(headings[0], TOKENS)) == ("2 min", "255k")
    assert [line.row.note for line in headings[2:]] == ["interrupted", "", f"failed: {USAGE_LIMIT}"]
    notices = [line.row.tag for line in lines(app) if line.entry.kind == "notice"]
    assert notices == ["reasoning", "interrupt", "compaction", "error"]
    commands = [line for line in lines(app) if line.row.text.startswith("$ cargo")]
    assert [(line.sign, line.row.note.replace(" (recovered)", "")) for line in commands] == [
        (Sign.FAILED, "exit 101 · 2 polls · 1 min"),
        (Sign.LOOKS_FAILED, "looks failed"),
        (Sign.SUCCEEDED, "exit 0"),
        (Sign.SUCCEEDED, "exit 0"),
        (Sign.LEFT_RUNNING, "still running · 3 polls · 2 min"),
    ]
    assert lines(app)[app.row("cell  $ git log")].sign == Sign.UNKNOWN
    assert not any(row.startswith("cell  poll") for row in app.rows())

    timeline.setFocus()
    press(app, "Home")
    failures = []
    for _ in range(5):
        press(app, "F4")
        failures.append(current(app).row.text)
    assert failures == [f"$ {BUILD}", "apply_patch  src/checksum.rs", "$ cargo test --locked", *[USAGE_LIMIT] * 2]
    assert app.window.statusBar().currentMessage() == "No later failure"
    for _ in range(2):
        app.qtbot.keyClick(timeline, Qt.Key.Key_Up, CTRL)
    assert app.selection.entry.label.startswith("Never mind")

    press(app, "Home", *["Down"] * 5)
    app.until(lambda: lines(app)[timeline.currentIndex().row() + 3].style == LineStyle.ANSWER)
    text = timeline._painter.answers.document(current(app).entry, 600).toPlainText()
    assert text.startswith("The release build fails because verify_checksum exists only in debug builds.")
    press(app, "Down")
    assert current(app).row.text.startswith("Fix it")
    press(app, "Up", "Up", "Up", "Right")
    assert sum(row.startswith("cell  poll process 4107") for row in app.rows()) == 2
    assert lines(app)[app.row("cell  poll process 4107  exit 101")].sign == Sign.FAILED
    press(app, "Left", "Left", "Left")
    assert [line.style for line in lines(app)[:2]] == [LineStyle.HEADING] * 2

    call = app.reader.entries(app.selection.session.id, ["call"])[0]
    assert call_line(call.with_details(recovered=["output"]), None).marks[-1] == "recovered"
    for entry in app.reader.entries(app.selection.session.id, ["turn", "message", "notice", "cell", "call", "output"]):
        timeline.set_all_open(False)
        app.selection.select(entry.id)
        assert entry.id in (current(app).entry.id, current(app).top)
        assert timeline.indexAt(timeline.visualRect(timeline.currentIndex()).center()) == timeline.currentIndex()

    app.window.session.filter.setText("status:failed tool:exec cargo")
    app.settle()
    found = [line.row.text for line in lines(app) if line.entry.cell]
    assert found == [f"$ {BUILD}", "$ cargo test --locked"]


@pytest.mark.slow
def test_a_long_run_opens_folded_and_is_searched_by_a_filter(app, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.user("Look around")
    for number in range(41):
        rollout.shell(f"cat {number}.txt")
    rollout.user("Delete it all")
    rollout.event("thread_rolled_back", num_turns=1)
    rollout.user("Now print")
    rollout.event("thread_goal_updated", goal={"objective": "Print every line", "status": "active"})
    for _ in range(4):
        rollout.say("Soon.")
    rollout.exec("for (const line of lines) text(line)").complete(*map(str, range(60)), "the needle")
    app.drop(rollout.write())
    timeline = app.window.timeline
    assert [line.style for line in lines(app)] == [*[LineStyle.HEADING] * 3, LineStyle.HINT, LineStyle.ROW]
    assert (lines(app)[1].sign, lines(app)[1].row.note) == (Sign.REVERTED, "reverted")
    app.choose("unfold_turns")
    assert [line.sign for line in lines(app) if line.entry.kind == "notice"] == [Sign.REVERTED, Sign.GOAL]
    app.choose("collapse_all")

    release_session(Path(os.environ["CODEX_HOME"], "sessions"), thread="019f0000-0000-4000-8000-000000000002").write()
    search = app.window.search
    search.query.setText("the needle")
    app.until(lambda: search.remark.isVisible())
    assert search.remark.text().startswith("1 Codex session is not imported yet")
    app.qtbot.keyClick(search.query, Qt.Key.Key_Return)
    assert current(app).row.text == "the needle"
    second_row = QPoint(300, timeline.rowHeight(0) * 3 // 2)
    app.qtbot.mouseClick(timeline.viewport(), LEFT, pos=second_row)
    assert app.selection.entry.kind == "cell"  # it was pinned there, under its turn

    app.drop(os.environ["CODEX_HOME"])
    search.query.setText("status:failed tool:exec cargo")
    app.until(lambda: search.tally.text() == "2 results")
    previews = [search.hits.item(row).preview for row in range(2)]
    assert previews == [f"exit 101: $ {BUILD}", "looks failed: $ cargo test --locked"]
    search.query.setText("status:broken")
    app.until(search.remark.isVisible)
    assert search.remark.text().startswith("status: takes one of")
    assert "imported" not in search.remark.text()
