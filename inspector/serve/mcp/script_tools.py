"""Offers a folder's scripts as MCP tools, and tells the client when they change."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import mcp.types as types
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from inspector.errors import InspectorError
from inspector.runtime.session import new_cell_key
from inspector.script.parameters.tool_files import tool_name
from inspector.serve.mcp.script_folder import SavedScript, ScriptFolder
from inspector.timeline.answers import Answer, refusal
from inspector.timeline.events import Answered, Event, Notified, StoreWritten, now
from inspector.timeline.records import SessionInfo, new_session_id
from inspector.timeline.text import JsonText, well_formed
from inspector.timeline.values import Dialect, Item, Origin, Status, load_items
from inspector.workbench.live.arguments import call_store
from inspector.workbench.tools.directories import working_directory
from inspector.workbench.workbench import Workbench

_POLL_SECONDS = 1.0


class ScriptTools:
    """Each call is a session of its own, whose store holds just its arguments."""

    def __init__(self, workbench: Workbench, folder: Path, config: str | None, warn: Callable[[str], None]) -> None:
        self._sessions = workbench.live
        self._folder = ScriptFolder(folder, workbench, warn)
        self._config = config or self._sessions.agent_config
        self._changes = InMemorySubscriptionBus()
        self.listen = ListenHandler(self._changes)
        self._client: ServerSession | None = None  # once it has asked for the tools
        self._listed: list[types.Tool] = []

    async def list_tools(self, client: ServerSession) -> list[types.Tool]:
        self._listed = await self._tools()
        self._client = client
        return self._listed

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        watcher = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            watcher.cancel()

    async def call(self, name: str, arguments: Mapping[str, object], client: str | None) -> Answer | None:
        """None if no script has that name."""
        await self._folder.refresh()
        script = self._folder.scripts.get(name)
        if not script:
            return self._why_not_offered(name)
        try:
            store = call_store(script.signature, arguments)
            return await self._run(script, store, f"{name}, called by {client or 'an agent'}")
        except InspectorError as error:
            return refusal(f"{name}: {error}")

    async def _watch(self) -> None:
        while True:
            tools = await self._tools()
            if self._client and tools != self._listed:
                self._listed = tools
                # The SDK drops whichever of the two the client's revision of MCP does not have.
                await self._changes.publish(ToolsListChanged())
                await self._client.send_tool_list_changed()
            await asyncio.sleep(_POLL_SECONDS)

    async def _tools(self) -> list[types.Tool]:
        await self._folder.refresh()
        return [
            types.Tool(
                name=name,
                description=script.signature.description or well_formed(f"Runs the script {script.path.name}."),
                input_schema=script.signature.schema,
            )
            for name, script in self._folder.scripts.items()
        ]

    def _why_not_offered(self, name: str) -> Answer | None:
        for path, problem in self._folder.problems.items():
            with suppress(InspectorError):
                if tool_name(path) == name:
                    return refusal(problem)
        return None

    async def _run(self, script: SavedScript, store: Mapping[str, JsonText], title: str) -> Answer:
        """Runs it to its end, since the caller has no cell to wait for."""
        cwd = well_formed(working_directory())
        info = SessionInfo(new_session_id(), Origin.MCP, now(), title, cwd=cwd, config=self._config)
        live = await self._sessions.open(info, partial(self._sessions.read_settings, self._config))
        items: list[Item] = []

        def collect(event: Event) -> None:
            if isinstance(event, Answered):
                items.extend(load_items(event.items))
            elif isinstance(event, Notified):
                items.append(Item("text", f"[notify] {event.text}"))

        live.listeners.append(collect)
        try:
            for index, (name, value) in enumerate(store.items()):
                live.record(StoreWritten(None, index, name, value))
                live.runtime.edit_store(name, value)
            status = await live.run(new_cell_key(), script.source, None, Dialect.CODEX, well_formed(script.path.name))
        finally:
            await asyncio.shield(self._sessions.release(live))
        if status == Status.TERMINATED:
            return Answer(Status.FAILED, None, [*items, Item("text", "The script was stopped before its end.")])
        return Answer(status, None, items)
