"""Telemetry on its way into the database, alone and beside other sources."""

import itertools
import json
from contextlib import closing

import pytest

from inspector.database.connection import Database
from inspector.database.format import DatabaseError
from inspector.database.writing import changes
from inspector.importers.codex.telemetry.otlp import read_logs
from inspector.importers.codex.telemetry.results import ending
from inspector.serve.record.status import record_status
from inspector.timeline import events as e
from inspector.timeline.records import Kind, SessionInfo
from inspector.timeline.values import Origin, Outcome, Status
from tests.bundles import Bundle
from tests.record.telemetry import DONE, GONE, Receiving, attributes, logs, printed
from tests.rollouts import THREAD, Rollout
from tests.support import import_here, shown

SOURCE = 'const r = await tools.exec_command({cmd: "ls"}); if (!r) await tools.view_image({}); text(r.output);'
LOOP = "for (const cmd of load('list')) await tools.exec_command({cmd});"
RESULT = {"chunk_id": "c0ffee", "wall_time_seconds": 0.0123, "exit_code": 0, "original_token_count": 1, "output": "a\n"}
OTHER_THREAD = THREAD[:-1] + "2"
DAY = 86_400


@pytest.fixture
def codex(home, tmp_path):
    codex = Receiving(home, tmp_path)
    yield codex
    codex.recorder.close()


def calls(database, session="last"):
    cells = shown(database, session)["cells"]
    return [[call["arguments"]["cmd"] for call in cell["calls"]] for cell in cells]


def one_cell(codex, thread=THREAD, start=0):
    command = codex.command("call_1-1", "ls", "a\n", start + 0.01, thread=thread)
    codex.post(command, codex.result("call_1", "exec", SOURCE, DONE + "\na\n", start, start + 0.2, thread=thread))


def rollout_of_one_cell(folder, paginated=False, source=SOURCE, told="a\n"):
    rollout = Rollout(folder, paginated)
    rollout._record_id = lambda: "exec-call_1-1"
    rollout.user("List the files")
    cell = rollout.exec(source)
    rollout.pause(200)
    rollout.command("ls", "a\n", took_ms=90)
    cell.complete(told)
    return rollout


def host_one_cell(database):
    events = [
        e.CellStarted("call_1", SOURCE, "call_1", seed=1),
        e.CallStarted("call_1", "call_1/1", 1, "exec_command", '{"cmd":"ls"}'),
        e.CallEnded("call_1/1", Outcome.RESOLVED, json.dumps(RESULT)),
        e.CellEnded("call_1", Status.COMPLETED),
    ]
    at = Rollout(database.path.parent).at_ms * 1000
    with database.writing() as connection:
        session = changes.ensure_session(connection, SessionInfo("hosted", Origin.CODEX_HOST, at, thread_id=THREAD))
        stamped = [e.Stamped(event, at + place, place) for place, event in enumerate(events)]
        changes.append_events(connection, session, e.Source("run", e.Rank.HOSTED), stamped)


@pytest.mark.parametrize(
    "order",
    [
        *itertools.permutations(["telemetry", "legacy"]),
        *itertools.permutations(["telemetry", "paginated", "bundle"]),
        *itertools.permutations(["telemetry", "hosted"]),
    ],
    ids="-".join,
)
def test_sources_join_in_any_order_with_each_call_once(order, codex, database, reader, tmp_path):
    bundle = Bundle(tmp_path / "bundle", thread=THREAD)
    bundle.user("List the files")
    cell = bundle.exec(SOURCE)
    cell.call("exec_command", {"cmd": "ls"}).resolve(RESULT | {"wall_time_seconds": 0.012345})
    cell.complete("a\n")
    arrive = {
        "telemetry": lambda: one_cell(codex),
        "legacy": lambda: import_here(database, rollout_of_one_cell(tmp_path).write()),
        "paginated": lambda: import_here(database, rollout_of_one_cell(tmp_path, paginated=True).write()),
        "bundle": lambda: import_here(database, bundle.write()),
        "hosted": lambda: host_one_cell(database),
    }
    for source in order:
        arrive[source]()
    (session,) = reader.sessions()
    (call,) = reader.entries(session.id, [Kind.CALL])
    assert (call.evidence, call.partial, session.cell_count) == ("recorded", [], 1)
    assert call.cell == reader.entries(session.id, [Kind.CELL])[0].id
    assert json.loads(reader.text(call.result))["wall_time_seconds"] == (0.012345 if "bundle" in order else 0.0123)


def test_spans_tell_overlapping_cells_apart_and_give_the_order(codex, database):
    running = "Script running with cell ID 1\nWall time 0.1 seconds\nOutput:\n"
    codex.post_spans(*codex.placement("c", "call_2", 1, 1.3))  # ahead of every log record
    codex.post(
        codex.result("call_1", "exec", LOOP, running, 0, 0.1),
        codex.command("b", "b", "", 1.1),
        codex.command("a", "a", "", 1.2),
        codex.command("c", "c", "", 1.3),
        codex.result("call_2", "exec", LOOP, DONE, 1, 2),
    )
    assert calls(database) == [[], ["c"]]
    codex.post_spans(*codex.placement("a", "call_1", 1, 1.05), *codex.placement("b", "call_1", 2, 1.06))
    assert calls(database) == [["a", "b"], ["c"]]


