import json
import shlex
import sys
import tomllib

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QDialog, QFileDialog, QMessageBox

from inspector.config.locations import codex_home
from inspector.timeline.records import Kind
from inspector.ui.tools.other_servers import OtherServersDialog
from inspector.ui.tools.server_form import ServerForm
from tests.support import FIXTURE_SERVER
from tests.ui.driver import fixture_config

HANGING = '[mcp_servers.slow]\ncommand = "sleep"\nargs = ["600"]\n'
BROKEN = '[mcp_servers.broken]\ncommand = "sh"\nargs = ["-c", "echo no licence >&2; exit 3"]\n'


def lines(tree, parent=None):
    parent = parent or tree.invisibleRootItem()
    shown = [row for row in map(parent.child, range(parent.childCount())) if not row.isHidden()]
    return [text for row in shown for text in (row.text(0), *lines(tree, row))]


def inner(app, kind):
    app.until(lambda: [one for one in app.window.findChildren(kind) if one.isVisible()])
    return next(one for one in app.window.findChildren(kind) if one.isVisible())


def press(app, dialog, text):
    def found():
        return [one for one in dialog.findChildren(QAbstractButton) if one.text().replace("&", "") == text]

    app.until(found)  # a server's state arrives after its row, and decides a button's text
    app.click(found()[0])


def saved(home):
    return tomllib.loads((home / "config.toml").read_text()) if (home / "config.toml").exists() else {}


def test_the_catalog_shows_each_server_as_soon_as_it_can(app, home, tmp_path):
    union = {"type": "object", "properties": {"lost": {"type": "string"}}, "oneOf": [{"required": ["lost"]}]}
    (tmp_path / "schemas.jsonl").write_text(json.dumps({"tool": "either", "input_schema": union}) + "\n")
    (home / "config.toml").write_text(HANGING + fixture_config("--schemas", tmp_path / "schemas.jsonl") + BROKEN)
    catalog, wanted = app.window.tooling.catalog, []
    assert {server.state for server in app.workbench.state().servers} <= {"stopped"}
    app.choose("show_catalog")
    app.until(lambda: lines(app.window.tools.tree)[:3] == ["broken · failed", "slow · starting…", "fx · 1 tool"])
    app.until(lambda: "either" in lines(catalog.tree))
    assert "web__run (not offered)" in lines(catalog.tree)

    app.qtbot.keyClicks(catalog.search, "dropped SIBLINGS")
    assert lines(catalog.tree) == ["fx · 1 tool", "either"]
    assert "lost" in catalog.view.losses.text()
    assert "mcp__fx__either(args:" in catalog.view.declaration.code()
    assert json.loads(catalog.view.schema.code()) == union
    app.window.context.call_wanted.connect(wanted.append)
    app.choose("insert_call")
    assert wanted == ["mcp__fx__either"]


def test_the_catalog_has_room_until_a_run_needs_the_timeline(app):
    app.window.resize(1100, 700)
    app.run("text(0)")
    before = app.window.session.height()
    app.choose("show_catalog")
    app.until(lambda: app.window.session.height() < before)
    app.choose("enlarge_editor")
    app.choose("enlarge_editor")
    app.until(lambda: app.window.session.height() < before)
    app.run("text(1)")
    assert (app.window.timeline.isVisible(), app.window.tabs.isVisible(), app.window.session.height()) == (
        True,
        True,
        before,
    )


def test_a_wrong_call_is_marked_and_leads_to_its_recorded_tool(app, home):
    (home / "config.toml").write_text(fixture_config())
    app.run("await tools.mcp__fx__add({a: 1, b: 2}); await tools.mcp__fx__add({a: 1, b: 'two'})")
    right, wrong = app.reader.entries(app.selection.session.id, [Kind.CALL])

    def marks(call):
        return [badge.text for badge in app.window.context.badges.of(call.id) if badge.label == "schema"]

    app.until(lambda: marks(wrong))
    assert "args.b must be of type" in marks(wrong)[0]
    assert marks(right) == []
    (home / "config.toml").write_text("")
    app.selection.select(wrong.id)
    app.choose("show_tool")
    app.until(lambda: app.window.tooling.catalog.view.title.text() == "tools.mcp__fx__add")


