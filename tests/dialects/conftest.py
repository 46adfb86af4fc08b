import json

import pytest

from inspector.timeline.values import Dialect
from inspector.workbench.control import NewSession, RunScript
from tests.support import configure_fixture_server, import_here, shown


@pytest.fixture
def real_calls(home):
    return configure_fixture_server(home, 'approval_policy = "never"\n[inspector.guard]\nunseen_flow = "allow"')


@pytest.fixture
def run(bench, real_calls):
    """Runs scripts against the conformance fixture server, and gives their cells."""

    async def run(dialect, *sources):
        run.session = await bench.send(NewSession("Test"))
        for source in sources:
            await bench.send(RunScript(run.session, source, 20, Dialect(dialect)))
        return bench.cells(run.session)

    return run


@pytest.fixture
def load(database, tmp_path):
    def load(content, warnings=0):
        path = tmp_path / "log.txt"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        imported = import_here(database, path)
        assert (imported.errors, len(imported.warnings)) == ([], warnings), imported
        return shown(database, *imported.sessions) | {"warnings": imported.warnings}

    return load
