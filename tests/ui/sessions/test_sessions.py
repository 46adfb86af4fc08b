import pytest
from PySide6.QtWidgets import QLineEdit

from tests.bundles import story


@pytest.mark.slow
def test_dropping_a_bundle_and_a_script_opens_both(app, tmp_path):
    script = tmp_path / "mine.js"
    script.write_bytes("\ufefftext('é');\r\n".encode())
    app.drop(story(tmp_path / "trace").write(), script)
    assert app.window.windowTitle() == "Why does the build fail? – Code Mode Inspector"
    assert app.window.scripts.editor.view.code() == "text('é');\n"


def test_a_file_that_is_no_session_is_named_and_the_rest_opens(app, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    app.drop(tmp_path / "notes.txt", story(tmp_path / "trace").write())
    assert "notes.txt is not a session" in app.error()
    assert app.selection.session.cell_count == 3


def test_rename_and_delete(app):
    app.run("text(1)")
    app.choose("rename")
    app.dialog().findChild(QLineEdit).setText("<b>Mine</b>")
    app.answer("OK")
    app.until(lambda: app.window.session.header.title.text() == "<b>Mine</b>")

    app.choose("delete")
    app.answer("Cancel")
    app.settle()
    assert len(app.window.sessions.sessions) == 1
    app.choose("delete")
    app.answer("Delete")
    app.until(lambda: not app.selection.session)
    assert app.reader.sessions() == app.window.sessions.sessions == []


def test_deleting_a_running_session_stops_it(app):
    app.run("text(1); for (;;);", wait=False)
    app.row("text  1")
    app.choose("delete")
    app.answer("Delete")
    app.until(lambda: not app.selection.session)
    app.settle()
    assert not app.window.errors.isVisible()


def test_theme_and_unsaved_scripts_outlive_the_window(app):
    app.choose("theme_dark")
    app.choose("new_script")
    app.qtbot.keyClicks(app.window.scripts.editor.view, "// half a thought")
    app.quit()
    app.start()
    assert app.window.palette().window().color().lightness() < 64
    assert app.window.scripts.editor.view.code() == "// half a thought"
    app.choose("close_script")
    app.answer("Discard")
    app.until(app.window.welcome.isVisible)


def test_every_action_has_its_own_shortcut(app):
    keys = [action.shortcut().toString() for action in app.window.commands.values() if not action.shortcut().isEmpty()]
    assert len(keys) == len(set(keys)) > 15
