"""The released `Course` and `rerun_cell` still run cells, one after another on a dictionary."""

from inspector.debugger import rerun
from inspector.timeline.events import OutputAdded
from tests.support import Events


async def test_a_course_carries_its_store_from_cell_to_cell(bench):
    first, second = bench.reader.recording(await bench.run("store('k', 1)", "text(load('k') + load('given'))")).cells
    events = Events()
    course = rerun.Course(
        bench.owner.pool, lambda event, at: events.record(event), events.keep_up, None, {"given": "10"}
    )
    assert await rerun.rerun_cell(course, first, "store('k', 2)", {}) == "completed"
    assert await rerun.rerun_cell(course, second, second.source, {}) == "completed"
    assert course.store == {"given": "10", "k": "2"}
    assert [output.value for output in events.of(OutputAdded)] == ["12"]
