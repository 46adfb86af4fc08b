"""Everything can be reached by keyboard, and named by a screen reader."""

from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAction, QKeySequence
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QGraphicsView,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QTextEdit,
    QToolButton,
    QWidget,
)

from inspector.ui.shell.palette import Palette

TEXTS = (QLineEdit, QPlainTextEdit, QTextEdit, QComboBox, QAbstractSpinBox)
CONTROLS = (QAbstractButton, QAbstractItemView, QGraphicsView, QTabBar, *TEXTS)


def is_a_part_of_qt(widget):
    inside = isinstance(widget.parent(), (QComboBox, QAbstractSpinBox, QLineEdit, QAbstractItemView))
    return (
        inside
        or isinstance(widget, QHeaderView)
        or widget.objectName().startswith("qt_")
        or widget.window().inherits("QComboBoxPrivateContainer")
    )


def nameless(root):
    controls = [one for one in root.findChildren(QWidget) if isinstance(one, CONTROLS) and not is_a_part_of_qt(one)]
    assert controls
    return [
        f"{type(one).__name__} in {type(one.parent()).__name__}"
        for one in controls
        if not (one.accessibleName() or (isinstance(one, QAbstractButton) and spoken(one)))
    ]


def spoken(widget):
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name).strip()


def test_every_control_has_a_name(app):
    app.run('store("a", 1)')
    elsewhere = "show_home", "show_overview"
    for name in app.window.commands:
        if name.startswith("show_") and name not in elsewhere and app.window.commands[name].isEnabled():
            app.choose(name)
    app.settle()
    assert nameless(app.window) == []
    for name in ("palette", "rerun_live", "configure"):
        app.choose(name)
        dialog = app.dialog()
        assert nameless(dialog) == []
        dialog.reject()


def test_every_action_is_in_a_menu_and_no_keys_clash(app):
    app.run("text(1)")
    menus = app.window.commands.by_menu()
    listed = [action for actions in menus.values() for action in actions]
    on_buttons = {
        button.defaultAction() for button in app.window.findChildren(QToolButton) if not is_a_part_of_qt(button)
    }
    assert on_buttons - {None} <= set(listed)
    keys = Counter(keys.toString() for action in app.window.findChildren(QAction) for keys in action.shortcuts())
    assert [name for name, times in keys.items() if name and times > 1] == []
    for title, actions in menus.items():
        letters = Counter(QKeySequence.mnemonic(action.text()).toString() for action in actions)
        assert [f"{title}: {letter}" for letter, times in letters.items() if letter and times > 1] == []


def test_the_palette_finds_and_runs_a_command(app):
    app.choose("palette")
    palette = app.dialog()
    assert isinstance(palette, Palette)
    assert palette.found.topLevelItemCount() == len(app.window.commands)
    app.qtbot.keyClicks(palette.typed, "step over")
    app.qtbot.keyClick(palette.typed, Qt.Key.Key_Return)
    assert palette.isVisible()  # nothing is paused, so it cannot be chosen
    palette.typed.setText("THEME")
    app.qtbot.keyClick(palette.typed, Qt.Key.Key_Down)
    app.qtbot.keyClick(palette.typed, Qt.Key.Key_Down)
    app.qtbot.keyClick(palette.typed, Qt.Key.Key_Return)
    app.until(lambda: app.window.context.theme.choice == "dark")
