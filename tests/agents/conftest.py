import contextlib

import pytest

from inspector.serve.host.codex_host import CodexHost
from inspector.serve.host.service import listen, serving
from inspector.workbench.live.agent_owner import agent_owner
from inspector.workbench.remote.router import ControlRouter
from tests.agents.host_client import Thread


@pytest.fixture
async def window(bench):
    """The control interface as a window has it."""
    owners = ControlRouter(bench)
    yield owners
    await owners.close()


class Host(contextlib.AsyncExitStack):
    """`inspector host`, in this process."""

    async def start(self):
        self.warnings = []
        self.listener = self.enter_context(listen("grpc://127.0.0.1:0"))
        self.workbench = await self.enter_async_context(agent_owner("Codex", self.warnings.append))
        await self.enter_async_context(serving(CodexHost(self.workbench, self.warnings.append), self.listener))

    async def thread(self, **options):
        thread = Thread(self.listener.getsockname()[1])
        self.push_async_callback(thread.close)
        return await thread.open(**options)


@pytest.fixture
async def host():
    async with Host() as host:
        await host.start()
        yield host
