"""Every recorded case, against our runtime, real V8 and the fixture server."""

import pytest
import pytest_asyncio

from inspector.config.settings import parse_settings
from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Options, Runtime
from inspector.tools.mcp_servers import McpServers
from tests.conformance.driver import CASES, HERE, NEEDS_BUILT_IN_TOOLS, check_runtime, configuration
from tests.support import Events

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_parts():
    servers = McpServers(parse_settings(configuration("http://127.0.0.1"), HERE).servers, HERE, lambda status: None)
    pool = WorkerPool()
    yield pool, servers
    await pool.close()
    await servers.close()


@pytest.mark.parametrize("case", [c for c in CASES if c["area"] not in NEEDS_BUILT_IN_TOOLS], ids=lambda c: c["id"])
async def test_case(case, shared_parts):
    events = Events()
    await check_runtime(case, Runtime(*shared_parts, events, Options()), events)
