"""A file that loses its tail and grows again."""

import pytest

from inspector.database import log
from inspector.importers.discovery import growing_file
from inspector.timeline.events import CellStarted
from inspector.workbench.imports.source import SourceImport
from tests.bundles import Bundle
from tests.rollouts import Rollout
from tests.support import import_here, shown


def write(kind, folder, *scripts):
    """The same file each time, as far as its first script. Later calls have new ids, as Codex's do."""
    file = kind(folder)
    file.user("Go")
    for script in scripts:
        file.exec(script).complete("done")
        if script == "kept()":
            file.calls += 100 * len(scripts)
            file.pause(1000 * len(scripts))
    return file.write()


@pytest.mark.parametrize("followed", [False, True])
@pytest.mark.parametrize("kind", [Rollout, Bundle])
def test_no_cell_is_lost(kind, followed, database, reader, tmp_path):
    path = write(kind, tmp_path / "file", "kept()", "old(1)", "old(2)")
    following = SourceImport(database, path)
    following.catch_up()
    size = growing_file(path).stat().st_size
    write(kind, tmp_path / "file", "kept()", "new(1)", "new(2)", "new(3)")
    assert growing_file(path).stat().st_size > size
    result = following.catch_up() if followed else import_here(database, path)
    assert (result.errors, result.warnings) == ([], [])

    scripts = ["kept()", "old(1)", "old(2)", "new(1)", "new(2)", "new(3)"]
    (session,) = reader.sessions()
    assert [(cell["source"], cell["status"]) for cell in shown(database, session.id)["cells"]] == [
        (script, "completed") for script in scripts
    ]
    with database.reading() as connection:  # the log is what an export holds
        (source,) = log.sources_of(connection, session.id)
        events = [stamped.event for batch in log.logged(connection, source.id) for stamped in batch]
    assert sorted(event.source for event in events if isinstance(event, CellStarted)) == sorted(scripts)

    SourceImport(database, path).catch_up()
    assert reader.session(session.id).revision == session.revision
