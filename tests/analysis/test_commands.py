"""Commands are joined with their polls, and patches are summed, however the scripts printed them."""

import json

import pytest

from inspector.analysis.digest import DIGESTED_TOOLS, digest_of
from inspector.analysis.outcomes import cell_heading, commands_by_cell
from inspector.workbench.control.replays import Rebuild
from tests.rollouts import Rollout, story
from tests.support import import_here


@pytest.fixture
def digest(bench):
    async def digest(rollout):
        [session] = import_here(bench.database, rollout.write()).sessions
        await bench.send(Rebuild(session))
        whole = digest_of(bench.reader.recording(session))
        assert digest_of(bench.reader.recording_of_tools(session, DIGESTED_TOOLS)) == whole
        return whole

    return digest


def result(**fields):
    output = fields.pop("output", "")
    return json.dumps({"chunk_id": "a1", "wall_time_seconds": 1, **fields, "output": output}, separators=(",", ":"))


def start(rollout, command, **fields):
    rollout.exec(f'text(await tools.exec_command({{cmd: "{command}"}}));').complete(result(**fields))


def poll(rollout, process, **fields):
    rollout.exec(f"text(await tools.write_stdin({{session_id: {process}}}));").complete(result(**fields))


def summary(commands):
    return [(command.cmd, command.outcome, command.exit_code, command.output, command.polls) for command in commands]


async def test_a_recovered_command_keeps_its_duration(digest, tmp_path):
    rollout = Rollout(tmp_path)
    start(rollout, "make", exit_code=0, original_token_count=1, output="ok")
    [command] = (await digest(rollout)).commands
    assert (command.exit_code, command.duration) == (0, 1_000_000)


async def test_interleaved_polls_and_a_reused_id(digest, tmp_path):
    rollout = Rollout(tmp_path)
    start(rollout, "a", session_id=1, output="a1 ")
    start(rollout, "b", session_id=2, output="b1 ")
    poll(rollout, 1, exit_code=3, output="a2")
    start(rollout, "c", session_id=1, output="c1 ")
    poll(rollout, 2, session_id=2, output="error: it goes on\n")
    poll(rollout, 1, exit_code=0, output="error: but it passed\n")
    poll(rollout, 99, exit_code=1, output="of no known command")
    assert summary((await digest(rollout)).commands) == [
        ("a", "failed", 3, "a1 a2", 1),
        ("b", "running", None, "b1 error: it goes on\n", 1),
        ("c", "succeeded", 0, "c1 error: but it passed\n", 1),
    ]


async def test_a_wait_and_a_poll_of_a_process_that_has_gone(digest, tmp_path):
    rollout = Rollout(tmp_path)
    cell = rollout.exec('const r = await tools.exec_command({cmd: "make"}); text(r.output); text(r.session_id);')
    cell.running()
    cell.complete("cc a.c\n", "41")
    rollout.poll(41, "make: *** [all] Error 1\n")
    rollout.exec("await tools.write_stdin({session_id: 41});").fail("write_stdin failed: Unknown process id 41")
    [command] = (await digest(rollout)).commands
    assert (command.outcome, command.exit_code, command.polls) == ("looks-failed", None, 2)
    assert command.output.startswith("cc a.c\n")
    assert command.output.endswith("make: *** [all] Error 1\n")


async def test_only_a_later_record_has_the_output_and_exit_code(digest, tmp_path):
    rollout = Rollout(tmp_path, paginated=True)
    began = rollout.at_ms
    start(rollout, "slow", session_id=7, output="one\n")
    rollout.pause(20_000)
    rollout.command("slow", "one\ntwo\n", exit_code=2, took_ms=rollout.at_ms - began - 3)
    [command] = (await digest(rollout)).commands
    assert summary([command]) == [("slow", "failed", 2, "one\ntwo\n", 0)]
    assert command.duration == pytest.approx(20e6, rel=0.01)


async def test_refused_and_direct_commands(digest, tmp_path):
    rollout = Rollout(tmp_path)
    refusal = 'exec_command failed for `rm -rf x`: Rejected("blocked by policy")'
    rollout.exec('await tools.exec_command({cmd: "rm -rf x"});').fail(refusal)
    running = "Wall time: 1 seconds\nProcess running with session ID 5\nOutput:\na"
    rollout.direct("exec_command", {"cmd": "make"}, running)
    rollout.direct("write_stdin", {"session_id": 5}, "Wall time: 1 seconds\nProcess exited with code 2\nOutput:\nb")
    refused, direct = (await digest(rollout)).commands
    assert (refused.outcome, refused.exit_code) == ("failed", None)
    assert summary([direct]) == [("make", "failed", 2, "ab", 1)]
    assert (direct.cell, direct.cells) == (None, [])