def test_running_cells_and_processes_can_each_be_stopped(app, home):
    (home / "config.toml").write_text('approval_policy = "never"\nsandbox_mode = "danger-full-access"')
    app.run("await tools.exec_command({cmd: 'sleep 600', login: false, yield_time_ms: 30000})", wait=False)
    running = app.window.tooling.running
    for left in (["Cell 1", "$ sleep 600"], ["$ sleep 600"]):
        app.until(lambda left=left: [text.partition(" · ")[0] for text in lines(running.tree)] == left)
        app.click(running.tree.itemWidget(running.tree.topLevelItem(0), 1))
    app.until(running.isHidden)
    assert app.workbench.state().processes == []


def test_a_server_is_tried_added_started_and_removed(app, home):
    (home / "config.toml").write_text('# mine\nmodel = "m"  # keep\n')
    app.choose("set_up")
    dialog = app.dialog()
    press(app, dialog, "Add…")
    form = inner(app, ServerForm)
    press(app, form, "Save")
    app.until(lambda: "name" in form.error.text())
    form.name.setText("fx")
    form.command.setText("sh -c 'echo no licence >&2; exit 3'")
    press(app, form, "Test")
    app.until(lambda: "no licence" in form.report.editor.toPlainText())
    form.command.setText(shlex.join([sys.executable, str(FIXTURE_SERVER)]))
    form.env.setPlainText("A=b=c")
    app.qtbot.keyClick(form.command, Qt.Key.Key_Return)
    app.until(lambda: lines(dialog.list) == ["fx"])
    assert saved(home)["mcp_servers"]["fx"] == {
        "command": sys.executable,
        "args": [str(FIXTURE_SERVER)],
        "env": {"A": "b=c"},
    }

    press(app, dialog, "Start")
    app.until(lambda: dialog.list.topLevelItem(0).text(2).endswith(" tools"))
    dialog.list.topLevelItem(0).setCheckState(0, Qt.CheckState.Unchecked)
    app.until(lambda: dialog.list.topLevelItem(0).text(2) == "switched off")
    assert app.workbench.state().servers == []
    press(app, dialog, "Remove")
    press(app, inner(app, QMessageBox), "Remove")
    app.until(lambda: lines(dialog.list) == [])
    assert (home / "config.toml").read_text().strip() == '# mine\nmodel = "m"  # keep'
    dialog.accept()


def test_directory_sandbox_and_servers_from_codex(app, home, tmp_path, monkeypatch):
    monkeypatch.chdir(home.parent)
    monkeypatch.setenv("HOME", str(home.parent))
    theirs = 'sandbox_mode = "danger-full-access"\nfeatures.code_mode_only = true\n' + BROKEN
    theirs += '[mcp_servers.us]\ncommand = "/bin/inspector"\nargs = ["mcp"]\n'
    (codex_home() / "config.toml").write_text(theirs)
    app.run("text(1)")
    app.choose("set_up")
    dialog = app.dialog()
    app.until(lambda: "code_mode is on and code_mode_only is on" in dialog.codex.text())
    app.until(lambda: "your home folder" in dialog.sandbox_note.text() or "No sandbox" in dialog.sandbox_note.text())
    press(app, dialog, "Take from other apps…")
    app.qtbot.keyClick(inner(app, OtherServersDialog).list, Qt.Key.Key_Return)
    app.until(lambda: saved(home) == tomllib.loads(BROKEN))
    assert (codex_home() / "config.toml").read_text() == theirs

    app.qtbot.keyClick(dialog.mode, Qt.Key.Key_Up)
    app.until(lambda: saved(home).get("sandbox_mode") == "read-only")
    press(app, dialog, "Choose…")
    chooser = inner(app, QFileDialog)
    chooser.setDirectory(str(tmp_path))
    chooser.accept()
    app.until(lambda: dialog.directory.text() == str(tmp_path))
    assert app.reader.session(app.selection.session.id).cwd == str(tmp_path)
    dialog.accept()


@pytest.mark.parametrize("linked", [False, True])
def test_the_raw_editor_loses_no_edit_and_spares_codexs_file(app, home, linked):
    if linked:
        (codex_home() / "config.toml").write_text("")
        (home / "config.toml").symlink_to(codex_home() / "config.toml")
    app.choose("configure")
    dialog = app.dialog()
    dialog.editor.setPlainText('model = "m"')
    app.qtbot.keyClick(dialog.editor, Qt.Key.Key_Escape)
    press(app, inner(app, QMessageBox), "Cancel")
    app.until(lambda: not [one for one in dialog.findChildren(QDialog) if one.isVisible()])
    dialog.activateWindow()
    app.until(dialog.editor.hasFocus)
    app.qtbot.keyClick(dialog.editor, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert saved(home) == ({} if linked else {"model": "m"})
    assert not linked or "Codex's own file" in dialog.error.text()
