"""Rollouts in the window: readable, searchable, and followed as they grow."""

import json
import os
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton

from inspector.timeline.events import now
from inspector.ui.timeline.model import TOKENS, column_text
from tests.rollouts import Rollout

PATCH = "*** Begin Patch\n*** Update File: a.txt\n@@\n-old\n+new\n*** End Patch"


def build_session(folder, **options):
    rollout = Rollout(folder, **options)
    rollout.user("Build it")
    start = rollout.exec('const r=await tools.exec_command({cmd:"make all",yield_time_ms:10});text(r)')
    start.complete('{"session_id":7,"output":"compiling"}')
    rollout.poll(7, "")
    rollout.say("Still building.")
    for output in ("", "링크 오류"):
        rollout.poll(7, output)
    rollout.exec(f"const patch = {json.dumps(PATCH)};\ntext(await tools.apply_patch(patch));").fail("no such lines")
    rollout.say("It does not link.")
    return rollout


def test_a_shell_cell_reads_like_a_terminal_and_its_call_is_marked_in_the_formatted_script(app, tmp_path):
    app.drop(build_session(tmp_path).write())
    app.select("call  exec_command  $ make all")
    assert app.rows()[app.row("call  exec_command")].endswith("inferred")
    result = app.window.details.second
    assert result.text.editor.toPlainText() == "$ make all\ncompiling"
    assert result.ending.text() == "still running as process 7"
    assert result.title.text() == "Result unknown; the script printed"
    assert app.marks() == ['tools.exec_command({\u2029  cmd: "make all",\u2029  yield_time_ms: 10\u2029})']
    app.choose("show_original")
    app.settle()
    assert app.marks() == ['tools.exec_command({cmd:"make all",yield_time_ms:10})']


def test_a_rejected_patch_is_a_diff_beside_its_error(app, tmp_path):
    app.drop(build_session(tmp_path).write())
    details = app.window.details
    assert details.first.content.text == "no such lines"
    assert (details.second.mode, details.second.text.editor.toPlainText()) == ("Diff", PATCH)


def test_polls_fold_into_one_row_with_their_tokens(app, tmp_path):
    app.drop(build_session(tmp_path).write())
    assert not any(row.startswith("cell  poll") for row in app.rows())
    assert column_text(app.window.timeline.rows.line(app.row("cell  3 polls of process 7")), TOKENS) == "330"
    app.select("cell  3 polls of process 7, with 1 message")
    assert app.window.details.first.content.text == "링크 오류"
    app.qtbot.keyClick(app.window.timeline, Qt.Key.Key_Right)
    assert sum(row.startswith("cell  poll") for row in app.rows()) == 3


def test_the_summary_adds_up_and_explains_what_cannot_be_replayed(app, tmp_path):
    rollout = build_session(tmp_path)
    rollout.exec("text(1)").complete("1")
    rollout.line("from_the_future", {})
    app.drop(rollout.write())
    app.choose("show_summary")
    app.settle()
    said = "\n".join(label.text() for label in app.window.panes.summary.pane.area.widget().findChildren(QLabel))
    for expected in ("6\nCells\n1 failed", "880\nTokens", "5 calls in 6 model turns", "1 from_the_future"):
        assert expected in said
    assert "of 6 cells can be replayed. The file lacks the whole results of these calls: 3 write_stdin" in said
    assert app.window.panes.summary.pane.area.widget().findChild(QPushButton).text() == "Record every Codex run…"


@pytest.mark.slow
def test_the_filter_narrows_the_timeline_and_explains_a_mistake(app, tmp_path):
    app.drop(build_session(tmp_path).write())
    everything, session = app.rows(), app.window.session
    session.filter.setText("tool:exec_command")
    app.settle()
    assert [row.split("  ")[0] for row in app.rows()] == ["turn", "cell", "call"]
    session.filter.setText("slower than")
    app.settle()
    assert "500ms" in session.filter_error.text()
    session.filter.setText("not link")
    app.settle()
    assert (app.rows()[1:], session.tally.text()) == (["model  It does not link."], "0 of 5 cells, 1 other row")
    session.filter.setText("make -all")
    app.settle()
    assert 'write "-all"' in session.filter_error.text()
    app.choose("filter")
    app.qtbot.keyClick(session.filter, Qt.Key.Key_Escape)
    app.settle()
    assert app.rows() == everything


def test_search_goes_to_a_hit_in_another_session(app, tmp_path):
    app.drop(build_session(tmp_path).write())
    app.run('text("elsewhere")')
    search = app.window.search
    search.query.setText("오류")
    app.until(lambda: search.tally.text() == "1 result")
    app.qtbot.keyClick(search.query, Qt.Key.Key_Return)
    app.settle()
    assert (app.selection.session.title, app.selection.cell_numbers[app.selection.cell.id]) == ("Build it", 4)


