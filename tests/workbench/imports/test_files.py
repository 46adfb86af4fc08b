"""Importing many files, and following those that grow."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from inspector.database import connection
from inspector.database.format import DatabaseError
from inspector.timeline.records import Kind
from inspector.workbench.control.files import Delete, Import, ImportSession
from inspector.workbench.imports import run as importing
from inspector.workbench.imports import source as source_import
from inspector.workbench.imports.follower import Follower
from tests.rollouts import Rollout
from tests.support import import_here


@pytest.fixture
def codex():
    return Path(os.environ["CODEX_HOME"])


def write_rollout(codex, number, day="01"):
    rollout = Rollout(codex / "sessions" / "2026" / "06" / day, thread=f"019f0000-0000-4000-8000-{number:012}")
    rollout.user(f"Task {number}")
    rollout.shell("true")
    os.utime(rollout.write(), (number, number))
    return rollout


def counts(reader):
    return {session.title: session.cell_count for session in reader.sessions()}


def append(rollout, up_to=None):
    written = rollout.path.stat().st_size
    with rollout.path.open("ab") as file:
        file.write(rollout.data()[written:up_to])


def test_sessions_are_listed_at_once_and_filled_newest_first(database, reader, codex):
    for number in (1, 3, 2):
        write_rollout(codex, number)
    seen = []
    importing.import_paths(database, [], lambda done: seen.append(counts(reader)))
    assert seen[0] == {"Task 3": 1, "Task 2": 0, "Task 1": 0}
    assert seen[-1] == {"Task 3": 1, "Task 2": 1, "Task 1": 1}
    assert reader.find_session("last").title == "Task 3"


async def test_only_a_named_import_moves_last(bench, codex):
    mine = await bench.run("1")
    rollout = write_rollout(codex, 1)
    import_here(bench.database)
    rollout.shell("more")
    append(rollout)
    Follower(bench.database, codex, pytest.fail).tick()
    assert counts(bench.reader)["Task 1"] == 2
    assert bench.reader.find_session("last").id == mine
    import_here(bench.database, rollout.path)
    assert bench.reader.find_session("last").title == "Task 1"


async def test_a_session_that_a_cancelled_import_only_listed_can_be_imported(bench, codex):
    first, _ = write_rollout(codex, 1), write_rollout(codex, 2)

    def cancel(progress):
        assert progress[1:] == (0, 2)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        importing.import_paths(bench.database, [], cancel)
    waiting = bench.reader.find_session(first.thread)
    assert (waiting.awaits_import, waiting.cell_count) == (True, 0)
    (codex / "archived_sessions").mkdir()
    first.path.rename(codex / "archived_sessions" / first.path.name)
    await bench.send(ImportSession(waiting.id))
    done = bench.reader.session(waiting.id)
    assert (done.awaits_import, done.cell_count) == (False, 1)


def test_warnings_past_the_limit_are_counted(database, codex):
    for number in (1, 2):
        with write_rollout(codex, number).path.open("a") as file:
            file.write("damaged\n" * 130)
    warnings = import_here(database).warnings
    assert (len(warnings), warnings[-1]) == (101, "…and 160 more warnings.")


def test_a_later_reader_reads_the_files_again_and_wins(database, reader, codex, monkeypatch):
    path = write_rollout(codex, 1).path
    session = import_here(database).sessions[0]
    (before,) = reader.entries(session, [Kind.CALL])
    path.write_bytes(path.read_bytes().replace(b"true", b"sync"))  # stands for what it reads differently
    os.utime(path, (1, 1))
    for module in (importing, source_import):
        monkeypatch.setattr(module, "READER_VERSION", module.READER_VERSION + 1)
    import_here(database)
    assert [(call.id, call.label) for call in reader.entries(session, [Kind.CALL])] == [(before.id, "$ sync")]


def test_following_outlives_a_locked_database_and_loses_nothing(database, reader, codex, monkeypatch):
    rollout, warnings = write_rollout(codex, 1), []
    follower = Follower(database, codex, warnings.append)
    follower.tick()
    rollout.shell("more")
    append(rollout)
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.01)
    database.disconnect()
    with closing(sqlite3.connect(database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        follower.tick()
        follower.tick()
    assert ["locked" in warning for warning in warnings] == [True]
    follower.tick()
    assert counts(reader) == {"Task 1": 2}


def test_an_unchanged_file_is_not_read_again_but_is_still_reported(database, codex):
    path = write_rollout(codex, 1).path
    first = import_here(database, path)
    path.write_bytes(path.read_bytes().replace(b"Task 1", b'Task"1'))
    os.utime(path, (1, 1))
    assert import_here(database, path) == first
    os.utime(path, (2, 2))
    assert import_here(database, path).warnings


@pytest.mark.slow
async def test_a_deleted_session_comes_back_only_when_its_file_is_named(bench, codex):
    rollout = write_rollout(codex, 1)
    write_rollout(codex, 2)
    await bench.send(Import([]))
    follower = Follower(bench.database, codex, pytest.fail)
    follower.tick()
    await bench.send(Delete(bench.reader.find_session(rollout.thread).id))
    rollout.shell("more")
    append(rollout)
    follower.tick()
    await bench.send(Import([]))
    assert counts(bench.reader) == {"Task 2": 1}
    await bench.send(Import([str(rollout.path)]))
    assert counts(bench.reader) == {"Task 2": 1, "Task 1": 2}


def test_following_takes_in_new_files_and_waits_for_the_end_of_a_line(database, reader, codex):
    follower = Follower(database, codex, pytest.fail)
    follower.tick()
    rollout = write_rollout(codex, 1, day="02")
    follower.tick()
    assert counts(reader) == {"Task 1": 1}
    rollout.exec("text(2)")
    append(rollout, -30)
    follower.tick()
    assert counts(reader) == {"Task 1": 1}
    append(rollout)
    follower.tick()
    assert counts(reader) == {"Task 1": 2}


@pytest.mark.parametrize("error", [KeyError("bug"), DatabaseError("Too big.")])
def test_an_error_on_one_followed_file_leaves_the_others_followed(database, reader, codex, monkeypatch, error):
    good = write_rollout(codex, 1)
    bad = write_rollout(codex, 2)
    bad.path.touch()  # it is active, and the first to be read
    open_source = source_import.open_source

    def fail_on_bad(path, warn):
        if path == bad.path:
            raise error
        return open_source(path, warn)

    warnings = []
    follower = Follower(database, codex, warnings.append)
    with monkeypatch.context() as patch:
        patch.setattr(source_import, "open_source", fail_on_bad)
        follower.tick()
        good.shell("more")
        append(good)
        follower.tick()
    assert counts(reader) == {"Task 1": 2}
    assert len(warnings) == 1
    assert not follower.is_up_to_date()
    bad.shell("more")
    append(bad)
    follower.tick()
    assert counts(reader) == {"Task 1": 2, "Task 2": 2}
    assert follower.is_up_to_date()


async def test_large_files_are_read_by_a_pool_that_the_import_process_starts(bench, codex):
    for number in (1, 2):
        rollout = write_rollout(codex, number)
        rollout.user("x" * (importing._PARALLEL_FROM // 2))
        append(rollout)
    imported = await bench.send(Import([]))
    assert imported.errors == []
    assert counts(bench.reader) == {"Task 1": 1, "Task 2": 1}
