"""The catalogs that cells recorded, and their calls checked against them. Nothing here starts a server."""

import asyncio
import json
import subprocess
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from inspector.config.locations import helper_command
from inspector.database.reader import Reader
from inspector.runtime.tool_source import Tool, load_catalog
from inspector.timeline.records import Payload
from inspector.timeline.text import JsonText
from inspector.workbench.control.tools import CheckArguments, RecordedTools, ToolState
from inspector.workbench.owner import Handlers
from inspector.workbench.toolboxes import tool_state

_LARGEST_ARGUMENTS, _SECONDS = 8_000_000, 60


class _Check(NamedTuple):
    catalog: Payload
    tool: str
    arguments: Payload


class RecordedCatalogs:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._session: str | None = None
        self._faults: dict[_Check, list[str]] = {}  # of that session, so that a growing one costs only its new calls
        self.handlers: Handlers = {RecordedTools: self._recorded_tools, CheckArguments: self._check_arguments}

    async def _recorded_tools(self, command: RecordedTools) -> list[ToolState] | None:
        def read() -> list[ToolState] | None:
            cell = self._reader.entry(command.cell)
            tools = self._catalog(cell.payload("catalog") if cell else None)
            return None if tools is None else list(map(tool_state, tools))

        return await asyncio.to_thread(read)

    async def _check_arguments(self, command: CheckArguments) -> dict[int, list[str]]:
        if command.session != self._session:
            self._session, self._faults = command.session, {}
        known = self._faults
        checks = await asyncio.to_thread(self._checks, command.session)
        new = set(checks.values()) - known.keys()
        asked, question = await asyncio.to_thread(self._question, new)
        answers = await _ask_helper(question) if asked else []
        known |= {check: [] for check in new} | dict(zip(asked, answers, strict=False))
        return {call: known[check] for call, check in checks.items() if known[check]}

    def _checks(self, session: str) -> dict[int, _Check]:
        is_typed = cache(lambda catalog: any(tool.input_schema for tool in self._catalog(catalog) or ()))
        return {
            call: _Check(catalog, tool, arguments)
            for call, tool, arguments, catalog in self._reader.calls_with_catalogs(session)
            if arguments.size <= _LARGEST_ARGUMENTS and is_typed(catalog)
        }

    def _question(self, checks: set[_Check]) -> tuple[list[_Check], bytes]:
        schemas = {
            (catalog, tool.name): tool.input_schema
            for catalog in {check.catalog for check in checks}
            for tool in self._catalog(catalog) or ()
        }
        by_schema: dict[JsonText, list[_Check]] = defaultdict(list)
        for check in checks:
            if schema := schemas.get((check.catalog, check.tool)):
                by_schema[schema].append(check)
        asked = [check for some in by_schema.values() for check in some]
        texts = self._reader.texts(check.arguments for check in asked)
        question = [(schema, [texts.get(one.arguments.id, "") for one in some]) for schema, some in by_schema.items()]
        return asked, json.dumps(question).encode()

    def _catalog(self, payload: Payload | None) -> list[Tool] | None:
        return load_catalog(self._reader.text(payload))


async def _ask_helper(question: bytes) -> list[list[str]]:
    """Gives fewer answers than were asked for if time runs out."""
    command = helper_command("inspector.tools.argument_faults")
    helper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    deadline = asyncio.get_running_loop().call_later(_SECONDS, helper.kill)
    try:
        output, _ = await asyncio.to_thread(helper.communicate, question)
    finally:
        deadline.cancel()
        helper.kill()
    answers: list[list[str]] = json.loads(b"[" + b",".join(output.split(b"\n")[:-1]) + b"]")
    return answers
