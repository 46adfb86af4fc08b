"""Runs the cell that a branch begins with. Codex does not run an injected script, so this is a re-run of ours."""

import sys
from collections.abc import Mapping
from dataclasses import replace

from inspector.config.locations import codex_home
from inspector.config.shell import READ_ONLY, SandboxSettings
from inspector.debugger.replayed_store import ReplayedStore, Stored, known_values
from inspector.debugger.rerun import RerunContext
from inspector.errors import InspectorError
from inspector.gate.gate import Gate, Onward, Question
from inspector.gate.order import build_gate
from inspector.runtime.tool_source import Reply, Request
from inspector.serve.branch.history import EditedHistory
from inspector.serve.branch.tools import BranchTools, answered_from_recording, switched_off
from inspector.timeline import events as e
from inspector.timeline.answers import refusal
from inspector.timeline.recording import RecordedCell
from inspector.timeline.text import JsonText
from inspector.timeline.values import Approval, Status, dump_items
from inspector.tools.mcp.servers import McpServers
from inspector.workbench.live.session import LiveSession
from inspector.workbench.tools.live import LiveTools
from inspector.workbench.tools.server_pool import ServerSet
from inspector.workbench.workbench import Workbench


class EditedCell:
    """The re-run. A call with no recorded result goes to our own tools, set up from Codex's configuration."""

    def __init__(
        self, workbench: Workbench, live: LiveSession, tools: BranchTools, cell: RecordedCell, write: bool
    ) -> None:
        self.source = cell.source  # as it ran, after any fix at a breakpoint
        self.answers: list[e.Answered] = []
        self.notifications: list[str] = []
        self._workbench = workbench
        self._live = live
        self._branch_tools = tools
        self._cell = cell
        self._write = write
        self._unused_results: dict[str, Reply] = {}
        self._not_recorded: set[str] = set()  # the calls that got another answer than the origin's
        self._ending = e.CellEnded(cell.entry.key, Status.TERMINATED)
        self._real_tools: LiveTools | None = None
        self._real_gate: Gate | None = None

    async def run(
        self, source: str, results: Mapping[str, Reply], store: Mapping[str, Stored], history: EditedHistory
    ) -> None:
        """Leaves the session's store as the cell left it."""
        live = self._live
        self.source = source
        self._unused_results = dict(results)
        for index, (name, held) in enumerate(store.items()):
            live.record(e.StoreWritten(None, index, name, held.value, doubt=held.doubt))
        context = RerunContext(
            self._workbench.owner.pool, self._record, live.keep_up, self._ask, ReplayedStore(store), live.hooks
        )
        context.intercept = self._through_gate
        live.listeners.append(self._on_event)
        await live.gate.list_tools()  # prepares its stages
        try:
            await context.run_cell(self._cell, source, results)
        finally:
            self.answers = history.fit(self._final_answers())
            for answered in self.answers:
                live.record(answered)
            live.listeners.remove(self._on_event)
            if self._real_tools:
                await self._real_tools.close()
        for call in self._unused_results:
            text = "The script did not make a call whose result you edited, so that edit had no effect."
            live.record(e.ProblemNoted(f"unused/{call}", self._cell.entry.key, text))
        context.store.advance(sys.maxsize)
        for name, value in known_values(context.store.held).items():
            live.runtime.edit_store(name, value)

    def _record(self, event: e.Event, at: int) -> None:
        """At the present time and not the recording's, as the branch's other cells are."""
        if isinstance(event, e.Answered):
            self.answers.append(event)
        else:
            self._live.record(event)

    def _on_event(self, event: e.Event) -> None:
        if isinstance(event, e.ScriptReplaced):
            self.source = event.source
        elif isinstance(event, e.Notified):
            self.notifications.append(event.text)
        elif isinstance(event, e.CellEnded):
            self._ending = event
        elif isinstance(event, e.Edited) and event.call:
            self._unused_results.pop(event.call, None)
            self._not_recorded.add(event.call)

    def _final_answers(self) -> list[e.Answered]:
        """The last must not say that the cell is running, since the model could not wait for it."""
        if self.answers and self.answers[-1].status != Status.RUNNING:
            return self.answers
        key = self._cell.entry.key
        if not self.answers:
            items = refusal(self._ending.error or "aborted").items
            return [e.Answered(key, key, "exec", self._ending.status, None, dump_items(items), 0)]
        last = self.answers[-1]
        header = "Script terminated\n" + (last.header or "").partition("\n")[2]
        return [*self.answers[:-1], replace(last, status=Status.TERMINATED, header=header)]

    async def _through_gate(self, request: Request, perform: Onward) -> Reply:
        async def play_back(sent: Request) -> Reply:
            reply = await perform(sent)
            if self._newly_reads(reply.unknown):
                return await self._call_real_tool(sent.call, sent.tool.name, sent.arguments)
            if sent.call not in self._not_recorded:
                self._live.record(answered_from_recording(sent))
            return reply

        self._branch_tools.played_back[request.call] = play_back
        return await self._live.gate.call(request)

    def _newly_reads(self, fields: tuple[str, ...]) -> bool:
        """Whether the edit names one of these fields, as one does that prints what the original left out."""
        return any(name in self.source and name not in self._cell.source for name in fields)

    async def _ask(self, call: e.CallStarted, known_part: JsonText | None) -> Reply:
        return self._edit_by_place(call) or await self._call_real_tool(call.call, call.tool, call.arguments or "{}")

    async def _call_real_tool(self, call: str, name: str, arguments: JsonText) -> Reply:
        self._not_recorded.add(call)
        try:
            gate = await self._open_real_tools()
        except InspectorError as error:
            return Reply(error=str(error))
        for tool in await gate.list_tools():
            if tool.name == name:
                return await gate.call(Request(self._cell.entry.key, call, tool, arguments))
        return switched_off(name)

    def _edit_by_place(self, call: e.CallStarted) -> Reply | None:
        """An edited result also goes to a call in the same place whose arguments were edited, or are not on record.

        Once a call has been added to the script or taken out of it, places say nothing.
        """
        if self.source.count(call.tool) != self._cell.source.count(call.tool):
            return None
        for number, recorded in enumerate(self._cell.calls, 1):
            is_in_place = (recorded.name, number) == (call.tool, call.sequence)
            edited = self._unused_results.pop(recorded.key, None) if is_in_place else None
            if edited:
                value = edited.result or edited.error or ""
                self._live.record(e.Edited(self._cell.entry.key, call.call, "result", call.tool, value, None))
                return edited
        return None

    async def _open_real_tools(self) -> Gate:
        sessions = self._workbench.live
        session = self._live.session
        if not self._real_tools or not self._real_gate:
            config = codex_home() / "config.toml"
            servers = sessions.tooling.servers_in(str(config) if config.is_file() else None, session.cwd or "")
            servers = _writable(servers) if self._write else _read_only(servers)
            context = sessions.context_for(session, lambda: servers.settings, self._live.record)
            context = replace(context, ask=self._approve)
            self._real_tools = LiveTools(context, servers, self._workbench.owner.changed)
            self._real_gate = build_gate(context, self._real_tools)
        await self._real_tools.use(self._real_tools.toolbox)
        return self._real_gate

    async def _approve(self, question: Question) -> tuple[Approval, str]:
        """The user has chosen to run this very script. They have not seen a call's warning, though."""
        if not self._write:
            return Approval.DECLINED, "Declined, because this branch is read-only"
        if not question.once_only:
            return Approval.ONCE, "Allowed, because this branch may write"
        return await self._workbench.questions.ask(self._live.session.id, question)


def _writable(servers: ServerSet) -> ServerSet:
    sandbox = servers.settings.sandbox
    if sandbox.mode != READ_ONLY:
        return servers
    return replace(servers, settings=replace(servers.settings, sandbox=SandboxSettings(denied=sandbox.denied)))


def _read_only(servers: ServerSet) -> ServerSet:
    sandbox = SandboxSettings(READ_ONLY, private_tmp=False, denied=servers.settings.sandbox.denied)
    settings = replace(servers.settings, servers=(), sandbox=sandbox, ask_approval=False)
    return replace(servers, settings=settings, servers=McpServers((), codex_home(), lambda status: None))
