import asyncio
import json
import random
from pathlib import Path

import pytest

from inspector.database.format import zstd
from inspector.errors import Cancelled, InspectorError
from inspector.timeline.records import Kind
from inspector.workbench.control import CancelJob, NewSession, RunScript
from inspector.workbench.control.files import Delete, Rename
from inspector.workbench.control.replays import PlanRerun, Replay
from inspector.workbench.control.review import ReviewSession
from tests.debugger.test_recorded_stepping import Recorded
from tests.dialects.logs import EXECUTIONS, TRANSCRIPT
from tests.reviewing import Sitting
from tests.rollouts import Rollout
from tests.support import import_here, shown, until

FORMAT_1 = Path(__file__).with_name("format_1.inspector")
TOKEN = "ghp_" + "a1B2c3" * 6
DOCUMENTS = {"odd": {"text": "nul \0, 한글", "big": 2**53 + 1}, "env": {"output": f"GH={TOKEN}\n"}}
SCRIPTS = (
    'store("odd", await tools.mcp__s__get({name: "odd"}));\nnotify("got it"); text(Math.random() + Date.now())',
    'await new Promise((done) => setTimeout(done, 1));\ntext(load("odd").text); text("\\ud83d"); null.x',
)


def comparable(database, session):
    """`show --json` with each id as a place. A parent that did not travel is unknown."""
    whole = shown(database, session) | {"id": None, "parent": None}
    places = {cell["id"]: place for place, cell in enumerate(whole["cells"])}
    calls = [call for cell in whole["cells"] for call in cell["calls"]]
    for one in (*whole["cells"], *calls, *whole["direct_calls"], *whole["unattributed_calls"]):
        one |= {"id": None, "candidates": [places[cell] for cell in one.get("candidates", ())]}
    return json.dumps(whole)


def dump(database):
    with database.reading() as connection:
        return list(connection.connection.driver_connection.iterdump())


@pytest.mark.slow
async def test_every_sample_and_real_session_makes_the_round_trip(database, elsewhere, export, samples, real):
    sessions = import_here(database, samples, real).sessions
    assert len(sessions) >= 20
    for session in sessions:
        imported = import_here(elsewhere.database, await export(session, mask=False))
        assert (imported.errors, imported.warnings) == ([], [])
        assert comparable(elsewhere.database, *imported.sessions) == comparable(database, session)


async def test_rollouts_alone_and_other_vendors_logs_make_it_too(database, elsewhere, export, samples, tmp_path):
    for name, log in {"anthropic.json": TRANSCRIPT, "cloudflare.json": EXECUTIONS}.items():
        (tmp_path / name).write_text(json.dumps(log))
    sessions = import_here(database, *samples.glob("*/*/rollout-*.jsonl"), tmp_path).sessions
    assert {shown(database, one)["origin"] for one in sessions} == {"codex-rollout", "anthropic", "cloudflare"}
    for session in sessions:
        [copy] = import_here(elsewhere.database, await export(session, mask=False)).sessions
        assert comparable(elsewhere.database, copy) == comparable(database, session)


async def test_it_can_be_replayed_and_stepped_there(bench, elsewhere, export):
    session = (await Sitting.begin(bench, DOCUMENTS, *SCRIPTS)).session
    await bench.send(Rename(session, "이름 바꿈"))
    [copy] = import_here(elsewhere.database, await export(session)).sessions
    assert comparable(elsewhere.database, copy) == comparable(bench.database, session)
    assert [cell["replay"] for cell in await elsewhere.replayed(copy)] == ["same", "same"]
    stepping = Recorded(elsewhere, copy, 1)
    assert (await stepping.start()).startswith("await new Promise")
    assert await stepping.go("over") == 'text(load("odd").text);'
    assert "한글" in await stepping.value('load("odd").text')


async def test_a_replay_keeps_its_verdicts_and_finds_its_origin(bench, elsewhere, export):
    session = await bench.run("text(1)")
    replay = await bench.send(Replay(session))
    copies = [import_here(elsewhere.database, await export(one)).sessions[0] for one in (session, replay)]
    assert comparable(elsewhere.database, copies[1]) == comparable(bench.database, replay)
    assert elsewhere.reader.session(copies[1]).parent == copies[0]


