"""Anthropic's transcripts and Cloudflare's executions."""

import json
import os
import random
import re

import pytest

from inspector.errors import InspectorError
from inspector.timeline.values import Evidence
from inspector.workbench.control.authoring import ForkOnMocks
from inspector.workbench.control.debugging import DebugRecorded, Rerun
from inspector.workbench.control.replays import PlanRerun, Rebuild, Replay
from tests.cli.conftest import Inspector
from tests.dialects import logs
from tests.dialects.cells import calls, outcome, texts
from tests.dialects.logs import EXECUTIONS, PAGE, TRANSCRIPT, damaged, lines
from tests.peers import peer
from tests.support import import_here, shown


def test_a_transcript(load):
    session = load(TRANSCRIPT)
    assert (session["origin"], session["title"]) == ("anthropic", "Summarise the café's page")
    first, second = session["cells"]
    assert (first["call_id"], first["source"], first["dialect"]) == ("srvtoolu_1", logs.PYTHON, "python")
    assert (first["status"], texts(first), first["store_writes"]) == ("completed", ['{"read": 68}\n'], None)
    assert calls(first) == [
        ("read_page", {"url": "https://example.com/café"}, "resolved", PAGE),
        ("send_mail", {"body": PAGE}, "rejected", None),
    ]
    assert first["calls"][1]["error"] == "mailbox full"
    assert (second["status"], second["error"], second["output"]) == ("failed", logs.TRACEBACK, [])
    assert [(call["tool"], call["result"]) for call in session["direct_calls"]] == [("ask", "yes")]
    assert session["tokens"] == {"responses": 1, "input_tokens": 100, "cached_tokens": 90, "output_tokens": 7}
    assert {one[name] for one in (first, *first["calls"]) for name in ("started_at", "duration_ms")} == {None}


def test_the_traps_of_a_transcript(load):
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}, "caller": logs.CALLER}
    found = {"type": "web_search_tool_result", "tool_use_id": "s", "content": [{"url": "u"}]}
    secret = {"type": "encrypted_code_execution_result", "encrypted_stdout": "AAAA", "stderr": "", "return_code": 0}
    too_long = {"type": "code_execution_tool_result_error", "error_code": "execution_time_exceeded"}
    blocks = [
        logs.call("before", "early", {}, {"type": "code_execution_20991231", "tool_id": "not here"}),
        *(logs.cell("srvtoolu_1", "1"), search, found, logs.ended("srvtoolu_1", secret)),
        *(logs.cell("2", "2"), logs.ran("2", "", "TimeoutError: Calling tool ['a'] timed out.")),
        *(logs.cell("3", "3"), logs.ended("3", too_long)),
        *(logs.cell("4", "4"), logs.ran("4", "out", "a warning"), {"type": "novel"}, {"type": "thinking"}),
        logs.cell("5", "5"),
    ]
    session = load([logs.model(*blocks)])
    assert [(cell["status"], outcome(cell)) for cell in session["cells"]] == [
        ("completed", []),
        ("failed", ["TimeoutError: Calling tool ['a'] timed out."]),
        ("failed", ["execution_time_exceeded"]),
        ("completed", ["out", "a warning"]),
        ("unfinished", []),
    ]
    assert calls(session["cells"][0]) == [("web_search", {}, "resolved", [{"url": "u"}])]
    assert [call["tool"] for call in session["unattributed_calls"]] == ["early"]
    assert session["unknown_records"] == {"novel": 1}


async def test_python_is_not_run(load, bench):
    session = load(TRANSCRIPT)["id"]
    on_a_cell = (Replay, Rerun, DebugRecorded, ForkOnMocks, PlanRerun)
    for command in (Replay(session), *(kind(session, "srvtoolu_1") for kind in on_a_cell)):
        with pytest.raises(InspectorError, match="Python cells cannot be re-run here"):
            await bench.send(command)
    await bench.send(Rebuild(session))
    assert [one.id for one in bench.reader.sessions()] == [session]
    assert not [entry for entry in bench.reader.entries(session) if entry.evidence == Evidence.REBUILT]


async def test_executions_and_their_replay(load, bench):
    session = load(EXECUTIONS)
    assert session["origin"] == "cloudflare"
    done, failed, paused = session["cells"]
    assert [cell["status"] for cell in session["cells"]] == ["completed", "failed", "unfinished"]
    assert (texts(done), done["duration_ms"]) == (["read", '{"id":0.25,"size":68}'], 250)
    assert calls(done) == [
        ("mcp__web__read", {"url": "café"}, "resolved", {"text": PAGE}),
        ("step", {"name": "id"}, "resolved", 0.25),
    ]
    assert outcome(failed) == ["[warn] odd", "Cannot read properties of null (reading 'x')"]
    assert calls(paused)[1] == ("mcp__mail__send", {"body": PAGE}, "pending", None)
    replayed = await bench.replayed(session["id"])
    assert [cell["replay"] for cell in replayed] == ["same", "same", "incomplete"]
    assert [cell["output"] for cell in replayed] == [cell["output"] for cell in session["cells"]]


