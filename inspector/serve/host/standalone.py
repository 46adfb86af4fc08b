"""The host by itself, for a Codex that the user starts."""

import gc
from collections.abc import Callable
from contextlib import closing

from inspector.serve.host.codex_host import CodexHost
from inspector.serve.host.service import listen, serving, url_of
from inspector.serve.stopping import until_stopped
from inspector.workbench.live.agent_owner import agent_owner


async def serve_host(address: str, say: Callable[[str], None]) -> None:
    with closing(listen(address)) as listener:
        async with agent_owner("a host for Codex", say) as workbench, serving(CodexHost(workbench, say), listener):
            gc.freeze()
            say(f"Listening. Start Codex with: codex app-server --code-mode-host {url_of(listener)}")
            await until_stopped()
