"""What must hold after a fault."""

import contextlib
import sqlite3
from pathlib import Path

from inspector.database.format import FILE_NAME


def assert_sound(home):
    with contextlib.closing(sqlite3.connect(home / FILE_NAME)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def processes_using(folder):
    """The processes that the command started, directly or not: they work in the folder that only it was given."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            found += [link.parent.name] * (link.readlink() == folder)
    return found
