"""Every recorded case through the real Codex, with our host. One Codex serves them all."""

import itertools
import json

import pytest
import pytest_asyncio

from tests.agents.rig import MODEL_URL, NEWEST, Rig
from tests.conformance.driver import CASES, check_case, configuration, make_workspace

_CASES_A_THREAD = 25

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.xdist_group("codex-conformance")]


class Conversation:
    """Starting a thread is slow, so a case gets its own only if another's leavings could matter to it."""

    def __init__(self, server, folder):
        self._server, self._folder, self._numbers = server, folder, itertools.count()
        self._thread, self._uses = None, 0

    async def turn(self, case):
        number = next(self._numbers)
        if case["area"] == "builtin" or "load" in json.dumps(case) or self._uses % _CASES_A_THREAD == 0:
            if self._thread:
                await self._server.call("thread/archive", threadId=self._thread)
            self._thread, self._uses = await self._server.thread(make_workspace(self._folder / str(number))), 0
        self._uses += 1
        return await self._server.turn(self._thread, f"Task {number}")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def conversation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    rig = Rig(folder, folder / "home")
    try:
        rig.configure(configuration(MODEL_URL))
        server = await rig.app_server(NEWEST)
        yield server, Conversation(server, folder)
        await server.close()
    finally:
        await rig.close()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
async def test_case(case, conversation):
    server, threads = conversation
    turn, running = await threads.turn(case), set()
    earlier = len(turn.notifications())

    async def exec_(source):
        running.add((seen := await turn.exec(source)).cell_id)
        return seen

    try:
        await check_case(case, exec_, turn.wait, lambda: turn.notifications()[earlier:])
    finally:
        for cell_id in running - {None}:
            await turn.wait({"cell_id": cell_id, "terminate": True})
        turn.say()
        await server.ended(turn)