async def test_it_chooses_neither_tools_nor_a_directory(bench, elsewhere, export, tmp_path):
    (config := tmp_path / "own.toml").write_text("")
    session = await bench.run("text(1)", session=await bench.send(NewSession("Mine", str(config), str(tmp_path))))
    path = await export(session)
    assert b"own.toml" not in zstd.decompress(path.read_bytes())
    [copy] = import_here(elsewhere.database, path).sessions
    [cell] = elsewhere.reader.entries(copy, [Kind.CELL])
    assert (await elsewhere.send(PlanRerun(copy, cell.key))).cwd == str(Path.cwd())
    with pytest.raises(InspectorError, match="cannot be added"):
        await elsewhere.send(RunScript(copy, "text(2)"))


async def test_importing_again_adds_only_what_is_new(bench, elsewhere, export):
    session = await bench.run("text(1)")
    first = await export(session, "first.inspector")
    later = await export(await bench.run("text(2)", session=session), "later.inspector")
    copies = {import_here(elsewhere.database, path).sessions[0] for path in (first, later, first, later.parent)}
    assert [cell["source"] for cell in elsewhere.cells(*copies)] == ["text(1)", "text(2)"]
    await elsewhere.send(Delete(*copies))
    assert len(elsewhere.cells(*import_here(elsewhere.database, first).sessions)) == 1
    assert import_here(bench.database, first).sessions == [session]
    assert bench.reader.session(session).takes_scripts


