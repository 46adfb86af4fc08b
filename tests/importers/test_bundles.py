import codecs
import copy
import dataclasses
import json
import os
import random
import shutil
from contextlib import closing

import pytest

from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.database.writing import changes
from inspector.importers.codex import bundle as bundle_reader
from inspector.importers.codex.bundle import _part
from inspector.timeline.events import MessageSent
from inspector.timeline.records import Kind
from inspector.timeline.rows import row_of
from tests.bundles import START_MS, Bundle, story
from tests.support import import_here, shown


@pytest.fixture(params=[1, 3])
def bundle(request, tmp_path):
    return story(tmp_path / "trace", request.param)


def picture(database, thread="thread-1"):
    """All that can be shown of a thread, without the ids that a database hands out."""
    reader = Reader(database)
    session = reader.find_session(thread)
    recording = reader.recording(session.id)
    keys = {entry.id: entry.key for entry in recording.top_level}
    entries = {
        (entry.kind, entry.key): (
            (keys.get(entry.cell), entry.at, entry.ended_at, entry.status, entry.child_count, row_of(entry)),
            [payload and recording.texts[payload.id] for payload in (entry.body, entry.result, entry.error)],
            [entry.details.get(name) for name in ("partial", "returned", "received", "time_zone")],
        )
        for entry in reader.entries(session.id)
    }
    return session.title, session.cwd, session.started_at, session.cell_count, session.failed_count, entries


def forget(database):
    for session in Reader(database).sessions():
        with database.writing() as connection:
            changes.delete_session(connection, session.id, database.owners)


def whole(database, *folders):
    import_here(database, *folders)
    seen = picture(database)
    forget(database)
    return seen


def test_a_bundle_becomes_cells_calls_and_messages(bundle, database, reader):
    imported = import_here(database, bundle.write())
    session = shown(database, "thread-1")
    assert (imported.sessions, imported.warnings) == ([session["id"]], [])
    assert (session["title"], session["cwd"]) == ("Why does the build fail?", "/project")
    first, second, third = session["cells"]
    assert first["calls"][0]["result"] == {"output": "no rule for 한글.o", "exit_code": 2}
    assert second["source"].startswith("// @exec:")
    assert (second["output"], second["notifications"]) == ([{"text": "asking"}, {"text": "7"}], ["slow"])
    assert second["calls"][0]["tool"] == "mcp__tracker__search"
    assert (third["status"], third["error"], third["calls"][0]["outcome"]) == ("failed", "bad patch", "rejected")
    kinds = [row.kind for row in reader.outline(session["id"])]
    assert kinds == ["turn", "message", "cell", "cell", "cell", "message"]


def test_importing_again_adds_nothing(bundle, database, reader):
    first = import_here(database, bundle.write())
    before = reader.sessions(), reader.entries(first.sessions[0])
    assert import_here(database, bundle.folder, bundle.folder / "trace.jsonl") == first
    assert (reader.sessions(), reader.entries(first.sessions[0])) == before


@pytest.mark.slow
def test_cut_anywhere_and_completed_later(bundle, database, monkeypatch):
    monkeypatch.setattr(bundle_reader, "_BATCH_LINES", 9)
    wanted, dice = whole(database, bundle.write()), random.Random(1)
    files = sorted(path for path in bundle.folder.rglob("*") if path.is_file())
    for _ in range(25):
        for _ in range(2):
            for path in [bundle.folder / "trace.jsonl", *dice.sample(files, dice.choice([0, 0, 1, 2]))]:
                os.truncate(path, dice.randint(0, path.stat().st_size))
            import_here(database, bundle.folder)
            bundle.write()
        import_here(database, bundle.folder)
        assert picture(database) == wanted
        forget(database)


@pytest.mark.slow
def test_each_body_lost_and_then_restored(bundle, database, monkeypatch):
    monkeypatch.setattr(bundle_reader, "_BATCH_LINES", 9)
    wanted, bodies, warned = whole(database, bundle.write()), bundle.bodies, 0
    for lost in bodies:
        shutil.rmtree(bundle.folder)
        bundle.bodies = {number: body for number, body in bodies.items() if number != lost}
        warned += bool(import_here(database, bundle.write()).warnings)
        bundle.bodies = bodies
        import_here(database, bundle.write())
        assert picture(database) == wanted, bodies[lost]
        forget(database)
    assert warned > len(bodies) / 2


