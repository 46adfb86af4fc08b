"""`Inspector.run`: scripts as the cells of a new session."""

import asyncio
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inspector.api.running import Ask, answer_approvals, server_failures
from inspector.errors import InspectorError
from inspector.script.dialects.description import RUNNABLE
from inspector.script.files import read_script
from inspector.script.mocks_file import mocks_from, read_mocks_file
from inspector.script.syntax import named_tools
from inspector.timeline.json_text import parse_json
from inspector.timeline.mocks import TOOL_NAME, Mock, Mocks
from inspector.timeline.text import JsonText, well_formed
from inspector.timeline.values import Approval, Dialect
from inspector.workbench.control import Control, NewSession, PendingApproval, RunScript
from inspector.workbench.control.authoring import EditStore, SetMocks
from inspector.workbench.control.debugging import Traced, TraceScript
from inspector.workbench.live.arguments import NamedScript

_STDIN = "stdin"
_OUTAGE_TIMEOUT_SECONDS = 10


def named_scripts(given: Sequence[str | os.PathLike[str]]) -> list[NamedScript]:
    """A string is a script's text, and a path is its file."""
    scripts = []
    for number, one in enumerate(given, 1):
        if isinstance(one, str):
            scripts.append(NamedScript(f"Script {number}", one))
        elif os.fspath(one) == "-":
            scripts.append(NamedScript(_STDIN, read_script("-")))
        else:
            path = os.fspath(one)
            scripts.append(NamedScript(path, read_script(path), well_formed(Path(path).name)))
    return scripts


def title_of(scripts: Sequence[NamedScript]) -> str:
    names = [script.file or script.name for script in scripts if script.file or script.name == _STDIN]
    return ", ".join(names) or "Script"


def offline_mocks(given: object, scripts: Sequence[NamedScript]) -> Mocks:
    """From a file or a list. A tool that has no mock exists all the same, so that its call is on record."""
    mocks = read_mocks_file(Path(given)) if isinstance(given, str | os.PathLike) else mocks_from(given, "mocks")
    named = {name for script in scripts for name in named_tools(script.source)[0] if name.startswith("mcp__")}
    unmocked = filter(TOOL_NAME.fullmatch, named - {mock.tool for mock in mocks})
    return Mocks((*mocks, *map(Mock, sorted(unmocked))), offline=True)


def asking(approve: Callable[[str, Any], bool]) -> Ask:
    async def ask(control: Control, pending: PendingApproval) -> tuple[Approval, str]:
        if await asyncio.to_thread(approve, pending.tool, parse_json(pending.arguments)):
            return Approval.ONCE, "Allowed once by the caller"
        return Approval.DECLINED, "Declined by the caller"

    return ask


@dataclass
class Run:
    """Some scripts, each to be run as one cell of a new session."""

    scripts: Sequence[NamedScript]
    title: str
    config: str | None
    dialect: str
    timeout: float | None
    steps: bool
    approve_all: bool
    ask: Ask | None
    warn: Callable[[str], None]
    edits: Sequence[Mapping[str, JsonText | None]] = ()  # of the store, before each cell
    mocks: Mocks | None = None
    window_seconds: float = 0
    traces: list[Traced] = field(default_factory=list)

    async def start(self, control: Control) -> str:
        """Gives the session's id once every cell has ended."""
        if self.dialect not in RUNNABLE:
            raise InspectorError(f"{self.dialect} is not a dialect. The dialects are {', '.join(RUNNABLE)}.")
        session = await control.send(NewSession(self.title, self.config))
        if self.mocks:
            await control.send(SetMocks(session, self.mocks))
        approving = answer_approvals(control, self.approve_all, self.ask, self.warn, self.window_seconds)
        tasks = [asyncio.create_task(approving), asyncio.create_task(self._run_cells(control, session))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()  # the approver ends only if `ask` raises, and then no answer would ever come
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            for failure in server_failures(control.state().servers):
                self.warn(failure)
        return session

    async def _run_cells(self, control: Control, session: str) -> None:
        dialect = Dialect(self.dialect)
        for place, script in enumerate(self.scripts):
            for name, value in self.edits[place].items() if place < len(self.edits) else ():
                await control.send(EditStore(session, name, value))
            if self.steps:
                tracing = TraceScript(session, script.source, self.timeout, dialect, script.file)
                self.traces.append(await control.send(tracing))
            else:
                await control.send(RunScript(session, script.source, self.timeout, dialect, script.file))
            await _wait_for_recording(control)


async def _wait_for_recording(control: Control) -> None:
    """A run's result is read from the database, so it does not go on while that cannot be written."""
    deadline = time.monotonic() + _OUTAGE_TIMEOUT_SECONDS
    while problem := control.state().problem:
        if time.monotonic() > deadline:
            raise InspectorError(problem)
        await asyncio.sleep(0.1)
