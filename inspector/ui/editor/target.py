"""The session in which the editor's script would run, and the tools, mocks and store keys that it has."""

import asyncio
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from inspector.analysis.store_history import STORE_KINDS, StoreHistory
from inspector.errors import InspectorError
from inspector.script.assist.vocabulary import KnownTool, Vocabulary
from inspector.timeline.mocks import Mocks
from inspector.timeline.records import Session
from inspector.timeline.text import one_line
from inspector.timeline.values import Dialect
from inspector.ui.context import WindowContext
from inspector.ui.editor.session_mocks import SessionMocks
from inspector.workbench.control.tools import Catalog, ListTools, ToolState


class RunTarget(QObject):
    changed = Signal()

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._context = context
        self.session_mocks = SessionMocks(context)
        self.vocabulary = Vocabulary()
        self.mocks = Mocks()
        self.trouble = ""  # why some tools are not known
        self._tied_to: str | None = None
        self._wanted = self._stale = False
        self._on_record = False
        self._loading: asyncio.Task[Any] | None = None
        self._starting: asyncio.Task[Any] | None = None
        self._store: tuple[Session | None, dict[str, str]] = None, {}
        self._servers = context.state.servers
        context.selection.session_changed.connect(self.refresh)
        context.selection.session_revised.connect(lambda: self.refresh() if self.session != self._store[0] else None)
        context.state_changed.connect(self._watch_servers)
        self.session_mocks.changed.connect(self.refresh)

    @property
    def session(self) -> Session | None:
        """Without one, a run makes a new one."""
        selected = self._context.selection.session
        if self._tied_to and selected and selected.id == self._tied_to:
            return selected
        if self._tied_to:
            return self._context.reader.session(self._tied_to)
        return selected if selected and selected.takes_scripts else None

    @property
    def starting(self) -> bool:
        return self._starting is not None

    def serve(
        self, wanted: bool, tied_to: str | None, dialect: Dialect = Dialect.CODEX, on_record: bool = False
    ) -> None:
        """Nothing is looked up while no editor is open. A script `on_record` may call tools that are not set up."""
        self._on_record = on_record
        self._wanted = wanted
        self._tied_to = tied_to
        self.vocabulary = replace(self.vocabulary, dialect=dialect)
        self.refresh()

    def refresh(self) -> None:
        self._stale = True
        if self._wanted and not self._loading:
            self._loading = self._context.start(self._catch_up())

    async def current(self, start_servers: bool = False) -> Vocabulary:
        if start_servers:
            await asyncio.wait([self.start_servers()])
        self.refresh()
        if self._loading:
            await asyncio.wait([self._loading])
        return self.vocabulary

    def start_servers(self) -> asyncio.Task[Any]:
        self._starting = self._starting or self._context.start(self._start())
        return self._starting

    async def _start(self) -> None:
        try:
            await self._catalog(self.session, start=True)
            await self.current()
        finally:
            self._starting = None
        self.changed.emit()

    def _watch_servers(self) -> None:
        if self._servers != self._context.state.servers:
            self._servers = self._context.state.servers
            self.refresh()

    async def _catch_up(self) -> None:
        before = self.vocabulary, self.mocks, self._store[0]
        try:
            while self._stale:
                self._stale, session = False, self.session
                mocks = await self.session_mocks.of(session.id if session else None)
                catalog = await self._catalog(session, start=False)
                if session != self._store[0]:
                    self._store = session, await asyncio.to_thread(self._store_of, session)
                found = _vocabulary(catalog, mocks, self._store[1])
                if self._on_record:
                    found = replace(found, built_ins_known=False, servers_known=False, silent_servers=None)
                self.vocabulary = replace(found, dialect=self.vocabulary.dialect)
                self.mocks = mocks
        finally:
            self._loading = None
        if (self.vocabulary, self.mocks, self._store[0]) != before:
            self.changed.emit()

    async def _catalog(self, session: Session | None, start: bool) -> Catalog | None:
        """A wrong configuration is no reason to interrupt someone's typing."""
        try:
            catalog = await self._context.control.send(ListTools(session.id if session else None, start))
        except InspectorError as error:
            self.trouble = str(error)
            return None
        failed = [server for server in catalog.servers if server.state == "failed"]
        self.trouble = f"The server {failed[0].name} failed: {failed[0].cause}" if failed else ""
        return catalog

    def _store_of(self, session: Session | None) -> dict[str, str]:
        entries = self._context.reader.entries(session.id, STORE_KINDS) if session else []
        return {name: write.label for name, write in StoreHistory(entries).committed().items() if write.body}


def _vocabulary(catalog: Catalog | None, mocks: Mocks, store: dict[str, str]) -> Vocabulary:
    tools = {name: KnownTool(name, freeform=mocks.takes_text(name), mocked=True) for name in mocks.tools}
    if not catalog:
        return Vocabulary(tools, store)
    tools |= {tool.name: _known(tool, tool.name in tools) for tool in catalog.tools}
    servers_known = all(server.state == "ready" for server in catalog.servers)
    advice = {tool.name: tool.advice for tool in catalog.missing}
    silent = tuple(server.name for server in catalog.servers if server.state != "ready")
    return Vocabulary(tools, store, True, servers_known, advice, silent_servers=silent)


def _known(tool: ToolState, mocked: bool) -> KnownTool:
    summary = one_line(tool.own_text, 300)
    declaration = tool.declaration or ""
    return KnownTool(
        tool.name,
        summary,
        declaration,
        tool.input_schema,
        tool.freeform,
        mocked,
        tool.output_schema,
        tool.server,
        tool.own_name,
    )
