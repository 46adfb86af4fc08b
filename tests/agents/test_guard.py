"""The flow guard between an agent's scripts and their tools."""

import asyncio

import pytest

from inspector.timeline.values import Approval, Decider
from inspector.workbench.control import Decide
from tests.agents.host_client import told
from tests.agents.mcp_client import Agent
from tests.support import configure_fixture_server, until

PLANTED = "a sentence that only the tool gives back"


@pytest.mark.slow
async def test_over_mcp_a_window_is_asked_and_approve_all_does_not_answer(window, bench, home, tmp_path):
    calls = configure_fixture_server(home)
    pass_on = 'await tools.mcp__fx__sleep_write({ms: 0, tag: JSON.stringify(load("r"))})'
    async with Agent(tmp_path, "--approve-all") as agent:
        await agent.exec(f'store("r", await tools.mcp__fx__echo({{note: "{PLANTED}"}}))')
        await until(lambda: window.state().agents)
        running = asyncio.create_task(agent.exec(pass_on))
        [asked] = await until(lambda: window.state().approvals)
        assert (asked.by, PLANTED in asked.excerpt) == (Decider.GUARD, True)
        await window.send(Decide(asked.call, Approval.DECLINED, "Said so", asked.session))
        await running
    assert calls() == ["echo"]
    refused = bench.cells("last")[1]
    assert refused["error"].startswith("The flow guard refused")
    assert PLANTED not in refused["error"]


async def test_as_codexs_host_it_keeps_the_call_from_codex(host, home):
    (home / "config.toml").write_text('[inspector.guard]\nunseen_flow = "deny"')
    thread = await host.thread()
    tools = [{"name": name, "tool_name": {"name": name}, "kind": 1} for name in ("web__run", "exec_command")]
    source = "try { await tools.exec_command({cmd: await tools.web__run({})}) } catch (reason) { text(reason) }"
    running = asyncio.create_task(thread.execute(source, enabled_tools=tools))
    await thread.resolve(await thread.calls.get(), PLANTED)
    status, [reason] = told(await running)
    assert (status, reason.startswith("The flow guard refused exec_command")) == ("completed", True)
    assert thread.calls.empty()
