"""What users get from a rollout whose results were recovered."""

import json
import sqlite3
from contextlib import closing

import pytest

from inspector.analysis.commands import commands_of
from inspector.analysis.comparison import compare
from inspector.api import Inspector
from inspector.timeline.debugging import Choice, Decision
from inspector.timeline.records import Kind
from inspector.workbench.control import debugging as c
from inspector.workbench.control.replays import Rebuild
from inspector.workbench.features import rebuild
from tests.debugger.test_recorded_stepping import Recorded
from tests.rollouts import Rollout
from tests.support import import_here

RUN = 'const r = await tools.exec_command({cmd: "make"});\n'
BOTH = 'const [a, b] = await Promise.all(["ls", "pwd"].map((cmd) => tools.exec_command({cmd})));\n'
WHOLE = {"chunk_id": "a1", "wall_time_seconds": 0.5, "exit_code": 2, "original_token_count": 1, "output": 'a"\n'}
UNCOUNTED = {name: value for name, value in WHOLE.items() if name != "original_token_count"}
CUT = "Warning: truncated output (original token count: 99)\nTotal output lines: 1\n\n"


@pytest.fixture
def rollout(tmp_path):
    rollout = Rollout(tmp_path)
    rollout.user("Go")
    return rollout


async def rebuilt(bench, rollout):
    session = import_here(bench.database, rollout.write()).sessions[0]
    await bench.send(Rebuild(session))
    return session


CASES = [
    (RUN + "text(r.output)", ["ok\n"], [{"output": "ok\n"}]),
    (RUN + "text(r.output)", [], [{"output": ""}]),
    (RUN + "text(JSON.stringify(r, null, 2))", [json.dumps(WHOLE, indent=2)], [WHOLE]),
    (RUN + "text(r.output); if (r.session_id) text(r.session_id)", ["a", "7"], [{"session_id": 7, "output": "a"}]),
    (RUN + "text(r.exit_code === 0 ? r.output : 'failed')", ["a"], [{"exit_code": 0, "output": "a"}]),
    (RUN + "if (r.exit_code) text('failed'); else text(r.output)", ["a"], [{"output": "a"}]),  # or it still runs
    (RUN + "if (r.exit_code) text('failed'); else text(r.output)", ["failed"], [None]),
    (RUN + "text(r.output.slice(0, 90))", ["short"], [{"output": "short"}]),
    (RUN + "text(r.output.slice(0, 5))", ["short"], [None]),
    (RUN + "text(r.output.trim())", ["a"], [None]),
    (BOTH + "text(`${a.output}\\n--\\n${b.output}`)", ["1\n--\n2"], [{"output": "1"}, {"output": "2"}]),
    (BOTH + "text(`${a.output}\\n--\\n${b.output}`)", ["1\n--\n2\n--\n3"], [None, None]),
    (BOTH + "text(a.output); text(b.output)", ["which?"], [None, None]),
    ("text(await tools.web__run({}))", ["found"], ["found"]),
    ("await tools.update_plan({plan: []})", [], [{}]),
    ("tools.update_plan({plan: []}); await tools.web__run({})", [], [None, None]),
    (RUN + "text(r)", [json.dumps(UNCOUNTED, separators=(",", ":"))], [UNCOUNTED]),
    (RUN + "text({0: 'ok', 2: 'usage'}[r.exit_code] ?? r.output)", ["usage"], [None]),
    (RUN + "text(['ok', 'none', 'usage'][r.exit_code] ?? r.output)", ["usage"], [None]),
    (RUN + "const USAGE = 2; text(r.exit_code === USAGE ? 'usage' : r.output)", ["usage"], [None]),
    (RUN + "const job = {want: 'ok'}; text(r.output === job.want ? 'fine' : r.output)", ["fine"], [None]),
    (RUN + "text(r.output['toUpperCase']())", ["OK"], [None]),
    (BOTH + "text([a.output, b.output].sort().join('|'))", ["1|2"], [None, None]),
]


