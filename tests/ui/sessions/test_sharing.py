from PySide6.QtCore import Qt

from inspector.ui.sessions.export import ExportFeature

TOKEN = "ghp_" + "a1B2c3" * 6


def test_export_and_open_the_copy(app, tmp_path):
    app.run(f'text("{TOKEN}")')
    original = app.selection.session
    app.choose("export")
    app.qtbot.keyClick(app.dialog(), Qt.Key.Key_Return)
    app.until(lambda: app.dialog().windowTitle() == "Save as")
    app.pick_file(tmp_path / "shared")
    app.until(app.window.features[ExportFeature].done.isVisible)
    assert app.window.features[ExportFeature].done.label.text().endswith("1 secret masked.")

    app.drop(tmp_path / "shared.inspector")
    assert app.selection.session.id != original.id
    assert app.window.session.header.facts.text().startswith("Secrets masked, so a replay may differ")
    assert app.row("text  MASKED_1_x")
