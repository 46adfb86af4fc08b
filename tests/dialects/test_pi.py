"""pi's sessions and scripts. The real pi wrote pi_session.jsonl: real_pi.mjs has its scripts and the true results."""

import json
import random
from pathlib import Path

import pytest

from inspector.workbench.control.replays import Rebuild
from tests.dialects.cells import texts
from tests.dialects.logs import damaged, lines
from tests.support import import_here, shown

SESSION = Path(__file__).with_name("pi_session.jsonl")
ENTRIES = [json.loads(line) for line in SESSION.read_text("utf-8").splitlines()]


def test_cells_calls_and_tokens(load):
    session = load(SESSION.read_bytes())
    assert (session["origin"], session["title"]) == ("pi", "Count the fruit")
    assert session["tokens"] == {"responses": 16, "input_tokens": 1600, "cached_tokens": 960, "output_tokens": 112}
    assert [(call["tool"], call["result"]) for call in session["direct_calls"]] == [("bash", "direct\n")]
    cells = session["cells"]
    assert [(cell["status"], *(call["outcome"] for call in cell["calls"])) for cell in cells] == [
        ("completed", "resolved"),  # pi lists an exit code of 3 as an error, though the script got a result
        ("completed", "resolved", "resolved"),
        ("failed", "rejected"),
        ("completed", "resolved"),
        ("completed",),
        ("completed", "resolved"),
        ("completed", "resolved"),
        ("failed", "rejected"),
        ("failed", "cancelled"),
        ("rejected",),
        ("completed", "resolved"),
        ("completed",),
        ("completed",),
    ]
    assert texts(cells[0]) == ["apple\npear", "exit 3"]
    assert [cell["store_writes"] for cell in cells[:4]] == [
        {"fruit": "apple\npear\n", "spare": 1},
        {},
        {},
        {"size": 15},
    ]


async def test_results_are_recovered_and_the_recorded_store_is_used(load, bench):
    session = load(SESSION.read_bytes())["id"]
    await bench.send(Rebuild(session))
    cells = bench.cells(session)
    fruit, note = cells[1]["calls"]
    assert note["result"] == 'Ask the "café".'
    assert (fruit["result"], fruit["fragments"]) == (None, {"": "apple\npear"})  # its last line break is in doubt
    whole = cells[5]["calls"][0]["result"]
    assert (whole["output"], whole["truncated"], whole["exit_code"]) == ("whole\n", False, 0)
    assert cells[0]["calls"][0]["result"] == {"exit_code": 3}
    verdicts = {number: cell["replay"] for number, cell in enumerate(await bench.replayed(session), 1)}
    # They measure a result that they do not print, have their output cut, and search pi's tools.
    assert {number: one for number, one in verdicts.items() if one != "same"} == dict.fromkeys((4, 7, 12), "incomplete")


async def test_a_branch_has_the_store_of_its_own_path(load, bench):
    def place(call):
        return next(at for at, one in enumerate(ENTRIES) if one.get("message", {}).get("toolCallId") == call)

    again = json.dumps(ENTRIES[place("call_5") - 1 : place("call_5") + 1]).replace("call_5", "call_99")
    asked, answered = json.loads(again.replace("[15,null,null]", "[null,1,null]"))
    asked["parentId"] = ENTRIES[place("call_1")]["id"]
    session = load(lines([*ENTRIES[: place("call_5") + 1], asked, answered]).encode())
    assert [cell["replay"] for cell in await bench.replayed(session["id"])][-2:] == ["same", "same"]


def test_a_file_that_grows(database, tmp_path):
    path = tmp_path / "session.jsonl"
    for length in (6, 7, len(ENTRIES)):
        path.write_bytes((lines(ENTRIES[:length]) + "\r\n").encode("utf-8-sig"))
        (session,) = import_here(database, path).sessions
    cells = shown(database, session)["cells"]
    assert (len(cells), cells[0]["status"], len(cells[0]["calls"])) == (13, "completed", 1)


@pytest.mark.slow
def test_fuzzed_sessions_are_imported_or_refused(database, tmp_path):
    draw = random.Random(7)
    path = tmp_path / "session.jsonl"
    for number in range(12):
        entries = [damaged(draw, entry) if draw.random() < 0.5 else entry for entry in ENTRIES[1:]]
        path.write_text("\n".join(map(json.dumps, [ENTRIES[0] | {"id": str(number)}, *entries])))
        imported = import_here(database, path)
        assert not imported.errors
        assert shown(database, *imported.sessions)["cells"]


@pytest.mark.slow
async def test_a_script_in_pi_s_dialect(run):
    first = 'console.log("a", { b: 1 }); store("x", 1); store("y", 2); text(typeof setTimeout); return [3];'
    cells = await run("pi", first, 'store("x", undefined); console.warn(load("x")); null.x')
    assert texts(cells[0]) == ["undefined", "[3]", '<console_output>\na {"b":1}\n</console_output>']
    assert texts(cells[1]) == ["<console_output>\nundefined\n</console_output>"]
    cells = await run("pi", first, 'store("y", undefined)', 'return [load("x"), load("y")]')
    assert texts(cells[2]) == ["[1,null]"]
