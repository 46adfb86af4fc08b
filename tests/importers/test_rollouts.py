"""What a rollout's records become."""

import json

import pytest

from inspector.timeline.records import Kind
from inspector.timeline.rows import row_of
from tests.bundles import Bundle
from tests.importers.snapshots import snapshot
from tests.rollouts import CHANGES, PATCH, START_MS, THREAD, Rollout, story
from tests.support import import_here, shown

both_dialects = pytest.mark.parametrize("paginated", [False, True])
SEARCH = 'await tools.mcp__tracker__search({q: "%s"});'
FOUND = {"content": [{"type": "text", "text": "found"}]}


@pytest.fixture
def load(database):
    def load(rollout):
        imported = import_here(database, rollout.write())
        assert (imported.warnings, imported.errors) == ([], [])
        return shown(database, *imported.sessions)

    return load


@pytest.fixture
def rollout(tmp_path):
    rollout = Rollout(tmp_path, paginated=True)
    rollout.user("Go")
    return rollout


def evidence(session):
    return [[call["evidence"] for call in cell["calls"]] for cell in session["cells"]]


@both_dialects
def test_story(paginated, tmp_path, load, reader):
    session = load(story(tmp_path, paginated))
    assert (session["title"], session["cwd"], session["thread_id"]) == ("Why does the build fail?", "/project", THREAD)
    assert [message["role"] for message in session["messages"]] == ["user", "assistant"]
    assert session["tokens"] == {"responses": 10, "input_tokens": 1000, "cached_tokens": 400, "output_tokens": 100}
    (direct,) = session["direct_calls"]
    assert direct["result"] == {"wall_time_seconds": 0.1, "exit_code": 0, "output": "ok\n"}
    assert session["cells"][1]["notifications"] == ["slow"]
    assert session["cells"][-1]["calls"][0]["arguments"] == PATCH

    cells = reader.entries(session["id"], [Kind.CELL])
    assert [row_of(cell).text for cell in cells] == [
        "$ make",
        'tracker.search  q: "no rule"',
        *["poll process 4242"] * 3,
        "apply_patch  fix 7",
        "apply_patch  Makefile",
    ]
    assert [cell.details.get("poll") for cell in cells] == [None, None, "4242", "4242", "4242", None, None]
    assert [cell.details["unanswered"] for cell in cells] == [not paginated, 0, 1, 1, 1, 1, 0]
    assert [(cell.details["waits"], cell.details["tokens"]) for cell in cells[:2]] == [(0, 110), (1, 220)]
    assert sum(entry.details.get("tokens", 0) for entry in reader.entries(session["id"])) == 1100
    assert [cell.child_count for cell in cells] == [
        len(reader.children(session["id"], cell.id, 0, 99)) for cell in cells
    ]


def test_a_cell_leads_with_its_first_call_that_says_what_was_done(rollout, load, reader):
    plan = 'tools.update_plan({plan: [{step: "Look", status: "completed"}, {step: "Fix", status: "in_progress"}]});'
    rollout.exec(plan + 'tools.exec_command({cmd: "a"}); tools.exec_command({cmd: "b"})').complete()
    rollout.exec(plan).complete()
    rollout.exec('tools.write_stdin({session_id: 7, chars: "y\\n"})').complete()
    rollout.exec('tools.write_stdin({session_id: load("id"), chars: ""})').complete()
    rollout.exec("tools.write_stdin({session_id: 1}); tools.write_stdin({session_id: 2})").complete()
    cells = reader.entries(load(rollout)["id"], [Kind.CELL])
    assert [(row_of(cell).text, cell.details.get("poll")) for cell in cells] == [
        ("$ a  +2 more", None),
        ("update_plan  Fix", None),
        ('write_stdin  type "y\\n" into process 7', None),
        ("poll process ?", "?"),
        ("poll process 1  +1 more", None),
    ]


def test_a_script_that_never_ran_has_no_calls(rollout, load):
    rollout.exec("tools.a(); let x, x;").fail("SyntaxError: Identifier 'x' has already been declared")
    rollout.exec("// @exec: {nonsense\ntools.a()").tell("The pragma is not valid JSON")
    rollout.exec("JSON.parse(await tools.a())").fail("SyntaxError: Unexpected token\n    at JSON.parse (<anonymous>)")
    session = load(rollout)
    assert evidence(session) == [[], [], ["inferred"]]
    assert [cell["status"] for cell in session["cells"]] == ["failed", "rejected", "failed"]


def test_records_take_the_place_of_their_sites_and_keep_the_order(tmp_path, load):
    rollout = Rollout(tmp_path)
    cell = rollout.exec(
        'await tools.exec_command({cmd: "a"}); await tools.apply_patch(load("patch"));\n'
        'for (const q of ["x", "y"]) await tools.mcp__tracker__search({q});\nawait tools.exec_command({cmd: "b"});'
    )
    rollout.patch(CHANGES)
    for query in "xy":
        rollout.pause(5)
        rollout.mcp("tracker", "search", {"q": query}, FOUND)
    cell.complete()
    calls = load(rollout)["cells"][0]["calls"]
    assert [(call["arguments"], call["evidence"], call["position"]["line"]) for call in calls] == [
        ({"cmd": "a"}, "inferred", 1),
        ({"changes": CHANGES}, "recorded", 1),
        ({"q": "x"}, "recorded", 2),
        ({"q": "y"}, "recorded", 2),
        ({"cmd": "b"}, "inferred", 3),
    ]
    assert (calls[1]["partial"], calls[1]["result"], calls[1]["duration_ms"]) == (["arguments"], {}, None)


