"""Every recorded case, against our runtime, real V8, the built-in tools and the fixture server."""

import pytest
import pytest_asyncio

from inspector.gate.gate import SessionContext
from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Options, Runtime
from inspector.workbench.tools.live import LiveTools
from inspector.workbench.tools.server_pool import ServerPool
from tests.conformance.driver import CASES, check_runtime, configuration, make_workspace
from tests.support import Events
from tests.tools.search_server import SearchServer

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_parts(tmp_path_factory):
    folder, pool = tmp_path_factory.mktemp("conformance"), WorkerPool()
    toolboxes = ServerPool(folder / "config.toml", lambda toolbox, status: None)
    with SearchServer() as search:
        (folder / "config.toml").write_text(configuration(search.url))
        yield pool, toolboxes.get(None, str(folder))
    await pool.close()
    await toolboxes.close()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
async def test_case(case, shared_parts, tmp_path):
    (pool, toolbox), events = shared_parts, Events()
    toolbox.cwd = str(make_workspace(tmp_path))
    tools = LiveTools(
        SessionContext("session", False, lambda: toolbox.settings, events.record, None), toolbox, lambda: None
    )
    try:
        await check_runtime(case, Runtime(pool, tools, events, Options()), events)
    finally:
        await tools.built_in.close()
