"""The released names that have moved, and the import hook that keeps them working.

`MOVED` maps a module to its new place, or "module:name" to its new module and name. A name that was merged into
something else has a `@_wrapper` below. Wrappers import what they need when first used, so this file loads quickly.
"""

import importlib
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

MOVED: dict[str, str] = {
    "inspector.cli.shapes": "inspector.api.shapes",
    "inspector.debugger.verdicts:repeat_answers": "inspector.debugger.answers:repeat_answers",
    "inspector.workbench.apart": "inspector.workbench.background",
    "inspector.workbench.import_process:main": "inspector.workbench.background:main",
    "inspector.workbench.import_process:import_in_process": "inspector.workbench.importing:import_in_process",
    "inspector.workbench.import_process:follow_in_process": "inspector.workbench.following:follow_in_process",
    "inspector.workbench.hosted_session": "inspector.serve.host.hosted_session",
    "inspector.workbench.mcp_session": "inspector.serve.mcp.session",
    "inspector.serve.mcp_server": "inspector.serve.mcp.server",
    "inspector.serve.mcp_prompts": "inspector.serve.mcp.prompts",
    "inspector.workbench.hosting": "inspector.serve.host.hosting",
}

_Lookup = Callable[[], Any]

_OLD_NAMES: defaultdict[str, dict[str, _Lookup]] = defaultdict(dict)
"""For each released module, the names that it lacks today."""


def install() -> None:
    for old, new in MOVED.items():
        module, _, name = old.partition(":")
        if name:
            _OLD_NAMES[module][name] = partial(_resolve, new)
    sys.meta_path.insert(0, _Finder())


def _resolve(reference: str) -> Any:
    module, _, name = reference.partition(":")
    return getattr(importlib.import_module(module), name)


class _Finder:
    """The import hook. It leaves every module alone that neither moved nor lost a name."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in MOVED and name not in _OLD_NAMES:
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, None)
        spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    """Loads a released module from where it is today, and gives it back its old names."""

    def __init__(self, file_loader: Any) -> None:
        self._file_loader = file_loader  # None if the module has no file any more

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name in MOVED:
            module = importlib.import_module(MOVED[name])
            sys.modules[name] = module
        elif self._file_loader and module.__spec__:
            module.__spec__.loader = self._file_loader
            module.__loader__ = self._file_loader
            self._file_loader.exec_module(module)
        # Several released modules can lead to one of today's, so their names add up.
        fallback = vars(module).setdefault("__getattr__", _OldNames(module.__name__))
        fallback.lookups.update(_OLD_NAMES[name])


class _OldNames:
    """A module's `__getattr__`, which Python calls for a name that the module lacks."""

    def __init__(self, module: str) -> None:
        self._module = module
        self.lookups: dict[str, _Lookup] = {}

    def __call__(self, name: str) -> Any:
        if name not in self.lookups:
            raise AttributeError(f"module {self._module!r} has no attribute {name!r}")
        return self.lookups[name]()


def _wrapper(reference: str) -> Callable[[_Lookup], _Lookup]:
    """Registers a function that builds the released class or function "module:name"."""
    module, _, name = reference.partition(":")

    def register(build: _Lookup) -> _Lookup:
        @cache
        def lookup() -> Any:
            built = build()
            built.__module__ = module
            built.__qualname__ = name
            return built

        _OLD_NAMES[module][name] = lookup
        return lookup

    return register


# Wrappers


@_wrapper("inspector.workbench.session_tools:SessionTools")
def _session_tools() -> type:
    from inspector.gate.approvals import Approvals
    from inspector.gate.gate import Seat
    from inspector.runtime.tool_source import Reply, Request
    from inspector.workbench.session_tools import LiveTools
    from inspector.workbench.toolboxes import Toolbox

    class SessionTools(LiveTools):
        """Asks for approvals itself, with no gate in front of it."""

        def __init__(self, seat: Seat, toolbox: Toolbox, changed: Callable[[], None]) -> None:
            super().__init__(seat, toolbox, changed)
            self._approvals = Approvals(seat, self)

        async def call(self, request: Request) -> Reply:
            return await self._approvals.call(request, super().call)

    return SessionTools


@_wrapper("inspector.cli.common:reading")
def _reading() -> Any:
    from contextlib import contextmanager

    from inspector.api import Inspector

    @contextmanager
    def reading() -> Any:
        with Inspector() as inspector:
            yield inspector.reader

    return reading


@_wrapper("inspector.cli.common:as_owner")
def _as_owner() -> Any:
    from contextlib import closing

    from inspector.api.running import with_workbench
    from inspector.config.locations import inspector_home
    from inspector.database.connection import Database
    from inspector.database.reader import Reader

    def as_owner(work: Any) -> Any:
        with closing(Database(inspector_home())) as database:
            return with_workbench(database, lambda control: work(control, Reader(database)))

    return as_owner


@_wrapper("inspector.cli.common:warn_of_failed")
def _warn_of_failed() -> Any:
    from inspector.api.running import server_failures
    from inspector.cli.common import warn

    def warn_of_failed(servers: Any) -> None:
        for failure in server_failures(servers):
            warn(failure)

    return warn_of_failed


