"""The real command, killed at seeded moments, and on a database that it cannot write."""

import asyncio
import json
import random
import shlex
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from inspector.database.connection import Database
from inspector.database.format import FILE_NAME
from inspector.database.reader import Reader
from inspector.timeline.records import Kind
from tests.cli.faults import assert_sound, processes_using
from tests.importers.snapshots import snapshot
from tests.peers import lacking
from tests.rollouts import THREAD, Rollout, story
from tests.support import configure_fixture_server, import_here, until

BUSY = """await tools.exec_command({cmd: "sleep 600", yield_time_ms: 1, login: false});
for (let i = 0; ; i++) { await tools.mcp__fx__echo({value: i}); text(i); }"""


@pytest.fixture(autouse=True)
def linux():
    if subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode:
        lacking("These tests need Linux, with user namespaces.")


def long_rollout(folder, thread, cells):
    chance, rollout = random.Random(thread), Rollout(folder, thread=thread)
    for number in range(cells):
        rollout.shell(f"cat {number}.bin", chance.randbytes(2000).hex())
    return rollout.write()


async def kill(process, inspector, home):
    assert process.poll() is None, process.communicate()
    process.kill()
    await until(lambda: not processes_using(inspector.folder))
    assert_sound(home)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
async def test_a_killed_run_keeps_all_but_its_last_second(seed, inspector, home, reader, tmp_path_factory, monkeypatch):
    temporary = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(temporary))
    served = configure_fixture_server(home, 'sandbox_mode = "danger-full-access"\napproval_policy = "never"')
    process = inspector.start("run", inspector.script(BUSY))
    await until(served)
    await asyncio.sleep(random.Random(seed).uniform(0, 0.5))
    witnessed = (home / "calls.jsonl").read_text().count("\n")  # by the server, which the kill does not reach
    assert len(processes_using(inspector.folder)) >= 4
    await asyncio.sleep(1)
    await kill(process, inspector, home)

    (session,) = reader.sessions()
    said = [entry.label for entry in reader.entries(session.id, [Kind.OUTPUT])]
    assert said == list(map(str, range(len(said))))
    assert len(said) >= witnessed
    assert [cell.status for cell in reader.entries(session.id, [Kind.CELL])] == ["unfinished"]

    assert list(temporary.glob("inspector-session-*"))
    inspector("sessions")
    assert list(temporary.glob("inspector-*")) == []


@pytest.mark.slow
async def test_an_import_that_is_killed_again_and_again_ends_as_if_it_never_was(inspector, home, tmp_path):
    threads, chance = [f"thread-{number}" for number in range(6)], random.Random(0)
    for thread in threads:
        long_rollout(tmp_path / "sessions", thread, 160)  # enough for helper processes

    def sessions_read():
        with closing(Database(home)) as database:
            return sum(session.cell_count > 0 for session in Reader(database).sessions())

    for ready in ((home / FILE_NAME).exists, lambda: len(processes_using(inspector.folder)) > 1, sessions_read):
        process = inspector.start("import", "sessions")
        await until(ready)
        await asyncio.sleep(chance.uniform(0, 0.02))
        await kill(process, inspector, home)
    inspector("import", "sessions")
    with closing(Database(home)) as database, closing(Database(tmp_path / "whole")) as whole:
        import_here(whole, tmp_path / "sessions")
        assert all(snapshot(database, thread) == snapshot(whole, thread) for thread in threads)


def in_a_namespace(inspector, *lines):
    """Runs shell lines that may mount, with `inspector` among the commands. Gives each line's status and output."""
    script = f'inspector() {{ {shlex.join(inspector.command)} "$@"; }}\n'
    script += "".join(f"{line} 2>&1; printf '\\0%s\\0' $?\n" for line in lines)
    said = subprocess.check_output(["unshare", "-rm", "sh", "-c", script], cwd=inspector.folder, text=True).split("\0")
    assert not any("Traceback" in text for text in said), said
    return [(int(status), text) for text, status in zip(said[::2], said[1::2], strict=False)]


@pytest.mark.slow
def test_a_full_disk_is_named_and_nothing_is_lost(inspector, home, tmp_path):
    small, large = story(tmp_path).write(), long_rollout(tmp_path, "large", 500)
    _, _, refused, listed, _, without_a_byte, _, finished, _ = in_a_namespace(
        inspector,
        f"mount -t tmpfs -o size=2000k none {home}",
        f"inspector import {small}",
        f"inspector import {large}",
        "inspector sessions",
        f"cat /dev/zero > {home}/filler",
        "inspector sessions",
        f"mount -o remount,size=20m {home}",
        f"inspector import {large}",
        f"cp -r {home} after",
    )
    assert refused == (2, f"inspector: {home / FILE_NAME}: database or disk is full. Free some space and try again.\n")
    assert (listed[0], "Why does the build fail?" in listed[1]) == (0, True), listed
    assert (without_a_byte[0], "The disk may be full" in without_a_byte[1]) == (2, True), without_a_byte
    assert (finished[0], "500 cells" in finished[1]) == (0, True)
    assert_sound(tmp_path / "after")


