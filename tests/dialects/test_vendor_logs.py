"""OpenAI's programs, streamed logs, and logs that the vendors' own software wrote."""

import json
import random
from pathlib import Path

import pytest

from tests.dialects import logs
from tests.dialects.cells import calls, outcome, texts
from tests.dialects.logs import damaged, lines
from tests.support import import_here, shown

CALLER = {"type": "program", "caller_id": "p1"}
CODE = 'const { units } = await tools.stock({ sku: "café" });\ntext(units);\ntext(await tools.note({ units }));'
ITEMS = [
    {"role": "user", "content": "Check the stock"},
    {"type": "program", "call_id": "p1", "code": CODE},
    {"type": "function_call", "call_id": "c1", "name": "stock", "arguments": '{"sku": "café"}', "caller": CALLER},
    {"type": "function_call_output", "call_id": "c1", "output": '{"units": 42}', "caller": CALLER},
    {"type": "function_call", "call_id": "c2", "name": "note", "arguments": '{"units":42}', "caller": CALLER},
    {"type": "function_call_output", "call_id": "c2", "output": "noted", "caller": CALLER},
    {"type": "program_output", "call_id": "p1", "status": "completed", "result": "42\nnoted"},
    {"type": "function_call", "call_id": "c3", "name": "ask", "arguments": "{}"},
    {"type": "message", "id": "m1", "role": "assistant", "content": [{"type": "output_text", "text": "Enough."}]},
]
CALLS = [("stock", {"sku": "café"}, "resolved", {"units": 42}), ("note", {"units": 42}, "resolved", "noted")]


def response(number, output):
    usage = {"input_tokens": 10, "input_tokens_details": {"cached_tokens": 4}, "output_tokens": 2}
    return {"id": f"r{number}", "object": "response", "created_at": 1e9 + number, "output": output, "usage": usage}


EXCHANGES = [
    {"input": "Check the stock"},
    response(1, ITEMS[1:3]),
    {"input": ITEMS[:4]},
    response(2, ITEMS[4:5]),
    {"input": ITEMS[:6]},
    response(3, ITEMS[6:]),
]


