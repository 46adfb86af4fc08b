import pytest

from inspector.timeline.records import Kind
from inspector.timeline.values import Approval
from inspector.workbench.control import Decide, Stop
from tests.support import configure_fixture_server, until

WRITE = "text((await tools.mcp__fx__sleep_write({ms: 0})).isError ?? false);"


@pytest.fixture
def real_calls(home):
    return configure_fixture_server(home)


async def answer(bench, approval):
    pending = (await until(lambda: bench.state().approvals))[0]
    await bench.send(Decide(pending.call, approval, "Said so"))
    return pending


async def test_once_no_and_for_the_session(bench, reader, real_calls):
    session = await bench.run()
    running = bench.start(session, WRITE * 4)
    await until(lambda: bench.state().approvals)
    assert real_calls() == []
    pending = await answer(bench, Approval.ONCE)
    assert (pending.session, pending.tool, pending.arguments) == (session, "mcp__fx__sleep_write", '{"ms":0}')
    await answer(bench, Approval.DECLINED)
    await answer(bench, Approval.SESSION)
    assert await running == "completed"
    await bench.run(WRITE, session=session)

    cell = bench.cells(session)[0]
    assert [item["text"] for item in cell["output"]] == ["false", "true", "false", "false"]
    assert [call["outcome"] for call in cell["calls"]] == ["resolved", "rejected", "resolved", "resolved"]
    decisions = [entry.status for entry in reader.entries(session, [Kind.DECISION])]
    assert decisions == ["once", "declined", "session", "session", "session"]
    assert len(real_calls()) == 4

    assert [cell["replay"] for cell in await bench.replayed(session)] == ["same", "same"]
    elsewhere = bench.start(await bench.run(), WRITE)
    await answer(bench, Approval.DECLINED)
    await elsewhere
    assert len(real_calls()) == 4


async def test_allowing_a_tool_for_the_session_settles_its_other_questions(bench, home, real_calls):
    with (home / "config.toml").open("a") as config:
        config.write("supports_parallel_tool_calls = true\n")
    running = bench.start(await bench.run(), "await Promise.all([1, 2, 3].map(ms => tools.mcp__fx__sleep_write({ms})))")
    await until(lambda: len(bench.state().approvals) == 3)
    await answer(bench, Approval.SESSION)
    assert await running == "completed"
    assert len(real_calls()) == 3


async def test_read_only_tools_and_the_policy_never_ask_nothing(bench, reader, home, real_calls):
    session = await bench.run("await tools.mcp__fx__echo({})")
    configure_fixture_server(home, 'approval_policy = "never"')
    await bench.run(WRITE, session=session)
    assert real_calls() == ["echo", "sleep_write"]
    assert reader.entries(session, [Kind.DECISION]) == []


async def test_another_server_under_the_same_name_asks_again(bench, home, real_calls):
    session = await bench.run()
    running = bench.start(session, WRITE)
    await answer(bench, Approval.SESSION)
    await running
    with (home / "config.toml").open("a") as config:
        config.write('env = {CHANGED = "1"}\n')
    running = bench.start(session, WRITE)
    await answer(bench, Approval.DECLINED)
    await running
    assert len(real_calls()) == 1


async def test_stop_withdraws_the_question_and_a_late_yes_does_nothing(bench, real_calls):
    session = await bench.run()
    running = bench.start(session, WRITE)
    (pending,) = await until(lambda: bench.state().approvals)
    await bench.send(Stop(session))
    await bench.send(Decide(pending.call, Approval.SESSION, "Too late"))
    assert await running == "terminated"
    assert bench.state().approvals == []
    await bench.run("await tools.mcp__fx__echo({})", session=session)
    assert real_calls() == ["echo"]
    assert bench.cells(session)[0]["calls"][0]["outcome"] == "cancelled"
