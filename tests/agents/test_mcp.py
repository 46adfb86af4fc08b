"""`inspector mcp`, as a client and a window meet it."""

import asyncio
import json
import subprocess

import pytest
from mcp.types import ElicitResult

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
from tests.tools.harness import TALKATIVE

WRITE = "text(await tools.mcp__fx__sleep_write({ms: 0, tag: 'written'}))"


async def test_a_window_sees_the_session_and_its_approvals_and_breakpoints_apply(window, bench, home, tmp_path):
    calls = configure_fixture_server(home, TALKATIVE)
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

        running = asyncio.create_task(agent.exec("text(await tools.mcp__talk__ask({}))"))
        (asked,) = await until(lambda: window.state().approvals)
        assert asked.elicitation.message == "Where shall it go?"
        await window.send(Decide(asked.call, Approval.ONCE, "Answered", asked.session, '{"name": "Ada"}'))
        assert "Ada" in (await running).output[0]["text"]

        running = asyncio.create_task(agent.exec(WRITE))
        await until(lambda: window.state().approvals)
        await window.close()
        for seen in (await running, await agent.exec(WRITE)):
            assert json.loads(seen.output[0]["text"])["isError"]
    assert calls() == ["sleep_write", "add"]
    assert [cell["calls"][0]["outcome"] for cell in bench.cells("last")] == ["resolved"] * 3 + ["rejected"] * 2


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


@pytest.mark.parametrize(("servers", "each"), [(1, 3), (5, 25), (8, 300), (300, 2)])
def test_the_tools_and_the_rules_fit_what_claude_code_reads(servers, each):
    tools = [Tool("exec_command", "Runs a command. " * 200)]
    for server in range(servers):
        tools += [Tool(f"mcp__s{server}__tool_{n}", "Does 🙂. " * 20, server=f"s{server}") for n in range(each)]
    described = describe_exec(tools, 30_000, limit=4096)
    assert len(described.encode("utf-16-le")) <= 2 * 4096
    for text in (described, describe_exec(tools, 30_000)[:4096]):
        assert text.index(f"s{servers - 1}") < text.index("ALL_TOOLS") < text.index("type CallToolResult")
        assert text.count(f"tool_{each - 1}") >= servers or servers * each > 500


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_with_no_window_the_client_is_asked(mode, home, tmp_path):
    calls = configure_fixture_server(home, TALKATIVE)
    asked = []
    answers = [{"decision": "Decline"}, {}, {"decision": "Allow for this session"}, {"name": "Ada"}]

    async def answer(context, params):
        asked.append(params.message)
        return ElicitResult(action="accept", content=answers.pop(0))

    async with Agent(tmp_path, elicitation_callback=answer, mode=mode) as agent:
        seen = await agent.exec(f"for (let n = 0; n < 4; n++) {WRITE}; text(await tools.mcp__talk__ask({{}}))")
    assert ["isError" in item["text"] and "Declined" in item["text"] for item in seen.output[:4]] == [1, 1, 0, 0]
    assert calls() == ["sleep_write"] * 2
    assert asked[0] == 'Let the script call mcp__fx__sleep_write?\n\n{"ms":0,"tag":"written"}'
    assert asked[3] == "The MCP server talk asks: Where shall it go?"
    assert "Ada" in seen.output[4]["text"]


@pytest.mark.slow
def test_a_wrong_configuration_is_one_line_on_stderr(tmp_path):
    (config := tmp_path / "wrong.toml").write_text("sandbox_mode = 3")
    done = subprocess.run([*INSPECTOR, "mcp", "--config", config], input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "sandbox_mode" in done.stderr
