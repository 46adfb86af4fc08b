"""`inspector mcp`, as a client and a window meet it."""

import asyncio
import json
import subprocess

import pytest

from inspector.runtime.tool_source import Tool
from inspector.serve.mcp.prompts import describe_exec
from inspector.timeline.breakpoints import Breakpoint, Breakpoints, Trigger
from inspector.timeline.debugging import Choice, Decision
from inspector.timeline.values import Approval
from inspector.workbench.control import Decide
from inspector.workbench.control.debugging import Release, SetBreakpoints
from tests.agents.mcp_client import Agent
from tests.agents.rig import INSPECTOR
from tests.support import configure_fixture_server, until

WRITE = "text(await tools.mcp__fx__sleep_write({ms: 0, tag: 'written'}))"


async def test_a_window_sees_the_session_and_its_approvals_and_breakpoints_apply(window, bench, home, tmp_path):
    calls = configure_fixture_server(home)
    await window.send(SetBreakpoints(Breakpoints((Breakpoint(Trigger.CALL, "tool:mcp__fx__add"),))))
    async with Agent(tmp_path) as agent:
        exec_, wait = (await agent.client.list_tools()).tools
        assert (exec_.name, wait.name) == ("exec", "wait")
        assert "mcp__fx__add(args: { a: number; b: number; })" in exec_.description
        await until(lambda: window.state().agents == ["an MCP client"])
        assert bench.reader.sessions() == []

        running = asyncio.create_task(agent.exec(WRITE))
        (asked,) = await until(lambda: window.state().approvals)
        assert (await until(bench.reader.sessions))[0].origin == "mcp"
        await window.send(Decide(asked.call, Approval.ONCE, "Allowed", asked.session))
        assert "written" in (await running).output[0]["text"]

        running = asyncio.create_task(agent.exec("text((await tools.mcp__fx__add({a: 1, b: 1})).structuredContent)"))
        (held,) = await until(lambda: window.state().held)
        await window.send(Release(held.session, held.id, Decision(Choice.GO_ON, '{"a": 40, "b": 2}')))
        assert (await running).output == [{"text": '{"sum":42}'}]

        running = asyncio.create_task(agent.exec(WRITE))
        await until(lambda: window.state().approvals)
        await window.close()
        for seen in (await running, await agent.exec(WRITE)):
            assert json.loads(seen.output[0]["text"])["isError"]
    assert calls() == ["sleep_write", "add"]
    assert [cell["calls"][0]["outcome"] for cell in bench.cells("last")] == ["resolved"] * 2 + ["rejected"] * 2


@pytest.mark.slow
async def test_approve_all_needs_no_window_and_a_cancelled_request_ends_its_cell(bench, home, tmp_path):
    calls = configure_fixture_server(home)
    async with Agent(tmp_path, "--approve-all") as agent:
        await agent.exec(WRITE)
        assert calls() == ["sleep_write"]
        assert (await agent.client.call_tool("exec", {"source": "1"})).is_error
        running = asyncio.create_task(agent.exec("for (;;) {}"))
        await until(lambda: len(bench.cells("last")) == 2)
        running.cancel()
        await until(lambda: bench.cells("last")[1]["status"] == "terminated")


def test_a_large_catalog_is_pointed_to():
    tools = [Tool(f"mcp__big__tool_{number}", "Does a thing. " * 30, server="big") for number in range(100)]
    assert "Does a thing" in describe_exec(tools[:10], 30_000)
    described = describe_exec(tools, 30_000)
    assert "Does a thing" not in described
    assert "100 from the MCP server big" in described


@pytest.mark.slow
def test_a_wrong_configuration_is_one_line_on_stderr(tmp_path):
    (config := tmp_path / "wrong.toml").write_text("sandbox_mode = 3")
    done = subprocess.run([*INSPECTOR, "mcp", "--config", config], input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "sandbox_mode" in done.stderr
