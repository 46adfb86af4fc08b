"""Importing many files, and following those that grow."""

import os
from pathlib import Path

import pytest

from inspector.workbench import importing
from inspector.workbench.control.files import Delete, Import
from inspector.workbench.following import Follower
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


def test_an_unchanged_file_is_not_read_again_but_is_still_reported(database, codex):
    path = write_rollout(codex, 1).path
    first = import_here(database, path)
    path.write_bytes(path.read_bytes().replace(b"Task 1", b'Task"1'))
    os.utime(path, (1, 1))
    assert import_here(database, path) == first
    os.utime(path, (2, 2))
    assert import_here(database, path).warnings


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
