"""The `Inspector` class. Each method imports what it needs, so that a quick command starts quickly."""

from __future__ import annotations

import logging
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from inspector.config.locations import codex_home, inspector_home
from inspector.errors import InspectorError
from inspector.timeline.text import count

if TYPE_CHECKING:
    from inspector.analysis.overview.totals import Overview
    from inspector.analysis.review import Review
    from inspector.api import types
    from inspector.api.running import Ask
    from inspector.database.connection import Database
    from inspector.database.reader import Reader
    from inspector.timeline.recording import Recording
    from inspector.timeline.records import Session
    from inspector.workbench.control import Control
    from inspector.workbench.control.command import Command

T = TypeVar("T")
StrPath: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[int, int], None]

log = logging.getLogger(__name__)


class Inspector:
    """The sessions in one home folder, and all that the commands can do with them.

    `home` and `config` default as on the command line. `warn` gets each line that a command would print on stderr.
    A `session` is an id, a Codex thread id, a unique prefix of either, or "last".
    Where a command would exit with status 2, its method raises `InspectorError`.
    """

    def __init__(
        self, home: StrPath | None = None, config: StrPath | None = None, warn: Callable[[str], None] = log.warning
    ) -> None:
        self.home = Path(home).expanduser().absolute() if home else inspector_home()
        self._config = str(Path(config).expanduser().absolute()) if config else None
        self._warn = warn
        self._open_database: Database | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the database. A later call opens it again."""
        if self._open_database:
            self._open_database.close()
        self._open_database = None
        vars(self).pop("reader", None)

    def run(
        self,
        *sources: StrPath,
        args: Mapping[str, object] | None = None,
        mocks: StrPath | Sequence[types.Mock] | None = None,
        against: StrPath | None = None,
        update: bool = False,
        title: str | None = None,
        dialect: str = "codex",
        timeout: float | None = None,
        steps: bool = False,
        approve_all: bool = False,
        approve: Callable[[str, Any], bool] | None = None,
        ask: Ask | None = None,
        window_seconds: float = 0,
    ) -> types.Session:
        """Run each script as one cell of a new session, and go on after one that fails.

        A string is a script's text, and a `Path` is its file. `args` go into the store before the first cell.
        With `mocks`, a file or a list, no real tool is called. Nor is one with `against`, a session or a recording's
        file: each cell then gains `replay` and `replay_diff`. With `update`, a live run replaces that file.

        A call that needs approval is put to `approve(tool, arguments)`, unless `approve_all` answers it. With neither,
        an open window has `window_seconds` to answer, and then the call is declined.
        """
        from inspector.api import shapes
        from inspector.api.script_run import Run, asking, named_scripts, offline_mocks, title_of
        from inspector.workbench.live.arguments import starting_store

        scripts = named_scripts(sources)
        title = title or title_of(scripts)
        if update and against is None:
            raise InspectorError("--update records a test again. Name its recording with --against.")
        if against is not None and not update:
            from inspector.api.regression import check_against

            if mocks is not None or steps:
                raise InspectorError("--against takes neither --mocks nor --steps, unless it is with --update.")
            checking = check_against(self, scripts, os.fspath(against), args or {}, title, timeout, self._warn)
            return self._with_workbench(checking, runs_scripts=True)
        ask = asking(approve) if approve else ask
        run = Run(scripts, title, self._config, dialect, timeout, steps, approve_all, ask, self._warn)
        run.window_seconds = window_seconds
        if mocks is not None:
            run.mocks = offline_mocks(mocks, scripts)

        def start() -> types.Session:
            session = self.show(self._with_workbench(run.start, runs_scripts=True))
            shapes.add_steps(session, run.traces)
            return session

        if against is not None:
            from inspector.api.regression import record_again

            return record_again(self, run, start, os.fspath(against), args or {})
        run.edits = [starting_store(scripts, args or {}, self._warn)]
        return start()

    def texts(self, session: str) -> list[str]:
        """The texts that a session's scripts output, uncut: what `run --quiet` prints."""
        from inspector.timeline.records import Kind

        cells = self.recording(self.find(session)).cells
        outputs = ((cell, child) for cell in cells for child in cell.children if child.kind == Kind.OUTPUT)
        return [cell.text(output.body) or "" for cell, output in outputs if output.name == "text"]

    def save_test(self, session: str, folder: StrPath, cell: int | str | None = None) -> types.SavedTest:
        """Write the scripts of a session, or of one cell, and a masked recording to run them against."""
        from inspector.api.saved_tests import save_test

        return save_test(self, session, Path(folder), None if cell is None else str(cell))

    def save_tool(
        self,
        session: str,
        path: StrPath,
        cell: int | str | None = None,
        description: str | None = None,
        replace: bool = False,
    ) -> types.SavedTool:
        """Write a cell, by default the last, as a script whose JSDoc comment declares the keys that it loads."""
        from inspector.api.saved_tools import save_tool

        return save_tool(self, session, Path(path), None if cell is None else str(cell), description, replace)

    def tools(self) -> list[types.Tool]:
        """The configured tools, as a model sees them. Starts the MCP servers to ask them."""
        from inspector.api import shapes
        from inspector.api.running import server_failures
        from inspector.workbench.control.tools import ListConfiguredTools

        catalog = self.send(ListConfiguredTools(self._config))
        for tool in catalog.missing:
            name = f"{tool.name} of {tool.server}" if tool.server else tool.name
            self._warn(f"{name} is not offered. {tool.advice}")
        for failure in server_failures(catalog.servers):
            self._warn(failure)
        if catalog.sandbox_problem:
            self._warn(f"No sandbox can start, so each command and patch will ask first: {catalog.sandbox_problem}.")
        return [shapes.tool(tool) for tool in catalog.tools]

    def login(self, server: str) -> None:
        """Sign in to an MCP server that needs OAuth. Opens the browser, and waits for the user."""
        from inspector.workbench.control.tools import SignIn

        self.send(SignIn(None, server, self._config))

    def logout(self, server: str) -> bool:
        """Revoke and delete a server's OAuth tokens. Gives whether there were any."""
        from inspector.workbench.control.tools import SignOut

        return self.send(SignOut(self._config, server))

    def import_(self, *paths: StrPath, parallel: bool = False) -> types.Imported:
        """Import files and folders, or with none, Codex's own sessions. A path that gives nothing is in `errors`.

        `parallel` may fork, so it is for a process that does nothing else.
        """
        from inspector.workbench.imports.run import import_paths

        imported = import_paths(self._database, [Path(path) for path in paths], lambda done: None, parallel)
        warnings = imported.warnings + imported.errors
        for message in warnings:
            self._warn(message.replace("\n", " "))
        if imported.left_out:
            self._warn(
                f"Left out {count(imported.left_out, 'session')} that you deleted or pruned. "
                "To get one back, name its file: inspector import FILE"
            )
        result: types.Imported = {"sessions": imported.sessions, "warnings": warnings}
        if imported.errors:
            result["errors"] = imported.errors
        return result

    def sessions(self) -> list[types.SessionSummary]:
        """All sessions, newest first."""
        from inspector.api import shapes

        return [shapes.session_summary(session) for session in self.reader.sessions()]

    def show(self, session: str) -> types.Session:
        """A session with all its cells and calls."""
        from inspector.api import shapes

        found = self.find(session)
        return shapes.whole_session(found, self.recording(found))

    def commands(
        self, session: str | None = None, failed: bool = False, since: str | None = None
    ) -> list[types.Command]:
        """Shell commands, each joined with its polls. With no session, those of all sessions, the oldest first.

        `failed` keeps those that failed or look so. `since` is a date, or a number of days such as "7d".
        """
        from inspector.analysis.commands import commands_of
        from inspector.api import shapes
        from inspector.api.when import parse_when

        earliest = None if since is None else parse_when(since)
        listed = []
        for found in self._sessions_that_ran(earliest) if session is None else [self.find(session)]:
            recording = self.recording(found)
            numbers = recording.cell_numbers
            for command in commands_of(recording):
                is_recent = earliest is None or (command.started_at or found.started_at) >= earliest
                if is_recent and (command.has_failed or not failed):
                    listed.append(shapes.command(found.id, command, numbers))
        return listed

    def changes(self, session: str, diff: bool = False) -> list[types.Change]:
        """The files that a session's patches changed. Edits made by shell commands are not covered."""
        from inspector.analysis.changes import changes_of
        from inspector.api import shapes

        recording = self.recording(self.find(session))
        numbers = recording.cell_numbers
        return [shapes.change(change, numbers, diff) for change in changes_of(recording)]

    def search(self, text: str, limit: int = 50) -> list[types.SearchHit]:
        """Where a piece of text occurs, in any letter case, in all sessions."""
        from inspector.database.search import search_file

        if not text:
            raise InspectorError("The text to search for is empty.")
        hits = search_file(self.home, text, limit)
        if hits is None:
            hits = self.reader.search(text, limit)
        return [
            {"session": hit.session, "cell": str(hit.cell) if hit.cell else None, "preview": hit.preview}
            for hit in hits
        ]

    def replay(self, session: str) -> types.Session:
        """Run a session's cells again on their recorded results, as a new session. Calls no real tool."""
        from inspector.workbench.control.replays import Replay

        return self.show(self.send(Replay(self._id(session))))

    def findings(self, session: str) -> list[types.Finding]:
        """What went wrong in a session, or was hidden from the model."""
        from inspector.api import shapes

        return [shapes.finding(finding) for finding in self.review(session).findings]

    def dismiss(self, session: str, finding: str, note: str = "") -> None:
        """Takes a finding, by its id, out of the session's counts and of `--fail-on`. It stays listed."""
        self._note_dismissal(session, finding, note)

    def restore(self, session: str, finding: str) -> None:
        """Takes back a dismissal."""
        self._note_dismissal(session, finding, None)

    def egress(self, session: str) -> list[types.Transfer]:
        """What left the machine or was stopped from leaving, and every observed connection."""
        from inspector.api import shapes

        review = self.review(session)
        return [shapes.transfer(transfer, review.cell_numbers) for transfer in review.transfers]

    def overview(
        self, since: str | None = None, project: StrPath | None = None, progress: Progress | None = None
    ) -> types.Overview:
        """All sessions added up, and the problems that recur. Those that are not reviewed yet are reviewed first.

        `since` is a date, or a number of days such as "7d". `project` is a folder, or a folder's name.
        `progress` is told how many of how many reviews are done.
        """
        from inspector.api.overview import overview_shape

        return overview_shape(self.summed_up(since, project, progress))

    def flows(self, session: str, verify: bool = False) -> list[types.Flow]:
        """Text that went from a result into a later argument. `verify` replays with each strong flow's text altered."""
        from inspector.analysis.egress.quoting import secret_hider
        from inspector.api import shapes
        from inspector.workbench.control.review import VerifyFlow

        session_id = self._id(session)
        hide = secret_hider(self.recording(self.find(session_id)))

        async def find(control: Control) -> list[types.Flow]:
            review = await self._review(control, session_id)
            flows = []
            for flow in review.flows.found:
                check = flow.verification
                if verify and flow.strong:
                    check = await control.send(VerifyFlow(session_id, flow))
                flows.append(shapes.flow(hide(flow), check, review.cell_numbers))
            return flows

        return self._with_workbench(find)

    def export(self, session: str, path: StrPath, format: str | None = None, mask: bool = True) -> types.Exported:
        """Write a session as one file. `format` is "inspector" or "html"; by default the file's suffix decides."""
        from inspector.workbench.control.sharing import Export, ExportFormat

        is_html = Path(path).suffix.lower() in (".html", ".htm")
        chosen = format or (ExportFormat.HTML if is_html else ExportFormat.INSPECTOR)
        if chosen not in list(ExportFormat):
            raise InspectorError(f"{chosen} is not a format. The formats are {' and '.join(ExportFormat)}.")
        exported = self.send(Export(self._id(session), os.fspath(path), ExportFormat(chosen), mask))
        return {"path": os.fspath(path), "format": chosen, "bytes": exported.size, "secrets_masked": exported.secrets}

    def delete(self, session: str) -> types.Deleted:
        """Delete a session, with the texts that only it used."""
        from inspector.workbench.control.files import Delete

        found = self.reader.find_session(session)
        self.send(Delete(found.id))
        return {"deleted": found.id}

    def prune(self, older_than_days: int, dry_run: bool = False) -> types.Pruned:
        """Delete the sessions in which nothing has happened for so long."""
        from inspector.workbench.control.files import Prune

        if older_than_days < 1:
            raise InspectorError("The number of days must be at least 1.")
        pruned = self.send(Prune(older_than_days, dry_run))
        return {"session_count": pruned.sessions, "dry_run": dry_run}

    def record_on(self, codex: str | None = None, confirm: Callable[[str], bool] | None = None) -> types.RecordStatus:
        """Have Codex record every run. `confirm` is shown what will change in Codex's files, and may decline."""
        from inspector.serve.codex.planning import find_codex
        from inspector.serve.record.setup import WHAT_IT_DOES, plan_recording, switch_on

        plan = plan_recording(self.home, codex_home(), find_codex(codex))
        if not confirm or confirm("\n\n".join([plan.preview(), WHAT_IT_DOES, *plan.notes])):
            switch_on(plan)
        return self.record_status()

    def record_off(self) -> types.RecordStatus:
        """Take out of Codex's files what `record_on` added, and stop the receiver. The recordings stay."""
        from inspector.serve.record.setup import switch_off

        switch_off(self.home, codex_home())
        return self.record_status()

    def record_status(self) -> types.RecordStatus:
        """Whether recording is on and working."""
        from inspector.api import shapes
        from inspector.serve.record.status import record_status

        status = record_status(self.home, codex_home())
        return {
            "on": status.is_on,
            "receiving": status.is_receiving,
            "problems": status.problems,
            "summary": status.summary(),
            "last_call_at": shapes.iso_time(status.last_call_at) if status.last_call_at else None,
            "exclude": list(status.settings.exclude),
            "keep_days": status.settings.keep_days,
        }

    def branch(
        self,
        session: str,
        cell: int | str,
        script: str | None = None,
        results: Mapping[int, object] | None = None,
        say: str | None = None,
        write: bool = False,
        codex: str | None = None,
        ask: Ask | None = None,
    ) -> types.Session:
        """Run a cell again with edits, and let Codex go on from there in a new thread until its turn ends.

        `cell` is its number, id or `call_id`. `results` replace those of its calls, which count from 1.
        Without `write`, the branch changes no file and reaches no MCP server. Codex's approvals are put to `ask`.
        """
        from inspector.api.branching import edited_results, find_cell, run_branch
        from inspector.workbench.control.branching import Branch

        origin = self.find(session)
        found = find_cell(self.recording(origin), str(cell))
        command = Branch(origin.id, found.entry.key, script, edited_results(found, results or {}), say, write, codex)
        return self.show(self._with_workbench(partial(run_branch, command, ask, self._warn), runs_scripts=True))

    # The rest is internal: it gives records for the commands' text output, and may change.

    @cached_property
    def reader(self) -> Reader:
        from inspector.database.reader import Reader

        return Reader(self._database)

    def find(self, name: str) -> Session:
        """Finds a session. If an earlier version imported it, its files are read again first."""
        from inspector.workbench.imports.refreshing import refresh_session

        session = self.reader.find_session(name)
        if refresh_session(self._database, session.id):
            return self.reader.find_session(session.thread_id or session.id)
        return session

    def recording(self, session: Session) -> Recording:
        """All of a session, after the rebuild that recovers what its files do not hold."""
        from inspector.workbench.control.replays import Rebuild

        if session.imported and not session.rebuilt and session.cell_count:
            self.send(Rebuild(session.id))
        return self.reader.recording(session.id)

    def review(self, session: str) -> Review:
        session_id = self._id(session)
        return self._with_workbench(lambda control: self._review(control, session_id))

    def summed_up(self, since: str | None, project: StrPath | None, progress: Progress | None) -> Overview:
        from inspector.api.overview import review_and_sum_up, row_filter

        chosen = row_filter(since, None if project is None else os.fspath(project))
        return review_and_sum_up(self._database, chosen, progress, self._warn)

    def send(self, command: Command[T]) -> T:
        return self._with_workbench(lambda control: control.send(command))

    def _note_dismissal(self, session: str, finding: str, note: str | None) -> None:
        from inspector.workbench.control.review import DismissFindings, ReviewSession

        session_id = self._id(session)
        if all(found.key != finding for found in self.send(ReviewSession(session_id)).findings):
            raise InspectorError(f"The session has no finding {finding}. `inspector findings --all` lists the ids.")
        self.send(DismissFindings(session_id, [finding], note))

    async def _review(self, control: Control, session_id: str) -> Review:
        from inspector.workbench.control.review import ReviewSession

        review = await control.send(ReviewSession(session_id))
        if review.flows.caveat:
            self._warn(review.flows.caveat)
        return review

    @property
    def _database(self) -> Database:
        from inspector.database.connection import Database

        if not self._open_database:
            self._open_database = Database(self.home)
            if self._open_database.warning:
                self._warn(self._open_database.warning)
        return self._open_database

    def _sessions_that_ran(self, since: int | None) -> Iterator[Session]:
        """The oldest first. A replay is left out, since it only repeats another session's commands."""
        from inspector.timeline.values import Origin

        idle = set() if since is None else {session.id for session in self.reader.idle_since(since)}
        for session in reversed(self.reader.sessions()):
            # Reading one session's files again may join another to it.
            if session.origin != Origin.REPLAY and session.id not in idle and self.reader.session(session.id):
                yield self.find(session.id)

    def _id(self, session: str) -> str:
        return self.find(session).id

    def _with_workbench(self, work: Callable[[Control], Awaitable[T]], runs_scripts: bool = False) -> T:
        from inspector.api.running import with_workbench

        async def work_and_warn(control: Control) -> T:
            try:
                return await work(control)
            finally:
                for warning in control.state().config_warnings:
                    self._warn(warning)

        return with_workbench(lambda: self._database, work_and_warn, runs_scripts)
