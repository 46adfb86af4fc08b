"""A cell that ran here is told by the runtime alone, whenever its rollout arrives."""

import pytest

from inspector.database.writing import changes
from inspector.timeline import events as e
from inspector.timeline.records import Kind, SessionInfo
from inspector.timeline.values import Outcome, Site, Status

HOSTED = [
    e.CellStarted("c", "script", seed=0),
    e.CallStarted("c", "own", 1, "tool", "{}"),
    e.CallEnded("own", Outcome.RESOLVED, "1"),
    e.OutputAdded("c", 0, "text", "seen"),
    e.CellEnded("c", Status.COMPLETED),
]
ROLLOUT = [
    e.MessageSent("m", "user", "Go"),
    e.CellStarted("c", "script"),
    e.CallInferred("c", 1, 1, "tool", "{}", Site(1, 1)),
    e.CallStarted("c", "record", None, "tool", "{}"),
    e.CallStarted(None, "stray", None, "tool", "{}", candidates=("c", "other")),
    e.CallEnded("record", Outcome.REJECTED, error="no"),
    e.CallEnded("stray", Outcome.RESOLVED, "2"),
    e.OutputAdded("c", 1, "text", "seen"),
    e.CellEnded("c", Status.COMPLETED),
    e.CallStarted(None, "direct", None, "tool", "{}", direct=True),
    e.CallEnded("direct", Outcome.RESOLVED, "3"),
    e.TokensUsed("t", 100, 0, 10, ("cell/c",)),
]


@pytest.mark.parametrize("ahead", range(len(ROLLOUT) + 1))
def test_however_far_the_rollout_is_ahead(database, reader, ahead):
    told = [e.Stamped(event, place, place) for place, event in enumerate(ROLLOUT)]
    run = [e.Stamped(event, place, place) for place, event in enumerate(HOSTED)]
    with database.writing() as connection:
        changes.ensure_session(connection, SessionInfo("s", "codex-host", 0))
        for rank, batch in ((e.Rank.ROLLOUT, told[:ahead]), (e.Rank.HOSTED, run), (e.Rank.ROLLOUT, told[ahead:])):
            if batch:
                changes.append_events(connection, "s", e.Source(rank.name, rank), batch)
    assert {entry.key for entry in reader.entries("s")} == {"m", "c", "own", "c/0", "direct", "t"}
    (cell,) = reader.entries("s", [Kind.CELL])
    assert (cell.child_count, cell.details["tools"], cell.details["failed_calls"]) == (2, {"tool": 1}, 0)
    assert (cell.details["tokens"], "from_rollout" in cell.details) == (110, False)
    assert reader.entry_by_key("s", Kind.CALL, "direct").status == Outcome.RESOLVED
