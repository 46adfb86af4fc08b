"""The other dialects in the window."""

import json

import pytest

from tests.dialects.logs import TRANSCRIPT
from tests.support import configure_fixture_server
from tests.ui.editor.test_editor import Writer


@pytest.mark.slow
def test_choose_a_dialect_write_run_and_come_back(app, home):
    real_calls, writer = configure_fixture_server(home), Writer(app)
    writer.editor.view.setPlainText("const a: number = 2;")
    assert "SyntaxError" in writer.problem()[1]
    writer.editor.chooser.setCurrentText("Anthropic")
    app.until(writer.editor.problems.isHidden)
    assert writer.editor.name == "script-1.ts"

    writer.editor.chooser.setCurrentText("Cloudflare")
    writer.editor.view.clear()
    writer.type("await codemode.ad")
    assert writer.suggested()[0] == "add"
    writer.type("\n1\t2")
    app.choose("run")
    app.row("text")
    app.settle()
    assert app.rows()[1:] == ["call  fx.add  a: 1, b: 2", 'text  {"sum":3}']
    assert real_calls() == ["add"]

    app.choose("copy_cell")
    app.quit()
    app.start()
    assert [editor.dialect for editor in app.window.scripts.editors] == ["cloudflare"] * 2


def test_a_typescript_file_opens_in_its_dialect_and_takes_breakpoints(app, tmp_path):
    (script := tmp_path / "sum.ts").write_text("const a: number = 1;\nconsole.log(a as number);\n")
    app.drop(script)
    view = app.window.scripts.editor.view
    view.go_to(view.text.index("console"))
    app.choose("toggle_breakpoint")
    app.choose("debug_script")
    app.until(lambda: "console.log(a as number);" in app.marks())


@pytest.mark.slow
def test_python_is_coloured_and_cannot_be_run(app, tmp_path):
    (transcript := tmp_path / "messages.json").write_text(json.dumps(TRANSCRIPT))
    app.drop(transcript)
    app.selection.select(min(app.selection.cell_numbers))
    app.settle()
    pane = app.window.scripts.script
    line = pane.view.document().findBlockByNumber(2)
    comment = app.window.context.theme.color("comment")
    coloured = [line.text()[one.start :] for one in line.layout().formats() if one.format.foreground() == comment]
    assert coloured == ["# it's not printed"]
    assert "Python cells cannot be re-run here" in pane._note.text()
    running = ("replay", "replay_cell", "rerun_cell", "rerun_live", "edit_cell", "copy_cell")
    assert not [name for name in running if app.window.commands[name].isEnabled()]
