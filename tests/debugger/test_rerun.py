import asyncio

import pytest

from inspector.analysis.comparison import compare
from inspector.timeline.breakpoints import Breakpoint, Breakpoints, Trigger, script_digest
from inspector.timeline.debugging import Choice, Decision, Hold, Motion, Phase
from inspector.timeline.mocks import Mock, Mocks
from inspector.timeline.values import Site
from inspector.workbench.control import NewSession, RunScript, Stop
from inspector.workbench.control import debugging as c
from inspector.workbench.control.authoring import SetMocks
from tests.bundles import story
from tests.support import configure_fixture_server, until

FETCH = """const got = await Promise.all([1, 1, 2].map(n => tools.mcp__fx__echo({n})));
store("got", got.map(one => one.mine ?? "real")); text(load("before") + Math.random() + Date.now());"""


@pytest.fixture
def real_calls(home):
    return configure_fixture_server(home)


def differences(bench, session, rerun):
    pairs = compare(bench.reader.recording(session), bench.reader.recording(rerun), right_is_a_part=True)
    return [(pair.left, pair.right, [line.part for line in pair.lines if line.likeness != "same"]) for pair in pairs]


async def test_as_it_is_and_with_an_edited_result(bench, real_calls):
    session = await bench.run("store('before', 'b')", FETCH, "text(load('got'))")
    cell = bench.reader.recording(session).cells[1]
    same = await bench.send(c.Rerun(session, cell.entry.key))
    assert bench.reader.session(same).parent == session
    assert differences(bench, session, same) == [(2, 1, [])]

    results = {cell.calls[1].key: Decision(Choice.ANSWER, '{"mine": "what if"}')}
    edited = await bench.send(c.Rerun(session, cell.entry.key, onward=True, results=results))
    assert bench.cells(edited)[1]["output"] == [{"text": '["real","what if","real"]'}]
    assert differences(bench, session, edited) == [(2, 1, ["result", "store"]), (3, 2, ["output"])]
    assert [one["replay"] for one in await bench.replayed(edited)] == ["same", "same"]
    assert len(real_calls()) == 3


async def test_a_call_with_no_recorded_answer_stops_and_offers(bench, real_calls):
    session = await bench.run("await tools.mcp__fx__echo({n: 0})", "text('later')")
    key = bench.reader.recording(session).cells[0].entry.key
    source = "for (const n of [0, 0, 1, 2]) text(Object.keys(await tools.mcp__fx__echo({n})).includes('content'));"
    rerun = asyncio.create_task(bench.send(c.Rerun(session, key, onward=True, source=source)))
    asked = []
    for decision in (Decision(Choice.ANSWER, "{}"), Decision(Choice.CALL_TOOL), Decision(Choice.END)):
        (held,) = await until(lambda: bench.state().held)
        asked.append((held.preview, len(real_calls())))
        await bench.send(c.Release(held.session, held.id, decision))
    (cell,) = bench.cells(await rerun)
    assert asked == [('{"n":0}', 1), ('{"n":1}', 1), ('{"n":2}', 2)]
    assert (cell["status"], [item["text"] for item in cell["output"]]) == ("terminated", ["true", "false", "true"])
    assert cell["edits"][0]["original"] == "await tools.mcp__fx__echo({n: 0})"
    assert differences(bench, session, held.session) == [
        (1, 1, ["script", "call", "call", "call", "output", "output", "output", "ending"])
    ]


async def test_an_endless_rerun_can_be_stopped(bench):
    session = await bench.run("text(1)")
    key = bench.reader.recording(session).cells[0].entry.key
    rerun = asyncio.create_task(bench.send(c.Rerun(session, key, source="text(2); for (;;);")))
    (job,) = await until(lambda: [job for job in bench.state().jobs if job.session != session])
    await until(lambda: bench.reader.session(job.session).cell_count)
    await bench.send(Stop(job.session))
    await asyncio.wait([rerun])
    await bench.owner.writer.flush()
    assert bench.cells(job.session)[0]["status"] == "terminated"