def test_without_spans_a_call_that_fits_two_cells_is_left_unattributed(codex, database):
    running = "Script running with cell ID 1\nWall time 0.1 seconds\nOutput:\n"
    codex.post(codex.result("call_1", "exec", LOOP, running, 0, 0.1))
    codex.post(codex.command("a", "a", "", 1.1), codex.result("call_2", "exec", LOOP, DONE, 1, 2))
    codex.wait(10)
    (call,) = shown(database, "last")["unattributed_calls"]
    assert len(call["candidates"]) == 2


def test_the_rollout_is_followed_and_names_a_cell_that_has_not_answered_yet(codex, database, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.user("Go on for long")
    rollout.exec(LOOP)
    codex.announce(rollout=rollout.write())
    codex.wait(1)
    codex.post(codex.command("a", "a", "", 0.5))
    assert (shown(database, "last")["title"], calls(database)) == ("Go on for long", [["a"]])


@pytest.mark.parametrize(
    ("script", "told", "verdict", "seconds"),
    [
        (
            "text(r)",
            json.dumps(RESULT | {"wall_time_seconds": 0.012345678}, separators=(",", ":")),
            "same",
            0.012345678,
        ),
        ("store('r', r); text(r.wall_time_seconds.toFixed(2))", "0.01", "same", 0.0123),
        ("text(Math.round(r.wall_time_seconds * 1e6))", "12346", "incomplete", 0.0123),
    ],
)
async def test_a_rounded_time_is_made_exact_if_printed_and_never_makes_a_replay_different(
    script, told, verdict, seconds, codex, bench, tmp_path
):
    source = 'const r = await tools.exec_command({cmd: "ls"}); ' + script
    codex.announce(rollout=rollout_of_one_cell(tmp_path, source=source, told=told).write())
    codex.post(codex.command("call_1-1", "ls", "a\n", 0.01))
    codex.post(codex.result("call_1", "exec", source, f"{DONE}\n{told}", 0, 0.2))
    (cell,) = bench.cells("last")
    assert cell["calls"][0]["result"]["wall_time_seconds"] == seconds
    assert [cell["replay"] for cell in await bench.replayed(bench.reader.find_session("last").id)] == [verdict]


@pytest.mark.parametrize(
    ("tool", "output", "more", "outcome", "partial"),
    [
        ("exec_command", printed("a"), {"output_truncated": "true"}, "resolved", True),
        ("exec_command", "Wall time: 1.0 seconds\naborted by user", {"success": "false"}, "cancelled", False),
        ("exec_command", "failed to parse function arguments", {"success": "false"}, "rejected", False),
        (
            "list",
            "Wall time: 0.1 seconds\nOutput:\nno",
            {"success": "false", "tool_namespace": "mcp__a"},
            "resolved",
            True,
        ),
        ("view_image", "<image data URL omitted: 9 bytes>", {}, "resolved", True),
        ("read_mcp_resource", '{"contents":[]}', {}, "resolved", False),
        ("a_new_tool", '{"a":1}', {}, "resolved", True),
    ],
)
def test_a_result_is_partial_unless_the_script_got_just_that(tool, output, more, outcome, partial, codex):
    (record,) = read_logs(logs(codex.result("exec-1", tool, {}, output, 0, 1, **more)))
    ended = ending(record)
    assert (ended.outcome, ended.partial) == (outcome, partial)


def test_a_lost_record_is_a_gap_but_another_threads_call_is_not(codex, database):
    one_cell(codex)
    one_cell(codex, OTHER_THREAD, start=1)
    codex.post(codex.result("call_2", "exec", "1", DONE, 2, 2.1))
    codex.wait(5)
    assert shown(database, THREAD)["problems"] == []
    codex.number += 1
    codex.post(codex.result("call_3", "exec", SOURCE, DONE, 8, 8.1))
    codex.wait(5)
    (problem,) = shown(database, THREAD)["problems"]
    assert "did not arrive" in str(problem)


@pytest.mark.parametrize("in_turn", [True, False])
def test_a_killed_receiver_leaves_a_gap_only_in_a_thread_at_work(in_turn, home, tmp_path):
    codex = Receiving(home, tmp_path)
    rollout = rollout_of_one_cell(tmp_path)
    if not in_turn:
        rollout.event("task_complete")
    codex.announce(rollout=rollout.write())
    one_cell(codex)
    codex.wait(5)
    codex.recorder._database.close()  # as the system does for a killed process
    with closing(Database(home)) as database:
        assert len(shown(database, "last")["problems"]) == in_turn


def test_calls_wait_while_the_database_cannot_be_written(codex, database, monkeypatch):
    def refuse(*arguments):
        raise DatabaseError("The disk is full.")

    with monkeypatch.context() as patched:
        patched.setattr(Database, "writing", refuse)
        one_cell(codex)
    assert "The disk is full." in codex.state.noted("problem")
    codex.wait(1)
    assert (calls(database), codex.state.noted("problem")) == ([["ls"]], None)


def test_network_decisions_are_kept_and_everything_else_is_dropped(codex, reader):
    common = {"conversation.id": THREAD, "event.timestamp": "2026-01-01T00:00:00.000Z"}
    decision = {"server.address": "ok.test", "server.port": 8080, "network.policy.decision": "allow"}
    for body in (b"", b"[", b"[]", b'{"resourceLogs": 1}', b"[" * 100_000):
        codex.recorder.add_logs(body)
        codex.recorder.add_spans(body)
    codex.post(
        {"attributes": attributes(common | {"event.name": "codex.user_prompt", "prompt": "a secret"})},
        {"attributes": attributes(common | {"event.name": "codex.tool_result"})},
        {"attributes": [1]},
        {"attributes": attributes(common | decision | {"event.name": "codex.network_proxy.policy_decision"})},
    )
    (entry,) = reader.entries(reader.find_session("last").id)
    assert (entry.kind, entry.name, entry.port, entry.allowed) == ("connection", "ok.test", 8080, True)


@pytest.mark.parametrize(
    ("exclude", "cwd", "is_recorded"),
    [
        ('["/work/client"]', "/work/client/sub", False),
        ('["/work/client"]', "/work/clientele", True),
        ('["/work/client"]', None, False),
        ('"/work/client"', "/elsewhere", False),
        ('["client"]', "/elsewhere", False),
    ],
)
def test_an_excluded_project_is_left_out_and_so_is_all_that_might_be_one(
    exclude, cwd, is_recorded, codex, reader, tmp_path
):
    (codex.home / "config.toml").write_text(f"[inspector.record]\nexclude = {exclude}\n")
    if cwd:
        codex.announce(cwd, rollout_of_one_cell(tmp_path).write())
    one_cell(codex)
    assert len(reader.sessions()) == is_recorded
    assert any("record.exclude" in one for one in record_status(codex.home, tmp_path).problems) == (cwd == "/elsewhere")


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('excludes = ["/work"]', "record.excludes is unknown"),
        ('keep_days = "30"', "keep_days must be a whole number from 1 to"),
    ],
)
def test_a_mistaken_setting_is_named_and_lets_nothing_in(line, problem, codex, reader, tmp_path):
    (codex.home / "config.toml").write_text(f"[inspector.record]\n{line}\n")
    codex.announce("/work", rollout_of_one_cell(tmp_path).write())
    one_cell(codex)
    assert reader.sessions() == []
    assert problem in record_status(codex.home, tmp_path).problems[0]


