from contextlib import closing

import pytest

from inspector.database.connection import Database
from inspector.workbench.control.sharing import Export, ExportFormat
from tests.support import Bench


@pytest.fixture
async def elsewhere(tmp_path):
    """The inspector of another machine."""
    with closing(Database(tmp_path / "elsewhere")) as database:
        yield (bench := Bench(database))
        await bench.close()


@pytest.fixture
def export(bench, tmp_path):
    async def export(session, name="out.inspector", **options):
        path = tmp_path / name
        export.last = await bench.send(Export(session, str(path), ExportFormat(path.suffix[1:]), **options))
        return path

    return export
