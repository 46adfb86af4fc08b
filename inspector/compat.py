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
    "inspector.analysis.comparison:Line": "inspector.analysis.comparison:ComparedLine",
    "inspector.analysis.findings.subject:Subject": "inspector.analysis.findings.subject:ReviewedCell",
    "inspector.analysis.flows.arguments:Target": "inspector.analysis.flows.arguments:FlowTarget",
    "inspector.analysis.flows.drawing:Picture": "inspector.analysis.flows.drawing:Drawing",
    "inspector.analysis.flows.drawing:Tip": "inspector.analysis.flows.drawing:ArrowHead",
    "inspector.analysis.flows.drawing:Words": "inspector.analysis.flows.drawing:TextShape",
    "inspector.analysis.flows.flow:Sight": "inspector.analysis.flows.flow:Visibility",
    "inspector.analysis.flows.index:Held": "inspector.analysis.flows.index:IndexedText",
    "inspector.analysis.flows.literals:Spelt": "inspector.analysis.flows.literals:ReachableLiterals",
    "inspector.analysis.flows.live:Watch": "inspector.analysis.flows.live:LiveFlows",
    "inspector.analysis.flows.recorded:Walk": "inspector.analysis.flows.recorded:RecordedFlows",
    "inspector.analysis.flows.tracer:Passed": "inspector.analysis.flows.tracer:PassedText",
    "inspector.analysis.flows.tracer:Scope": "inspector.analysis.flows.tracer:CellScope",
    "inspector.analysis.flows.tracer:Strand": "inspector.analysis.flows.tracer:TracedSpan",
    "inspector.analysis.store_history:Held": "inspector.analysis.store_history:StoredValue",
    "inspector.analysis.terminal:Run": "inspector.analysis.terminal:StyledText",
    "inspector.cli.shapes": "inspector.api.shapes",
    "inspector.config.servers": "inspector.config.mcp.servers",
    "inspector.database.changes": "inspector.database.writing.changes",
    "inspector.database.enrolment": "inspector.database.writing.claims",
    "inspector.database.facts": "inspector.database.writing.facts",
    "inspector.database.joining": "inspector.database.writing.joining",
    "inspector.database.owners": "inspector.database.owner_locks",
    "inspector.database.owners:Owners": "inspector.database.owner_locks:OwnerLocks",
    "inspector.database.preparation": "inspector.database.writing.preparation",
    "inspector.database.projection": "inspector.database.writing.projection",
    "inspector.database.writer": "inspector.database.writing.writer",
    "inspector.debugger.carried_over": "inspector.debugger.inherited_events",
    "inspector.debugger.debugger": "inspector.debugger.stepping.debugger",
    "inspector.debugger.debugger:Subject": "inspector.debugger.stepping.debugger:DebugTarget",
    "inspector.debugger.recorded_subject": "inspector.debugger.stepping.recorded_subject",
    "inspector.debugger.scratch": "inspector.debugger.stepping.scratch",
    "inspector.debugger.scratch:Scratch": "inspector.debugger.stepping.scratch:ScratchRun",
    "inspector.debugger.stack": "inspector.debugger.stepping.stack",
    "inspector.debugger.stops": "inspector.debugger.stepping.stops",
    "inspector.debugger.verdicts:repeat_answers": "inspector.debugger.answers:repeat_answers",
    "inspector.exporters.masking:Masker": "inspector.exporters.masking:SecretMasker",
    "inspector.exporters.secrets": "inspector.analysis.secrets.spellings",
    "inspector.gate.gate:Seat": "inspector.gate.gate:SessionContext",
    "inspector.gate.mocks:Mocking": "inspector.gate.mocks:MockStage",
    "inspector.importers.session_file:Described": "inspector.importers.session_file:ExportedSession",
    "inspector.importers.session_file:Head": "inspector.importers.session_file:ExportHeader",
    "inspector.importers.session_file:Piece": "inspector.importers.session_file:EventBatch",
    "inspector.importers.vendors.log_file:Record": "inspector.importers.vendors.log_file:LogRecord",
    "inspector.runtime.cell:Overseer": "inspector.runtime.cell:CellHooks",
    "inspector.runtime.stepping:Breaks": "inspector.runtime.stepping:RunBreakpoints",
    "inspector.runtime.stepping:Goal": "inspector.runtime.stepping:StopCondition",
    "inspector.runtime.stepping:Look": "inspector.runtime.stepping:InspectRequest",
    "inspector.runtime.stepping:Order": "inspector.runtime.stepping:DebugCommand",
    "inspector.runtime.stepping:Seen": "inspector.runtime.stepping:InspectResult",
    "inspector.runtime.turns": "inspector.runtime.call_scheduler",
    "inspector.runtime.turns:Turns": "inspector.runtime.call_scheduler:CallScheduler",
    "inspector.script.awaiting": "inspector.script.assist.awaiting",
    "inspector.script.completion": "inspector.script.assist.completion",
    "inspector.script.diagnostics": "inspector.script.assist.diagnostics",
    "inspector.script.dialect_faults": "inspector.script.assist.dialect_faults",
    "inspector.script.dialects.imports:Binding": "inspector.script.dialects.imports:ImportBinding",
    "inspector.script.dialects.imports:Import": "inspector.script.dialects.imports:ImportStatement",
    "inspector.script.dialects.names:Named": "inspector.script.dialects.names:DialectName",
    "inspector.script.examples": "inspector.script.assist.examples",
    "inspector.script.formatting": "inspector.script.assist.formatting",
    "inspector.script.helpers": "inspector.script.assist.helpers",
    "inspector.script.line_edits": "inspector.script.assist.line_edits",
    "inspector.script.literal_faults": "inspector.script.assist.literal_faults",
    "inspector.script.nesting": "inspector.script.assist.nesting",
    "inspector.script.overwriting:Sheet": "inspector.script.overwriting:SourceBuffer",
    "inspector.script.result_shapes": "inspector.script.assist.result_shapes",
    "inspector.script.schemas": "inspector.script.assist.schemas",
    "inspector.script.statements:Cut": "inspector.script.statements:HookPoint",
    "inspector.script.statements:Seam": "inspector.script.statements:HookKind",
    "inspector.script.templates": "inspector.script.assist.templates",
    "inspector.script.vocabulary": "inspector.script.assist.vocabulary",
    "inspector.serve.host.alone": "inspector.serve.host.standalone",
    "inspector.serve.host.session": "inspector.serve.host.grpc_session",
    "inspector.serve.host.session:HostSession": "inspector.serve.host.grpc_session:GrpcSession",
    "inspector.serve.mcp_prompts": "inspector.serve.mcp.prompts",
    "inspector.serve.mcp_server": "inspector.serve.mcp.server",
    "inspector.timeline.labels:Described": "inspector.timeline.labels:CallDescription",
    "inspector.tools.argument_faults": "inspector.tools.schemas.argument_faults",
    "inspector.tools.builtin.calls:Plan": "inspector.tools.builtin.calls:BuiltInPlan",
    "inspector.tools.builtin.launcher:Place": "inspector.tools.builtin.launcher:CallEnvironment",
    "inspector.tools.builtin.shell:Command": "inspector.tools.builtin.shell:RunningCommand",
    "inspector.tools.credentials:Masker": "inspector.tools.credentials:CredentialMasker",
    "inspector.tools.losses": "inspector.tools.schemas.losses",
    "inspector.tools.mcp_client": "inspector.tools.mcp.client",
    "inspector.tools.mcp_http": "inspector.tools.mcp.http",
    "inspector.tools.mcp_link": "inspector.tools.mcp.transport",
    "inspector.tools.mcp_link:Link": "inspector.tools.mcp.transport:Transport",
    "inspector.tools.mcp_servers": "inspector.tools.mcp.servers",
    "inspector.tools.mcp_shapes": "inspector.tools.mcp.shapes",
    "inspector.tools.mcp_stdio": "inspector.tools.mcp.stdio",
    "inspector.tools.names": "inspector.tools.mcp.names",
    "inspector.tools.schema_cleaning": "inspector.tools.schemas.cleaning",
    "inspector.tools.server_log": "inspector.tools.mcp.server_log",
    "inspector.tools.typescript": "inspector.tools.schemas.typescript",
    "inspector.ui.actions": "inspector.ui.shell.actions",
    "inspector.ui.actions:Spec": "inspector.ui.shell.actions:ActionSpec",
    "inspector.ui.agents": "inspector.ui.shell.agents",
    "inspector.ui.agents_dialog": "inspector.ui.shell.agents_dialog",
    "inspector.ui.bars": "inspector.ui.shell.bars",
    "inspector.ui.codex_sessions": "inspector.ui.sessions.codex_sessions",
    "inspector.ui.debugger.book": "inspector.ui.debugger.breakpoint_store",
    "inspector.ui.debugger.book:Book": "inspector.ui.debugger.breakpoint_store:BreakpointStore",
    "inspector.ui.debugger.debugging": "inspector.ui.debugger.feature",
    "inspector.ui.debugger.debugging:Debugging": "inspector.ui.debugger.feature:DebugFeature",
    "inspector.ui.debugger.focus:Focus": "inspector.ui.debugger.focus:ActiveDebugger",
    "inspector.ui.debugger.replays:Replays": "inspector.ui.debugger.replays:ReplayActions",
    "inspector.ui.desk": "inspector.ui.context",
    "inspector.ui.desk:Desk": "inspector.ui.context:WindowContext",
    "inspector.ui.details": "inspector.ui.panes.details",
    "inspector.ui.dialogs": "inspector.ui.widgets.dialogs",
    "inspector.ui.editor.authoring": "inspector.ui.editor.feature",
    "inspector.ui.editor.authoring:Authoring": "inspector.ui.editor.feature:EditorFeature",
    "inspector.ui.editor.mocking": "inspector.ui.editor.mock_actions",
    "inspector.ui.editor.mocking:Mocking": "inspector.ui.editor.mock_actions:MockActions",
    "inspector.ui.editor.target:Target": "inspector.ui.editor.target:RunTarget",
    "inspector.ui.editor.typist": "inspector.ui.editor.key_handler",
    "inspector.ui.editor.typist:Typist": "inspector.ui.editor.key_handler:KeyHandler",
    "inspector.ui.help": "inspector.ui.shell.help",
    "inspector.ui.late_control": "inspector.ui.lazy_control",
    "inspector.ui.late_control:LateControl": "inspector.ui.lazy_control:LazyControl",
    "inspector.ui.offers": "inspector.ui.shell.pane_actions",
    "inspector.ui.offers:OfferedButtons": "inspector.ui.shell.pane_actions:PaneButtons",
    "inspector.ui.offers:Offers": "inspector.ui.shell.pane_actions:PaneActions",
    "inspector.ui.offers:Spot": "inspector.ui.shell.pane_actions:PaneSlot",
    "inspector.ui.operations": "inspector.ui.sessions.actions",
    "inspector.ui.operations:Operations": "inspector.ui.sessions.actions:SessionActions",
    "inspector.ui.palette": "inspector.ui.shell.palette",
    "inspector.ui.pane": "inspector.ui.panes.pane",
    "inspector.ui.places": "inspector.ui.shell.slots",
    "inspector.ui.places:Places": "inspector.ui.shell.slots:WindowSlots",
    "inspector.ui.received": "inspector.ui.panes.received",
    "inspector.ui.review.backlog": "inspector.ui.review.review_queue",
    "inspector.ui.review.backlog:Backlog": "inspector.ui.review.review_queue:ReviewQueue",
    "inspector.ui.review.data_flow:Focus": "inspector.ui.review.data_flow:GraphFocus",
    "inspector.ui.review.review": "inspector.ui.review.feature",
    "inspector.ui.review.review:Review": "inspector.ui.review.feature:ReviewFeature",
    "inspector.ui.search": "inspector.ui.sessions.search",
    "inspector.ui.session_header": "inspector.ui.sessions.header",
    "inspector.ui.session_view": "inspector.ui.sessions.view",
    "inspector.ui.sessions:SessionList": "inspector.ui.sessions.session_list:SessionList",
    "inspector.ui.sessions:nested": "inspector.ui.sessions.session_list:nested",
    "inspector.ui.sharing": "inspector.ui.sessions.export",
    "inspector.ui.sharing:Sharing": "inspector.ui.sessions.export:ExportFeature",
    "inspector.ui.sidebar_rows": "inspector.ui.sessions.sidebar_rows",
    "inspector.ui.store": "inspector.ui.panes.store",
    "inspector.ui.summary": "inspector.ui.panes.summary",
    "inspector.ui.tools.elbow_room": "inspector.ui.widgets.splitter_expander",
    "inspector.ui.tools.elbow_room:ElbowRoom": "inspector.ui.widgets.splitter_expander:SplitterExpander",
    "inspector.ui.tools.tooling": "inspector.ui.tools.feature",
    "inspector.ui.tools.tooling:Tooling": "inspector.ui.tools.feature:ToolsFeature",
    "inspector.ui.welcome": "inspector.ui.shell.welcome",
    "inspector.ui.widgets:ElidedLabel": "inspector.ui.widgets.basic:ElidedLabel",
    "inspector.ui.widgets:HORIZONTAL": "inspector.ui.widgets.basic:HORIZONTAL",
    "inspector.ui.widgets:Label": "inspector.ui.widgets.basic:Label",
    "inspector.ui.widgets:VERTICAL": "inspector.ui.widgets.basic:VERTICAL",
    "inspector.ui.widgets:action_button": "inspector.ui.widgets.basic:action_button",
    "inspector.ui.widgets:answer_of": "inspector.ui.widgets.basic:answer_of",
    "inspector.ui.widgets:bind_key": "inspector.ui.widgets.basic:bind_key",
    "inspector.ui.widgets:column": "inspector.ui.widgets.basic:column",
    "inspector.ui.widgets:frame": "inspector.ui.widgets.basic:frame",
    "inspector.ui.widgets:push_button": "inspector.ui.widgets.basic:push_button",
    "inspector.ui.widgets:restyle": "inspector.ui.widgets.basic:restyle",
    "inspector.ui.widgets:row": "inspector.ui.widgets.basic:row",
    "inspector.ui.widgets:splitter": "inspector.ui.widgets.basic:splitter",
    "inspector.ui.widgets:stack_in": "inspector.ui.widgets.basic:stack_in",
    "inspector.ui.widgets:strip": "inspector.ui.widgets.basic:strip",
    "inspector.ui.widgets:tool_button": "inspector.ui.widgets.basic:tool_button",
    "inspector.ui.widgets:tooltip": "inspector.ui.widgets.basic:tooltip",
    "inspector.ui.window": "inspector.ui.shell.window",
    "inspector.workbench.agent_owner": "inspector.workbench.live.agent_owner",
    "inspector.workbench.agent_session": "inspector.workbench.live.agent_session",
    "inspector.workbench.apart": "inspector.workbench.background",
    "inspector.workbench.apart:Apart": "inspector.workbench.background:BackgroundProcess",
    "inspector.workbench.authoring": "inspector.workbench.features.authoring",
    "inspector.workbench.authoring:Authoring": "inspector.workbench.features.authoring:AuthoringService",
    "inspector.workbench.debugging": "inspector.workbench.features.debugging",
    "inspector.workbench.debugging:Debugging": "inspector.workbench.features.debugging:DebugService",
    "inspector.workbench.export_import": "inspector.workbench.imports.session_file",
    "inspector.workbench.export_order": "inspector.workbench.features.export_job",
    "inspector.workbench.export_order:Order": "inspector.workbench.features.export_job:ExportJob",
    "inspector.workbench.files": "inspector.workbench.imports.service",
    "inspector.workbench.files:Files": "inspector.workbench.imports.service:ImportService",
    "inspector.workbench.following": "inspector.workbench.imports.follower",
    "inspector.workbench.holding": "inspector.workbench.live.held_calls",
    "inspector.workbench.holding:Holding": "inspector.workbench.live.held_calls:HeldCalls",
    "inspector.workbench.hosted_session": "inspector.serve.host.codex_thread",
    "inspector.workbench.hosted_session:HostedSession": "inspector.serve.host.codex_thread:CodexThread",
    "inspector.workbench.hosting": "inspector.serve.host.codex_host",
    "inspector.workbench.hosting:Hosting": "inspector.serve.host.codex_host:CodexHost",
    "inspector.workbench.housekeeping": "inspector.workbench.features.housekeeping",
    "inspector.workbench.housekeeping:Housekeeping": "inspector.workbench.features.housekeeping:HousekeepingService",
    "inspector.workbench.import_process:follow_in_process": "inspector.workbench.imports.follower:follow_in_process",
    "inspector.workbench.import_process:import_in_process": "inspector.workbench.imports.run:import_in_process",
    "inspector.workbench.import_process:main": "inspector.workbench.background:main",
    "inspector.workbench.importing": "inspector.workbench.imports.run",
    "inspector.workbench.live_session": "inspector.workbench.live.session",
    "inspector.workbench.live_sessions": "inspector.workbench.live.registry",
    "inspector.workbench.live_sessions:LiveSessions": "inspector.workbench.live.registry:SessionRegistry",
    "inspector.workbench.mcp_session": "inspector.serve.mcp.session",
    "inspector.workbench.owner": "inspector.workbench.services",
    "inspector.workbench.owner:Owner": "inspector.workbench.services:Services",
    "inspector.workbench.places": "inspector.workbench.tools.directories",
    "inspector.workbench.questions": "inspector.workbench.live.approvals",
    "inspector.workbench.questions:Questions": "inspector.workbench.live.approvals:PendingApprovals",
    "inspector.workbench.recorded_tools": "inspector.workbench.tools.recorded",
    "inspector.workbench.remote.door": "inspector.workbench.remote.server",
    "inspector.workbench.remote.door:Door": "inspector.workbench.remote.server:ControlServer",
    "inspector.workbench.remote.link": "inspector.workbench.remote.client",
    "inspector.workbench.remote.link:Link": "inspector.workbench.remote.client:ControlClient",
    "inspector.workbench.remote.link:Stranger": "inspector.workbench.remote.client:VersionMismatch",
    "inspector.workbench.remote.owners": "inspector.workbench.remote.router",
    "inspector.workbench.remote.owners:AllOwners": "inspector.workbench.remote.router:ControlRouter",
    "inspector.workbench.replaying": "inspector.workbench.features.replay",
    "inspector.workbench.replaying:Replaying": "inspector.workbench.features.replay:ReplayService",
    "inspector.workbench.rerunning": "inspector.workbench.features.rerun",
    "inspector.workbench.rerunning:Rerunning": "inspector.workbench.features.rerun:RerunService",
    "inspector.workbench.review_order": "inspector.workbench.features.review_job",
    "inspector.workbench.review_order:Order": "inspector.workbench.features.review_job:ReviewJob",
    "inspector.workbench.reviewing": "inspector.workbench.features.review",
    "inspector.workbench.reviewing:Reviewing": "inspector.workbench.features.review:ReviewService",
    "inspector.workbench.session_tools": "inspector.workbench.tools.live",
    "inspector.workbench.sharing": "inspector.workbench.features.export",
    "inspector.workbench.sharing:Sharing": "inspector.workbench.features.export:ExportService",
    "inspector.workbench.source_import": "inspector.workbench.imports.source",
    "inspector.workbench.source_import:Reading": "inspector.workbench.imports.source:ReadResult",
    "inspector.workbench.toolboxes": "inspector.workbench.tools.server_pool",
    "inspector.workbench.toolboxes:Toolbox": "inspector.workbench.tools.server_pool:ServerSet",
    "inspector.workbench.toolboxes:Toolboxes": "inspector.workbench.tools.server_pool:ServerPool",
    "inspector.workbench.tooling": "inspector.workbench.tools.service",
    "inspector.workbench.tooling:Tooling": "inspector.workbench.tools.service:ToolService",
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
    from inspector.gate.gate import SessionContext
    from inspector.runtime.tool_source import Reply, Request
    from inspector.workbench.tools.live import LiveTools
    from inspector.workbench.tools.server_pool import ServerSet

    class SessionTools(LiveTools):
        """Asks for approvals itself, with no gate in front of it."""

        def __init__(self, seat: SessionContext, toolbox: ServerSet, changed: Callable[[], None]) -> None:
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
            return with_workbench(lambda: database, lambda control: work(control, Reader(database)))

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

    from inspector.tools.schemas.argument_faults import check_calls

    def main() -> None:
        calls = [(schema, arguments) for schema, texts in json.load(sys.stdin.buffer) for arguments in texts]
        check_calls(calls, lambda faults: print(json.dumps(faults or []), flush=True))

    return main


@_wrapper("inspector.tools.mcp.http:http_link")
def _http_link() -> Callable[..., Any]:
    from pathlib import Path

    from inspector.config.locations import inspector_home
    from inspector.tools.credentials import CredentialMasker
    from inspector.tools.mcp.http import open_http
    from inspector.tools.mcp.server_log import ServerLog
    from inspector.tools.mcp.transport import ServerContext

    def http_link(server: Any, on_trouble: Any) -> Any:
        masker = CredentialMasker(())
        return open_http(ServerContext(server, Path.cwd(), inspector_home(), ServerLog(masker), masker, on_trouble))

    return http_link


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