def test_arguments_settle_the_owner_among_open_cells(rollout, load):
    for query in "ab":
        rollout.exec(SEARCH % query).running()
    rollout.mcp("tracker", "search", {"q": "a"}, FOUND)
    assert evidence(load(rollout)) == [["recorded"], ["inferred"]]


def test_an_ambiguous_owner_is_said_to_be(rollout, load, reader):
    for _ in range(2):
        rollout.exec(SEARCH % "same").running()
    rollout.mcp("tracker", "search", {"q": "same"}, FOUND)
    rollout.command("make")
    session = load(rollout)
    assert evidence(session) == [["inferred"], ["inferred"]]
    assert [call["candidates"] for call in session["unattributed_calls"]] == [
        [cell["id"] for cell in session["cells"]],
        [],
    ]
    notes = [row_of(call).note for call in reader.entries(session["id"], [Kind.CALL]) if call.cell is None]
    assert notes == ["any of 2 cells may have made it", "no cell is known to have made it"]


def test_a_late_record_goes_to_the_cell_that_began_it(rollout, load):
    began = rollout.at_ms
    rollout.exec('await tools.exec_command({cmd: "serve"})').complete()
    rollout.pause(60_000)
    nearby = rollout.exec('await tools.exec_command({cmd: load("next")})')
    rollout.command("serve", "bye", took_ms=rollout.at_ms - began - 2)
    nearby.complete()
    session = load(rollout)
    assert evidence(session) == [["recorded"], ["inferred"]]
    (call,) = session["cells"][0]["calls"]
    assert (call["outcome"], call["result"]["output"], call["partial"]) == ("unknown", "bye", ["arguments", "result"])


def test_printed_text_is_only_ever_text(rollout, load):
    lookalikes = ["Script running with cell ID 9\nWall time 1 seconds\nOutput:\n", "Script error:\nnone"]
    rollout.exec("text(1)").complete(*lookalikes)
    (cell,) = load(rollout)["cells"]
    assert (cell["status"], cell["error"], cell["output"]) == (
        "completed",
        None,
        [{"text": text} for text in lookalikes],
    )


def test_a_restart_shows_in_the_numbers_and_a_wait_goes_to_the_latest_cell(rollout, load, reader):
    rollout.exec("1").complete()
    rollout.exec("2").running()
    rollout.restart()
    rollout.user("Again")
    rollout.exec("3").complete()
    cell = rollout.exec("4")
    cell.running()
    cell.complete("late")
    session = load(rollout)
    assert [cell["status"] for cell in session["cells"]] == ["completed", "unfinished", "completed", "completed"]
    kinds = [entry.kind for entry in reader.entries(session["id"], [Kind.CELL, Kind.RESTART])]
    assert kinds == ["cell", "cell", "restart", "cell", "cell"]


def test_a_fork_of_a_fork_counts_only_its_own(tmp_path, load):
    parent = story(tmp_path, thread="first")
    for name in ("second", "third"):
        fork = Rollout(tmp_path, thread=name, at_ms=parent.at_ms + 10, forked_from_id=parent.thread)
        fork.inherit(parent)
        fork.user(f"Try the {name} way")
        fork.shell(name)
        session, parent = load(fork), fork
        assert (len(session["cells"]), len(session["messages"]), session["tokens"]["responses"]) == (1, 1, 1)


def test_unknown_records_are_kept_and_counted(rollout, load, reader):
    rollout.line("hologram", {"depth": 3})
    rollout.event("weather", sky="grey")
    rollout.event("weather", sky="blue")
    rollout.event("item_completed", item={"type": "Dream"})
    rollout.event("agent_reasoning", text="known, and not needed")
    session = load(rollout)
    assert session["unknown_records"] == {"hologram": 1, "weather": 2, "Dream": 1}
    assert json.loads(reader.text(reader.entries(session["id"], [Kind.OTHER])[0].body))["payload"] == {"depth": 3}
    assert [row.kind for row in reader.outline(session["id"])] == ["turn", "message"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_bundle_settles_what_a_rollout_could_only_infer(order, tmp_path, database, reader):
    source = 'if (load("never")) tools.skipped(); for (const cmd of load("list")) await tools.exec_command({cmd});'
    rollout, bundle = Rollout(tmp_path), Bundle(tmp_path / "trace", thread=THREAD, at_ms=START_MS)
    rollout.exec(source).complete("done")
    cell = bundle.exec(source)
    for command in "ab":
        cell.call("exec_command", {"cmd": command}).resolve({"output": "", "exit_code": 0})
    cell.complete("done")
    for path in [rollout.write(), bundle.write()][::order]:
        (session,) = import_here(database, path).sessions
    assert [key for kind, key in snapshot(database, session) if kind == Kind.CALL] == ["exec-call_1-1", "exec-call_1-2"]
    (cell,) = reader.entries(session, [Kind.CELL])
    assert (cell.child_count, cell.details["tools"], cell.details["unanswered"]) == (3, {"exec_command": 2}, 0)
    assert (row_of(cell).text, reader.session(session).origin) == ("$ a  +1 more", "codex-trace")