@pytest.mark.parametrize(("ending", "status"), [("it completes", "completed"), ("Codex dies", "unfinished")])
def test_a_cell_is_running_while_codex_runs_it(ending, status, codex, reader, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.user("An earlier turn, which Codex did not survive")
    rollout.exec("text(0)")
    rollout.user("List the files")
    cell = rollout.exec(SOURCE)
    path = rollout.write()
    codex.announce(rollout=path)
    codex.wait(1)
    (session,) = reader.sessions()
    assert session.running
    assert [one.status for one in reader.entries(session.id, [Kind.CELL])] == ["unfinished", "running"]

    if ending == "Codex dies":
        codex.announce(rollout=path, codex=GONE)
    else:
        cell.complete("a\n")
        rollout.write()
    codex.wait(5)
    assert not reader.session(session.id).running
    assert [one.status for one in reader.entries(session.id, [Kind.CELL])] == ["unfinished", status]


def test_old_recordings_are_deleted_but_not_what_the_user_imported(codex, database, reader, tmp_path):
    (codex.home / "config.toml").write_text("[inspector.record]\nkeep_days = 7\n")
    one_cell(codex)
    imported = Rollout(tmp_path, thread=OTHER_THREAD)
    imported.user("Imported")
    import_here(database, imported.write())
    codex.wait(6 * DAY)
    assert len(reader.sessions()) == 2
    codex.wait(2 * DAY)
    assert [session.title for session in reader.sessions()] == ["Imported"]
    assert reader.search("exec_command", 10) == []


def test_the_receiver_is_needed_while_an_announced_codex_lives_and_recording_is_on(codex):
    codex.announce(thread=OTHER_THREAD, codex=GONE)
    codex.announce()
    codex.wait(10 * DAY)
    assert codex.recorder.is_needed()
    codex.announce(codex=GONE)
    codex.wait(1)
    codex.wait(5)
    assert (codex.recorder.is_needed(), codex.state.announcements()) == (False, [])
    codex.announce()
    codex.state.uninstall()
    codex.wait(1)
    assert not codex.recorder.is_needed()
