"""Databases that are far larger than real use, written as a live run writes them. They are kept for the next time."""

import hashlib
import json
import shutil
from contextlib import closing
from importlib.resources import files
from itertools import count, islice
from pathlib import Path

from inspector.database.connection import Database
from inspector.database.writing import changes
from inspector.timeline import events as e
from inspector.timeline.records import SessionInfo
from inspector.timeline.values import Item, Origin, Outcome, Site, Status, dump_items

_SCHEMA = hashlib.sha256(files("inspector.database").joinpath("version_1.sql").read_bytes()).hexdigest()[:8]
_FOLDER = Path(__file__).resolve().parents[2] / "build" / "benchmarks" / f"sessions-{_SCHEMA}"
_START = 1_780_000_000_000_000
_SCRIPT = "for (const id of ids) {\n  const issue = await tools.mcp__tracker__get_issue({id});\n  text(issue.title);\n}"


def cell(key, rounds, result=None, output=None, source=_SCRIPT):
    """Three events, and three more for each round."""
    yield e.CellStarted(key, source)
    for number in range(1, rounds + 1):
        call, title = f"{key}/{number}", f"Issue {number} of {key}"
        yield e.CallStarted(key, call, number, "mcp__tracker__get_issue", f'{{"id":{number}}}', Site(2, 29))
        yield e.CallEnded(call, Outcome.RESOLVED, result or f'{{"title":"{title}","open":true}}')
        yield e.OutputAdded(key, number, "text", output or title, Site(3, 3))
    told = output or "Issue 1"
    yield e.Answered(key, key, "exec", Status.COMPLETED, None, dump_items([Item("text", told)]), len(told))
    yield e.CellEnded(key, Status.COMPLETED)


def write(database, title, events, started_at=_START):
    info = SessionInfo(hashlib.sha256(title.encode()).hexdigest()[:12], Origin.MCP, started_at, title, cwd="/project")
    stamped = (e.Stamped(event, started_at + place * 1000, place) for event, place in zip(events, count(1)))
    with database.writing() as connection:
        changes.ensure_session(connection, info)
        while batch := list(islice(stamped, 5000)):
            changes.append_events(connection, info.id, e.Source("run", e.Rank.HOSTED), batch)


def _many_cells(database):
    write(database, "Large", (event for number in range(55_556) for event in cell(f"cell{number}", 5)))


def _one_cell(database):
    write(database, "Large", cell("cell", 333_333))


def _large_values(database):
    row = {"title": "The build fails on the main branch", "labels": ["bug", "ci"], "open": True, "body": "words " * 25}
    values = {
        "50 MB of JSON objects": {"result": json.dumps([row | {"id": number} for number in range(193_000)])},
        "50 MB of JSON that is one text": {"result": json.dumps({"output": "a line of the log\n" * 2_632_000})},
        "50 MB of JSON texts in a list": {"result": json.dumps([f"src/file-{n:09}.rs" for n in range(2_000_000)])},
        "a 5 MB line of words": {"output": "word " * 1_000_000},
        "a 5 MB line without a space": {"output": "QUJD" * 1_250_000},
        "a script of one 5 MB line": {"source": f"const ids = [{'1234,' * 1_000_000}];"},
        "a script of 5 MB in short lines": {"source": 'text(load("a") + 1);\n' * 240_000},
    }
    for title, value in values.items():
        write(database, title, cell("cell", 1, **value))


def _long_run(database):
    """As much text as a real run of 400 cells has: 6 MB, and not all of it ASCII."""

    def log(number):
        return "".join(
            f"✓ test_{number}_{line} passed in {line * 7 % 90} ms, at src/module.rs\n" for line in range(140)
        )

    cells = (cell(f"cell{n}", 1, json.dumps({"output": log(n)}, ensure_ascii=False), log(n)) for n in range(400))
    write(database, "Long run", (event for events in cells for event in events))


def _many_sessions(database):
    for number in range(10_000):
        write(database, f"Session {number}", cell("cell", 0), _START + number * 10**9)


_BUILDERS = {
    "many cells": _many_cells,
    "one cell": _one_cell,
    "long run": _long_run,
    "large values": _large_values,
    "many sessions": _many_sessions,
}


def built(name):
    """The home that holds it. Use a copy."""
    home, draft = _FOLDER / name, _FOLDER / f"{name}.part"
    if not home.exists():
        shutil.rmtree(draft, ignore_errors=True)
        with closing(Database(draft)) as database:
            _BUILDERS[name](database)
        draft.rename(home)
    return home