async def test_a_masked_file_is_marked_and_never_mixed_with_its_original(bench, elsewhere, export, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.exec(f'text("{TOKEN}")').complete(TOKEN)
    [session] = import_here(bench.database, rollout.write()).sessions
    before, path = comparable(bench.database, session), await export(session)
    assert export.last.secrets == 1
    assert TOKEN.encode() not in zstd.decompress(path.read_bytes())

    imported = import_here(bench.database, path)
    assert "masked, so a replay may differ" in imported.warnings[0]
    assert import_here(bench.database, path).sessions == imported.sessions != [session]
    assert comparable(bench.database, session) == before
    again = await export(*imported.sessions, "again.inspector", mask=False)
    assert "masked" in import_here(bench.database, again).warnings[0]

    [copy] = import_here(elsewhere.database, path).sessions
    masked = shown(elsewhere.database, copy)
    assert (masked["masked"], masked["thread_id"]) == (True, bench.reader.session(session).thread_id)
    assert masked["cells"][0]["output"] == [{"text": "MASKED_1_".ljust(len(TOKEN), "x")}]
    assert import_here(elsewhere.database, rollout.write()).sessions == [copy]
    assert elsewhere.cells(copy)[0]["output"] == [{"text": TOKEN}]


async def test_a_secret_that_a_script_passes_on_replays_the_same(bench, elsewhere, export):
    script = 'const t = (await tools.read({name: "env"})).output.slice(3, -1); await tools.mcp__s__send({t}); text(t)'
    session = (await Sitting.begin(bench, DOCUMENTS, script, f'store("t", "{TOKEN}"); null.x')).session
    [copy] = import_here(elsewhere.database, await export(session)).sessions
    assert [cell["replay"] for cell in await elsewhere.replayed(copy)] == ["same", "same"]


def edited(change):
    def edit(data):
        records = [json.loads(line) for line in zstd.decompress(data).splitlines()]
        change(records, {record["event"]: record for record in records if "event" in record})
        return "".join(json.dumps(record) + "\n" for record in records).encode()

    return edit


DAMAGE = [
    (lambda data: b"", "does not begin as one"),
    (lambda data: b"\x89PNG" * 99, "does not begin as one"),
    (lambda data: data[:-1], "damaged or cut short"),
    (lambda data: data[: len(data) // 2], "damaged or cut short"),
    (lambda data: data + data, "more after its end"),
    (edited(lambda records, _: records[0].update(version=3)), "newer Code Mode Inspector: its format is 3"),
    (edited(lambda records, _: records[0]["session"].update(origin="<x>")), "line 1: Expected `str` matching regex"),
    (edited(lambda records, _: records.pop()), "cut short"),
    (edited(lambda records, _: records.pop(-2)), "not the number"),
    (edited(lambda _, of: of["CellEnded"].update(event="Novel")), "newer .* unknown type Novel"),
    (edited(lambda _, of: of["CellEnded"].update(at=1 << 70)), r"\$\.at"),
    (edited(lambda _, of: of["CellEnded"]["fields"].update(cell="\ud800")), "not valid Unicode"),
    (edited(lambda _, of: of["CellStarted"]["fields"].update(dialect="lua")), "newer .* unknown dialect lua"),
    (edited(lambda _, of: of["CellStarted"]["fields"].update(catalog=9)), "Expected `int`"),
    (edited(lambda _, of: of["CallEnded"]["fields"].update(result="{")), "damaged at line"),
    (edited(lambda _, of: of["CallEnded"]["fields"].update(result="[" * 300 + "]" * 300)), "too deeply"),
    (edited(lambda _, of: of["Answered"]["fields"].update(items='[{"html": "x"}]')), "Invalid enum value"),
]


async def test_a_damaged_or_newer_file_is_refused_and_changes_nothing(bench, tmp_path):
    await bench.run("text(1)")
    await bench.owner.writer.flush()
    before, path, data = dump(bench.database), tmp_path / "bad.inspector", FORMAT_1.read_bytes()
    seeded = random.Random(1)
    flips = [
        (lambda data, at=at: data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :], "damaged")
        for at in seeded.sample(range(6, len(data)), 40)
    ]
    for damage, cause in DAMAGE + flips:
        path.write_bytes(damage(data))
        imported = import_here(bench.database, path)
        assert imported.sessions == []
        with pytest.raises(InspectorError, match=f"bad.inspector .*{cause}"):
            raise InspectorError(*imported.errors)
    assert dump(bench.database) == before


@pytest.mark.parametrize("change", [lambda tool: tool.update(novel=1), lambda tool: tool.pop("description")])
async def test_a_catalog_with_other_fields_still_replays(bench, tmp_path, change):
    def change_catalogs(records, _):
        for record in filter(lambda record: "catalog" in record, records):
            tools = json.loads(record["catalog"])
            change(tools[0])
            record["catalog"] = json.dumps(tools)

    (path := tmp_path / "other.inspector").write_bytes(edited(change_catalogs)(FORMAT_1.read_bytes()))
    [session] = import_here(bench.database, path).sessions
    assert [cell["replay"] for cell in await bench.replayed(session)] == ["same", "same"]


async def test_format_1_still_opens_under_any_name(bench, tmp_path):
    (path := tmp_path / "attachment.bin").write_bytes(FORMAT_1.read_bytes())
    [session] = import_here(bench.database, path).sessions
    assert bench.reader.session(session).title == "Format 1"
    first, second = bench.cells(session)
    assert first["calls"][0]["result"] == DOCUMENTS["odd"]
    assert first["notifications"] == ["got it"]
    assert (second["status"], second["output"][0]) == ("failed", {"text": "nul \0, 한글"})
    assert [cell["replay"] for cell in await bench.replayed(session)] == ["same", "same"]
    assert [found.kind for found in (await bench.send(ReviewSession(session))).findings] == [
        "number-rounded",
        "cell-failed",
    ]


def test_its_plain_lines_import_after_an_editor_has_saved_them(database, tmp_path):
    lines = (
        json.dumps(json.loads(line), sort_keys=True) for line in zstd.decompress(FORMAT_1.read_bytes()).splitlines()
    )
    (path := tmp_path / "edited.jsonl").write_text("\r\n".join(lines).replace("got it", "cut out"), "utf-8-sig")
    assert shown(database, *import_here(database, path).sessions)["cells"][0]["notifications"] == ["cut out"]


async def test_an_export_is_whole_or_absent(bench, export, tmp_path, home):
    session = await bench.run("text(1)")
    (folder := tmp_path / "folder.html").mkdir()
    (tmp_path / "link.html").symlink_to(bench.database.path)
    refusals = {"folder.html": "is a folder", "no/such.html": "No such file", "link.html": "inspector's database"}
    for name, cause in refusals.items():
        with pytest.raises(InspectorError, match=cause):
            await export(session, name)

    (kept := folder / "kept.inspector").write_text("the old file")
    exporting = asyncio.create_task(export(session, kept, apart=True))
    await until(lambda: len(list(folder.iterdir())) == 2)
    await bench.send(CancelJob(bench.state().jobs[0].id))
    with pytest.raises(Cancelled):
        await exporting
    assert [(path, path.read_text()) for path in folder.iterdir()] == [(kept, "the old file")]
    assert (await export(session, kept)).stat().st_mode & 0o777 == 0o600