@_wrapper("inspector.cli.approvals:answer_approvals")
def _answer_approvals() -> Any:
    from inspector.api import running
    from inspector.cli.approvals import terminal_prompt
    from inspector.cli.common import warn

    async def answer_approvals(control: Any, approve_all: bool) -> None:
        await running.answer_approvals(control, approve_all, terminal_prompt(), warn)

    return answer_approvals


@_wrapper("inspector.cli.printing:print_session")
def _print_session() -> Any:
    from inspector.api.shapes import add_steps, whole_session
    from inspector.cli.common import print_json
    from inspector.cli.printing import print_timeline

    def print_session(reader: Any, name: str, as_json: bool, traces: Any = ()) -> Any:
        session = reader.find_session(name)
        recording = reader.recording(session.id)
        shape = whole_session(session, recording)
        add_steps(shape, traces)
        if as_json:
            print_json(shape)
        else:
            print_timeline(reader, session.id, shape["cells"] if traces else ())
        return recording

    return print_session


@_wrapper("inspector.debugger.rerun:Course")
def _course() -> type:
    from dataclasses import dataclass, field

    from inspector.debugger.rerun import Ask
    from inspector.runtime.pool import WorkerPool
    from inspector.timeline.events import Event

    @dataclass
    class Course:
        """What the cells of one re-run share, with a plain dictionary for its store."""

        pool: WorkerPool
        record_at: Callable[[Event, int], None]
        keep_up: Callable[[], Any]
        ask: Ask
        store: dict[str, str | None] = field(default_factory=dict)
        time: int = 0

        def record(self, event: Event, not_before: int = 0) -> None:
            self.time = max(self.time + 1, not_before)
            self.record_at(event, self.time)

    return Course


@_wrapper("inspector.debugger.rerun:rerun_cell")
def _rerun_cell() -> Callable[..., Any]:
    from inspector.debugger.replayed_store import ReplayedStore, Stored
    from inspector.debugger.rerun import RerunContext

    async def rerun_cell(course: Any, cell: Any, source: str, results: Any) -> Any:
        """Runs a cell after the latest event of a `Course`, and commits to its store at once."""
        store = ReplayedStore({name: Stored(value) for name, value in course.store.items()})
        shift = max(course.time + 1 - cell.entry.at, 0)
        context = RerunContext(course.pool, course.record_at, course.keep_up, course.ask, store, shift=shift)

        def record_at(event: Any, at: int) -> None:
            course.time = max(course.time, at)  # `ask` may record through the course meanwhile
            course.record_at(event, at)

        context.record_at = record_at
        status = await context.run_cell(cell, source, results)
        store.advance(course.time + 1)
        course.store.update({name: held.value for name, held in store.held.items()})
        return status

    return rerun_cell


@_wrapper("inspector.tools.argument_faults:main")
def _argument_faults_main() -> Callable[[], None]:
    import json

    from inspector.tools.argument_faults import check_calls

    def main() -> None:
        calls = [(schema, arguments) for schema, texts in json.load(sys.stdin.buffer) for arguments in texts]
        check_calls(calls, lambda faults: print(json.dumps(faults or []), flush=True))

    return main


@_wrapper("inspector.workbench.agent_session:own_config")
def _own_config() -> Callable[..., Any]:
    return lambda workbench: workbench.live.agent_config


@_wrapper("inspector.workbench.agent_session:begin")
def _begin_agent_session() -> Callable[..., Any]:
    async def begin(workbench: Any, info: Any, settings: Any, agents_tools: Any = None) -> Any:
        return await workbench.live.open(info, settings, agents_tools)

    return begin


@_wrapper("inspector.workbench.agent_session:end")
def _end_agent_session() -> Callable[..., Any]:
    async def end(workbench: Any, live: Any) -> None:
        await workbench.live.release(live)

    return end


@cache
def _host_message_classes() -> dict[str, Any]:
    """The host's messages under their released names."""
    from inspector.serve.host import host_pb2

    renamed = {
        "Open": "OpenSessionRequest",
        "Opened": "SessionOpened",
        "Cancelled": "ToolCallCancelled",
        "Closed": "CellClosed",
        "InSession": "SessionRequest",
        "Subscribe": "SubscribeRequest",
        "Complete": "CompleteToolCallRequest",
        "Succeeded": "ToolResult",
        "Failed": "ToolFailure",
        "Execute": "ExecuteRequest",
        "Started": "ExecutionStarted",
        "Outcome": "CellOutcome",
        "Wait": "WaitRequest",
        "Terminate": "TerminateRequest",
        "Waited": "WaitResponse",
        "Yield": "YieldRequest",
        "CancelWait": "CancelWaitRequest",
    }
    classes = {name: getattr(host_pb2, name) for name in host_pb2.DESCRIPTOR.message_types_by_name}
    return classes | {old: classes[new] for old, new in renamed.items()}


_OLD_NAMES["inspector.serve.host.messages"]["CLASSES"] = _host_message_classes


@_wrapper("inspector.serve.host.messages:make")
def _make_host_message() -> Callable[..., Any]:
    return lambda name, /, **fields: _host_message_classes()[name](**fields)
