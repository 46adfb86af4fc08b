"""The recorded cases, their set-up, and the check of one case against anything that has `exec` and `wait`."""

import asyncio
import base64
import hashlib
import json
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from inspector.timeline.events import CallStarted, CellStarted, Notified
from tests.conformance.fixture_server import PNG

HERE = Path(__file__).parent
CASES = [json.loads(line) for path in sorted(HERE.glob("cases*.jsonl")) for line in path.read_bytes().splitlines()]


def sample_marks(cases):
    """The marks of each case, by its id. All but every tenth case of each area are slow."""
    seen = Counter()
    marks = {}
    for case in cases:
        marks[case["id"]] = [pytest.mark.slow] if seen[case["area"]] % 10 else []
        seen[case["area"]] += 1
    return marks


@dataclass
class Seen:
    """An answer to `exec` or `wait`."""

    status: str
    output: list[dict]  # {"text": …}, {"image": URL} or {"audio": URL}; without the header and the error item
    error: str | None = None
    cell_id: str | None = None


def configuration(search_url):
    """The config.toml that the cases assume. `search_url` is that of a `tests.tools.search_server.SearchServer`."""
    return f"""
approval_policy = "never"
sandbox_mode = "danger-full-access"
allow_login_shell = false
web_search = "live"
model_provider = "local"

[features]
standalone_web_search = true

[tools.update_plan]
enabled = true

[model_providers.local]
name = "OpenAI"
base_url = "{search_url}"
wire_api = "responses"

[mcp_servers.fx]
command = {json.dumps(sys.executable)}
args = [{json.dumps(str(HERE / "fixture_server.py"))}]

[inspector.guard]
unseen_flow = "allow"
"""


def make_workspace(folder):
    """The working directory that the cases assume. Those of the area `builtin` change it."""
    (folder / "sub").mkdir(parents=True)
    (folder / "hello.txt").write_bytes(b"hello\nworld\n")
    (folder / "pixel.png").write_bytes(base64.b64decode(PNG))
    return folder


async def check_case(case, exec_, wait, notifications, calls=None):
    """`exec_(source)` and `wait(arguments)` are async and give a Seen. The caller ends what is left running.

    `notifications()` gives all notify() texts so far, and `calls()` all calls as `{tool, arguments}`, cell by cell.
    """
    cell_ids, notified = {}, 0
    for number, step in enumerate(case["steps"]):
        if "pause_ms" in step:
            await asyncio.sleep(step["pause_ms"] / 1000)
            continue
        if "exec" in step:
            seen = await exec_(step["exec"])
        else:
            arguments = dict(step["wait"])
            if "cell" in arguments:
                arguments["cell_id"] = cell_ids[arguments.pop("cell")]
            seen = await wait(arguments)
        cell_ids[number] = seen.cell_id
        expect = step["expect"]
        assert seen.status == expect["status"], seen
        output, wanted = list(map(as_recorded, seen.output)), list(map(comparable, expect["output"]))
        assert output == wanted, f"{output} != {wanted}"
        check_error(seen.error, expect)
        texts = notifications()
        assert texts[notified:] == expect.get("notify", []), texts
        notified = len(texts)
    if calls and case["calls"] is not None:
        made = calls()
        assert matches(made, case["calls"]), f"{made} != {case['calls']}"


async def check_runtime(case, runtime, events):
    """The check against a Runtime that records into a `tests.support.Events`."""

    def seen(answer):
        return Seen(answer.status, [item.to_json() for item in answer.output], answer.error, answer.cell_id)

    async def exec_(source):
        return seen(await runtime.exec(source))

    async def wait(arguments):
        return seen(await runtime.wait(arguments))

    def calls():
        return [
            {"tool": call.tool, "arguments": json.loads(call.arguments)}
            for cell in events.of(CellStarted)
            for call in events.of(CallStarted)
            if call.cell == cell.cell
        ]

    try:
        await check_case(case, exec_, wait, lambda: [event.text for event in events.of(Notified)], calls)
    finally:
        runtime.terminate()


def matches(value, pattern):
    if isinstance(pattern, dict) and isinstance(value, dict):
        return value.keys() == pattern.keys() and all(matches(value[key], pattern[key]) for key in pattern)
    if isinstance(pattern, list) and isinstance(value, list):
        return len(value) == len(pattern) and all(map(matches, value, pattern))
    return pattern in ("<any>", value)


def as_recorded(item):
    if len(item.get("text", "")) <= 2000:
        return comparable(item)
    data = item["text"].encode()
    return {"long_text": {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}}


def comparable(item):
    if "long_text" in item:
        return {"long_text": {key: item["long_text"][key] for key in ("bytes", "sha256")}}
    return {key: value for key, value in item.items() if key != "detail"}


def check_error(error, expect):
    wanted = expect.get("error")
    if expect["match"] == "exact" or wanted is None:
        assert error == wanted, error
        return
    assert error is not None
    if wanted["class"]:
        assert error.startswith(wanted["class"] + ": "), error
    for keyword in wanted["keywords"]:
        assert keyword.lower() in error.lower(), error
    if "line" in wanted:
        assert re.search(r"exec_main\.mjs:(\d+):(\d+)", error).groups() == (str(wanted["line"]), str(wanted["column"]))
