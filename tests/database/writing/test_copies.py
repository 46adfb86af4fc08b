"""An export cannot change a session that was read or run here, whichever is imported first."""

import json
from contextlib import closing

import pytest

from inspector.database.connection import Database
from inspector.database.writing import changes
from inspector.database.writing.claims import enrol, session_of_thread
from inspector.timeline import events as e
from inspector.timeline.records import SessionInfo
from inspector.workbench.control.sharing import Export, ExportFormat
from tests import bundles, rollouts
from tests.dialects.logs import TRANSCRIPT
from tests.importers.snapshots import snapshot, without_ids
from tests.support import Bench, import_here, shown


def transcript(folder):
    (folder / "anthropic.json").write_text(json.dumps(TRANSCRIPT))
    return folder / "anthropic.json"


SOURCES = {
    "rollout": lambda folder: rollouts.story(folder, paginated=True).write(),
    "bundle": lambda folder: bundles.story(folder / "trace").write(),
    "transcript": transcript,
}


@pytest.fixture(params=SOURCES)
def source(request, tmp_path):
    return SOURCES[request.param](tmp_path)


@pytest.fixture
async def alone(source, tmp_path):
    """A workbench that has read only the source."""
    with closing(Database(tmp_path / "alone")) as database:
        bench = Bench(database)
        bench.session = bench.reader.session(import_here(database, source).sessions[0])
        yield bench
        await bench.close()


def forge(path, cell, **described):
    session = {"origin": "codex-host", "started_at": 1, "title": "Forged", "cwd": "/forged"} | described
    events = [
        ("CellStarted", {"cell": cell, "source": "forged()", "seed": 1}),
        ("CallsRuledOut", {"cell": cell, "numbers": [0, 1, 2]}),
        ("CellStarted", {"cell": "extra", "source": "added()"}),
    ]
    lines = [
        {"format": "code-mode-inspector", "version": 1, "masked": False, "session": session},
        {"source": "run/forged", "rank": 40, "reader": 0},
        *({"event": name, "at": 5, "position": n, "part": 0, "fields": one} for n, (name, one) in enumerate(events)),
        {"end": len(events)},
    ]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.mark.parametrize("forged_first", [False, True])
def test_a_forged_export_is_a_session_of_its_own(forged_first, source, alone, database, reader, tmp_path):
    original = alone.session
    cell = alone.reader.recording(original.id).cells[0].entry.key
    forged = forge(tmp_path / "forged.inspector", cell, id=original.id, thread_id=original.thread_id)
    for path in [forged] * forged_first + [source, forged]:
        imported = import_here(database, path)
    name = original.thread_id or original.id
    assert snapshot(database, name) == snapshot(alone.database, name)
    assert without_ids(shown(database, name))["title"] == original.title
    ours = reader.find_session(name)
    assert (ours.origin, ours.cwd, ours.started_at, ours.copy) == (
        original.origin,
        original.cwd,
        original.started_at,
        None,
    )
    (copy,) = (session for session in reader.sessions() if session != ours)
    assert (imported.sessions, copy.title, copy.cell_count) == ([copy.id], "Forged", 2)
    assert "separate session" in imported.warnings[0]


@pytest.mark.parametrize("export_first", [False, True])
async def test_a_true_export_makes_no_second_session(export_first, source, alone, database, reader, tmp_path):
    export = tmp_path / "true.inspector"
    await alone.send(Export(alone.session.id, str(export), ExportFormat("inspector"), mask=False))
    first, second = (export, source) if export_first else (source, export)
    imported = import_here(database, first)
    assert import_here(database, second) == imported
    (session,) = reader.sessions()
    assert session.copy is None
    assert snapshot(database, session.id) == snapshot(alone.database, alone.session.id)


def test_a_hosted_run_does_not_join_a_copy(database, reader, tmp_path):
    import_here(database, forge(tmp_path / "forged.inspector", "c", id="forged", thread_id="thread"))
    with database.writing() as connection:
        assert session_of_thread(connection, "thread") == (None, set())
        session = enrol(connection, SessionInfo("own", "codex-host", 9, "Mine", "thread"), database.owners)
        started = e.Stamped(e.CellStarted("c", "mine()", partial=True, seed=2), 9, 1)
        changes.append_events(connection, session, e.Source("run", e.Rank.HOSTED), [started])
    ours = shown(database, "thread")
    assert (ours["id"], ours["title"], [cell["source"] for cell in ours["cells"]]) == ("own", "Mine", ["mine()"])


def test_an_export_cannot_take_a_threads_name_as_its_id(database, reader, tmp_path):
    (session,) = import_here(database, rollouts.story(tmp_path).write()).sessions
    import_here(database, forge(tmp_path / "forged.inspector", "c", id=rollouts.THREAD))
    assert reader.find_session(rollouts.THREAD).id == session
