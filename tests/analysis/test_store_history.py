import pytest

from inspector.analysis.store_history import STORE_KINDS, StoreHistory
from inspector.database.writing import changes
from inspector.timeline import events as e
from inspector.timeline.records import SessionInfo

EVENTS = [
    e.StoreWritten(None, 0, "k", "seeded"),
    e.CellStarted("slow", ""),
    e.StoreWritten("slow", 1, "k", "slow"),
    e.CellStarted("quick", ""),
    e.StoreRead("quick", 1, "k", True),
    e.StoreWritten("quick", 1, "k", "quick"),
    e.StoreWritten("quick", 2, "other", "kept"),
    e.CellEnded("quick", "failed"),
    e.StoreRead("slow", 1, "other", False),
    e.CellEnded("slow", "completed"),
    e.CellStarted("stopped", ""),
    e.StoreWritten("stopped", 1, "k", "lost"),
    e.CellEnded("stopped", "terminated"),
    e.RuntimeStarted("again"),
]


@pytest.fixture
def entries(database, reader):
    with database.writing() as connection:
        changes.ensure_session(connection, SessionInfo("s", "manual", 0))
        batch = [e.Stamped(event, 10 * place, place) for place, event in enumerate(EVENTS, 1)]
        changes.append_events(connection, "s", e.Source("test", e.Rank.HOSTED), batch)
    return reader.entries("s", STORE_KINDS)


@pytest.mark.parametrize(
    ("kind", "key", "wanted"),
    [
        ("load", "quick/1", {"k": ("seeded", True)}),
        ("store", "quick/1", {"k": ("quick", False)}),
        ("cell", "quick", {"k": ("quick", True), "other": ("kept", True)}),
        ("load", "slow/1", {"k": ("slow", False)}),
        ("cell", "slow", {"k": ("slow", True), "other": ("kept", True)}),
        ("cell", "stopped", {"k": ("lost", False), "other": ("kept", True)}),
        ("restart", "again", {}),
    ],
)
def test_the_store_as_of_an_entry(entries, kind, key, wanted):
    (selected,) = (entry for entry in entries if (entry.kind, entry.key) == (kind, key))
    store = StoreHistory(entries).as_of(selected)
    assert {name: (held.write.label, held.committed) for name, held in store.items()} == wanted


def test_a_keys_history_has_its_readers_and_its_discarded_writes(entries):
    history = StoreHistory(entries)
    assert [entry.label or entry.kind for entry in history.accesses["k"]] == ["seeded", "slow", "load", "quick", "lost"]
    writes = [entry for entry in history.accesses["k"] if entry.kind == "store"]
    assert [write.label for write in writes if history.is_discarded(write)] == ["lost"]
