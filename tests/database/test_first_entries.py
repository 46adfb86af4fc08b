"""A pane reads only the start of a cell that has very many calls."""

from inspector.timeline.records import Kind
from tests.reviewing import Sitting


async def test_only_the_first_calls_of_the_cell_are_read(bench, reader):
    script = "for (let n = 0; n < 5; n++) await tools.read({n}); store('k', 1)"
    session = (await Sitting.begin(bench, {}, script, script)).session
    cell = reader.entries(session, [Kind.CELL])[1].id
    assert reader.first_entries(session, [Kind.CALL], 3, cell) == reader.entries(session, [Kind.CALL], cell)[:3]
    assert len(reader.first_entries(session, [Kind.STORE_WRITE], 1)) == 1
    assert reader.first_entries(session, [Kind.STORE_READ], 1) == []
