"""The editor's commands: compiling a script, mocks, and edits to the store."""

import asyncio
from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from inspector.database.mocks import read_mocks, write_mocks
from inspector.errors import InspectorError
from inspector.gate.gate import SessionContext, Stage
from inspector.gate.mocks import MockStage
from inspector.runtime.compiling import compile_fault
from inspector.runtime.limits import MIB
from inspector.script.syntax import named_tools
from inspector.timeline.events import StoreWritten
from inspector.timeline.mocks import TOOL_NAME, Mock, Mocks, dump_mocks, recorded_mocks
from inspector.timeline.recording import payloads_of
from inspector.timeline.records import Entry, Kind, Session
from inspector.timeline.text import JsonText, one_line, well_formed
from inspector.timeline.typed_json import checked_json, is_storable
from inspector.timeline.values import Origin
from inspector.workbench.control.authoring import Compile, CompileFault, EditStore, ForkOnMocks, ListMocks, SetMocks
from inspector.workbench.control.command import merge_handlers
from inspector.workbench.features.replay import ReplayService
from inspector.workbench.live.registry import SessionRegistry
from inspector.workbench.services import Services

MAX_MOCK_CHARACTERS = 64 * MIB


class AuthoringService:
    """Handles the editor's commands, and gives each session's gate its mocks."""

    def __init__(self, owner: Services, live: SessionRegistry, replaying: ReplayService) -> None:
        self._services = owner
        self._live = live
        self._replays = replaying
        self._stages: WeakValueDictionary[str, MockStage] = WeakValueDictionary()
        self.handlers = merge_handlers(
            Compile.handled_by(self._compile),
            ListMocks.handled_by(self._list_mocks),
            SetMocks.handled_by(self._set_mocks),
            EditStore.handled_by(self._edit_store),
            ForkOnMocks.handled_by(self._fork_on_mocks),
        )

    def stage(self, seat: SessionContext) -> Stage:
        if seat.hosted:
            return Stage()
        stage = self._stages[seat.session] = MockStage(seat, partial(self._list_mocks, ListMocks(seat.session)))
        return stage

    async def _compile(self, command: Compile) -> CompileFault | None:
        fault = await compile_fault(self._services.pool, command.source, command.dialect)
        return CompileFault(*fault) if fault else None

    async def _list_mocks(self, command: ListMocks) -> Mocks:
        return await asyncio.to_thread(read_mocks, self._services.database, command.session)

    async def _set_mocks(self, command: SetMocks) -> None:
        session = self._own_session(command.session, "Mocks")
        checked = await asyncio.to_thread(tuple, map(_checked, command.mocks.mocks))
        await self._save_mocks(session.id, replace(command.mocks, mocks=checked))

    async def _save_mocks(self, session: str, mocks: Mocks) -> None:
        body = await asyncio.to_thread(_dump_within_limit, mocks)
        owners = self._services.database.owners
        await self._services.writer.change(partial(write_mocks, session_id=session, body=body, owners=owners))
        stage = self._stages.get(session)
        if stage:
            stage.use(mocks)

    async def _edit_store(self, command: EditStore) -> None:
        session = self._own_session(command.session, "Edits to the store")
        value = _json(command.value, f"The value of {one_line(command.name, 40)}")
        if command.name != well_formed(command.name) or (value and not is_storable(value)):
            raise InspectorError("The store cannot hold half of a surrogate pair.")
        live = await self._live.open(session)
        live.record(StoreWritten(None, 0, command.name, value, removed=value is None))
        live.runtime.edit_store(command.name, value)
        await self._services.writer.flush()

    async def _fork_on_mocks(self, command: ForkOnMocks) -> str:
        session = self._services.session(command.session)
        cell = self._replays.cell(session, command.cell)
        mocks = await asyncio.to_thread(self._mocks_of, session, cell)
        await asyncio.to_thread(_dump_within_limit, mocks)  # before anything is made
        forking = partial(self._replays.fork_at, session, cell, Origin.MANUAL, "Edit of")
        fork = await self._services.jobs.run("Restoring the store", session.id, forking)
        await self._save_mocks(fork.session_id, mocks)
        return fork.session_id

    def _mocks_of(self, session: Session, cell: Entry) -> Mocks:
        reader = self._services.reader
        calls = reader.entries(session.id, [Kind.CALL], cell.id)
        mocks = recorded_mocks(calls, reader.texts(payloads_of(calls)))
        # A tool that the run never reached must exist too, and be there for the user to give a result.
        unreached = named_tools(reader.text(cell.body) or "")[0] - {mock.tool for mock in mocks}
        return Mocks((*mocks, *map(Mock, sorted(filter(TOOL_NAME.fullmatch, unreached)))), offline=True, by_order=True)

    def _own_session(self, session_id: str, what: str) -> Session:
        session = self._services.session(session_id)
        if not session.takes_scripts:
            raise InspectorError(f"{what} belong to a session of your own scripts. Edit one of its cells to get one.")
        return session


def _json(text: str | None, what: str) -> JsonText | None:
    try:
        return None if text is None else checked_json(text)
    except ValueError as error:
        raise InspectorError(f"{what} cannot be read as JSON: {error}.") from None


def _checked(mock: Mock) -> Mock:
    if not TOOL_NAME.fullmatch(mock.tool):
        raise InspectorError(f'"{one_line(mock.tool, 60)}" is no name on `tools`, such as mcp__tracker__get_issue.')
    result = _json(mock.result, f"The result of {mock.tool}")
    return replace(mock, result=result, arguments=_json(mock.arguments, f"The arguments of {mock.tool}"))


def _dump_within_limit(mocks: Mocks) -> JsonText:
    body = dump_mocks(mocks)
    if len(body) > MAX_MOCK_CHARACTERS:
        raise InspectorError(f"A session's mocks may take {MAX_MOCK_CHARACTERS // MIB} MiB, and these take more.")
    return body