@pytest.mark.parametrize("damage", [None, b"", b"\x28\xb5\x2f\xfd garbage"])
def test_without_its_bodies_a_bundle_still_gives_scripts_and_calls(bundle, database, damage):
    wanted = whole(database, bundle.write())
    for path in (bundle.folder / "payloads").iterdir():
        path.unlink() if damage is None else path.write_bytes(damage)
    imported = import_here(database, bundle.folder)
    assert imported.errors == []
    assert "trace.jsonl:2: its metadata_payload cannot be read" in imported.warnings[0]
    cells = shown(database, "thread-1")["cells"]
    assert [cell["status"] for cell in cells] == ["completed", "completed", "failed"]
    assert [(call["tool"], call["arguments"], call["result"]) for call in cells[1]["calls"]] == [
        ("mcp__tracker__search", None, None)
    ]
    import_here(database, bundle.write())
    assert picture(database) == wanted


def test_a_damaged_copy_takes_nothing_away(bundle, database):
    import_here(database, bundle.write())
    before = shown(database, "thread-1")
    shutil.rmtree(bundle.folder / "payloads")
    import_here(database, bundle.folder)
    assert shown(database, "thread-1") == before


RESAVED = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
    "no last line end": bytes.rstrip,
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_trace_saved_by_an_editor(bundle, database, form):
    wanted, trace = whole(database, bundle.write()), bundle.folder / "trace.jsonl"
    trace.write_bytes(RESAVED[form](trace.read_bytes()))
    assert import_here(database, bundle.folder).warnings == []
    assert picture(database) == wanted


@pytest.mark.parametrize(
    "line", [b"{half", b"[1]", b"\xff\x00\xfe", b"{}", b"[" * 100_000, b'{"a": NaN}', None], ids=range(7)
)
def test_a_damaged_or_repeated_line_is_skipped_with_its_number(bundle, database, line):
    wanted, trace = whole(database, bundle.write()), bundle.folder / "trace.jsonl"
    lines = trace.read_bytes().split(b"\n")
    trace.write_bytes(b"\n".join([*lines[:7], line or lines[6], *lines[7:]]))
    (warning,) = import_here(database, bundle.folder).warnings
    assert warning.startswith(f"{trace}:8: skipped")
    assert picture(database) == wanted


ODD = [None, True, -1, 2**70, 1.5, "", "x", "\ud800\0", "tool-" + "9" * 5000, [], [None], [{}], {}, {"type": []}]


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


@pytest.mark.slow
def test_wrong_types_never_crash(bundle, database, reader):
    dice, original = random.Random(2), json.dumps([bundle.lines, bundle.bodies])
    for _ in range(120):
        bundle.lines, bundle.bodies = json.loads(original)
        for holder, key in dice.sample(list(places([bundle.lines, bundle.bodies]))[1:], 25):
            if holder is not bundle.lines and isinstance(holder, dict | list) and holder[key] is not bundle.bodies:
                holder[key] = copy.deepcopy(dice.choice(ODD))
        imported = import_here(database, bundle.write())
        assert imported.sessions or imported.errors
        for session in imported.sessions:
            assert json.dumps(shown(database, session), allow_nan=False)
            assert all(row_of(entry) for entry in reader.entries(session))
        forget(database)


@pytest.mark.parametrize("value", ["1e999", "[" * 900 + "]" * 900, "9" * 5000], ids=["huge", "deep", "long"])
def test_a_value_that_cannot_be_kept_is_unknown(tmp_path, database, value):
    bundle = Bundle(tmp_path, schema=1)
    call = bundle.exec("await tools.x({})").call("x", {}).resolve(1)
    (bundle.write() / call.result["path"]).write_text(f'{{"value": {value}}}')
    assert import_here(database, tmp_path).warnings
    assert shown(database, "thread-1")["cells"][0]["calls"][0]["result"] is None


