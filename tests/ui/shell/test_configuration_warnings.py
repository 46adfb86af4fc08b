"""The window names a misspelt key, and a restriction that stops every tool."""

from tests.ui.test_tools import lines


def test_the_bar_the_sidebar_and_the_set_up_name_the_key(app, home):
    (home / "config.toml").write_text('inspector.guard.unseen_flwo = "deny"')
    warnings = []
    app.window.context.warned.connect(warnings.append)
    app.run("text(1)")
    app.until(lambda: "Unknown key in config.toml" in lines(app.window.tools.tree))
    assert ["inspector.guard.unseen_flow" in warning for warning in warnings] == [True]

    (home / "config.toml").write_text('default_permissions = "absent"')
    app.choose("set_up")
    dialog = app.dialog()
    app.until(lambda: "No tool can run" in dialog.sandbox_note.text())
    assert "default_permissions must be" in dialog.sandbox_note.text()
    app.qtbot.wait(200)
    dialog.accept()