def as_server_sent(events):
    return "".join(f"event: {event['type']}\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events).encode()


async def test_a_list_of_items_is_replayed(load, bench):
    session = load(ITEMS)
    assert (session["origin"], session["title"], session["tokens"]) == ("openai", "Check the stock", None)
    (cell,) = session["cells"]
    assert (cell["status"], cell["source"], texts(cell), calls(cell)) == ("completed", CODE, ["42\nnoted"], CALLS)
    assert [call["tool"] for call in session["direct_calls"]] == ["ask"]
    assert [one["replay"] for one in await bench.replayed(session["id"])] == ["same"]

    changed = json.dumps(ITEMS).replace("p1", "p2").replace("42\\nnoted", "43\\nnoted")
    assert [one["replay"] for one in await bench.replayed(load(changed.encode())["id"])] == ["different"]


def test_what_a_request_repeats_counts_once(load):
    session = load(lines(EXCHANGES).encode())
    assert [calls(cell) for cell in session["cells"]] == [CALLS]
    assert [message["text"] for message in session["messages"]] == ["Check the stock", "Enough."]
    assert session["tokens"] == {"responses": 3, "input_tokens": 30, "cached_tokens": 12, "output_tokens": 6}


def test_a_tool_without_an_output_schema_gives_text(load):
    session = load({"tools": [{"type": "function", "name": "stock"}], "input": ITEMS})
    assert calls(session["cells"][0])[0][3] == '{"units": 42}'


def test_a_stream_of_responses(load):
    done = [{"type": "response.output_item.done", "item": item | {"id": item["call_id"]}} for item in ITEMS[1:5]]
    ending = {"type": "response.completed", "response": response(1, [event["item"] for event in done[:2]])}
    session = load(as_server_sent([{"type": "response.created"}, *done[:2], ending, done[3]]))
    assert [call[0] for call in calls(session["cells"][0])] == ["stock", "note"]
    assert session["tokens"]["responses"] == 1


def delta(index, kind, **fields):
    return {"type": "content_block_delta", "index": index, "delta": {"type": kind, **fields}}


STREAM = [
    {"type": "message_start", "message": {"role": "assistant", "usage": {"input_tokens": 9, "output_tokens": 1}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    *(delta(0, "text_delta", text=text) for text in ("Let me ", "see.")),
    {"type": "ping"},
    {"type": "content_block_start", "index": 1, "content_block": logs.cell("srvtoolu_1", "") | {"input": {}}},
    *(delta(1, "input_json_delta", partial_json=text) for text in ('{"code": "pri', 'nt(1)"}')),
    {"type": "content_block_start", "index": 2, "content_block": logs.ran("srvtoolu_1", "1\n", "")},
    {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": 30}},
    {"type": "message_stop"},
]


@pytest.mark.parametrize("written", [as_server_sent(STREAM), lines(STREAM).encode()], ids=["events", "lines"])
def test_a_streamed_message(load, written):
    session = load(written)
    assert [(cell["source"], texts(cell)) for cell in session["cells"]] == [("print(1)", ["1\n"])]
    assert [message["text"] for message in session["messages"]] == ["Let me see."]
    assert session["tokens"] == {"responses": 1, "input_tokens": 9, "cached_tokens": 0, "output_tokens": 30}


def test_a_stream_that_stops_within_a_script_says_so(database, tmp_path):
    (tmp_path / "cut.sse").write_bytes(as_server_sent(STREAM[:7]))
    assert (
        "block 2 is skipped, because its input is cut short" in import_here(database, tmp_path / "cut.sse").warnings[0]
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(response(1, ITEMS[7:])), "no Anthropic code execution, OpenAI program or Cloudflare execution"),
        ("", "it is empty"),
        ('{"parentId": null, "message": {"role": "user"}}', "a pi session is UTF-8 text with one entry a line"),
        ('{\n "payload": {"role": "user"}\n}', "a Codex rollout is UTF-8 text with one record a line"),
    ],
)
def test_a_file_that_cannot_be_read_is_told_what_it_lacks(database, tmp_path, content, cause):
    (tmp_path / "log.json").write_text(content)
    (error,) = import_here(database, tmp_path / "log.json").errors
    assert cause in error


@pytest.mark.slow
@pytest.mark.parametrize("records", [EXCHANGES, STREAM], ids=["openai", "stream"])
def test_fuzzed_logs_are_imported_or_refused(database, tmp_path, records):
    draw = random.Random(5)
    path = tmp_path / "log.json"
    readable = 0
    for number in range(25):
        text = json.dumps(damaged(draw, records))
        path.write_text(text.replace('"p1"', f'"p{number}"').replace("srvtoolu_", f"s{number}"))
        imported = import_here(database, path)
        assert imported.sessions or imported.errors[0].startswith(str(path)), text
        readable += sum(bool(shown(database, session)["cells"]) for session in imported.sessions)
    assert readable > 8


async def test_a_log_that_cloudflare_s_library_wrote(load, bench):
    session = load(Path(__file__).with_name("cloudflare_executions.json").read_bytes())
    verdicts = [cell["replay"] for cell in await bench.replayed(session["id"])]
    assert [(cell["status"], len(cell["calls"]), verdicts.pop(0)) for cell in session["cells"]] == [
        ("completed", 3, "same"),
        ("completed", 1, "same"),
        ("completed", 1, "different"),  # JSON.stringify has made a plain object of its bytes
        ("failed", 0, "same"),
        ("failed", 0, "same"),
        ("completed", 1, "incomplete"),
        ("failed", 1, "incomplete"),
        ("completed", 2, "same"),
        ("terminated", 2, "incomplete"),
        ("completed", 2, "same"),
        ("unfinished", 2, "incomplete"),
    ]
    assert outcome(session["cells"][3]) == ["[warn] odd", "Cannot read properties of null (reading 'x')"]


def outline(session):
    cells = [(cell["status"], [call["tool"] for call in cell["calls"]]) for cell in session["cells"]]
    direct = [call["tool"] for call in session["direct_calls"] + session["unattributed_calls"]]
    tokens = session["tokens"] and (session["tokens"]["input_tokens"], session["tokens"]["output_tokens"])
    return cells, direct, tokens


RECORDINGS = {
    "anthropic-code-execution-20250825.1.json": (
        [],
        ["text_editor_code_execution", "bash_code_execution"],
        (7881, 608),
    ),
    "anthropic-programmatic-tool-calling.1.chunks.txt": ([("completed", ["rollDie"] * 14)], [], (7920, 922)),
    "anthropic-programmatic-tool-calling.1.json": ([("completed", ["rollDie"] * 4)], [], (4243, 229)),
    "anthropic-web-fetch-tool-20260209.1.json": ([("completed", ["web_fetch"])], [], (7204, 162)),
    "openai-programmatic-tool-calling.1.json": ([("unfinished", ["getInventory"])], [], (631, 139)),
    "openai-programmatic-tool-calling.2.json": ([("unfinished", ["getDemand"])], [], None),
    "openai-programmatic-tool-calling.3.json": ([("completed", [])], [], (802, 58)),
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_each_real_response(load, recordings, name):
    assert outline(load((recordings / name).read_bytes())) == RECORDINGS[name]


def test_real_responses_in_files_of_their_own_are_one_session(database, recordings):
    assert {path.name for path in recordings.iterdir()} == {*RECORDINGS, "README.md"}
    imported = import_here(database, recordings)
    assert (imported.errors, imported.warnings, len(imported.sessions)) == ([], [], 5)
    sessions = [shown(database, session) for session in imported.sessions]
    assert [outline(session) for session in sessions if session["origin"] == "openai"] == [
        ([("completed", ["getInventory", "getDemand"])], [], (1433, 197))
    ]
