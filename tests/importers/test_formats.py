"""The list of formats is all that an importer has to be added to."""

from contextlib import closing

import pytest

from inspector.database.connection import Database
from inspector.importers.batch import Batch
from inspector.importers.formats import FORMATS, Format
from inspector.timeline.events import CellStarted, Rank, Source, Stamped
from inspector.timeline.records import SessionInfo
from inspector.workbench.control.sharing import Export, ExportFormat
from tests.support import import_here, shown


class ScriptList:
    """A header line, then one script a line."""

    def __init__(self, path, warn):
        self.path = path

    def batches(self):
        scripts = self.path.read_text().splitlines()[1:]
        events = [Stamped(CellStarted(f"c{line}", text, None), line, line) for line, text in enumerate(scripts, 1)]
        session = SessionInfo("0123456789ab", "script-list", 1, self.path.stem)
        yield Batch(session, Source("scripts", Rank.BUNDLE), events, self.path.stat().st_size)


@pytest.fixture
def scripts(tmp_path):
    def sniff(path):
        with path.open("rb") as file:
            return file.read(8) == b"#scripts"

    FORMATS.append(Format(("script-list",), "a list of scripts", sniff, ScriptList, (".txt",)))
    (tmp_path / "mine.txt").write_text("#scripts\ntext(1)\ntext(2)\n")
    (tmp_path / "other.txt").write_bytes(b"\xff Something else")
    yield tmp_path
    FORMATS.pop()


@pytest.mark.parametrize("named", ["mine.txt", "."])
def test_a_listed_format_is_found_and_imported(database, scripts, named):
    imported = import_here(database, scripts / named)
    assert imported.errors == []
    (session,) = imported.sessions
    assert [cell["source"] for cell in shown(database, session)["cells"]] == ["text(1)", "text(2)"]


def test_a_listed_format_is_named_among_those_expected(database, scripts):
    (error,) = import_here(database, scripts / "other.txt").errors
    assert error.endswith(", a list of scripts.")


async def test_a_session_of_its_own_origin_can_be_exported_and_opened_elsewhere(bench, scripts, tmp_path):
    (session,) = import_here(bench.database, scripts / "mine.txt").sessions
    await bench.send(Export(session, str(tmp_path / "copy.inspector"), ExportFormat.INSPECTOR))
    with closing(Database(tmp_path / "elsewhere")) as elsewhere:
        (copy,) = import_here(elsewhere, tmp_path / "copy.inspector").sessions
        assert shown(elsewhere, copy)["origin"] == "script-list"
