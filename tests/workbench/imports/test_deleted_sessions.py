"""When a deleted or pruned session comes back, and that it then comes back whole."""

import os
from pathlib import Path

import pytest

from inspector.database.writing import changes
from inspector.importers.codex import rollout as rollout_reader
from inspector.timeline.events import now
from inspector.workbench.control.files import Delete, Prune
from inspector.workbench.imports import run as importing
from inspector.workbench.imports import source as source_import
from inspector.workbench.imports.follower import Follower
from tests.bundles import Bundle
from tests.rollouts import Rollout
from tests.support import import_here

DAY_MS = 86_400_000


@pytest.fixture
def codex():
    return Path(os.environ["CODEX_HOME"])


def old_rollout(codex, thread="old", cells=3):
    rollout = Rollout(codex / "sessions", thread=thread, at_ms=now() // 1000 - 100 * DAY_MS)
    rollout.user(thread)
    for number in range(cells):
        rollout.shell(f"echo {number}")
    rollout.write()
    return rollout


def cell_counts(reader):
    return [session.cell_count for session in reader.sessions()]


def delete(database, session):
    with database.writing() as connection:
        changes.delete_session(connection, session, database.owners)


def test_one_deleted_during_its_import_stays_deleted_until_it_is_named_again(database, reader, codex, monkeypatch):
    monkeypatch.setattr(rollout_reader, "_BATCH_EVENTS", 5)
    path = old_rollout(codex, cells=10).path

    def delete_it(progress):
        for session in reader.sessions():
            delete(database, session.id)

    assert importing.import_paths(database, [path], delete_it).sessions == []
    assert import_here(database).left_out == 1
    assert cell_counts(reader) == []
    import_here(database, path)
    assert cell_counts(reader) == [10]


@pytest.mark.parametrize("followed", [False, True])
async def test_a_pruned_thread_comes_back_whole_once_it_goes_on(bench, codex, monkeypatch, followed):
    monkeypatch.setattr(rollout_reader, "_BATCH_EVENTS", 5)
    rollout = old_rollout(codex)
    update = Follower(bench.database, codex, pytest.fail).tick if followed else lambda: import_here(bench.database)
    update()
    await bench.run("1")
    pruned = await bench.send(Prune(30))
    assert (pruned.sessions, pruned.imported, pruned.only_here, pruned.text_bytes > 100) == (1, 1, 0, True)
    os.utime(rollout.path, (now() / 1e6 + 5,) * 2)  # a newer file is no sign of life
    update()
    assert cell_counts(bench.reader) == [1]
    rollout.pause(99 * DAY_MS)
    rollout.shell("resumed")
    rollout.write()
    update()
    assert cell_counts(bench.reader) == [1, 4]


async def test_a_session_that_is_only_listed_is_as_recent_as_its_file(bench, codex):
    for thread in "ab":
        old_rollout(codex, thread)

    def cancel(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        importing.import_paths(bench.database, [], cancel)
    assert (await bench.send(Prune(30, dry_run=True))).sessions == 0
    import_here(bench.database)
    assert (await bench.send(Prune(30, dry_run=True))).sessions == 2


async def test_one_without_a_thread_id_stays_deleted(bench, codex):
    rollout = old_rollout(codex)
    del rollout.lines[0]
    rollout.write()
    (session,) = import_here(bench.database).sessions
    assert bench.reader.session(session).thread_id is None
    await bench.send(Delete(session))
    rollout.shell("more")
    rollout.write()
    assert import_here(bench.database).sessions == []


async def test_naming_a_bundle_brings_back_a_sub_agent_that_shares_it(bench, tmp_path):
    bundle = Bundle(tmp_path)
    bundle.exec("1").complete()
    bundle.thread = "child"
    bundle.event("thread_started", thread_id="child", metadata_payload=bundle.body({"cwd": "/project"}))
    bundle.exec("2").complete()
    _, child = import_here(bench.database, bundle.write()).sessions
    await bench.send(Delete(child))
    import_here(bench.database, bundle.write())
    assert cell_counts(bench.reader) == [1, 1]


async def test_an_automatic_import_reads_no_unchanged_file_twice(bench, codex, monkeypatch):
    old_rollout(codex, "deleted")
    with old_rollout(codex, "damaged").path.open("a") as file:
        file.write("damaged\n")
    assert import_here(bench.database).warnings
    await bench.send(Delete(bench.reader.find_session("deleted").id))
    monkeypatch.setattr(source_import, "open_source", lambda path, warn: pytest.fail(f"{path} was read"))
    again = import_here(bench.database)
    assert (len(again.sessions), again.left_out) == (1, 1)


async def test_ids_are_not_given_out_again(bench):
    def ids(session):
        entries = bench.reader.entries(session)
        return {("entry", entry.id) for entry in entries} | {("text", entry.body.id) for entry in entries if entry.body}

    first = await bench.run("text(1)")
    used = ids(first)
    await bench.send(Delete(first))
    assert not used & ids(await bench.run("text(2)"))
