"""Reviews sessions for flows and findings, verifies flows, and gives the guard its history."""

import asyncio
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.analysis.flows.flow import Flow, Verification
from inspector.config.locations import inspector_home
from inspector.config.settings import GuardSettings
from inspector.database.derived.reviews import unreviewed_sessions
from inspector.database.derived.verifications import note_verification
from inspector.database.dismissals import note_dismissals
from inspector.debugger.altered_replay import verify_flow
from inspector.errors import InspectorError
from inspector.gate.gate import SessionContext, Stage
from inspector.gate.guard import Guard
from inspector.timeline.recording import Recording, payloads_of
from inspector.timeline.records import FindingCounts, Session
from inspector.timeline.text import well_formed
from inspector.workbench.control.command import merge_handlers
from inspector.workbench.control.review import (
    MOST_ROWS_UNASKED,
    CountFindings,
    DigestSession,
    DismissFindings,
    KeepReview,
    ListUnreviewed,
    ReviewSession,
    VerifyFlow,
)
from inspector.workbench.features.lineage import ancestors, is_hand_written
from inspector.workbench.features.replay import ReplayService
from inspector.workbench.jobs import Progress
from inspector.workbench.services import Services

if TYPE_CHECKING:  # the analyses load when they are first asked for, since a run needs none
    from inspector.analysis.digest import Digest
    from inspector.analysis.review import Review
from inspector.workbench.tools.service import ToolService

# Up to all of these, a review takes a few milliseconds, and a process would take half a second to start.
_FEW_CELLS = 20
_FEW_ROWS = 200
_FEW_BYTES = 300_000


