"""Rollouts as files: growing, packed, damaged, and among other files."""

import codecs
import json
import os
import random
import tracemalloc
from contextlib import closing

import pytest

from inspector.database.connection import Database
from inspector.errors import InspectorError
from inspector.importers import lines
from inspector.importers.codex.rollout import RolloutReader, peek_session
from inspector.importers.discovery import find_sources, open_source
from tests import bundles
from tests.importers.snapshots import snapshot
from tests.rollouts import START_MS, THREAD, Rollout, story
from tests.support import import_here, shown


def events_of(reader):
    return [stamped for batch in reader.batches() for stamped in batch.events]


def read(path):
    """Its events, apart from their places in the file, and its warnings."""
    warnings = []
    return [stamped.event for stamped in events_of(RolloutReader(path, warnings.append))], warnings


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_cut_at_any_byte_and_continued_gives_the_same_session(seed, tmp_path, database):
    chance, rollout = random.Random(seed), story(tmp_path, paginated=seed % 2)
    data = rollout.data()
    for cut in [*sorted(chance.sample(range(len(data)), 4)), len(data)]:
        rollout.path.write_bytes(data[:cut])
        imported = import_here(database, rollout.path)
        assert (imported.warnings, imported.errors) == ([], [])
    with closing(Database(tmp_path / "whole")) as whole:
        import_here(whole, rollout.path)
        assert snapshot(database, THREAD) == snapshot(whole, THREAD)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_following_a_few_bytes_at_a_time_gives_each_event_once(line_end, tmp_path):
    chance, rollout = random.Random(1), story(tmp_path, paginated=True)
    data = rollout.data().replace(b"\n", line_end)
    follower, followed = RolloutReader(rollout.path, pytest.fail), []
    with rollout.path.open("wb", buffering=0) as file:
        while file.tell() < len(data):
            followed += events_of(follower)
            file.write(data[file.tell() : file.tell() + chance.randint(1, 9)])
    assert followed + events_of(follower) == events_of(RolloutReader(rollout.path, pytest.fail))
    assert list(follower.batches()) == []


@pytest.mark.parametrize("schema", [1, 3])
def test_a_bundle_is_followed_too(schema, tmp_path):
    bundle = bundles.story(tmp_path / "trace", schema)
    follower = open_source(bundle.write(), pytest.fail)
    followed = events_of(follower)
    assert list(follower.batches()) == []
    bundle.exec("text(1)").complete("1")
    folder = bundle.write()
    assert followed + events_of(follower) == events_of(open_source(folder, pytest.fail))


def reordered(data):
    return b"".join(json.dumps(json.loads(line), sort_keys=True).encode() + b"\n" for line in data.splitlines())


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: b"\n" + data.replace(b"\n", b"\n\n \t\n"),
        bytes.rstrip,
        lambda data: data.partition(b"\n")[0] + b"\n" + data,
        bundles.zstd.compress,
        reordered,
    ],
)
def test_forms_that_change_nothing(change, tmp_path):
    rollout = story(tmp_path)
    wanted = read(rollout.write())
    rollout.path.write_bytes(change(rollout.data()))
    assert read(rollout.path) == wanted


def test_any_character_survives(tmp_path, database):
    odd = "a\u2028b\u2029c\x85\x00\ud83d d\x1b[2J"
    rollout = Rollout(tmp_path)
    rollout.user(odd)
    rollout.exec(f"tools.x({json.dumps({odd: odd}, ensure_ascii=False)})").complete(odd)
    rollout.line(odd, {})
    session = shown(database, *import_here(database, rollout.write()).sessions)
    (cell,) = session["cells"]
    assert (session["messages"][0]["text"], cell["output"]) == (odd, [{"text": odd}])


@pytest.mark.parametrize(("named", "late"), [(True, True), (True, False), (False, True), (False, False)])
def test_a_late_or_missing_session_meta_is_still_one_session(named, late, tmp_path, database, reader):
    rollout = story(tmp_path)
    meta = rollout.lines.pop(0)
    rollout.lines[30:30] = [meta] * late
    rollout.path = rollout.path if named else tmp_path / "renamed.txt"
    for _ in range(2):
        assert import_here(database, rollout.write()).warnings == []
    (session,) = reader.sessions()
    assert (session.cell_count, session.cwd, session.thread_id) == (7, "/project", THREAD if named or late else None)


