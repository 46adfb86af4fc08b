"""A call with no record has failed if what its script printed or threw says so."""

import json

import pytest

from inspector.timeline.records import Kind
from tests.rollouts import PATCH, Rollout
from tests.support import import_here

RUN = 'await tools.exec_command({cmd: "make"})'
BOTH = 'await Promise.all([tools.exec_command({cmd: "a"}), tools.exec_command({cmd: "b"})])'


def result(code, **options):
    return json.dumps({"chunk_id": "a1", "wall_time_seconds": 0.5, "exit_code": code, "output": "x"}, **options)


@pytest.fixture
def failures(database, reader, tmp_path):
    def of(source, *outputs, error=None):
        rollout = Rollout(tmp_path)
        cell = rollout.exec(source)
        cell.running(*outputs)
        cell.fail(error) if error else cell.complete()
        (session,) = import_here(database, rollout.write()).sessions
        (cell,), calls = (reader.entries(session, [kind]) for kind in (Kind.CELL, Kind.CALL))
        assert {(call.evidence, call.status) for call in calls} == {("inferred", "unknown")}
        assert cell.details["failed_calls"] == sum("failure" in call.details for call in calls)
        return [call.details.get("failure") for call in calls]

    return of


@pytest.mark.parametrize(
    ("source", "outputs", "expected"),
    [
        (f"text({RUN})", [result(2, separators=(",", ":"))], ["exit 2"]),
        (f"text(JSON.stringify({RUN}, null, 2))", [result(1, indent=2)], ["exit 1"]),
        (f"text({RUN})", [result(0)], [None]),
        (f"text({RUN})", [f"Warning: truncated output (9)\nTotal output lines: 1\n\n{result(3)[:-9]}"], ["exit 3"]),
        (f"const r = {RUN}; text({{exit_code: r.exit_code}})", ['{"exit_code":7}'], ["exit 7"]),
        (f"const r = {RUN}; text(`exit=${{r.exit_code}}\\n${{r.output}}`)", ["exit=128\nfatal"], ["exit 128"]),
        (f"const r = {RUN}; text(r.output)", ['{"exit_code":7}', "exit=1"], [None]),
        (f"const r = {RUN}; text(r.output)", [result(7)], [None]),
        (f"for (const n of [1, 2, 3]) text({RUN})", [result(1), result(0), result(1)], ["exit 1 in 2 of 3 runs"]),
        (f"({BOTH}).forEach(text)", [result(0), result(4)], [None, "exit 4"]),
        (f"const [a, b] = {BOTH}; text(b); text(a)", [result(0), result(4)], [None, None]),
        (f"text({RUN}); text(await tools[load('name')]())", [result(1)], [None]),
    ],
)
def test_a_printed_exit_code(failures, source, outputs, expected):
    assert failures(source, *outputs) == expected


@pytest.mark.parametrize(("patches", "blamed"), [(1, True), (2, False)])
def test_a_rejected_patch_if_only_one_can_be_meant(failures, patches, blamed):
    error = "apply_patch verification failed: no such lines"
    found = failures(f"{RUN};" + f"await tools.apply_patch({json.dumps(PATCH)});" * patches, error=error)
    assert found == [None, *[error if blamed else None] * patches]