@pytest.mark.slow
def test_a_read_only_database_can_be_read_and_says_why_it_takes_nothing(inspector, home, tmp_path):
    with closing(Database(home)) as database:
        import_here(database, story(tmp_path).write())
    path, other = database.path, story(tmp_path, thread="other").write()
    before = path.read_bytes()
    _, shown, *refusals, _, whole_folder = in_a_namespace(
        inspector,
        f"mount --bind -o ro {path} {path}",
        f"inspector show {THREAD}",
        f"inspector import {other}",
        f"inspector run {inspector.script('text(1)')}",
        f"mount --bind -o ro {home} {home}",
        f"inspector import {other}",
    )
    assert (shown[0], "no rule for 한글.o" in shown[1]) == (0, True), shown
    for status, text in (*refusals, whole_folder):
        assert (status, text.count("\n")) == (2, 1), text
        assert text.startswith(f"inspector: {home}")
        assert text.endswith("Make it writable, or set INSPECTOR_HOME to another folder.\n")
    assert path.read_bytes() == before


async def test_a_locked_database_can_be_read_and_a_writer_waits_for_it(inspector, database, reader, tmp_path):
    import_here(database, story(tmp_path).write())
    with closing(sqlite3.connect(database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        importing = inspector.start("import", str(story(tmp_path, thread="other").write()))
        await until(lambda: len([*database.path.with_name("owners").iterdir()]) == 2)
        assert "no rule for 한글.o" in inspector("show", THREAD).stdout
        assert (importing.poll(), len(reader.sessions())) == (None, 1)
    assert (importing.communicate()[1], importing.returncode) == ("", 0)
    assert [session.cell_count for session in reader.sessions()] == [7, 7]


@pytest.mark.parametrize("old_sessions", [1, 12])
@pytest.mark.slow
def test_pruning_works_on_a_nearly_full_disk(old_sessions, inspector, home, tmp_path):
    for number in range(old_sessions):
        long_rollout(tmp_path / "old", f"thread-{number}", 480 // old_sessions)
    recent = Rollout(tmp_path / "recent", at_ms=round(time.time() * 1000))
    for number in range(80):  # imported last, so that its pages have to move
        recent.shell(f"cat {number}.bin", random.Random(number).randbytes(2000).hex())
    with closing(Database(tmp_path / "before")) as database:
        import_here(database, tmp_path / "old")
        import_here(database, recent.write())
        kept = snapshot(database, THREAD)
    size = database.path.stat().st_size
    _, _, pruned, _ = in_a_namespace(
        inspector,
        f"mount -t tmpfs -o size={size + 600_000} none {home}",
        f"cp {database.path} {home}",
        "inspector prune --older-than 1",
        f"cp -r {home} after",
    )
    assert pruned[0] == 0, pruned
    assert (tmp_path / "after" / FILE_NAME).stat().st_size < size / 3
    assert_sound(tmp_path / "after")
    with closing(Database(tmp_path / "after")) as database:
        assert snapshot(database, THREAD) == kept
        assert len(Reader(database).sessions()) == 1


@pytest.mark.slow
def test_a_run_outlasts_a_disk_that_is_full_for_a_moment(inspector, home):
    """Its own command fills the disk, and a job beside it frees the space once the outage has been noted."""
    (inspector.folder / "config.toml").write_text('sandbox_mode = "danger-full-access"\napproval_policy = "never"')
    fill = f"""await tools.exec_command({{cmd: "cat /dev/zero > {home}/filler", login: false}});
    store("noise", Array.from({{length: 50000}}, Math.random))"""
    (inspector.folder / "fill.js").write_text(fill)
    (inspector.folder / "after.js").write_text('text(load("noise").length)')
    free = f"for _ in $(seq 600); do ls {home}/owners/*.gap && break; sleep 0.1; done; sleep 2; rm {home}/filler"
    *_, (status, printed) = in_a_namespace(
        inspector,
        f"mount -t tmpfs -o size=8m none {home}",
        f"{{ ({free}) >/dev/null 2>&1 & }}",
        "inspector run --json --config config.toml fill.js after.js",
    )
    assert status == 0, printed
    session = json.loads(printed)
    assert [cell["status"] for cell in session["cells"]] == ["completed"] * 2
    assert (session["cells"][1]["output"], session["problems"]) == ([{"text": "50000"}], [])
