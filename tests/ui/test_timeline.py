import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QLabel

from inspector.ui.timeline.axis import Axis
from inspector.ui.timeline.model import EVENT, RECEIVED, RETURNED, column_text
from tests.ui.driver import fixture_config


def test_an_earlier_cell_grows_without_moving_the_selection(app, home):
    (home / "config.toml").write_text(fixture_config())
    app.run("await tools.mcp__fx__sleep_write({ms: 0}); for (let i = 0; i < 40; i++) text(i);", wait=False)
    app.until(app.window.approval.isVisible)
    app.run('text("second")', wait=False)
    app.select("text  second", wait=False)
    selected, row_before = app.selection.entry.id, app.window.timeline.currentIndex().row()

    app.click(app.window.approval.once)
    app.settle()
    timeline = app.window.timeline
    assert timeline.currentIndex().row() == row_before + 40
    assert timeline.rows.entry(timeline.currentIndex().row()).id == app.selection.entry.id == selected
    assert timeline.viewport().rect().contains(timeline.visualRect(timeline.currentIndex()))
    assert app.rows()[-3:-1] == ["text  39", 'cell  text("second")']


def test_a_long_cell_is_paged(app, qtmodeltester, monkeypatch):
    monkeypatch.setattr("inspector.ui.timeline.model._LANDMARK_EVERY", 100)
    app.run("text(0)")
    qtmodeltester.check(app.window.timeline.rows)
    app.run("for (let i = 0; i < 1000; i++) text(i)")
    assert app.rows()[3:] == [f"text  {number}" for number in range(1000)]


def test_folding_by_keyboard(app):
    app.run("text(1); text(2)")
    app.select("text  2")
    timeline = app.window.timeline
    app.qtbot.keyClick(timeline, Qt.Key.Key_Left)
    assert app.selection.entry.kind == "cell"
    app.qtbot.keyClick(timeline, Qt.Key.Key_Left)
    assert len(app.rows()) == 1
    app.qtbot.keyClick(timeline, Qt.Key.Key_Right)
    app.qtbot.keyClick(timeline, Qt.Key.Key_Down)
    assert app.selection.entry.label == "1"


def test_bytes_from_tools_stand_beside_bytes_to_the_model(app, home):
    (home / "config.toml").write_text(fixture_config())
    app.run("text((await tools.mcp__fx__big({n: 48000})).content[0].text.length)")
    cell = app.window.timeline.rows.line(0)
    assert (column_text(cell, RETURNED), column_text(cell, RECEIVED)) == ("48 kB", "5 B")


def test_stop_ends_an_endless_loop(app):
    app.run('store("k", 1); text("spinning"); for (;;);', wait=False)
    app.row("text  spinning")
    app.choose("stop")
    app.settle()
    assert app.rows()[0].endswith("terminated")
    assert app.store()["k"][1] == "cell 1, discarded"


def test_markup_and_escapes_stay_text(app):
    app.run(r'text("<img src=x><b>bold</b>\x1b[2J"); throw "<!-- hidden -->"')
    rows = app.window.timeline.rows
    assert app.rows()[1] == "text  <img src=x><b>bold</b>␛[2J"
    assert "&lt;img src=x&gt;" in rows.data(rows.index(1, EVENT), Qt.ItemDataRole.ToolTipRole)
    with_text = [label for label in app.window.findChildren(QLabel) if label.text()]
    assert {label.textFormat() for label in with_text} == {Qt.TextFormat.PlainText}


def test_the_axis_skips_pauses_and_keeps_overlap():
    axis = Axis([(0, 10), (5, 20), (1000, 1020)])
    assert [axis.fraction(at) for at in (0, 10, 20, 500, 1010, 1020)] == [0, 0.25, 0.5, 0.5, 0.75, 1]


def test_qt_keeps_its_references_to_none(qtbot):
    """PySide6 6.12.0 dropped one with each call, until Python 3.11 aborted."""
    label, before = QLabel(), sys.getrefcount(None)
    for _ in range(2000):
        label.setText("x")
    assert sys.getrefcount(None) > before - 100


@pytest.mark.slow
def test_a_long_script_is_coloured_in_turns_and_a_long_word_is_broken(app):
    app.run(f"// {'x' * 20_000}\n" + "void 1;\n" * 2000)
    app.choose("show_script")
    app.settle()
    view = app.window.scripts.script.view
    last_line = view.document().findBlockByNumber(2000)
    app.until(lambda: [span.length for span in last_line.layout().formats()] == [1])
    assert view.wordWrapMode() == QTextOption.WrapMode.WrapAnywhere
