"""A database that format 1 wrote, with what `show --json` then said of it. Neither file is ever made again.

It holds two rollouts, a bundle, a session written by hand on mocks, its replay, and the thread id of a deleted one.
"""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from inspector.api import Inspector
from inspector.database import log
from inspector.database.connection import Database
from inspector.database.format import FILE_NAME, zstd
from inspector.timeline.records import Kind
from inspector.workbench.control.files import Delete
from tests.cli.faults import assert_sound
from tests.rollouts import story
from tests.support import import_here, shown


def kept(name):
    return zstd.decompress(Path(__file__).with_name("format_1").joinpath(f"{name}.zst").read_bytes())


@pytest.fixture
def database(home):
    (home / FILE_NAME).write_bytes(kept(FILE_NAME))
    with closing(Database(home)) as database:
        yield database


def cut_down(now, then):
    """A later version may say more."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: cut_down(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(cut_down, now, then))
    return now


def test_every_session_comes_back_whole(database, reader):
    then = json.loads(kept("shown.json"))
    assert len(then) == 5
    assert cut_down(json.loads(json.dumps([shown(database, one.id) for one in reader.sessions()])), then) == then


def test_it_arrives_at_the_schema_of_a_new_database(database, tmp_path):
    def layout(path):
        with closing(sqlite3.connect(path)) as connection:
            return {
                name: (sql or "").split() for name, sql in connection.execute("SELECT name, sql FROM sqlite_master")
            }

    with closing(Database(tmp_path)) as new:
        assert layout(database.path) == layout(new.path), "Change the schema by a new migration, not in an old one."


def test_its_events_and_its_search_index_can_be_read(database, reader):
    with database.reading() as connection:
        for session in reader.sessions():
            sources = log.sources_of(connection, session.id)
            events = [one.event for source in sources for some in log.logged(connection, source.id) for one in some]
            assert len({event.cell for event in events if hasattr(event, "source")}) == session.cell_count
    for query in ("LINKER_ERR", "오류"):
        (hit,) = reader.search(query, 10)
        assert (hit.session, hit.cell_number) == (reader.find_session("legacy").id, 8)


def test_a_session_whose_file_is_gone_gains_turns_commands_and_files(database, home):
    with Inspector(home) as inspector:
        session = inspector.show("paginated")
        [turn] = session["turns"]
        assert (turn["prompt"], turn["answer"]) == ("Why does the build fail?", "Issue 7 describes it.")
        assert (turn["ending"], len(turn["cells"])) == ("unknown", 7)
        assert [(one["cmd"], one["exit_code"]) for one in inspector.commands("paginated")] == [("make", 0)] * 2
        assert [(one["path"], one["added"]) for one in inspector.changes("paginated")] == [("Makefile", 1)]


@pytest.mark.parametrize("lines_lost", [0, 12])
def test_a_file_that_is_still_there_is_read_again_and_nothing_is_lost(
    database, home, tmp_path, monkeypatch, lines_lost
):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    rollout = story(tmp_path / "archived_sessions", True, thread="paginated", parent_thread_id="legacy")
    del rollout.lines[len(rollout.lines) - lines_lost :]
    rollout.write()
    [then] = [one for one in json.loads(kept("shown.json")) if one["thread_id"] == "paginated"]
    with Inspector(home) as inspector:
        recording = inspector.reader.recording(inspector.find("paginated").id)
        assert len(recording.of(Kind.TURN)) == 1  # format 1 had none
        assert cut_down(json.loads(json.dumps(shown(database, then["id"]))), then) == then
        assert [one["path"] for one in inspector.changes("paginated")] == [
            "Makefile" if lines_lost else "/project/Makefile"
        ]


async def test_work_goes_on_in_it(bench, reader, home, tmp_path, monkeypatch):
    session = next(one.id for one in reader.sessions() if one.origin == "manual")
    assert [cell["replay"] for cell in await bench.replayed(session)] == ["same"] * 3

    story(tmp_path / "sessions", thread="deleted").write()
    grown = story(tmp_path / "sessions", True, thread="paginated", parent_thread_id="legacy")
    grown.shell("make test")
    grown.write()
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert import_here(bench.database).left_out == 1
    assert reader.find_session("paginated").cell_count == 8

    for one in reader.sessions():
        await bench.send(Delete(one.id))
    with bench.database.reading() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM payloads").scalar() == 0
    assert_sound(home)


def test_a_read_only_file_opens_whole_and_is_left_as_it_was(home, monkeypatch):
    path = home / FILE_NAME
    path.write_bytes(kept(FILE_NAME))
    path.chmod(0o400)
    monkeypatch.setattr(os, "access", lambda name, _mode: name != path)  # root may write to any file
    then = json.loads(kept("shown.json"))
    with closing(Database(home)) as database:
        now = [shown(database, session["id"]) for session in then]
    assert cut_down(json.loads(json.dumps(now)), then) == then
    assert path.read_bytes() == kept(FILE_NAME)
