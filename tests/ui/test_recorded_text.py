"""Markup and terminal escapes in a recording stay text, wherever the window shows them."""

import json

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QGraphicsTextItem, QGraphicsView, QLabel, QTextEdit, QWidget

from tests.ui.driver import fixture_config

TAG, ESCAPE = "<h1>owned</h1>", "\x1b]0;"
EVIL = f"{TAG}{ESCAPE} a planted instruction for the shell"
SCRIPT = f"""const evil = {json.dumps(EVIL)}; // {TAG}
store(evil, {{[evil]: evil}}); notify(evil); text(load(evil));
const r = await tools.mcp__fx__sleep({{ms: 0, tag: evil}});
await tools.mcp__fx__add({{[evil]: r.content[0].text}});
throw new Error(evil);"""


def indexes(model, parent):
    for row in range(min(model.rowCount(parent), 50)):
        yield from filter(QModelIndex.isValid, (model.index(row, column, parent) for column in range(8)))
        if model.inherits("QTreeModel"):
            yield from indexes(model, model.index(row, 0, parent))


def look_over(window):
    """Returns how many widgets show the text."""
    rich, plain = [], []
    for widget in window.findChildren(QWidget):
        rich.append(widget.toolTip())
        if isinstance(widget, QLabel):
            (plain if widget.textFormat() == Qt.TextFormat.PlainText else rich).append(widget.text())
        elif isinstance(widget, QTextEdit):
            rich.append(widget.toHtml().replace("<h1 ", "<h1>"))
        elif isinstance(widget, QGraphicsView) and widget.scene():
            rich += [item.toolTip() for item in widget.items()]
            rich += [
                item.toHtml().replace("<h1 ", "<h1>") for item in widget.items() if isinstance(item, QGraphicsTextItem)
            ]
        elif isinstance(widget, QAbstractItemView) and widget.model() and not widget.inherits("QHeaderView"):
            for index in indexes(widget.model(), QModelIndex()):
                rich.append(str(index.data(Qt.ItemDataRole.ToolTipRole)))
                plain.append(str(index.data()))
    assert [text for text in rich if "<h1>" in text] == []
    assert [text for text in rich + plain if "\x1b" in text] == []
    return sum(TAG in text for text in plain)


def test_in_every_pane_tooltip_and_dialog(home, app):
    (home / "config.toml").write_text(fixture_config())
    window = app.window
    app.run(SCRIPT)
    app.choose("rename")
    app.dialog().setTextValue(EVIL)
    app.answer("OK")
    app.until(lambda: TAG in window.windowTitle())
    for row in range(len(app.rows())):
        app.selection.select(window.timeline.rows.entry(row).id)
        app.settle()
        assert look_over(window)
    session = app.selection.session.id
    app.choose("debug_here")
    app.until(lambda: window.debugging.focus.paused and window.debugging.pane.paused.values.topLevelItemCount())
    for name in window.commands:
        if name.startswith("show_") and name != "show_home" and window.commands[name].isEnabled():
            app.choose(name)
            app.settle()
            look_over(window)
    window.context.show(session)  # the Overview has taken its place
    app.choose("edit_cell")
    app.until(lambda: window.scripts.editor and window.scripts.editor.cell_edit)
    app.settle()
    look_over(window)
    for name in ("delete", "rerun_live"):
        app.choose(name)
        dialog = app.dialog()
        look_over(window)
        dialog.reject()
