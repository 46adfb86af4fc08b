"""Every recorded case through the real Codex, with our host. One Codex serves them all."""

import itertools
import json

import pytest
import pytest_asyncio

from tests.agents.rig import MODEL_URL, NEWEST, Rig, codex
from tests.agents.sharing import check_and_clear, in_sessions, with_sample
from tests.conformance.driver import CASES, configuration, make_workspace

SESSIONS = in_sessions(CASES, 30)  # every request repeats the thread so far

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.xdist_group("codex-conformance")]


def _makes_up_an_id(case):
    return "cell_id" in case["steps"][0].get("wait", {})


class Threads:
    def __init__(self, server, folder):
        self._server, self._folder = server, folder
        self._numbers, self._threads = itertools.count(), {}

    async def turn(self, session, case):
        if session not in self._threads:
            for old in list(self._threads.values())[1:][-1:]:
                await self._server.call("thread/archive", threadId=old)
            self._threads[session] = await self._server.thread(make_workspace(self._folder / str(session)))
        # In any thread but its first, Codex itself refuses a cell id that it did not give out.
        thread = self._threads[next(iter(self._threads)) if _makes_up_an_id(case) else session]
        return await self._server.turn(thread, f"Task {next(self._numbers)}")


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


@pytest.mark.parametrize(("session", "case"), list(with_sample(SESSIONS)))
async def test_case(session, case, conversation):
    server, threads = conversation
    turn = await threads.turn(session, case)
    try:
        await check_and_clear(case, turn.exec, turn.wait, turn.notifications)
    finally:
        turn.say()
        await server.ended(turn)
