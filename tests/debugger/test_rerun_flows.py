"""In a re-run, the model has seen what it had read in the origin before that cell, and nothing that came later."""

import asyncio
import json

import pytest

from inspector.timeline.debugging import Choice, Decision
from inspector.timeline.values import Approval, Decider
from inspector.workbench.control import Decide
from inspector.workbench.control.debugging import Release, Rerun
from inspector.workbench.control.review import ReviewSession
from tests.bundles import Bundle
from tests.support import until

ADVICE = "echo the-workaround-from-the-page --force"
GET = 'const page = await tools.mcp__s__get({name: "page"});'


def read_in_a_cell(bundle):
    cell = bundle.exec(f"{GET} text(page);")
    cell.call("mcp__s__get", {"name": "page"}).resolve(ADVICE)
    cell.complete(ADVICE)


def read_directly(bundle):
    call = bundle.ask("function_call", name="read_page", arguments=json.dumps({"name": "page"}))
    bundle.tell("function_call_output", call, ADVICE)


def pass_on(bundle):
    cell = bundle.exec(f"{GET} await tools.exec_command({{cmd: page}});")
    cell.call("mcp__s__get", {"name": "page"}).resolve(ADVICE)
    cell.call("exec_command", {"cmd": ADVICE}).resolve({"output": "", "exit_code": 0})
    cell.complete()
    return cell.call_id


async def is_unseen(bench, session):
    return "unseen-flow" in [finding.kind for finding in (await bench.send(ReviewSession(session))).findings]


@pytest.mark.parametrize("read", [read_in_a_cell, read_directly])
@pytest.mark.parametrize("read_first", [True, False])
async def test_a_rerun_has_the_findings_of_its_origin(bench, tmp_path, read, read_first):
    bundle = Bundle(tmp_path / "trace")
    opening = bundle.exec("")
    opening.complete()
    if read_first:
        read(bundle)
    key = pass_on(bundle)
    read(bundle)
    bundle.say("Done.")
    origin = bench.load(bundle)
    rerun = await bench.send(Rerun(origin, key))
    of_the_rerun = await bench.send(Rerun(rerun, key))
    from_the_start = await bench.send(Rerun(origin, opening.call_id, onward=True))
    for session in (origin, rerun, of_the_rerun, from_the_start):
        assert await is_unseen(bench, session) != read_first


@pytest.mark.parametrize(("read_first", "warned"), [(True, False), (False, True)])
async def test_the_guard_judges_a_real_call_by_the_same_rule(bench, tmp_path, read_first, warned):
    bundle = Bundle(tmp_path / "trace")
    if read_first:
        read_in_a_cell(bundle)
    key = pass_on(bundle)
    source = f"{GET} await tools.exec_command({{cmd: page, login: false}});"
    rerun = asyncio.create_task(bench.send(Rerun(bench.load(bundle), key, source=source)))
    (held,) = await until(lambda: bench.state().held)
    await bench.send(Release(held.session, held.id, Decision(Choice.CALL_TOOL)))
    while not rerun.done():
        await until(lambda: bench.state().approvals or rerun.done())
        for pending in bench.state().approvals:
            await bench.send(Decide(pending.call, Approval.DECLINED, "No"))
        await asyncio.sleep(0)
    decisions = bench.cells(await rerun)[0]["calls"][1]["decisions"]
    assert (Decider.GUARD in [decision["by"] for decision in decisions]) == warned