async def test_what_an_execution_does_not_keep_is_unknown(load, bench):
    code = "async () => { await web.read({}) }"
    session = load(
        [
            logs.execution(1, code, "completed", [logs.entry(0, "web", "read", {}, ephemeral=True)]),
            logs.execution(2, code, "error", [logs.entry(0, "web", "read", {}, "error")], error="no"),
            logs.execution(3, code, "rejected", [logs.entry(0, "web", "read", {}, "reverted")], error="by user"),
            logs.execution(4, code, "rolled_back", [logs.entry(0, "web", "read", {}, "reverted", result=1)]),
            logs.execution(5, "codemode.search('x')", "completed", [], result=[]),
        ]
    )
    assert [(cell["status"], *(call[2:] for call in calls(cell))) for cell in session["cells"]] == [
        ("completed", ("resolved", None)),
        ("failed", ("rejected", None)),
        ("terminated", ("rejected", None)),
        ("completed", ("resolved", 1)),
        ("completed",),
    ]
    verdicts = [cell["replay"] for cell in await bench.replayed(session["id"])]
    assert verdicts == ["incomplete", "incomplete", "incomplete", "same", "incomplete"]


def test_a_later_copy_adds_only_what_is_new(load):
    for length in (2, 4):
        earlier = load(TRANSCRIPT[:length])
    later = load(TRANSCRIPT)
    assert (later["id"], later["cells"][0]["id"]) == (earlier["id"], earlier["cells"][0]["id"])
    assert ([len(cell["calls"]) for cell in later["cells"]], len(later["messages"])) == ([2, 0], 2)

    earlier = load(EXECUTIONS)
    sent = logs.entry(1, "mail", "send", {"body": PAGE}, result="sent")
    approved = logs.execution(3, logs.SENDING, "completed", [logs.READ, sent], result="sent")
    later = load([logs.execution(4, "", "running", []), approved, *EXECUTIONS[1:]])
    assert (later["id"], later["cells"][:2]) == (earlier["id"], earlier["cells"][:2])
    assert [cell["status"] for cell in later["cells"][2:]] == ["completed", "unfinished"]
    assert calls(later["cells"][2])[1][2:] == ("resolved", "sent")


@pytest.mark.parametrize(("records", "key"), [(TRANSCRIPT, "messages"), (EXECUTIONS, "executions")])
@pytest.mark.parametrize(
    "written",
    [
        lambda records, key: lines(records).encode("utf-8-sig"),
        lambda records, key: lines(records, indent=2).encode("utf-16"),
        lambda records, key: json.dumps(records, indent=0).encode(),
        lambda records, key: json.dumps({"model": "m", key: records}, indent=0).encode(),
    ],
)
def test_each_way_of_writing_the_records(load, records, key, written):
    cells = load(written(records, key))["cells"]
    assert [len(cell["calls"]) for cell in cells] == ([2, 0] if key == "messages" else [2, 0, 2])
    assert "café" in cells[0]["source"]


def test_damage_is_named_and_the_rest_is_kept(load, database, tmp_path):
    damaged = lines([*EXECUTIONS[:1], {**EXECUTIONS[1], "createdAt": "today"}]) + '\n{"id": \n' + lines(EXECUTIONS[2:])
    session = load(damaged.encode(), warnings=2)
    assert len(session["cells"]) == 2
    assert re.search(r"log.txt:\d: skipped, because it is not JSON", session["warnings"][0])
    assert session["warnings"][1].endswith("log.txt:2: skipped, because its createdAt is no time in milliseconds.")

    (cut := tmp_path / "cut.json").write_text(json.dumps(TRANSCRIPT, indent=1)[:900])
    (chat := tmp_path / "chat.json").write_text('[{"role": "user", "content": "hello"}]')
    first, second = import_here(database, cut, chat).errors
    assert re.search(r"cut.json:\d+: it is not JSON", first)
    assert "chat.json is not a session" in second


@pytest.mark.slow
def test_a_folder_then_flows_and_findings(tmp_path):
    inspector = Inspector(tmp_path)
    for name, content in {"a.json": TRANSCRIPT, "b.json": EXECUTIONS, "c.json": [{"role": "user"}]}.items():
        (tmp_path / name).write_text(json.dumps(content))
    sessions = inspector.json("import", ".")["sessions"]
    assert len(sessions) == 2
    for session in sessions:
        [flow] = inspector.json("flows", session)
        assert (flow["text"].rstrip("."), flow["seen_by_model"]) == (PAGE.rstrip("."), False)


def test_the_fixtures_use_the_package_s_own_field_names():
    declarations = (peer("cloudflare") / "@cloudflare/codemode/dist/index.d.ts").read_text()

    def fields(name):
        body = re.search(rf"type {name} = \{{(.*?)\n\}};", declarations, re.DOTALL)[1]
        return set(re.findall(r"^  (\w+)\??:", body, re.MULTILINE))

    assert {name for one in EXECUTIONS for name in one} == fields("ExecutionState")
    assert {name for one in EXECUTIONS for call in one["log"] for name in call} | {"ephemeral"} == fields(
        "ToolLogEntry"
    )


@pytest.mark.parametrize("records", [TRANSCRIPT, EXECUTIONS], ids=["anthropic", "cloudflare"])
def test_fuzzed_logs_are_imported_or_refused(database, tmp_path, records):
    draw, path, rounds = random.Random(3), tmp_path / "log.json", 60 * int(os.environ.get("FUZZ_ROUNDS", "1"))
    readable = 0
    for number in range(rounds):
        text = json.dumps(damaged(draw, damaged(draw, records)))
        text = re.sub(r"srvtoolu_|exec_", rf"\g<0>{number}_", text)  # a session of its own
        path.write_text(text[: draw.randrange(len(text))] if number % 10 == 0 else text)
        imported = import_here(database, path)
        assert imported.sessions or imported.errors[0].startswith(str(path)), text
        readable += sum(bool(shown(database, session)["cells"]) for session in imported.sessions)
    assert readable > rounds / 2
