"""Every recorded case through the real Codex, with our host. One Codex serves them all."""

import itertools
import json

import pytest
import pytest_asyncio

from tests.agents.rig import MODEL_URL, NEWEST, Rig, codex
from tests.agents.sharing import may_meet
from tests.conformance.driver import CASES, check_case, configuration, make_workspace

_CASES_A_THREAD = 30

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.xdist_group("codex-conformance")]


def _makes_up_an_id(case):
    return "cell_id" in case["steps"][0].get("wait", {})


class Threads:
    """Starting a thread is slow, so a case gets its own only if what another left behind could matter to it."""

    def __init__(self, server, folder):
        self._server, self._folder = server, folder
        self._numbers, self._threads, self._cases = itertools.count(), [], []

    async def turn(self, case):
        number = next(self._numbers)
        if not self._threads or len(self._cases) >= _CASES_A_THREAD or may_meet(case, self._cases):
            for old in self._threads[1:][-1:]:
                await self._server.call("thread/archive", threadId=old)
            self._threads.append(await self._server.thread(make_workspace(self._folder / str(number))))
            self._cases = []
        self._cases.append(case)
        # In any thread but its first, Codex itself refuses a cell id that it did not give out.
        return await self._server.turn(self._threads[0 if _makes_up_an_id(case) else -1], f"Task {number}")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def conversation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    rig = Rig(folder, folder / "home")
    try:
        # The cases were recorded with a model that takes audio.
        listed, _ = await (await rig.start(codex(NEWEST), "debug", "models", "--bundled")).communicate()
        model = next(model for model in json.loads(listed)["models"] if model["slug"] == "gpt-5.5")
        model["input_modalities"].append("audio")
        (catalog := folder / "models.json").write_text(json.dumps({"models": [model]}))
        rig.configure(f"model_catalog_json = {json.dumps(str(catalog))}\n{configuration(MODEL_URL)}")
        server = await rig.app_server(NEWEST)
        yield server, Threads(server, folder)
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