async def test_a_command_that_prints_a_result_is_not_taken_for_it(digest, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.shell("cat result.json", result(exit_code=9))
    assert summary((await digest(rollout)).commands) == [("cat result.json", "unknown", None, result(exit_code=9), 0)]


async def test_the_record_of_a_patch_says_what_its_text_does_not(digest, tmp_path):
    rollout = Rollout(tmp_path)
    patch = "*** Begin Patch\n*** Delete File: a\n*** Update File: b\n*** Move to: c\n@@\n-x\n+++y\n*** End Patch"
    cell = rollout.exec(f"await tools.apply_patch({json.dumps(patch)});")
    moved = {"type": "update", "unified_diff": "@@ -4 +4 @@\n-x\n+++y\n", "move_path": "/project/c"}
    rollout.patch({"/project/a": {"type": "delete", "content": "1\n2\n"}, "/project/b": moved})
    cell.complete()
    rollout.exec(f"try {{ await tools.apply_patch({json.dumps(patch)}) }} catch {{}}").complete()
    changes = (await digest(rollout)).changes
    assert [(change.path, change.status, change.added, change.removed) for change in changes] == [
        ("/project/a", "deleted", 0, 2),
        ("/project/b", "moved", 1, 1),
    ]


async def test_time_is_split_into_model_tools_and_waiting(digest, tmp_path):
    rollout = Rollout(tmp_path)
    for _ in range(2):
        rollout.user("Go on")
        rollout.pause(3000)
        cell = rollout.exec("text(1)")
        rollout.pause(5000)
        cell.complete("1")
        rollout.say("Done")
        rollout.event("task_complete")
        rollout.pause(60_000)
    found = await digest(rollout)
    assert found.time == pytest.approx((6e6, 10e6, 60e6), rel=0.01)
    assert [turn.time.total for turn in found.turns] == [turn.duration for turn in found.turns]


@pytest.mark.slow
async def test_a_real_rollout_has_all_its_polls_and_patches(bench, real):
    [session] = import_here(bench.database, real / "polls.jsonl.zst").sessions
    await bench.send(Rebuild(session))
    found = digest_of(bench.reader.recording(session))
    assert (len(found.commands), sum(command.polls for command in found.commands)) == (54, 17)
    assert len({edit.call for change in found.changes for edit in change.edits}) == 4
    assert sum(len(turn.cells) for turn in found.turns) == 73


async def test_a_loop_that_polls_tells_how_its_command_ended(digest, tmp_path):
    def loop(command, each_round, at_end):
        poll = f"r = await tools.write_stdin({{session_id: r.session_id}}); {each_round}"
        source = f'let r = await tools.exec_command({{cmd: "{command}"}}); while (r.session_id) {{ {poll} }} {at_end}'
        return rollout.exec(source)

    rollout = Rollout(tmp_path)
    loop("a", "", "text(r)").complete(result(exit_code=101, output="end"))
    loop("b", "text(r)", "").complete(result(session_id=7, output="1 "), result(exit_code=0, output="2"))
    loop("make", "", "text(r.output)").complete("make: *** [all] Error 1\n")
    loop("d", "", "text(r)").complete(result(session_id=8, original_token_count=5))
    poll(rollout, 5, exit_code=3, output="of no known command")
    assert [command[:4] for command in summary((await digest(rollout)).commands)] == [
        ("a", "failed", 101, "end"),
        ("b", "succeeded", 0, "1 2"),
        ("make", "looks-failed", None, "make: *** [all] Error 1\n"),
        ("d", "running", None, ""),
    ]


async def test_a_cell_is_good_only_if_its_calls_are_known_to_be(bench, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.exec("try { await tools.mcp__tracker__close({}); } catch {}").complete()
    rollout.exec("await tools.update_plan({plan: []})").complete()
    [session] = import_here(bench.database, rollout.write()).sessions
    await bench.send(Rebuild(session))
    cells = bench.reader.recording(session).cells
    assert [cell_heading(cell.entry, []).grade for cell in cells] == ["unknown", "good"]


async def test_a_command_that_succeeded_does_not_vouch_for_another_call(bench, tmp_path):
    rollout = Rollout(tmp_path)
    command = 'text(await tools.exec_command({cmd: "true"}));'
    rollout.exec(command).complete(result(exit_code=0))
    rollout.exec(command + "try { await tools.mcp__tracker__close({}); } catch {}").complete(result(exit_code=0))
    [session] = import_here(bench.database, rollout.write()).sessions
    await bench.send(Rebuild(session))
    recording = bench.reader.recording(session)
    commands = commands_by_cell(digest_of(recording).commands)
    headings = [cell_heading(cell.entry, commands[cell.entry.id]) for cell in recording.cells]
    assert headings == [("exit 0", "good"), ("exit 0", "unknown")]


def test_a_digest_does_not_load_the_calls_of_other_tools(database, reader, tmp_path):
    [session] = import_here(database, story(tmp_path).write()).sessions
    lean = reader.recording_of_tools(session, DIGESTED_TOOLS)
    assert [len(cell.calls) for cell in lean.cells] == [1, 0, 1, 1, 1, 1, 1]
    assert digest_of(lean) == digest_of(reader.recording(session))
