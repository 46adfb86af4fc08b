"""The catalogs that cells recorded, and their calls checked against them. Nothing here starts a server."""

import asyncio
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from inspector.database.reader import Reader
from inspector.runtime.tool_source import Tool, load_catalog
from inspector.timeline.records import Payload
from inspector.timeline.text import JsonText
from inspector.workbench import background
from inspector.workbench.control.command import merge_handlers
from inspector.workbench.control.tools import CheckArguments, RecordedTools, ToolState
from inspector.workbench.tools.server_pool import tool_state

_MAX_ARGUMENT_BYTES = 8_000_000
_TIMEOUT_SECONDS = 60


class _Check(NamedTuple):
    """What decides a call's faults. Equal calls share one check."""

    catalog: Payload
    tool: str
    arguments: Payload


class RecordedCatalogs:
    """Reads recorded catalogs, and checks a session's calls against their schemas."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._session: str | None = None
        self._faults: dict[_Check, list[str]] = {}  # of that session, so that a growing one costs only its new calls
        self._timed_out: set[_Check] = set()  # tried again, but after the others
        self.handlers = merge_handlers(
            RecordedTools.handled_by(self._recorded_tools), CheckArguments.handled_by(self._check_arguments)
        )

    async def _recorded_tools(self, command: RecordedTools) -> list[ToolState] | None:
        def read() -> list[ToolState] | None:
            cell = self._reader.entry(command.cell)
            tools = self._catalog(cell.payload("catalog") if cell else None)
            return None if tools is None else list(map(tool_state, tools))

        return await asyncio.to_thread(read)

    async def _check_arguments(self, command: CheckArguments) -> dict[int, list[str]]:
        if command.session != self._session:
            self._session = command.session
            self._faults = {}
            self._timed_out = set()
        known = self._faults
        timed_out = self._timed_out
        checks = await asyncio.to_thread(self._checks, command.session)
        unchecked = sorted(set(checks.values()) - known.keys(), key=lambda check: check in timed_out)
        inputs = await asyncio.to_thread(self._inputs, unchecked)
        known |= {check: [] for check in unchecked if check not in inputs}  # their tools have no schema
        results = await _check_in_process(list(inputs.values()))
        for check, faults in zip(inputs, results, strict=False):
            if faults is None:
                timed_out.add(check)
            else:
                known[check] = faults
        return {call: known[check] for call, check in checks.items() if known.get(check)}

    def _checks(self, session: str) -> dict[int, _Check]:
        is_typed = cache(lambda catalog: any(tool.input_schema for tool in self._catalog(catalog) or ()))
        return {
            call: _Check(catalog, tool, arguments)
            for call, tool, arguments, catalog in self._reader.calls_with_catalogs(session)
            if arguments.size <= _MAX_ARGUMENT_BYTES and is_typed(catalog)
        }

    def _inputs(self, checks: list[_Check]) -> dict[_Check, tuple[JsonText, JsonText]]:
        """The schema and the arguments of each check whose tool has a schema."""
        schemas = {
            (catalog, tool.name): tool.input_schema
            for catalog in {check.catalog for check in checks}
            for tool in self._catalog(catalog) or ()
        }
        texts = self._reader.texts(check.arguments for check in checks)
        inputs = {}
        for check in checks:
            schema = schemas.get((check.catalog, check.tool))
            if schema:
                inputs[check] = (schema, texts.get(check.arguments.id, ""))
        return inputs

    def _catalog(self, payload: Payload | None) -> list[Tool] | None:
        return load_catalog(self._reader.text(payload))


async def _check_in_process(calls: list[tuple[JsonText, JsonText]]) -> list[list[str] | None]:
    """Gives fewer results than calls if time runs out."""
    from inspector.tools.schemas.argument_faults import check_calls  # jsonschema is slow to load

    results: list[list[str] | None] = []
    if calls:
        with suppress(TimeoutError):
            check = partial(check_calls, calls)
            await background.run(check, progress=results.append, timeout=_TIMEOUT_SECONDS, doing="checks arguments")
    return results
