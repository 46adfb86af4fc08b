"""Every recorded case through `inspector mcp`. Starting it is slow, so the cases share as few processes as they can."""

import contextlib
import itertools

import pytest
import pytest_asyncio

from tests.agents.mcp_client import Agent
from tests.agents.sharing import check_and_clear, in_sessions, with_sample
from tests.conformance.driver import CASES, configuration, make_workspace
from tests.tools.search_server import SearchServer

SESSIONS = in_sessions(CASES, len(CASES))

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.xdist_group("mcp-conformance")]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def agent_for(tmp_path_factory):
    folder, numbers, current = tmp_path_factory.mktemp("conformance"), itertools.count(), {}
    environment = {"INSPECTOR_HOME": str(folder / "home"), "TZ": "UTC"}

    async def agent_for(session):
        if session not in current:
            current.clear()
            await stack.aclose()
            work = make_workspace(folder / str(next(numbers)))
            agent = Agent(work, "--config", str(folder / "config.toml"), environment=environment)
            current[session] = await stack.enter_async_context(agent)
        return current[session]

    with SearchServer() as search:
        (folder / "config.toml").write_text(configuration(search.url))
        async with contextlib.AsyncExitStack() as stack:
            yield agent_for


@pytest.mark.parametrize(("session", "case"), list(with_sample(SESSIONS)))
async def test_case(session, case, agent_for):
    agent = await agent_for(session)
    await check_and_clear(case, agent.exec, agent.wait, lambda: agent.notifications)
