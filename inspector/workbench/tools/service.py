"""The tools that this owner's sessions call."""

import asyncio
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from inspector.config.settings import Settings, parse_settings
from inspector.database.mocks import is_offline
from inspector.database.writing import changes
from inspector.gate.gate import SessionContext
from inspector.timeline.records import Session
from inspector.tools.mcp.servers import McpServers, ServerStatus
from inspector.tools.mcp.sign_in import remote_server, sign_in, sign_out
from inspector.workbench.control.command import merge_handlers
from inspector.workbench.control.tools import (
    Catalog,
    ListConfiguredTools,
    ListTools,
    ProcessState,
    RestartServer,
    ServerState,
    SignIn,
    SignOut,
    StopProcess,
    TryServer,
    UseDirectory,
)
from inspector.workbench.services import Services
from inspector.workbench.tools.directories import place_for_live_run, usable_directory, working_directory
from inspector.workbench.tools.live import LiveTools
from inspector.workbench.tools.recorded import RecordedCatalogs
from inspector.workbench.tools.server_pool import ServerPool, ServerSet


class ToolService:
    """Gives each live session its tools, and carries out the commands about tools and servers."""

    def __init__(self, owner: Services, is_running: Callable[[str], bool]) -> None:
        self._services = owner
        self._is_running = is_running
        self._server_pool = ServerPool(owner.database.path.parent / "config.toml", self._server_changed)
        self._sessions: dict[str, LiveTools] = {}
        self._chosen_directory: str | None = None
        self.handlers = merge_handlers(
            ListTools.handled_by(self._list_tools),
            ListConfiguredTools.handled_by(self._list_configured_tools),
            RestartServer.handled_by(self._restart_server),
            SignIn.handled_by(self._sign_in),
            SignOut.handled_by(self._sign_out),
            TryServer.handled_by(self._try_server),
            UseDirectory.handled_by(self._use_directory),
            RecordedCatalogs(owner.reader).handlers,
            StopProcess.handled_by(lambda command: self.stop_processes(command.session, command.id)),
        )

    @property
    def servers(self) -> list[ServerState]:
        return [server for server_set in self._server_pool.all for server in server_set.server_states()]

    @property
    def warnings(self) -> list[str]:
        return self._server_pool.warnings

    @property
    def processes(self) -> list[ProcessState]:
        return [
            ProcessState(session, command.id, command.line)
            for session, tools in self._sessions.items()
            for command in tools.built_in.shell.running
        ]

    def settings(self, config: str | None) -> Settings:
        before = self.warnings
        settings = self._server_pool.settings(config)
        if self.warnings != before:
            self._services.changed()
        return settings

    def working_directory(self) -> str:
        """Where a new session works."""
        return working_directory(self._chosen_directory)

    def place(self, session: Session) -> tuple[str | None, str]:
        """The configuration and directory for a live run of the session's cells."""
        return place_for_live_run(session, self._chosen_directory)

    def toolbox(self, session: Session) -> ServerSet:
        """What a live run of the session's cells would get. Starts nothing."""
        return self._server_pool.get(*self.place(session))

    def servers_in(self, config: str | None, cwd: str) -> ServerSet:
        """What a configuration gives in a folder. Starts nothing."""
        return self._server_pool.get(config, cwd)

    def open(self, seat: SessionContext, session: Session) -> LiveTools:
        tools = LiveTools(seat, self.toolbox(session), self._services.changed)
        self._sessions[session.id] = tools
        return tools

    async def prepare(self, session: Session, needed: Collection[str] | None = None) -> None:
        """Start the tools for an open session's next cell."""
        offline = session.takes_scripts and await asyncio.to_thread(is_offline, self._services.database, session.id)
        await self._sessions[session.id].use(self.toolbox(session), offline, needed)
        await self._close_replaced()

    async def release(self, session_id: str) -> None:
        """The session has ended."""
        tools = self._sessions.pop(session_id, None)
        if tools:
            await tools.close()

    async def stop_processes(self, session_id: str, process: int | None = None) -> None:
        """One of a session's processes, or all."""
        tools = self._sessions.get(session_id)
        if tools:
            await tools.built_in.shell.stop(process)

    async def close(self) -> None:
        await asyncio.gather(self._server_pool.close(), *map(self.release, list(self._sessions)))

    async def _list_tools(self, command: ListTools) -> Catalog:
        server_set = await self._servers_for(command.session, command.restart)
        if command.start or command.restart:
            await server_set.start()
        return await server_set.catalog()

    async def _list_configured_tools(self, command: ListConfiguredTools) -> Catalog:
        server_set = self._server_pool.get(command.config, self.working_directory())
        server_set.check_restrictions()
        await server_set.check_sandbox()
        await server_set.start()
        server_set.check_required()
        return await server_set.catalog()

    async def _restart_server(self, command: RestartServer) -> None:
        server_set = await self._servers_for(command.session)
        server_set.check_restrictions()
        await server_set.servers.restart(command.name)

    async def _sign_in(self, command: SignIn) -> None:
        config, cwd = self._place(command.session)
        server_set = self._server_pool.get(command.config or config, cwd)
        server_set.check_restrictions()
        await sign_in(remote_server(server_set.settings, command.name), Path(cwd), server_set.home)
        await server_set.servers.restart(command.name)

    async def _sign_out(self, command: SignOut) -> bool:
        server_set = self._server_pool.get(command.config, self.working_directory())
        return await sign_out(remote_server(server_set.settings, command.name), server_set.home)

    async def _try_server(self, command: TryServer) -> Catalog:
        servers = parse_settings(command.configuration, Path("config.toml")).servers
        _, cwd = self._place(command.session)
        home = self._services.database.path.parent
        trial = McpServers(servers, Path(cwd), lambda status: None, home)
        server_set = ServerSet("", cwd, home, Settings(servers, built_in_tools=False), trial)
        try:
            await server_set.start()
            return await server_set.catalog()
        finally:
            await trial.close()

    async def _use_directory(self, command: UseDirectory) -> None:
        directory = usable_directory(Path(self._chosen_directory or "", command.path))
        self._chosen_directory = directory
        if command.session and self._services.session(command.session).takes_scripts:
            change = partial(changes.set_cwd, session_id=command.session, cwd=directory)
            await self._services.writer.change(change)
        self._services.changed()

    def _place(self, session_id: str | None) -> tuple[str | None, str]:
        session = self._services.reader.session(session_id) if session_id else None
        if session:
            return self.place(session)
        return None, self.working_directory()

    async def _servers_for(self, session_id: str | None, restart: bool = False) -> ServerSet:
        server_set = self._server_pool.get(*self._place(session_id), restart)
        await self._close_replaced()
        return server_set

    async def _close_replaced(self) -> None:
        busy = [tools.toolbox for session, tools in self._sessions.items() if self._is_running(session)]
        await self._server_pool.close_replaced(lambda server_set: server_set in busy)

    def _server_changed(self, server_set: ServerSet, server: ServerStatus | None) -> None:
        for session, tools in self._sessions.items():
            if server and tools.toolbox is server_set and self._is_running(session):
                tools.note(server)
        self._services.changed()
