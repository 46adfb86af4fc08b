"""One review, in a form that can be sent to another process."""

from typing import NamedTuple

from inspector.analysis.review import Review, review_of
from inspector.config.settings import GuardSettings
from inspector.database.connection import Database
from inspector.database.derived.verifications import read_verifications
from inspector.database.dismissals import read_dismissals
from inspector.database.reader import Reader
from inspector.script.syntax import uses_store
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Session
from inspector.timeline.values import Status
from inspector.workbench.features.lineage import ancestors, is_hand_written


class ReviewJob(NamedTuple):
    """What to review, and how."""

    session: Session
    guard: GuardSettings
    drawn: bool
    needs_store: bool  # give nothing if the session uses a store that has not been rebuilt

    def carry_out(self, database: Database) -> Review | None:
        reader = Reader(database)
        recording = reader.recording(self.session.id)
        if self.needs_store and any(map(_needs_rebuild, recording.cells)):
            return None
        past = ancestors(reader, self.session, recording)
        verified = read_verifications(database, self.session.id)
        dismissed = read_dismissals(database, self.session.id)
        by_hand = is_hand_written(reader, self.session)
        return review_of(recording, self.guard, self.session.revision, self.drawn, verified, past, dismissed, by_hand)


def _needs_rebuild(cell: RecordedCell) -> bool:
    """Only a replay tells what a cell stored, where it failed, and the results that its output settles."""
    if cell.from_rollout and (cell.entry.unanswered_calls or any(call.reshaped for call in cell.calls)):
        return True
    return uses_store(cell.source) or (cell.entry.status == Status.FAILED and not cell.entry.site)
