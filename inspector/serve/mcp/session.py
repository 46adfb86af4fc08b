"""The one session of `inspector mcp`: an agent's scripts, on the configured tools."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace

from inspector.config.settings import Settings
from inspector.errors import InspectorError
from inspector.runtime.session import new_cell_key
from inspector.runtime.tool_source import Tool
from inspector.timeline.answers import Answer
from inspector.timeline.events import Event, Notified, now
from inspector.timeline.records import SessionInfo, new_session_id
from inspector.timeline.text import well_formed
from inspector.timeline.values import Origin
from inspector.workbench.live.session import LiveSession
from inspector.workbench.tools.directories import working_directory
from inspector.workbench.workbench import Workbench

_TIMEOUT_SECONDS = 50.0  # many clients give a request up after a minute


class McpSession:
    """Adapts MCP's `exec` and `wait` to a live session.

    It is opened by its first script, because clients start their servers whether they use them or not.
    """

    def __init__(self, workbench: Workbench, config: str | None) -> None:
        self._sessions = workbench.live
        self._services = workbench.owner
        config = config or self._sessions.agent_config
        self.settings = self._sessions.read_settings(config)
        self._info = SessionInfo(
            new_session_id(), Origin.MCP, now(), cwd=well_formed(working_directory()), config=config
        )
        self._live: LiveSession | None = None
        self._opening = asyncio.Lock()
        self._notifications: list[str] = []

    async def tools(self, warn: Callable[[str], None]) -> list[Tool]:
        server_set = self._sessions.toolbox(self._info)
        for message in (*server_set.settings.refusals, *server_set.settings.warnings):
            warn(message)
        await server_set.start()
        for server in server_set.server_states():
            if server.state == "failed":
                warn(f"MCP server {server.name} failed: {server.cause}")
        return server_set.tools

    async def exec(self, source: str, client: str | None) -> Answer:
        live = await self._open(client)
        key = new_cell_key()
        try:
            return await live.exec(key, source, timeout=_TIMEOUT_SECONDS)
        except InspectorError as error:
            return live.runtime.refuse(key, source, None, str(error))
        except asyncio.CancelledError:  # the model never learnt the cell's id, so nobody else could stop it
            live.stop(key)
            raise

    async def wait(self, arguments: Mapping[str, object], client: str | None) -> Answer:
        live = await self._open(client)
        self._services.changed()
        return await live.runtime.wait(arguments, _TIMEOUT_SECONDS)

    def take_notifications(self) -> list[str]:
        taken = self._notifications
        self._notifications = []
        return taken

    async def _open(self, client: str | None) -> LiveSession:
        async with self._opening:
            if not self._live:
                info = replace(self._info, started_at=now(), title=f"{client or 'An agent'} over MCP")
                self._live = await self._sessions.open(info, self._read_settings)
                self._live.listeners.append(self._on_event)
            return self._live

    def _read_settings(self) -> Settings:
        self.settings = self._sessions.read_settings(self._info.config)
        return self.settings

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Notified):
            self._notifications.append(event.text)
