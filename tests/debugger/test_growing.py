"""The store of a session that is still being written is extended, not rebuilt from its start."""

import pytest

from inspector.analysis.store_history import STORE_KINDS, StoreHistory
from inspector.debugger import rebuild
from inspector.errors import InspectorError
from inspector.script.syntax import uses_store
from inspector.workbench.control.debugging import DebugRecorded
from inspector.workbench.control.replays import Rebuild
from inspector.workbench.control.review import ReviewSession
from inspector.workbench.features import rebuild as rebuild_feature
from tests.bundles import Bundle
from tests.support import Bench

COUNT = 'store("n", (load("n") ?? 0) + 1)'


class Runs(list):
    """The keys of the cells that rebuilds have run in V8. `after_each` is called once one has."""

    def after_each(self):
        pass


@pytest.fixture
def runs(monkeypatch):
    runs = Runs()
    real_play = rebuild.play_recovering

    async def play(pool, cell, store, exact):
        played = await real_play(pool, cell, store, exact)
        runs.append(cell.entry.key)
        runs.after_each()
        return played

    monkeypatch.setattr(rebuild, "play_recovering", play)
    return runs


@pytest.fixture
def bundle(tmp_path):
    bundle = Bundle(tmp_path / "trace")
    for _ in range(2):
        bundle.exec(COUNT).complete()
    return bundle


def stored(bench, session, name):
    return bench.reader.text(StoreHistory(bench.reader.entries(session, STORE_KINDS)).committed()[name].body)


@pytest.mark.parametrize("command", [ReviewSession, lambda session: DebugRecorded(session, "call_2")])
async def test_work_on_a_session_that_never_stops_growing_finishes(bench, bundle, runs, command):
    def grow():
        assert len(runs) < 20, "It starts again and again."
        bundle.exec(COUNT).complete()
        bench.load(bundle)

    runs.after_each = grow
    session = bench.load(bundle)
    await bench.send(command(session))
    assert runs == ["call_1", "call_2", "call_3", "call_4"]
    assert stored(bench, session, "n") == "4"
    assert not bench.reader.session(session).rebuilt


async def test_only_new_cells_and_those_that_a_change_reaches_run_again(bench, bundle, runs):
    late = bundle.exec('store("late", await tools.slow({}))')
    call = late.call("slow", {})
    late.running()
    bundle.exec('text("no store")').complete("no store")
    session = bench.load(bundle)
    await bench.send(Rebuild(session))
    runs.clear()

    call.resolve(7)
    late.complete()
    bundle.exec('store("sum", load("n") + load("late"))').complete()
    await bench.send(Rebuild(bench.load(bundle)))
    assert runs == ["call_3", "call_6"]
    assert stored(bench, session, "sum") == "9"
    assert bench.reader.session(session).rebuilt


async def test_a_later_owner_extends_it_and_earlier_rows_stay(database, pool, bench, bundle, runs):
    session = bench.load(bundle)
    await bench.send(Rebuild(session))
    rows = bench.reader.entries(session, STORE_KINDS)
    bundle.exec(COUNT).complete()
    later = Bench(database, pool)
    try:
        await later.send(Rebuild(later.load(bundle)))
        await later.send(ReviewSession(session))
    finally:
        await later.close()
    assert runs == ["call_1", "call_2", "call_3"]
    assert stored(bench, session, "n") == "3"
    assert all(row in bench.reader.entries(session, STORE_KINDS) for row in rows)


async def test_an_unchanged_cell_runs_again_if_it_would_load_another_value(bench, bundle, runs):
    first = bundle.exec('store("k", await tools.slow({}))')
    call = first.call("slow", {})
    first.complete()
    bundle.exec('store("copy", load("k"))').complete()
    bundle.exec(COUNT).complete()
    session = bench.load(bundle)
    await bench.send(Rebuild(session))
    runs.clear()

    call.resolve(7)
    await bench.send(Rebuild(bench.load(bundle)))
    assert runs == ["call_3", "call_4"]


async def test_a_stopped_rebuild_goes_on_from_its_last_write(bench, bundle, runs, monkeypatch):
    def stop_at_the_third():
        if len(runs) == 3:
            raise InspectorError("Stopped.")

    monkeypatch.setattr(rebuild_feature, "_CELLS_A_WRITE", 2)
    for _ in range(3):
        bundle.exec(COUNT).complete()
    session = bench.load(bundle)
    runs.after_each = stop_at_the_third
    with pytest.raises(InspectorError):
        await bench.send(Rebuild(session))
    assert not bench.reader.session(session).rebuilt
    await bench.send(Rebuild(session))
    assert runs == ["call_1", "call_2", "call_3", "call_3", "call_4", "call_5"]
    assert stored(bench, session, "n") == "5"
    assert bench.reader.session(session).rebuilt


async def test_a_long_rebuild_for_the_window_runs_in_another_process(bench, bundle, runs, monkeypatch):
    monkeypatch.setattr(rebuild_feature, "_FEW_CELLS", 1)
    session = bench.load(bundle)
    await bench.send(Rebuild(session, apart=True))
    assert not runs
    assert stored(bench, session, "n") == "2"
    assert bench.reader.session(session).rebuilt


@pytest.mark.parametrize(
    ("source", "uses"),
    [
        ('store("k", 1)', True),
        ('const keep = store; keep("k", 1)', True),
        ('globalThis["store"]("k", 1)', True),
        ('await tools.exec_command({cmd: "git restore store.py"}); // store (later)', False),
        ('text(load("k"))', False),
    ],
)
def test_which_scripts_use_the_store(source, uses):
    assert uses_store(source) == uses