@pytest.mark.parametrize(
    "damaged",
    [
        b"not json",
        b"[1]",
        b"\xff\xfe",
        b"[" * 100_000,
        b'{"payload": {}}',
        b'{"type":"response_item","payload":{"type":"custom_tool_call","name":"exec","call_id":7,"input":""}}',
        b'{"timestamp":"","type":"response_item","payload":{"type":"reasoning","summ',
    ],
    ids=lambda damaged: repr(damaged[:20]),
)
def test_a_damaged_line_is_reported_and_the_rest_imported(damaged, tmp_path):
    rollout = story(tmp_path)
    wanted, _ = read(rollout.write())
    pieces = rollout.data().split(b"\n")
    rollout.path.write_bytes(b"\n".join([*pieces[:9], b"", b"", damaged, *pieces[9:]]))
    events, (warning,) = read(rollout.path)
    assert events == wanted
    assert warning.startswith(f"{rollout.path}:12: skipped, because")


@pytest.mark.parametrize("seed", range(4))
def test_values_of_the_wrong_type_never_stop_an_import(seed, tmp_path, database):
    chance, rollout = random.Random(seed), story(tmp_path, paginated=seed % 2)
    originals = json.dumps(rollout.lines)
    for attempt in range(8):
        rollout.lines = json.loads(originals.replace(THREAD, f"thread-{attempt}"))
        for holder in rollout.lines[1:]:
            key = chance.choice(list(holder))
            while isinstance(holder[key], dict) and holder[key] and chance.random() < 0.9:
                holder, key = holder[key], chance.choice(list(holder[key]))
            if chance.random() < 0.5:
                holder[key] = chance.choice([None, -1, 10**30, 1.5, True, "", "\ud800", [], [None], {}, {"type": []}])
        imported = import_here(database, rollout.write())
        assert imported.errors == []
        shown(database, *imported.sessions)


def test_a_huge_line_that_is_not_needed_is_not_held(tmp_path):
    rollout = Rollout(tmp_path)
    rollout.line("compacted", {"message": "x" * 40_000_000})
    rollout.shell("ls")
    path = rollout.write()
    tracemalloc.start()
    events, warnings = read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (bool(events), warnings) == (True, [])
    assert peak < 15_000_000


def test_limits_and_batches(tmp_path, monkeypatch):
    rollout = Rollout(tmp_path)
    for size in (3 << 20, *[1 << 20] * 8):
        rollout.shell("cat", "x" * size)
    assert len(list(RolloutReader(rollout.write(), pytest.fail).batches())) >= 3
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 2 << 20)
    assert read(rollout.path)[1] == [f"{rollout.path}:4: skipped, because the line is over the limit of 2 MiB."]
    monkeypatch.setattr(lines, "MAX_EXPANDED_BYTES", 5 << 20)
    assert "expands to over its limit of 5 MiB" in read(rollout.write(compressed=True))[1][-1]


def test_a_compressed_file_that_is_cut_short_is_good_up_to_there(tmp_path):
    rollout, chance = Rollout(tmp_path), random.Random(0)
    for _ in range(20):
        rollout.shell("cat", chance.randbytes(20_000).hex())
    path = rollout.write(compressed=True)
    whole, _ = read(path)
    path.write_bytes(path.read_bytes()[:300_000])
    events, (warning,) = read(path)
    assert events
    assert events == whole[: len(events)]
    assert "damaged or cut short" in warning


def test_finding_sources_in_a_codex_home(tmp_path):
    old = story(tmp_path / "archived_sessions", thread="old").write(compressed=True)
    both = story(tmp_path / "sessions" / "2026" / "05" / "28")
    both.write(compressed=True)
    bundle = bundles.story(tmp_path / "traces" / "trace-1").write()
    (tmp_path / "history.jsonl").write_text('{"session_id": "a", "ts": 1, "text": "hello"}\n')
    os.mkfifo(tmp_path / "pipe.jsonl")
    for age, path in enumerate([both.write(), bundle / "trace.jsonl", old]):
        os.utime(path, (1000 - age, 1000 - age))
    assert find_sources(tmp_path) == [both.path, bundle, old]
    with pytest.raises(InspectorError, match=r"history\.jsonl is not a session: expected a Codex rollout"):
        find_sources(tmp_path / "history.jsonl")
    assert peek_session(tmp_path / "history.jsonl") is None


def test_a_file_with_a_rollouts_name_and_no_lines_is_refused(tmp_path):
    rollout = story(tmp_path)
    rollout.path.write_bytes(rollout.data().replace(b"\n", b"\r"))
    with pytest.raises(InspectorError, match="is not a session"):
        find_sources(rollout.path)


def test_peeking_reads_only_the_head(tmp_path):
    rollout = story(tmp_path, parent_thread_id="boss")
    rollout.path.write_bytes(rollout.data() + b"damage\n")
    info = peek_session(rollout.path)
    assert (info.thread_id, info.parent_thread, info.cwd) == (THREAD, "boss", "/project")
    assert (info.title, info.started_at) == ("Why does the build fail?", START_MS * 1000)
