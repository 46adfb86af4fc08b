"""Uses the application as a person would, on qasync's loop, with real workers, servers and SQLite."""

import asyncio
import json
import sys

from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog

from inspector.database.connection import Database
from inspector.ui.application import Application
from inspector.ui.panes.pane import Pane
from inspector.ui.timeline.model import EVENT, column_text
from tests.support import FIXTURE_SERVER

LEFT, NO_KEY = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def fixture_config(*arguments):
    args = json.dumps([str(FIXTURE_SERVER), *map(str, arguments)])
    return f"[mcp_servers.fx]\ncommand = {json.dumps(sys.executable)}\nargs = {args}\n"


def panes_settled(window):
    return all(pane.settled or not pane.isVisible() for pane in window.findChildren(Pane))


class Driver:
    def __init__(self, qtbot, home):
        self.qtbot, self.home = qtbot, home
        self.start()

    def start(self):
        self.database = Database(self.home)
        application = Application(self.home, self.database)
        self.window = application.window
        self.reader = self.window.context.reader
        self.selection = self.window.context.selection
        with self.qtbot.waitActive(self.window):
            self.window.show()
            self.window.activateWindow()
        self._running = asyncio.ensure_future(application.run())
        self.turn()
        self.workbench = application.workbench

    def quit(self):
        self.window.close()
        self.until(self._running.done)
        self._running.result()
        self.database.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.turn()  # a timer may have started a task, which is cancelled at once
        QApplication.instance().setStyleSheet("")  # the next window is built three times as fast without it

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=20_000)

    def turn(self, times=10):
        """Let the tasks that are ready take a few steps, without waiting for anything."""

        async def pass_turns():
            for _ in range(times):
                await asyncio.sleep(0)

        turns = asyncio.ensure_future(pass_turns())
        while not turns.done():
            QApplication.processEvents()

    def settle(self):
        """Wait until nothing runs, and the panes in view have caught up."""
        window = self.window

        def quiet():
            state = window.context.control.state()
            idle = not state.running and not state.jobs and window.context.state == state
            idle = idle and not window.review.reviews.busy
            session = self.selection.session
            idle = idle and (not session or not session.imported or window.context.digest.is_fresh)
            return idle and window.session.filter.settled and panes_settled(window)

        for _ in range(2):  # the end of one piece of work may start another
            self.turn()
            self.until(quiet)
            window.context.refresh()
        self.until(quiet)

    def choose(self, action):
        self.until(self.window.commands[action].isEnabled)
        self.window.commands[action].trigger()

    def click(self, button):
        self.until(lambda: button.isVisible() and button.isEnabled())
        self.qtbot.mouseClick(button, LEFT)

    def dialog(self):
        def shown():
            return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

        self.until(shown)
        return shown()[0]

    def answer(self, text):
        buttons = self.dialog().findChildren(QAbstractButton)
        self.click(next(button for button in buttons if button.text().replace("&", "") == text))

    def pick_file(self, path):
        dialog = self.dialog()
        self.qtbot.keyClicks(dialog.focusWidget(), str(path))
        dialog.accept()

    def drop(self, *paths):
        data, copy = QMimeData(), Qt.DropAction.CopyAction
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(400, 300), copy, data, LEFT, NO_KEY))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(400, 300), copy, data, LEFT, NO_KEY))
        self.settle()

    def run(self, source, wait=True):
        if not self.window.scripts.editor:
            self.choose("new_script")
        self.window.scripts.editor.view.setPlainText(source)
        self.until(self.window.commands["run"].isEnabled)
        before = set(self.window.context._tasks)
        self.choose("run")
        begun = set(self.window.context._tasks) - before
        if wait:
            self.until(lambda: all(task.done() for task in begun))  # nothing runs yet while its session is made
            self.settle()

    def edit_cell(self):
        """Edit and run, on the selected cell. Gives its editor."""
        self.choose("edit_cell")
        self.until(lambda: self.window.authoring.cells.editor)
        self.settle()
        return self.window.authoring.cells.editor

    def rows(self):
        model = self.window.timeline.rows
        return [column_text(model.line(row), EVENT) for row in range(model.rowCount())]

    def row(self, text):
        """The first row that starts so. In a session with turns, it unfolds the cells if need be."""

        def found():
            return any(row.startswith(text) for row in self.rows())

        def found_by_unfolding():
            if self.window.timeline.rows.layout.grouping.turns and not text.startswith(("cell", "turn")):
                self.window.timeline.set_all_open(True)
            return found()

        self.until(lambda: found() or found_by_unfolding())
        return next(number for number, row in enumerate(self.rows()) if row.startswith(text))

    def select(self, text, wait=True):
        timeline = self.window.timeline
        index = timeline.rows.index(self.row(text), EVENT)
        timeline.scrollTo(index)
        self.qtbot.mouseClick(timeline.viewport(), LEFT, pos=timeline.visualRect(index).center())
        if wait:
            self.settle()

    def select_session(self, title):
        sessions = self.window.sessions
        row = [session.title for session in sessions.sessions].index(title)
        place = sessions.visualRect(sessions.model().index(row)).center()
        self.qtbot.mouseClick(sessions.viewport(), LEFT, pos=place)
        self.settle()

    def marks(self):
        return [mark.cursor.selectedText() for mark in self.window.scripts.script.view.extraSelections()]

    def store(self):
        """Open the Store pane, and read its keys."""
        self.choose("show_store")
        self.settle()
        keys = self.window.panes.store.pane.keys
        rows = map(keys.topLevelItem, range(keys.topLevelItemCount()))
        return {row.text(0): (row.text(1), row.text(3)) for row in rows}

    def error(self):
        self.until(self.window.errors.isVisible)
        return self.window.errors.label.text()