@pytest.mark.parametrize("way", ["relative", "absolute", "link", "loop", "pipe"])
def test_only_plain_files_inside_the_bundle_are_read(tmp_path, database, way):
    outside = tmp_path / "outside.json"
    outside.write_text('{"value": "private"}')
    bundle = Bundle(tmp_path / "trace", schema=1)
    call = bundle.exec("await tools.x({})").call("x", {}).resolve(1)
    call.result["path"] = {"relative": "../outside.json", "absolute": str(outside)}.get(way, way)
    folder = bundle.write()
    (folder / "link").symlink_to(outside)
    (folder / "loop").symlink_to("loop")
    os.mkfifo(folder / "pipe")
    (warning,) = import_here(database, folder).warnings
    assert "result_payload cannot be read" in warning
    assert shown(database, "thread-1")["cells"][0]["calls"][0]["result"] is None


def test_an_unknown_schema_is_refused(tmp_path, database, reader):
    (error,) = import_here(database, story(tmp_path, schema=4).write()).errors
    assert "trace schema 4" in error
    assert reader.sessions() == []


def test_a_folder_is_searched_and_linked_bundles_count(tmp_path, database):
    story(tmp_path / "all" / "deep" / "a", thread="a").write()
    (tmp_path / "all" / "b").symlink_to(story(tmp_path / "b", thread="b").write())
    (tmp_path / "all" / "circle").symlink_to(tmp_path / "all")
    imported = import_here(database, tmp_path / "all")
    assert (len(imported.sessions), imported.errors) == (2, [])


def resumed(tmp_path, schema):
    first = story(tmp_path / "first", schema)
    second = Bundle(tmp_path / "second", schema, at_ms=START_MS + 60_000, resumes=first)
    second.user("Go on")
    second.exec('text(load("log") ?? "gone")').complete("gone")
    return first.write(), second.write()


@pytest.mark.parametrize("schema", [1, 3])
def test_a_resumed_thread_is_the_same_in_either_order(tmp_path, database, reader, schema):
    first, second = resumed(tmp_path, schema)
    wanted = whole(database, first, second)
    (session,) = import_here(database, second, first).sessions
    assert picture(database) == wanted
    assert reader.session(session).title == "Why does the build fail?"
    assert [row.kind for row in reader.outline(session)][-4:] == [Kind.RESTART, Kind.TURN, Kind.MESSAGE, Kind.CELL]


def test_an_import_keeps_the_users_title(tmp_path, database, reader):
    first, second = resumed(tmp_path, 3)
    (session,) = import_here(database, second).sessions
    with database.writing() as connection:
        changes.rename_session(connection, session, "Mine")
    import_here(database, first, second)
    assert reader.session(session).title == "Mine"


def test_a_refused_exec_and_identical_notifications(bundle, database):
    bundle.refuse('// @exec: {"nope": 1}\ntext(1)', "unknown key")
    cell = bundle.exec('notify("same"); notify("same")')
    cell.notify("same")
    cell.notify("same")
    cell.complete()
    bundle.say("Done")
    bundle.say("Really")
    import_here(database, bundle.write())
    refused, notifying = shown(database, "thread-1")["cells"][-2:]
    assert (refused["status"], refused["error"], refused["output"]) == ("rejected", "unknown key", [])
    assert notifying["notifications"] == ["same", "same"]


def test_only_a_named_import_brings_a_deleted_session_back(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(story(tmp_path / "codex" / "trace").write().parent))
    with closing(Database(tmp_path / "home")) as database:
        assert len(import_here(database).sessions) == 1
        forget(database)
        assert import_here(database).sessions == []
        assert len(import_here(database, tmp_path / "codex").sessions) == 1


def test_an_events_place_in_the_log_survives_a_new_field():
    fields = [("key", str), ("role", str), ("text", str), ("added", bool, False)]
    later = dataclasses.make_dataclass("MessageSent", fields)
    assert _part(0, later("k", "user", "hi")) == _part(0, MessageSent("k", "user", "hi"))
    assert _part(0, later("k", "user", "hi")) != _part(0, MessageSent("k", "user", "ho"))