async def test_only_what_the_output_settles_is_recovered(bench, rollout):
    for source, printed, _ in CASES:
        rollout.exec(source).complete(*printed)
    session = await rebuilt(bench, rollout)
    replayed = await bench.replayed(session)
    for cells in (bench.cells(session), replayed):
        assert [[call["result"] for call in cell["calls"]] for cell in cells] == [results for *_, results in CASES]
        first = cells[0]["calls"][0]
        assert (first["recovered"], first["partial"], first["outcome"]) == (["output"], ["result"], "resolved")
        assert (cells[2]["calls"][0]["recovered"], cells[2]["calls"][0]["partial"]) == (list(WHOLE), [])
        assert cells[9]["calls"][0]["fragments"] == {"output": "a"}
        assert cells[13]["calls"][0]["recovered"] == [""]
    assert {(cell["replay"], cell["replay_basis"]) for cell in replayed} == {("same", "recovered")}


async def test_a_cut_field_is_partial_and_a_failed_recovery_is_incomplete(bench, rollout):
    cut = json.dumps(WHOLE | {"output": "aaaa…90 tokens truncated…zzzz"}, separators=(",", ":"), ensure_ascii=False)
    rollout.exec('// @exec: {"max_output_tokens": 20}\n' + RUN + "text(r)").complete(CUT + cut)
    rollout.exec(RUN + "text(r)").complete("no result looks like this")
    first, second = await bench.replayed(await rebuilt(bench, rollout))
    (call,) = first["calls"]
    assert (call["result"]["exit_code"], "output" in call["result"]) == (2, False)
    assert call["fragments"] == {"output": "aaaa…90 tokens truncated…zzzz"}
    assert (first["replay"], second["replay"], second["calls"][0]["result"]) == ("incomplete", "incomplete", None)


async def test_a_cut_is_the_cells_own_also_where_masking_has_shortened_the_text(bench, rollout):
    def cut(kept, lost):
        return f"{CUT.replace('99', '13000')}{'a' * kept}…{lost} tokens truncated…{'z' * kept}"

    printed = [cut(19_500, 3000), cut(19_000, 3500)]  # by the cell's 10,000 tokens, and by the command's 9,500
    for text in printed:
        rollout.exec(RUN + "text(r.output)").complete(text)
    by_cell, by_command = (cell["calls"][0] for cell in bench.cells(await rebuilt(bench, rollout)))
    assert (by_cell["result"], by_cell["fragments"]) == (None, {"output": printed[0].partition("\n\n")[2]})
    assert by_command["result"] == {"output": printed[1]}


@pytest.mark.parametrize("value", ["+r.output", "r.output * 1", "isNaN(r.output)", "Object.is(r.exit_code, 0)"])
async def test_a_value_that_two_probes_share_is_not_taken_for_the_true_one(bench, rollout, value):
    rollout.exec(RUN + f"store('value', {value}); text('done')").complete("done")
    (write,) = bench.reader.entries(await rebuilt(bench, rollout), [Kind.STORE_WRITE])
    assert write.body is None


async def test_nothing_that_comes_from_an_unknown_field_is_kept(bench, rollout):
    rest = "store('code', r.exit_code); store('text', r.output); store('n', 1); text(r.output);"
    rollout.exec(RUN + rest + "await tools.write_stdin({chars: r.chunk_id})").complete("ok")
    rollout.exec("text(load('text'))").complete("ok")
    rollout.exec("text(load('code'))").complete("0")
    session = await rebuilt(bench, rollout)
    writes = bench.reader.entries(session, [Kind.STORE_WRITE])
    assert {write.name: bench.reader.text(write.body) for write in writes} == {"code": None, "text": None, "n": "1"}
    replayed = await bench.replayed(session)
    assert replayed[0]["calls"][1]["arguments"] in (None, {})
    assert [cell["replay"] for cell in replayed] == ["same", "incomplete", "incomplete"]


async def test_the_debugger_shows_unknown_fields_as_unknown(bench, rollout):
    source = RUN + "const said = r.output;\ntext(said);\nconst code = r.exit_code;\ntext('done');"
    rollout.exec(source).complete("ok", "done")
    debug = Recorded(bench, import_here(bench.database, rollout.write()).sessions[0])
    await debug.start()
    await debug.go("over")
    assert await debug.go("over") == "text(said);"
    assert "recovered" in debug.state.notes[0]
    values = [await debug.value(code) for code in ("said", "r.exit_code", "r.exit_code + 1", "JSON.stringify(r)")]
    assert values == ['"ok"', "unknown", "unknown", "unknown"]
    assert (await debug.value("r")).startswith('{output: "ok", chunk_id: unknown,')
    assert await debug.go("continue") is None
    assert debug.state.headline == "Here the script reads exit_code in the result of exec_command, which is unknown"
    assert await debug.go("back") == "const code = r.exit_code;"


