"""Tab goes round every dialog and pane, reaches each control, and shows where it is."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QRadioButton, QToolButton, QWidget

from inspector.ui.editor.edit_view import EditView
from tests.bundles import story
from tests.ui.driver import panes_settled
from tests.ui.shell.test_reach import CONTROLS, is_a_part_of_qt


def named(widget):
    words = widget.accessibleName() or getattr(widget, "text", str)()
    return f"{type(widget).__name__} {words!r}"


def has_another_way(widget):
    """A button for an action is in a menu too, and arrows move among radio buttons."""
    is_for_an_action = isinstance(widget, QToolButton) and widget.defaultAction()
    is_for_a_tab = widget.parent().inherits("QTabBar") or widget.accessibleName() == "Close script"
    return is_for_an_action or is_for_a_tab or isinstance(widget, QRadioButton)


def shows_focus(widget):
    if isinstance(widget, QLineEdit | QPlainTextEdit) and not widget.isReadOnly():
        return True  # by a caret, which blinks
    focused = widget.grab().toImage()
    widget.clearFocus()
    plain = widget.grab().toImage()
    widget.setFocus(Qt.FocusReason.TabFocusReason)
    return focused != plain


def faults_of(root):
    faults = set()
    for key in (Qt.Key.Key_Backtab, Qt.Key.Key_Tab):
        reached = []
        while True:
            before = root.focusWidget() or root
            if isinstance(before, EditView):
                QTest.keyClick(before, Qt.Key.Key_Escape)  # there, Tab indents
            QTest.keyClick(before, key)
            QApplication.processEvents()
            now = root.focusWidget()
            if now in reached:
                break
            reached.append(now)
            if all(part.visibleRegion().isEmpty() for part in (now, *now.findChildren(QWidget))):
                faults.add(f"out of view: {named(now)}")
            elif key == Qt.Key.Key_Tab and not shows_focus(now):
                faults.add(f"no sign of the focus: {named(now)}")
        if now is not reached[0]:
            faults.add(f"trapped: {named(now)}")
            continue
        for one in root.findChildren(QWidget):
            is_control = isinstance(one, CONTROLS) and one.window() is root and not is_a_part_of_qt(one)
            is_usable = is_control and one.isVisible() and one.isEnabled() and not has_another_way(one)
            if is_usable and one not in reached and one.accessibleName() != "Matching commands":  # arrows steer it
                faults.add(f"skipped: {named(one)}")
    return faults


DIALOGS = (
    "palette",
    "configure",
    "set_up",
    "add_server",
    "add_mock",
    "export",
    "record",
    "inspect_codex",
    "rename",
    "delete",
    "prune",
    "result_from_cell",
)


@pytest.mark.slow
def test_tab_goes_round_every_dialog_and_pane(app, tmp_path):
    window = app.window
    window.resize(1280, 720)
    faults = {}

    def look(place, root=window):
        root.activateWindow()
        app.until(root.isActiveWindow)
        focused = root.focusWidget()
        if not focused or not focused.isVisible():
            faults.setdefault(f"the focus is hidden in {focused and named(focused)}", place)
        for fault in faults_of(root):
            faults.setdefault(fault, place)

    def look_at_dialog(name):
        app.choose(name)
        dialog = app.dialog()
        app.settle()
        look(name, dialog)
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Escape)
        assert not dialog.isVisible(), name

    look("the start")
    app.drop(story(tmp_path / "trace").write())
    session = app.selection.session.id

    def select_a_cell():
        window.context.show(session)
        app.selection.select(list(app.selection.cell_numbers)[1])

    select_a_cell()
    for name, action in window.commands.items():
        if name.startswith("show_") and name not in ("show_home", "show_original") and action.isEnabled():
            app.choose(name)
            app.settle()
            look(name)
            select_a_cell()
    app.choose("show_timeline")
    app.edit_cell()
    app.until(lambda: window.tabs.current.title == "Results")
    app.choose("replace")
    look("edit_cell")
    for name in DIALOGS:
        look_at_dialog(name)
    window.scripts.editor.view.replace_code("await tools.exec_command({}); await tools.exec_command({})")
    app.choose("run")
    app.until(window.debugging.held.isVisible)
    app.until(lambda: window.scripts.script.isVisible() and panes_settled(window))
    look("a call with no answer")
    app.click(window.debugging.held.end)
    app.settle()
    select_a_cell()
    app.choose("debug_here")
    app.until(lambda: window.debugging.focus.paused)
    app.turn()
    look("debug_here")
    app.choose("detach")
    app.choose("new_session")
    app.run("text(1)")
    look("run")
    look_at_dialog("add_to_store")
    assert not faults, "; ".join(f"{fault}, in {place}" for fault, place in faults.items())
