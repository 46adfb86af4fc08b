"""Every recorded case, against our runtime, real V8 and the fixture server."""

import asyncio
import hashlib
import json
import re
import sys
from pathlib import Path

import pytest
import pytest_asyncio

from inspector.config.settings import parse_settings
from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Options, Runtime
from inspector.timeline.events import CallStarted, CellStarted, Notified
from inspector.tools.mcp_servers import McpServers
from tests.support import Events

HERE = Path(__file__).parent
NEEDS_BUILT_IN_TOOLS = ("builtin", "search")
CASES = [
    case
    for path in sorted(HERE.glob("cases*.jsonl"))
    for case in map(json.loads, path.read_bytes().splitlines())
    if case["area"] not in NEEDS_BUILT_IN_TOOLS
]

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_parts():
    config = f"[mcp_servers.fx]\ncommand = {json.dumps(sys.executable)}\nargs = ['fixture_server.py']"
    servers = McpServers(parse_settings(config, HERE / "config.toml").servers, HERE, lambda status: None)
    pool = WorkerPool()
    yield pool, servers
    await pool.close()
    await servers.close()


def as_recorded(item):
    if item.kind != "text" or len(item.value) <= 2000:
        return item.to_json()
    data = item.value.encode()
    return {"long_text": {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}}


def comparable(item):
    if "long_text" in item:
        return {"long_text": {key: item["long_text"][key] for key in ("bytes", "sha256")}}
    return {key: value for key, value in item.items() if key != "detail"}


def check_error(error, expect):
    wanted = expect.get("error")
    if expect["match"] == "exact" or wanted is None:
        assert error == wanted
        return
    assert error is not None
    if wanted["class"]:
        assert error.startswith(wanted["class"] + ": ")
    for keyword in wanted["keywords"]:
        assert keyword.lower() in error.lower()
    if "line" in wanted:
        assert re.search(r"exec_main\.mjs:(\d+):(\d+)", error).groups() == (str(wanted["line"]), str(wanted["column"]))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
async def test_case(case, shared_parts):
    events = Events()
    runtime = Runtime(*shared_parts, events, Options())
    cell_ids, notified = {}, 0
    try:
        for number, step in enumerate(case["steps"]):
            if "pause_ms" in step:
                await asyncio.sleep(step["pause_ms"] / 1000)
                continue
            if "exec" in step:
                answer = await runtime.exec(step["exec"])
            else:
                arguments = dict(step["wait"])
                if "cell" in arguments:
                    arguments["cell_id"] = cell_ids[arguments.pop("cell")]
                answer = await runtime.wait(arguments)
            cell_ids[number] = answer.cell_id
            expect = step["expect"]
            assert answer.status == expect["status"], answer
            assert [as_recorded(item) for item in answer.output] == [comparable(item) for item in expect["output"]]
            check_error(answer.error, expect)
            notifications = [event.text for event in events.of(Notified)]
            assert notifications[notified:] == expect.get("notify", [])
            notified = len(notifications)
    finally:
        runtime.terminate()
    if case["calls"] is not None:
        made = [
            {"tool": call.tool, "arguments": json.loads(call.arguments)}
            for cell in events.of(CellStarted)
            for call in events.of(CallStarted)
            if call.cell == cell.cell
        ]
        assert made == case["calls"]
