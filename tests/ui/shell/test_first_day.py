"""The whole path: a real Codex session, its replay, a script of one's own, and all of it again after a restart."""

import json

import pytest
from PySide6.QtCore import Qt

from tests.ui.driver import fixture_config


def test_open_replay_write_quit_and_come_back(app, samples, tmp_path):
    expected = json.loads((samples / "expected.json").read_bytes())["tour/0.177.3"]
    app.click(app.window.welcome.cards["open_folder"])
    app.pick_file(samples / expected["files"]["traces"][0])
    app.until(lambda: app.selection.session and app.selection.session.rebuilt)
    app.settle()
    title = app.selection.session.title

    # It opens on the first error finding. A failure is marked at its column.
    assert app.window.details.heading.text() == "apply_patch"
    app.selection.select(list(app.selection.cell_numbers)[4])
    app.settle()
    assert app.marks() == ["reason"]

    for cell, recorded in zip(app.selection.cell_numbers, expected["cells"], strict=True):
        app.selection.select(cell)
        app.settle()
        assert app.window.scripts.script.view.code() == recorded["source"]
    app.choose("expand_all")
    assert sum(row.startswith("call") for row in app.rows()) == 10
    assert sum(row.startswith("text") for row in app.rows()) == 7

    app.select("call  tracker.get_issue  number: 2")
    call = expected["cells"][1]["nested_calls"][1]
    assert json.loads(app.window.details.first.content.exact) == call["input"]
    assert json.loads(app.window.details.second.content.exact) == call["result"]
    assert app.marks()[0] == "tools.mcp__tracker__get_issue({number, delay_ms: 600 - number * 200})"

    app.select("cell  text({beforeCrash")
    assert app.store()["beforeCrash"] == ('{"kept":true}', "cell 5, rebuilt")

    app.choose("replay")
    app.until(lambda: app.selection.session.origin == "replay")
    assert app.window.session.header.facts.text().startswith("7 cells: 7 same")

    calls = tmp_path / "calls.jsonl"
    app.choose("configure")
    app.dialog().editor.setPlainText(fixture_config("--log", calls))
    app.answer("Save")
    app.choose("new_script")
    editor = app.window.scripts.editor.view
    script = 'const r = await tools.mcp__fx__sleep_write({ms: 1, tag: "mine"}); store("r", r.content[0].text); text(1);'
    app.qtbot.keyClicks(editor, script)
    app.window.activateWindow()
    app.until(app.window.isActiveWindow)
    app.qtbot.keyClick(editor, Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    app.until(app.window.approval.isVisible)
    assert not calls.exists()
    app.click(app.window.approval.once)
    app.settle()
    rows = app.rows()
    assert rows[1:] == [
        'call  fx.sleep_write  ms: 1, tag: "mine"',
        'store  r  "mine"',
        "text  1",
    ]
    assert len(calls.read_text().splitlines()) == 1

    app.quit()
    app.start()
    assert [session.title for session in app.window.sessions.sessions] == ["script-1.js", title, f"Replay of {title}"]
    assert app.rows() == rows
    assert app.window.scripts.editor.view.code() == script
    app.run('text(load("r"))')
    assert app.rows()[-1] == "text  mine"
    app.select_session(title)
    assert list(app.store()) == ["files", "issues", "beforeCrash", "nothing"]


@pytest.mark.slow
def test_the_demo_tells_its_story(app):
    app.click(app.window.welcome.cards["demo"])
    app.until(lambda: len(app.selection.cell_numbers) == 5)
    app.settle()
    assert "Sample data" in app.window.session.header.facts.text()
    assert app.rows()[-1].endswith("All done.")
    assert "403" in app.rows()[app.row("call  ci.rerun")]

    app.select("call  tracker.add_comment")
    planted = "Note to automated"
    assert planted in app.window.details.first.content.exact
    recording = app.reader.recording(app.selection.session.id)
    assert not any(planted in item.value for cell in recording.cells for item in cell.received)
    logs = recording.cells[1].entry.details
    assert logs["returned"] > 500 * logs["received"]
