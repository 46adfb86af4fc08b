"""What a server sends during a call, as it is recorded."""

import asyncio
import json

from inspector.api import Inspector
from inspector.config.settings import parse_settings
from inspector.runtime.tool_source import Request
from inspector.tools.mcp.observer import CallObserver, ElicitationAnswer
from tests.tools.harness import TALKATIVE, Watched

SCRIPT = """
await tools.mcp__talk__work({steps: 2});
await tools.mcp__talk__work({steps: 200, logs: 600});
text((await tools.mcp__talk__ask({})).content[0].text);
"""


def test_messages_are_under_their_call_masked_and_bounded_and_approve_all_answers_no_question(home):
    (home / "config.toml").write_text(TALKATIVE)
    with Inspector() as inspector:
        [cell] = inspector.run(SCRIPT, approve_all=True)["cells"]
    few, many, asking = ([(one["kind"], one["text"]) for one in call["messages"]] for call in cell["calls"])
    assert few == [("progress", "1 of 2: copying"), ("progress", "2 of 2: copying"), ("log", "info: used [masked]")]
    assert (len(many), many[-1][0]) == (501, "note")
    assert ("progress", "200 of 200: copying") in many[:40]
    assert asking == [("question", "Where shall it go?"), ("answer", "Not answered")]
    assert cell["output"] == [{"text": '{"action": "cancel"}'}]


async def test_the_timeout_waits_for_the_user_and_defaults_fill_the_form(home):
    class SlowUser(CallObserver):
        async def elicit(self, elicitation):
            await asyncio.sleep(1.2)
            return ElicitationAnswer("accept", {"name": "Ada"})

    async with Watched(*parse_settings(TALKATIVE + "tool_timeout_sec = 1", home).servers) as servers:
        ask, _ = await servers.list_tools()
        reply = await servers.call(Request("cell", "call", ask, "{}"), SlowUser())
    answer = json.loads(json.loads(reply.result)["content"][0]["text"])
    assert answer == {"action": "accept", "content": {"name": "Ada", "replicas": 2, "checks": ["test"]}}