async def test_a_mocked_or_edited_result_does_not_look_real_in_a_rerun(bench):
    session = await bench.send(NewSession("Mocked"))
    await bench.send(SetMocks(session, Mocks((Mock("a", "1"),), offline=True)))
    await bench.send(RunScript(session, "text(await tools.a({}))"))
    (cell,) = bench.reader.recording(session).cells
    key, results = cell.entry.key, {cell.calls[0].key: Decision(Choice.ANSWER, "3")}
    edited = await bench.send(c.Rerun(session, key, results=results))
    again = await bench.send(c.Rerun(edited, key))
    (call,) = bench.cells(again)[0]["calls"]
    assert [decision["by"] for decision in call["decisions"]] == ["mock"]
    assert (call["result"], call["edits"]) == (3, [{"part": "result", "original": "1", "edited": "3"}])


ADD = "const one = await tools.a({n: 1});\nconst sum = one + 1;\nstore('sum', sum);\ntext(sum);"


async def start_rerun(bench, breakpoint, source=None):
    session = await bench.send(NewSession("Mocked"))
    await bench.send(SetMocks(session, Mocks((Mock("a", "1"),), offline=True)))
    await bench.send(RunScript(session, ADD))
    await bench.send(c.SetBreakpoints(Breakpoints((breakpoint,))))
    key = bench.reader.recording(session).cells[0].entry.key
    return asyncio.create_task(bench.send(c.Rerun(session, key, source=source)))


@pytest.mark.parametrize(
    ("breakpoint", "source", "seen"),
    [
        (Breakpoint(Trigger.STATEMENT, script_digest(ADD), Site(3, 1)), None, "2"),
        (Breakpoint(Trigger.STORE, "sum"), ADD.replace("+ 1", "+ 2"), "3"),
    ],
)
async def test_a_rerun_stops_at_a_breakpoint_in_its_script(bench, breakpoint, source, seen):
    rerun = await start_rerun(bench, breakpoint, source)
    (paused,) = await until(lambda: [one for one in bench.state().debuggers if one.phase == Phase.PAUSED])
    (value,) = await bench.send(c.Evaluate(paused.session, paused.id, 0, "sum", [], 0))
    assert value.text == seen
    assert not rerun.done()
    await bench.send(c.Move(paused.session, paused.id, Motion.CONTINUE, None))
    assert bench.cells(await rerun)[0]["output"] == [{"text": seen}]


@pytest.mark.parametrize(
    ("trigger", "decisions", "output"),
    [
        (Trigger.CALL, {Hold.CALL: Decision(Choice.GO_ON)}, "2"),
        (Trigger.RESULT, {Hold.RESULT: Decision(Choice.ANSWER, "5")}, "6"),
        (
            Trigger.CALL,
            {Hold.CALL: Decision(Choice.GO_ON, '{"n":9}'), Hold.UNANSWERED: Decision(Choice.ANSWER, "9")},
            "10",
        ),
    ],
)
async def test_a_rerun_holds_a_call_at_a_breakpoint(bench, trigger, decisions, output):
    rerun = await start_rerun(bench, Breakpoint(trigger, "tool:a"))
    for hold, decision in decisions.items():
        (held,) = await until(lambda: bench.state().held)
        assert held.hold == hold
        await bench.send(c.Release(held.session, held.id, decision))
    assert bench.cells(await rerun)[0]["output"] == [{"text": output}]


async def test_an_imported_session_is_rerun_as_it_was(bench, tmp_path):
    session = bench.load(story(tmp_path))
    rerun = await bench.send(c.Rerun(session, "call_1", onward=True))

    def answers(session):
        cells = bench.reader.recording(session).cells
        return [[(answer.name, cell.answer(answer)) for answer in cell.answers] for cell in cells]

    assert answers(rerun) == answers(session)
    assert [cell["replay"] for cell in await bench.replayed(rerun)] == ["same"] * 3
