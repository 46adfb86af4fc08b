"""The window says that recording has stopped only for as long as that is so."""

import contextlib
import sqlite3

import pytest

from inspector.database import connection


@pytest.mark.parametrize("later_error", [None, "Another error."])
def test_the_message_goes_when_recording_resumes(later_error, app, monkeypatch):
    app.run("text(1)")
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.05)
    app.database.disconnect()
    with contextlib.closing(sqlite3.connect(app.database.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        app.run("text(2)", wait=False)
        assert "Recording stopped" in app.error()
        if later_error:
            app.window.errors.say(later_error)
    app.until(lambda: not app.window.context.state.problem)
    assert app.window.errors.isVisible() == bool(later_error)


def test_one_cause_gets_one_bar(app):
    window = app.window
    cause = "sessions.sqlite: attempt to write a readonly database."
    warning = f"A growing session could not be brought up to date. {cause}"
    window.context.warned.emit(warning)
    window.context.failed.emit(cause)
    assert (window.errors.isVisible(), window.warnings.isVisible()) == (True, False)
    window.context.warned.emit(warning)
    assert (window.errors.isVisible(), window.warnings.isVisible()) == (False, True)
    window.context.failed.emit("Another error.")
    assert (window.errors.isVisible(), window.warnings.isVisible()) == (True, True)
