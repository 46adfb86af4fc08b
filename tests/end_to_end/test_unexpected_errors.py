"""A bug of ours goes to the log and to one message."""

import os
import subprocess
import sys

import pytest

from tests.rollouts import story
from tests.support import import_here

BROKEN_COMMAND = """
from inspector.cli import main
from inspector.database.reader import Reader
Reader.sessions = lambda self: 1 / 0
main()
"""
BROKEN_WINDOW = """
from PySide6.QtCore import QTimer
from inspector.ui import application
from inspector.ui.launch import launch

class Broken(application.Window):
    def showEvent(self, event):
        super().showEvent(event)
        self.context.failed.connect(self.show_result)
        QTimer.singleShot(0, lambda: BREAK)

    def show_result(self, message):
        QTimer.singleShot(50, lambda: (print(self.errors.isVisible(), message), self.close()))

application.Window = Broken
launch()
"""


def run(code, *arguments):
    env = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    return subprocess.run([sys.executable, "-c", code, *arguments], env=env, capture_output=True, text=True, timeout=60)


def test_a_command_says_so_in_one_line(home):
    done = run(BROKEN_COMMAND, "sessions")
    [line] = done.stderr.splitlines()
    assert (done.returncode, "ZeroDivisionError" in line, "inspector.log" in line) == (2, True, True)
    assert "Traceback" in (home / "inspector.log").read_text()
    assert (home / "inspector.log").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "breaking",
    [
        "1 / 0",
        "(setattr(self.timeline.rows, 'entry', lambda *_: 1 / 0), self.timeline.viewport().update())",
    ],
    ids=["in a slot", "in painting"],
)
def test_the_window_stays_up(home, database, tmp_path, breaking):
    [session] = import_here(database, story(tmp_path).write()).sessions
    (home / "window.ini").write_text(f"[General]\nsession={session}\n")
    done = run(BROKEN_WINDOW.replace("BREAK", breaking))
    assert done.returncode == 0
    assert done.stdout.startswith("True Something went wrong in the inspector itself: ZeroDivisionError")
    assert "Traceback" in (home / "inspector.log").read_text()
