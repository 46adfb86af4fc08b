"""One review, in a form that can be sent to another process."""

import re
from typing import NamedTuple

from inspector.analysis.review import Review, review_of
from inspector.config.settings import GuardSettings
from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.timeline.records import Session

_STORES = re.compile(r"\bstore\s*\(")


class Order(NamedTuple):
    session: Session
    guard: GuardSettings
    drawn: bool
    needs_store: bool  # give nothing if the session uses a store that has not been rebuilt

    def carry_out(self, database: Database) -> Review | None:
        recording = Reader(database).recording(self.session.id)
        if self.needs_store and any(_STORES.search(cell.source) for cell in recording.cells):
            return None
        return review_of(recording, self.guard, self.session.revision, self.drawn)
