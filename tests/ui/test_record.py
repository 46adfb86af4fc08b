"""The Record button and its dialog."""

import sys
import tomllib

from inspector.config.locations import codex_home
from inspector.serve.record import setup
from inspector.ui.record import dialog as record_dialog
from tests.record.test_setup import accepting_codex


def test_recording_is_previewed_switched_on_limited_repaired_and_switched_off(app, home, tmp_path, monkeypatch):
    monkeypatch.setattr(setup, "ask_codex", accepting_codex)
    monkeypatch.setattr(record_dialog, "find_codex", lambda name: sys.executable)
    button = app.window.commands["record"]
    app.choose("record")
    dialog = app.dialog()
    app.until(dialog.on.isEnabled)
    assert "+[otel.exporter.otlp-http]" in dialog.preview.whole_text
    assert list(codex_home().iterdir()) == []
    app.click(dialog.on)
    app.until(lambda: dialog.state.text().startswith("Recording is on"))

    app.click(dialog.exclude)
    app.until(lambda: dialog.findChild(record_dialog.QDialog))
    chooser = dialog.findChild(record_dialog.QDialog)
    chooser.setDirectory(str(tmp_path))
    chooser.accept()
    app.until(dialog.excluded.count)
    assert tomllib.loads((home / "config.toml").read_text()) == {"inspector": {"record": {"exclude": [str(tmp_path)]}}}

    (codex_home() / ".env").unlink()
    dialog.reject()
    app.until(lambda: "needs attention" in button.iconText())
    app.choose("record")
    dialog = app.dialog()
    app.until(dialog.on.isEnabled)
    assert "a proxy would get tool output" in dialog.problems.text()
    app.answer("Repair")
    app.until(dialog.problems.isHidden)
    app.answer("Turn off")
    app.until(lambda: dialog.state.text() == "Recording is off.")
    assert list(codex_home().iterdir()) == []
    dialog.reject()
    app.until(lambda: button.iconText().strip() == "Record Codex")
