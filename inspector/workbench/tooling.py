"""The tools that this owner's sessions call."""

import asyncio
from collections.abc import Callable

from inspector.config.settings import Settings
from inspector.gate.gate import Seat
from inspector.timeline.records import Session
from inspector.tools.mcp_servers import ServerStatus
from inspector.workbench.control.tools import (
    Catalog,
    ListConfiguredTools,
    ListTools,
    ProcessState,
    RestartServer,
    ServerState,
    StopProcess,
)
from inspector.workbench.owner import Handlers, Owner
from inspector.workbench.places import place_for_live_run, working_directory
from inspector.workbench.session_tools import SessionTools
from inspector.workbench.toolboxes import Toolbox, Toolboxes


class Tooling:
    def __init__(self, owner: Owner, is_running: Callable[[str], bool]) -> None:
        self._owner, self._is_running = owner, is_running
        self._toolboxes = Toolboxes(owner.database.path.parent / "config.toml", self._server_changed)
        self._sessions: dict[str, SessionTools] = {}
        self.handlers: Handlers = {
            ListTools: self._list_tools,
            ListConfiguredTools: self._list_configured_tools,
            RestartServer: self._restart_server,
            StopProcess: lambda command: self.stop_processes(command.session, command.id),
        }

    @property
    def servers(self) -> list[ServerState]:
        return [server for toolbox in self._toolboxes.all for server in toolbox.server_states()]

    @property
    def processes(self) -> list[ProcessState]:
        return [
            ProcessState(session, command.id, command.line)
            for session, tools in self._sessions.items()
            for command in tools.built_in.shell.running
        ]

    def settings(self, config: str | None) -> Settings:
        return self._toolboxes.settings(config)

    def toolbox(self, session: Session) -> Toolbox:
        """What a live run of the session's cells would get. Starts nothing."""
        return self._toolboxes.get(*place_for_live_run(session))

    def open(self, seat: Seat, session: Session) -> SessionTools:
        tools = self._sessions[session.id] = SessionTools(seat, self.toolbox(session), self._owner.changed)
        return tools

    async def prepare(self, session: Session) -> None:
        """Start the tools for an open session's next cell."""
        await self._sessions[session.id].use(self.toolbox(session))
        await self._close_replaced()

    async def release(self, session_id: str) -> None:
        """The session has ended."""
        if tools := self._sessions.pop(session_id, None):
            await tools.built_in.close()

    async def stop_processes(self, session_id: str, process: int | None = None) -> None:
        """One of a session's processes, or all."""
        if tools := self._sessions.get(session_id):
            await tools.built_in.shell.stop(process)

    async def close(self) -> None:
        await asyncio.gather(self._toolboxes.close(), *map(self.release, list(self._sessions)))

    async def _list_tools(self, command: ListTools) -> Catalog:
        toolbox = await self._toolbox_for(command.session, command.restart)
        if command.start or command.restart:
            await toolbox.start()
        return await toolbox.catalog()

    async def _list_configured_tools(self, command: ListConfiguredTools) -> Catalog:
        toolbox = self._toolboxes.get(command.config, working_directory())
        await toolbox.start()
        toolbox.check_required()
        return await toolbox.catalog()

    async def _restart_server(self, command: RestartServer) -> None:
        await (await self._toolbox_for(command.session)).servers.restart(command.name)

    async def _toolbox_for(self, session_id: str | None, restart: bool = False) -> Toolbox:
        session = self._owner.reader.session(session_id) if session_id else None
        config, cwd = place_for_live_run(session) if session else (None, working_directory())
        toolbox = self._toolboxes.get(config, cwd, restart)
        await self._close_replaced()
        return toolbox

    async def _close_replaced(self) -> None:
        busy = [tools.toolbox for session, tools in self._sessions.items() if self._is_running(session)]
        await self._toolboxes.close_replaced(lambda toolbox: toolbox in busy)

    def _server_changed(self, toolbox: Toolbox, server: ServerStatus) -> None:
        for session, tools in self._sessions.items():
            if tools.toolbox is toolbox and self._is_running(session):
                tools.note(server)
        self._owner.changed()
