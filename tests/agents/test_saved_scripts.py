"""`inspector mcp --scripts`, behind the SDK's client."""

import asyncio

import pytest

from inspector.api import Inspector
from tests.agents.mcp_client import Agent
from tests.support import configure_fixture_server

ADD = """/**
 * Adds.
 * @param {number} a
 * @param {number} [b=1]
 */
text([load("left"), (await tools.mcp__fx__add({a: load("a"), b: load("b")})).structuredContent]);
store("left", "behind");
"""


@pytest.mark.slow
async def test_scripts_are_tools(tmp_path, home):
    real_calls = configure_fixture_server(home)
    folder = tmp_path / "tools"
    folder.mkdir()
    (folder / "add.js").write_text(ADD)
    (folder / "note.js").write_text("text((await tools.mcp__fx__sleep_write({ms: 0})).isError); missing()")
    (folder / "broken.js").write_text("text(1);\nlet = ;")
    (folder / "exec.js").write_text("text(1)")
    async with Agent(tmp_path, "--scripts", "tools") as agent:

        async def call(name, **arguments):
            result = await agent.client.call_tool(name, arguments)
            return result.is_error, [block.text for block in result.content]

        tools = {tool.name: tool for tool in (await agent.client.list_tools()).tools}
        assert list(tools) == ["exec", "wait", "add", "note"]
        assert (tools["add"].description, tools["add"].input_schema["required"]) == ("Adds.", ["a"])

        assert await call("add", a=1, b=5) == (False, ['[null,{"sum":6}]'])
        assert await call("add", a=1) == (False, ['[null,{"sum":2}]'])  # nothing is left of the first call
        assert await call("add", a="1") == (True, ["add: a must be of type number, not string."])
        assert await call("add") == (True, ["add: a is missing. Pass it, as number."])
        assert await call("add", a=1, c=2) == (True, ["add: c is no parameter. The parameters are a, b."])
        failed, (declined, error) = await call("note")
        assert (failed, declined, "missing is not defined" in error) == (True, "true", True)
        assert real_calls() == ["add", "add"]
        assert "broken.js, line 2" in (await call("broken"))[1][0]

        async with agent.client.listen(tools_list_changed=True) as changes:
            (folder / "broken.js").write_text("text('mended')")
            await asyncio.wait_for(anext(aiter(changes)), 20)
        assert await call("broken") == (False, ["mended"])
    log = agent.log.read_text()
    assert (log.count("broken.js, line 2"), log.count("exec is the name of code mode's own tool")) == (1, 1)
    with Inspector() as inspector:
        first = inspector.sessions()[-1]
        assert (first["origin"], first["title"].partition(",")[0], len(inspector.sessions())) == ("mcp", "add", 4)
        assert [cell["replay"] for cell in inspector.replay(first["id"])["cells"]] == ["same"]
