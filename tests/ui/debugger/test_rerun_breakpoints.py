"""A re-run under the window's debugger."""

from tests.ui.debugger.test_debugger import Debugged


def test_a_rerun_pauses_at_a_breakpoint_in_its_own_session(app):
    debugged = Debugged(app)
    app.run('const n = 1;\nstore("k", n + 1);\ntext(n + 2);')
    origin = app.selection.session
    debugged.add_breakpoint("On a store key", "k")
    app.edit_cell()
    assert debugged.after(lambda: app.choose("run")).startswith("store(")
    assert app.selection.session.parent == origin.id
    assert debugged.ask("n") == "1"
    assert debugged.press("F5") is None
    app.until(lambda: app.rows()[-1] == "text  3")
