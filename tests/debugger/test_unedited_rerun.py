"""A re-run with no edits equals its origin, whatever the script and the output limit."""

import asyncio
import random
from contextlib import closing
from functools import partial

import pytest
import pytest_asyncio

from inspector.database.connection import Database
from inspector.database.writing.changes import ensure_session
from inspector.gate.gate import SessionContext
from inspector.runtime.session import Options, Runtime
from inspector.timeline.events import now
from inspector.timeline.records import Kind, SessionInfo, new_session_id
from inspector.timeline.values import Origin
from inspector.workbench.control.debugging import Rerun
from inspector.workbench.tools.live import LiveTools
from inspector.workbench.tools.server_pool import ServerPool
from tests.conformance.driver import CASES, configuration, make_workspace
from tests.support import Bench
from tests.tools.search_server import SearchServer

pytestmark = pytest.mark.asyncio(loop_scope="module")

SHORT = [case for case in CASES if not any("pause_ms" in step or "wait" in step for step in case["steps"])]
SAMPLE = {case["id"] for case in random.Random(1).sample(SHORT, 20)}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns")
    toolboxes = ServerPool(folder / "tools.toml", lambda toolbox, status: None)
    with SearchServer() as search, closing(Database(folder)) as database:
        (folder / "tools.toml").write_text(configuration(search.url))
        bench = Bench(database)
        yield bench, toolboxes.get(None, str(folder))
        await bench.close()
    await toolboxes.close()


async def record(parts, folder, steps, limit):
    """Plays the model's part in a new session, and terminates what it leaves running."""
    bench, toolbox = parts
    writer = bench.owner.writer
    info = SessionInfo(new_session_id(), Origin.MANUAL, now(), "Origin")
    stream = writer.stream(await writer.change(partial(ensure_session, info=info)))
    toolbox.cwd = str(make_workspace(folder))
    tools = LiveTools(
        SessionContext(info.id, False, lambda: toolbox.settings, stream.record, None), toolbox, lambda: None
    )
    runtime = Runtime(bench.owner.pool, tools, stream, Options(tool_output_token_limit=limit))
    cell_ids = {}
    for number, step in enumerate(steps):
        if "exec" in step:
            cell_ids[number] = (await runtime.exec(step["exec"])).cell_id
        elif "wait" in step:
            arguments = dict(step["wait"])
            if "cell" in arguments:
                arguments["cell_id"] = cell_ids[arguments.pop("cell")]
            await runtime.wait(arguments)
        else:
            await asyncio.sleep(step["pause_ms"] / 1000)
    runtime.terminate()
    await tools.built_in.close()
    await writer.flush()
    return bench.reader.recording(info.id), info.id


def essence(cell):
    """All that the script did, and all that the model received."""

    def rows(kind):
        return [
            (row.name, row.status, row.header, row.truncated, *map(cell.text, (row.body, row.result, row.error)))
            for row in cell.of(kind)
        ]

    kinds = (Kind.CALL, Kind.OUTPUT, Kind.NOTIFICATION, Kind.STORE_READ, Kind.STORE_WRITE, Kind.ANSWER)
    return {"source": cell.source, "ending": (cell.entry.status, cell.error), **{kind: rows(kind) for kind in kinds}}


async def rerun(parts, session, cell, **edits):
    bench, _ = parts
    async with asyncio.timeout(60):  # it must ask nothing
        made = await bench.send(Rerun(session, cell.entry.key, onward=True, **edits))
    return bench.reader.recording(made).cells


async def assert_equal_from(parts, recording, session, first):
    again = await rerun(parts, session, recording.cells[first])
    assert list(map(essence, again)) == list(map(essence, recording.cells[first:]))


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=case["id"], marks=() if case["id"] in SAMPLE else pytest.mark.slow)
        for case in CASES
        if any("exec" in step for step in case["steps"])
    ],
)
async def test_conformance_case(case, parts, tmp_path):
    dice = random.Random(case["id"])
    recording, session = await record(parts, tmp_path, case["steps"], dice.choice([None, 20, 100]))
    for first in {0, dice.randrange(len(recording.cells))}:
        await assert_equal_from(parts, recording, session, first)


TWO_HALVES = "text('a'.repeat(30000)); yield_control(); await tools.mcp__fx__echo({}); text('b'.repeat(30000));"
HELD_BY_A_PROCESS = "yield_control(); await tools.exec_command({cmd: 'until [ -e go ]; do sleep 0.02; done'});"


@pytest.mark.parametrize(
    ("steps", "limit"),
    [
        ([{"exec": "text('x'.repeat(10000))"}], 100),
        ([{"exec": TWO_HALVES}, {"wait": {"cell": 0}}], None),
        ([{"exec": TWO_HALVES}, {"wait": {"cell": 0, "max_tokens": 9}}], None),
        ([{"exec": "text(1); yield_control(); for (;;);"}, {"wait": {"cell": 0, "terminate": True}}], None),
        ([{"exec": "tools.mcp__fx__sleep({ms: 60000}); yield_control(); await new Promise(() => {})"}], None),
    ],
    ids=["limit", "yield", "budget of a wait", "terminated loop", "terminated call"],
)
async def test_limits_yields_and_terminations(steps, limit, parts, tmp_path):
    await assert_equal_from(parts, *await record(parts, tmp_path, steps, limit), 0)


async def test_overlapping_cells_see_the_store_that_they_saw(parts, tmp_path):
    look = "text(load('k') ?? 'not yet');"
    steps = [
        {"exec": f"store('k', 'late'); {HELD_BY_A_PROCESS}"},
        {"exec": look},
        {"exec": "await tools.exec_command({cmd: 'touch go'})"},
        {"wait": {"cell": 0}},
        {"exec": look},
    ]
    recording, session = await record(parts, tmp_path, steps, None)
    assert [recording.cells[number].received[0].value for number in (1, 3)] == ["not yet", "late"]
    for first in (0, 1):
        await assert_equal_from(parts, recording, session, first)


async def test_an_edited_script_keeps_the_yields_and_limits_that_still_apply(parts, tmp_path):
    recording, session = await record(parts, tmp_path, [{"exec": TWO_HALVES}, {"wait": {"cell": 0}}], None)

    async def answers(source):
        (cell,) = await rerun(parts, session, recording.cells[0], source=source)
        return [(answer.name, answer.status, answer.truncated) for answer in cell.answers]

    assert await answers(f"{TWO_HALVES} // edited") == [("exec", "running", False), ("wait", "completed", False)]
    assert await answers("text(1)") == [("exec", "completed", False)]
    limited = f'// @exec: {{"max_output_tokens": 5}}\n{TWO_HALVES}'
    assert await answers(limited) == [("exec", "running", True), ("wait", "completed", False)]


async def test_cells_after_one_that_an_edit_made_longer_still_see_its_writes(parts, tmp_path):
    recording, session = await record(parts, tmp_path, [{"exec": "store('k', 1)"}, {"exec": "text(load('k'))"}], None)
    source = "await new Promise((done) => setTimeout(done, 3600000)); store('k', 2)"
    slow, later = await rerun(parts, session, recording.cells[0], source=source)
    assert later.received[0].value == "2"
    assert later.entry.at > slow.entry.ended_at