@pytest.mark.slow
def test_hits_go_with_their_session_and_escape_ends_the_search(app, tmp_path):
    app.drop(build_session(tmp_path).write())
    app.choose("new_script")
    search, scripts = app.window.search, app.window.scripts
    search.query.setText("make all")
    app.until(lambda: search.tally.text() == "1 result")
    assert "cell 1" in search.hits.item(0).text()
    app.qtbot.keyClick(search.query, Qt.Key.Key_Return)
    assert scripts.currentWidget() is scripts.script

    app.select("cell  3 polls")
    chosen = app.selection.entry.id
    search.query.setText("process")
    app.until(lambda: search.tally.text() != "Searching…")
    assert app.selection.entry.id == chosen

    search.query.setText("make all")
    app.until(lambda: search.tally.text() == "1 result")
    app.choose("delete")
    app.answer("Delete")
    app.until(lambda: search.tally.text() == "0 results")
    app.window.activateWindow()
    search.hits.setFocus()
    app.until(search.hits.hasFocus)
    app.qtbot.keyClick(search.hits, Qt.Key.Key_Escape)
    assert app.window.sessions.isVisible()


@pytest.mark.slow
def test_a_rebuilt_row_stays_selected_and_the_store_in_view_as_the_file_grows(app, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.exec('store("k", 1); text("a")').complete("a")
    app.drop(rollout.write())
    app.select("store  k")
    assert list(app.store()) == ["k"]
    flashes = []
    app.window.panes.store.pane._pages.currentChanged.connect(flashes.append)
    rollout.exec('store("later", 2); text("b")').complete("b")
    rollout.write()
    app.row("store  later")
    app.settle()
    assert (app.selection.entry.kind, app.selection.entry.name) == ("store", "k")
    assert app.window.timeline.currentIndex().row() == app.row("store  k")
    assert "later" in app.store()
    assert not flashes


@pytest.mark.slow
def test_codex_sessions_are_offered_imported_and_followed(app):
    folder = Path(os.environ["CODEX_HOME"], "sessions", "2026", "06", "01")
    rollout = build_session(folder, at_ms=now() // 1000 - 60_000)
    path = rollout.write()
    app.quit()
    app.start()
    card = app.window.welcome.cards["follow_codex"]
    app.until(lambda: card.sentence.text().startswith("1 session in"))
    app.click(card)
    app.until(lambda: [session.cell_count for session in app.window.sessions.sessions] == [5])
    assert app.window.overview.page.isVisible()
    app.select_session(app.window.sessions.sessions[0].title)
    selected, written = app.selection.entry.id, path.stat().st_size

    rollout.shell("make clean")
    with path.open("ab") as file:
        file.write(rollout.data()[written:])
    app.row("cell  $ make clean")
    assert app.selection.entry.id == selected

    app.quit()
    build_session(folder, thread="019f0000-0000-4000-8000-000000000002").write()
    app.start()
    app.until(lambda: len(app.window.sessions.sessions) == 2)


@pytest.mark.slow
def test_long_lists_and_sessions_are_kept_up_in_the_background(app, tmp_path, monkeypatch):
    monkeypatch.setattr("inspector.ui.context._LONG_OUTLINE", 0)
    monkeypatch.setattr("inspector.ui.sessions.session_list._FEW", 0)
    rollout = build_session(tmp_path)
    app.drop(rollout.write())
    rollout.shell("make clean")
    app.drop(rollout.write())
    app.row("cell  $ make clean")
    app.until(lambda: [session.cell_count for session in app.window.sessions.sessions] == [6])


@pytest.mark.slow
def test_pruning_deletes_only_old_sessions(app, tmp_path):
    app.drop(build_session(tmp_path, at_ms=now() // 1000 - 100 * 86_400_000).write())
    app.run("text(1)")
    assert app.window.statusBar().size_label.text().startswith("Database ")
    app.choose("prune")
    app.answer("OK")
    app.until(lambda: "Delete 1 session?" in getattr(app.dialog(), "text", str)())
    assert "Imported, from files that are not touched: 1." in app.dialog().text()
    app.answer("Delete")
    app.until(lambda: [session.title for session in app.window.sessions.sessions] == ["script-1.js"])


@pytest.mark.slow
def test_more_hits_than_a_screenful_all_arrive(app, tmp_path):
    rollout = Rollout(tmp_path)
    for number in range(40):
        rollout.shell(f"echo needle {number}")
    app.drop(rollout.write())
    search = app.window.search
    search.query.setText("needle")
    app.until(lambda: search.tally.text() == "40 results")
    assert search.hits.count() == 40
