"""A rollout lacks most results and reshapes others. A replay must say so, and make nothing up."""

import pytest

from inspector.timeline.records import Kind
from inspector.workbench.control.replays import Rebuild
from tests.rollouts import CHANGES, PATCH, Rollout, story
from tests.support import import_here

RUN = 'const r = await tools.exec_command({cmd: "ls", workdir: "/"});'


@pytest.fixture
def rollout(tmp_path):
    rollout = Rollout(tmp_path, paginated=True)
    rollout.user("Go")
    return rollout


def load(bench, rollout):
    return import_here(bench.database, rollout.write()).sessions[0]


async def verdicts(bench, rollout):
    return [cell["replay"] for cell in await bench.replayed(load(bench, rollout))]


async def rebuilt_writes(bench, rollout):
    session = load(bench, rollout)
    await bench.send(Rebuild(session))
    writes = bench.reader.entries(session, [Kind.STORE_WRITE])
    return {write.name: (bench.reader.text(write.body), "doubt" in write.details) for write in writes}


@pytest.mark.parametrize(("paginated", "shell"), [(False, "recovered"), (True, "recorded")])
async def test_story(paginated, shell, bench, tmp_path):
    cells = await bench.replayed(load(bench, story(tmp_path, paginated)))
    assert {cell["replay"] for cell in cells} == {"same"}
    assert [cell["replay_basis"] for cell in cells] == [shell, "recorded", *["recovered"] * 4, "recorded"]


@pytest.mark.parametrize(
    ("rest", "output", "took_ms"),
    [
        ("text(r)", "a", 1),
        ("text(Object.keys(r).length)", "a", 1),
        ("text(r.wall_time_seconds > 1)", "a", 1),
        ("text(r.output.length)", "a\n... command output truncated for persistence ...\nz", 1),
        ("text(r.session_id)", "a", 15_000),
    ],
)
async def test_what_a_shell_record_lacks_makes_a_cell_incomplete(rest, output, took_ms, bench, rollout):
    cell = rollout.exec(RUN + rest)
    rollout.pause(took_ms)
    rollout.command("ls", output, took_ms=took_ms)
    cell.complete("what the script really saw")
    (cell,) = await bench.replayed(load(bench, rollout))
    assert (cell["replay"], cell["output"], cell["calls"][0]["result"]) == ("incomplete", [], None)


async def test_a_rebuild_leaves_unknown_what_is_unknown(bench, rollout):
    for script in ('store("field", r.output)', 'store("whole", r)'):
        cell = rollout.exec(RUN + script)
        rollout.command("ls", "a")
        cell.complete()
    rollout.exec('store("plan", await tools.update_plan({plan: []}))').complete()
    rollout.exec('store("copy", load("plan") ?? "absent")').complete()
    writes = await rebuilt_writes(bench, rollout)
    values = {name: value for name, (value, _) in writes.items()}
    assert values == {"field": '"a"', "whole": None, "plan": "{}", "copy": "{}"}


async def test_an_inferred_call_that_is_not_reached_is_no_difference(bench, rollout):
    rollout.exec('if (load("never")) await tools.exec_command({cmd: "rm"}); text("fine")').complete("fine")
    rollout.exec("text(1)").complete("2")
    assert await verdicts(bench, rollout) == ["same", "different"]


async def test_a_computed_patch_is_matched_by_its_files(bench, rollout):
    cell = rollout.exec(f"text(await tools.apply_patch(`{PATCH}`.trim()))")
    rollout.patch(CHANGES)
    cell.complete("{}")
    assert await verdicts(bench, rollout) == ["same"]


async def test_a_terminated_cell_that_needs_an_unrecorded_result_is_incomplete(bench, rollout):
    cell = rollout.exec("text(await tools.write_stdin({session_id: 1})); await new Promise(() => {})")
    cell.running("polled")
    cell.terminate()
    assert await verdicts(bench, rollout) == ["incomplete"]


async def test_a_restart_that_the_file_hides_is_no_difference(bench, rollout):
    rollout.exec('store("a", 1)').complete()
    rollout.user("Later, in the same process")
    rollout.exec('text(load("a")); store("b", load("a"))').complete("1")
    rollout.user("Later, in another")
    rollout.exec('text(load("a") ?? "gone")').complete("gone")
    assert await verdicts(bench, rollout) == ["same"] * 3
    assert await rebuilt_writes(bench, rollout) == {"a": ("1", False), "b": ("1", True)}