async def test_a_rerun_uses_recovered_results_and_says_where_they_end(bench, rollout):
    source = "for (const cmd of ['ls', 'pwd']) { const r = await tools.exec_command({cmd}); text(cmd + r.output); }"
    rollout.exec(source).complete("ls1", "pwd2")
    session = import_here(bench.database, rollout.write()).sessions[0]
    key = bench.reader.recording(session).cells[0].entry.key

    def lines(other):
        (pair,) = compare(bench.reader.recording(session), bench.reader.recording(other))
        return pair.lines

    same = await bench.send(c.Rerun(session, key))
    assert {line.likeness for line in lines(same)} == {"same"}
    assert [line.right.label for line in lines(same) if line.part == "result"][1] == 'recovered: {"output":"2"}'
    assert [cell["replay"] for cell in await bench.replayed(same)] == ["same"]

    edited = await bench.send(c.Rerun(session, key, source=source.replace("cmd + r.output", "[r.output, r.exit_code]")))
    assert bench.cells(edited)[0]["output"] == [{"text": '["1",null]'}, {"text": '["2",null]'}]
    problems = bench.reader.entries(edited, [Kind.PROBLEM])
    assert ["does not settle exit_code" in problem.label for problem in problems] == [True, True]

    second = bench.reader.recording(session).cells[0].calls[1]
    changed = await bench.send(c.Rerun(session, key, results={second.key: Decision(Choice.ANSWER, '{"output": "!"}')}))
    assert bench.cells(changed)[0]["output"] == [{"text": "ls1"}, {"text": "pwd!"}]


async def test_a_later_record_wins_and_the_process_keeps_its_exit_code(bench, tmp_path):
    rollout = Rollout(tmp_path, paginated=True)
    rollout.user("Go")
    rollout.exec(RUN + "text(r.output); text(r.session_id)").complete("first", "7")
    session = await rebuilt(bench, rollout)
    assert bench.cells(session)[0]["calls"][0]["result"] == {"session_id": 7, "output": "first"}
    rollout.pause(20_000)
    rollout.command("make", "first and last", exit_code=3, took_ms=20_003)
    await rebuilt(bench, rollout)
    (cell,) = bench.reader.recording(session).cells
    (call,) = cell.calls
    assert list(call.recovered) == ["session_id", "output"]
    (command,) = commands_of(bench.reader.recording(session))
    assert (command.exit_code, command.output) == (3, "first and last")


def test_commands_recover_first_also_when_the_database_is_locked(home, rollout, tmp_path, monkeypatch):
    monkeypatch.setattr(rebuild, "_LOCK_SECONDS", 0.01)
    url = "https://example.com/releases/2026/archive.tar.gz"
    rollout.exec(RUN + "store('url', r.output); text(JSON.stringify(r))").complete(
        json.dumps(WHOLE | {"output": url}, separators=(",", ":"))
    )
    rollout.exec("text((await tools.exec_command({cmd: `curl ${load('url')}`})).output)").complete("saved")

    def seen(inspector, session):
        calls = [cell["calls"][0] for cell in inspector.show(session)["cells"]]
        return (
            [(call["arguments"], call["result"], call["recovered"], call["partial"]) for call in calls],
            [(command["cmd"], command["exit_code"]) for command in inspector.commands(session)],
            [flow["text"] for flow in inspector.flows(session)],
        )

    with Inspector(home) as inspector:
        (session,) = inspector.import_(rollout.write())["sessions"]
        with closing(sqlite3.connect(home / "sessions.sqlite")) as other:
            other.execute("BEGIN IMMEDIATE")
            in_memory = seen(inspector, session)
            assert not inspector.reader.session(session).rebuilt
        assert seen(inspector, session) == in_memory
        assert in_memory[1:] == ([("make", 2), (f"curl {url}", None)], [url])
        inspector.export(session, tmp_path / "session.inspector")
    with Inspector(tmp_path / "other") as inspector:
        (copy,) = inspector.import_(tmp_path / "session.inspector")["sessions"]
        assert seen(inspector, copy) == in_memory
        inspector.export(inspector.replay(copy)["id"], tmp_path / "replay.inspector")
    with Inspector(tmp_path / "third") as inspector:
        (copy,) = inspector.import_(tmp_path / "replay.inspector")["sessions"]
        assert seen(inspector, copy)[0] == in_memory[0]