class ReviewService:
    """Handles the commands of `control/review.py`."""

    def __init__(self, owner: Services, replaying: ReplayService, tooling: ToolService) -> None:
        self._services = owner
        self._reader = owner.reader
        self._replays = replaying
        self._settings = tooling.settings
        self.background = owner.background
        self.handlers = merge_handlers(
            ReviewSession.handled_by(self._on_review),
            DigestSession.handled_by(self._on_digest),
            CountFindings.handled_by(self._on_count),
            KeepReview.handled_by(self._on_keep),
            ListUnreviewed.handled_by(self._on_list_unreviewed),
            DismissFindings.handled_by(self._on_dismiss),
            VerifyFlow.handled_by(self._on_verify),
        )

    def stage(self, seat: SessionContext) -> Stage:
        session = self._reader.session(seat.session)  # an agent's runs even while the database refuses it
        has_past = bool(session and (session.parent or self._reader.outline(seat.session)))
        by_hand = bool(session and is_hand_written(self._reader, session))
        keep = partial(self._keep_routes, session)
        return Guard(seat, partial(self._history, seat.session), has_past, by_hand, keep)

    def _keep_routes(self, session: Session | None, key: str, routes: list[str]) -> None:
        from inspector.config.guard_lists import add_to_guard_list  # tomlkit would slow the start of every run

        home = self._services.database.path.parent if session else inspector_home()
        path = Path(session.config) if session and session.config else home / "config.toml"
        add_to_guard_list(path, key, routes)

    async def close(self) -> None:
        await self.background.close()

    async def _on_review(self, command: ReviewSession) -> "Review":
        await self._services.writer.flush()
        session = self._services.session(command.session)
        in_background = command.drawn and not await asyncio.to_thread(self._is_small, session)
        work = partial(self._review, session, command.drawn, in_background)
        if in_background:  # not the session's own job, or Stop would seem to have something to stop
            review = await self._services.jobs.run("Reviewing", None, work)
        else:
            review = await work(_ignore_progress)
        await self._note(session, review)
        return review

    async def _on_digest(self, command: DigestSession) -> "Digest":
        from inspector.workbench.features.digest_job import read_digest

        await self._services.writer.flush()
        session = self._services.session(command.session)
        work = partial(read_digest, session)
        if await asyncio.to_thread(self._is_small, session):
            return await asyncio.to_thread(work, self._services.database)
        return await self.background.run(work, "sums up the session")

    async def _on_count(self, command: CountFindings) -> None:
        session = self._services.session(command.session)
        if await asyncio.to_thread(self._rows, session) <= MOST_ROWS_UNASKED:
            in_background = not await asyncio.to_thread(self._is_small, session)
            await self._note(session, await self._review(session, False, in_background, _ignore_progress))

    async def _on_keep(self, command: KeepReview) -> None:
        session = self._services.session(command.session)
        await self._note(session, await self._review(session, False, False, _ignore_progress), even_if_known=True)

    async def _on_dismiss(self, command: DismissFindings) -> None:
        session = self._services.session(command.session)
        note = command.note and well_formed(command.note)
        change = partial(note_dismissals, session_id=session.id, findings=command.findings, note=note)
        await self._services.writer.change(change)
        await self._on_count(CountFindings(session.id))

    async def _on_list_unreviewed(self, command: ListUnreviewed) -> list[tuple[str, int]]:
        return await asyncio.to_thread(unreviewed_sessions, self._services.database)

    async def _note(self, session: Session, review: "Review", even_if_known: bool = False) -> None:
        from inspector.workbench.features.overview import keep_review

        figures = review.figures
        assert figures
        if session.id in self._services.database.unsaved:
            return
        if even_if_known or FindingCounts(figures.errors, figures.warnings, review.revision) != session.findings:
            keep = partial(keep_review, session_id=session.id, revision=review.revision, figures=figures)
            await self._services.writer.change(keep)

    async def _review(self, session: Session, drawn: bool, in_background: bool, progress: Progress) -> "Review":
        from inspector.workbench.features.review_job import ReviewJob

        job = ReviewJob(session, self.guard_settings(session), drawn, session.imported and not session.rebuilt)
        while True:
            if in_background:
                review = await self.background.run(job.carry_out, "reviews the session")
            else:
                review = await asyncio.to_thread(job.carry_out, self._services.database)
            if review:
                return review
            await self._replays.rebuild_to_read(session, progress, in_background)
            rebuilt = self._services.session(session.id)
            # A session that has grown meanwhile keeps its older revision, so that it is reviewed again.
            job = job._replace(session=rebuilt if rebuilt.rebuilt else session, needs_store=False)

    def _rows(self, session: Session) -> int:
        return sum(1 + row.child_count for row in self._reader.outline(session.id))

    def _is_small(self, session: Session) -> bool:
        if session.cell_count > _FEW_CELLS or self._rows(session) > _FEW_ROWS:
            return False
        payloads = set(payloads_of(self._reader.entries(session.id)))
        return sum(payload.size for payload in payloads if payload) <= _FEW_BYTES

    def guard_settings(self, session: Session) -> GuardSettings:
        try:
            return self._settings(session.config).guard
        except InspectorError:  # a recording outlives the file that configured its tools
            return GuardSettings()

    async def _on_verify(self, command: VerifyFlow) -> Verification:
        async def verify(_: Progress) -> Verification:
            await self._services.writer.flush()
            recording = await asyncio.to_thread(self._reader.recording, session.id)
            verification = await verify_flow(self._services.pool, recording, command.flow)
            await self._keep(session, command.flow, verification)
            return verification

        session = self._services.session(command.session)
        return await self._services.jobs.run("Verifying a flow", session.id, verify)

    async def _keep(self, session: Session, flow: Flow, verification: Verification) -> None:
        """Later reviews use it, and the session's counts of findings follow at once."""
        effect, message = verification
        note = partial(note_verification, session_id=session.id, flow=flow.key, effect=effect, message=message)
        await self._services.writer.change(note)
        if replace(flow, verification=verification).alarming != flow.alarming:
            await self._on_count(CountFindings(session.id))

    async def _history(self, session_id: str, until: int) -> list[tuple[Recording, int]]:
        await self._services.writer.flush()
        return await asyncio.to_thread(self._lineage, session_id, until)

    def _lineage(self, session_id: str, until: int) -> list[tuple[Recording, int]]:
        """A session, after those that it was forked from."""
        session = self._reader.session(session_id)
        if not session:
            return []
        recording = self._reader.recording(session_id)
        return [*ancestors(self._reader, session, recording), (recording, until)]


def _ignore_progress(done: float, detail: str = "") -> None:
    pass
