"""Edit and run: a recorded cell in the editor."""

import json

import pytest

from inspector.timeline.debugging import Phase
from tests.rollouts import Rollout
from tests.ui.debugger.test_debugger import Debugged, underlined

SCRIPT = 'const r=await tools.exec_command({cmd:"make all"});text(r.output);text("exit "+r.exit_code);text("done")'


@pytest.fixture
def editor(app, tmp_path):
    """On the first cell of a rollout, whose result only recovery knows."""
    rollout = Rollout(tmp_path)
    rollout.exec(SCRIPT).complete("no rule\n", "exit 2", "done")
    rollout.exec('text((await tools.exec_command({cmd:"make check"})).output)').complete("12 passed\n")
    app.drop(rollout.write())
    app.selection.select(next(iter(app.selection.cell_numbers)))
    editor = app.edit_cell()
    app.until(lambda: app.window.tabs.current.title == "Results")
    return editor


def run(app):
    before = app.selection.session.id
    app.choose("run")
    app.until(lambda: app.selection.session.id != before and app.window.debugging.compare_tab.isVisible())
    app.settle()
    cell = app.reader.recording(app.selection.session.id).cells[0]
    return [item.value for item in cell.received]


def test_a_recovered_result_is_typed_or_taken_from_elsewhere_and_outlives_the_window(app, editor, tmp_path):
    pane = app.window.authoring.cells.tab.pane
    assert editor.view.text.count("\n") > 3
    assert (pane.field.text.code(), pane.field.exit_code.text()) == ("no rule\n", "2")
    assert pane.note.text().startswith("Recovered")
    assert (editor.cell_edit.source, editor.cell_edit.results) == (None, {})

    pane.field.text.setPlainText('all "built"')
    pane.field.exit_code.setText("0")
    assert run(app) == ['all "built"', "exit 0", "done"]

    (tmp_path / "out.txt").write_bytes("\ufeffä\r\nb".encode())
    app.choose("result_from_file")
    app.pick_file(tmp_path / "out.txt")
    app.until(lambda: pane.field.text.code() == "ä\nb")
    (edited,) = editor.cell_edit.results.values()
    assert json.loads(edited.text).items() >= {"output": "ä\r\nb", "exit_code": 0}.items()

    app.choose("result_from_cell")
    app.qtbot.keyClicks(app.dialog().typed, "check")
    app.answer("Take its result")
    app.until(lambda: pane.field.text.code() == "12 passed\n")
    edit = editor.cell_edit
    app.choose("restore_result")
    assert editor.cell_edit.results == {}

    pane.field.as_json.click()
    pane.field.text.setPlainText("{")
    app.choose("run")
    assert "must be JSON" in app.error()

    editor.set_result(*next((key, one.text) for key, one in edit.results.items()))
    editor.options.set_live(True)
    app.quit()
    app.start()
    assert app.window.scripts.editor.cell_edit == edit
    assert not app.window.scripts.editor.options.is_live
    app.choose("close_script")
    app.answer("Cancel")
    assert app.window.scripts.editor.cell_edit == edit


@pytest.mark.slow
def test_changed_arguments_are_matched_by_order_and_compare_marks_only_the_changes(app, editor):
    editor.view.replace_code(editor.view.text.replace("make all", "make one").replace("done", "over"))
    assert run(app) == ["no rule\n", "exit 2", "over"]
    assert underlined(app.window.debugging.compare_tab.pane.right.editor.document()) == ["one", "over"]
    call = app.reader.recording(app.selection.session.id).cells[0].calls[0]
    app.until(lambda: "matched by order" in [badge.label for badge in app.window.context.badges.of(call.id)])

    debugged = Debugged(app)
    editor.view.replace_code('await tools.exec_command({cmd: "ls"});\n' + editor.view.text)
    app.choose("run")
    app.until(lambda: debugged.held.isVisible() and "no answer" in debugged.held.title.text())
    app.click(debugged.held.end)
    app.until(lambda: app.window.scripts.currentWidget() is editor)

    editor.view.replace_code("text(1)")
    assert debugged.choose("debug_script") == "text(1)"
    app.choose("continue")
    app.until(lambda: debugged.focus.state.phase == Phase.ENDED and app.window.scripts.currentWidget() is editor)

    editor.view.replace_code("await tools.apply_patch('')")
    editor.options.set_live(True)
    app.choose("run")
    assert "apply_patch" in app.dialog().text()
    assert app.dialog().defaultButton().text().replace("&", "") == "Cancel"
    app.dialog().reject()


def test_a_files_cell_has_its_name_and_its_stack_counts_the_lines_in_view(app, tmp_path):
    (tmp_path / "sum.js").write_text("const a = 1; const b = 2; text(a + b);")
    app.window.scripts.open_file(tmp_path / "sum.js")
    assert not app.window.session.isVisible()  # its timeline would be empty
    debugged = Debugged(app)
    debugged.choose("debug_script")
    assert debugged.choose("step_over") == "const b = 2;"
    assert debugged.pane.paused.stack.item(0).text().endswith(" 2:1")
    assert app.rows()[0].startswith("cell  sum.js  ")
    app.choose("detach")
    app.until(lambda: app.window.scripts.editor.hasFocus())
