"""The real window under Xvfb: its start, and very large sessions. Name scenes to run only those.

The first run spends a minute or two on writing the databases.
"""

import contextlib
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from inspector.database.connection import Database
from tests.benchmarks import large_sessions
from tests.recent_sessions import write_recent_sessions
from tests.reviewed_sessions import fill_with_reviewed_sessions
from tests.rollouts import story

# Both end once the window has been painted and its event loop has gone round again.
_ON_PAINT = """
import os
def watch(application):
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QMainWindow
    QMainWindow.paintEvent = lambda self, event: QTimer.singleShot(1, lambda: os._exit(0))
    return application
"""
EMPTY = f"""{_ON_PAINT}
from PySide6.QtWidgets import QApplication, QMainWindow
class Empty(QMainWindow): pass
application, window = watch(QApplication()), Empty()
window.show()
application.exec()"""
OURS = f"""{_ON_PAINT}
from inspector.cli import main
from inspector.ui import environment
environment.start_qt = lambda start=environment.start_qt: watch(start())
main()"""
SCENES = {
    "cells": ("1,000,000 events in 55,556 cells", "million", "many cells"),
    "cell": ("1,000,000 events in one cell", "million", "one cell"),
    "filter": ("A text filter on 400 cells", "filtering", "long run"),
    "flood": ("A live cell", "flood", None),
    "values": ("Large values, each in every view", "values", "large values"),
    "sessions": ("10,000 sessions", "sessions", "many sessions"),
    "overview": ("The Overview of 3,000 reviewed sessions", "overview", None),
    "idle": ("Idle", "idle", None),
}


@contextlib.contextmanager
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            os.environ.update(DISPLAY=f":{server.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb")
            yield
        finally:
            server.terminate()


@contextlib.contextmanager
def home(like=None):
    with tempfile.TemporaryDirectory() as folder:
        if like:
            shutil.copytree(large_sessions.built(like), f"{folder}/home")
        story(Path(folder, "codex", "sessions")).write()
        os.environ.update(INSPECTOR_HOME=f"{folder}/home", CODEX_HOME=f"{folder}/codex")
        yield Path(folder, "home")


def seconds_of(command, **options):
    """On the clock, and of CPU."""

    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    began = time.perf_counter()
    had = used()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)
    return time.perf_counter() - began, used() - had


def start(name, target):
    python = [sys.executable, "-c"]
    rounds = [(*seconds_of([*python, EMPTY]), *seconds_of([*python, OURS])) for _ in range(8)][1:]
    empty, empty_cpu, ours, ours_cpu = map(statistics.median, zip(*rounds, strict=True))
    print(f"  {name}: {ours / empty:.2f} times an empty window, {ours:.2f} s over {empty:.2f} (target {target})")
    print(f"    by CPU time {ours_cpu / empty_cpu:.2f} times, {ours_cpu:.2f} s over {empty_cpu:.2f}", flush=True)


def starts():
    print("The first window:")
    with home() as folder:
        start("on the welcome page", 3.5)
        listed = subprocess.check_output([sys.executable, "-m", "inspector", "import"], text=True)
        start("on the Overview", 3.5)
        (folder / "window.ini").write_text(f"[General]\nsession={listed.split()[0]}\n")
        start("on the session that was open last", 4)


def prepare_overview(folder):
    """It is made for each run, since a kept review lasts only as long as its rules."""
    with contextlib.closing(Database(folder)) as database:
        sessions = fill_with_reviewed_sessions(database)
    (folder / "window.ini").write_text(f"[General]\nsession={sessions[0]}\n")  # so that the scene opens the Overview
    write_recent_sessions(folder.parent / "recent", count=9)


def main():
    wanted = sys.argv[1:] or ["start", *SCENES]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(large_sessions.built, filter(None, (SCENES[name][2] for name in wanted if name in SCENES))))
    with display():
        for name in wanted:
            if name == "start":
                starts()
                continue
            title, scene, like = SCENES[name]
            print(f"{title}:", flush=True)
            with home(like) as folder:
                if name == "overview":
                    prepare_overview(folder)
                subprocess.run([sys.executable, "-m", "tests.benchmarks.window_scenes", scene], check=True)


if __name__ == "__main__":
    main()
