"""One export, in a form that can be sent to another process. The exporters load only where it is carried out."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from inspector.config.settings import GuardSettings
from inspector.database.connection import Database
from inspector.database.derived.verifications import read_verifications
from inspector.database.dismissals import read_dismissals
from inspector.database.reader import Reader
from inspector.errors import InspectorError
from inspector.timeline.recording import assemble
from inspector.timeline.records import Session
from inspector.workbench.control.sharing import Export, ExportFormat
from inspector.workbench.features.lineage import ancestors, is_hand_written


@contextmanager
def writing_to(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InspectorError(f"{path} could not be written: {error.strerror}.") from None


class ExportJob(NamedTuple):
    """What to export, and the draft file to write it to."""

    command: Export
    session: Session
    guard: GuardSettings
    draft: Path

    def carry_out(self, database: Database) -> int:
        """Writes the draft, and says how many secrets it masked."""
        write = self._write_report if self.command.format == ExportFormat.HTML else self._write_session
        with writing_to(self.command.path), self.draft.open("wb") as file:
            secrets = write(database, file)
            file.flush()
            os.fsync(file.fileno())
        return secrets

    def _write_session(self, database: Database, file: BinaryIO) -> int:
        from inspector.exporters.masking import SecretMasker
        from inspector.exporters.session_file import masker_for, write_session

        with database.reading() as connection:  # one view, so that nothing arrives between looking and masking
            masker = masker_for(connection, self.session.id) if self.command.mask else SecretMasker([])
            with writing_to(self.command.path):  # or the database would take the blame
                write_session(connection, self.session.id, masker, file)
        return masker.count

    def _write_report(self, database: Database, file: BinaryIO) -> int:
        from inspector.analysis.review import review_of
        from inspector.exporters.masking import SecretMasker
        from inspector.exporters.report import report_of
        from inspector.exporters.session_file import masker_for

        recording = Reader(database).recording(self.session.id)
        masker = SecretMasker([])
        if self.command.mask:
            with database.reading() as connection:  # later, so it knows of all that the recording holds
                masker = masker_for(connection, self.session.id, also=recording.texts.values())
        # The review is of the masked text, so its excerpts cannot hold a part of a secret.
        entries = [*recording.top_level, *(child for cell in recording.cells for child in cell.children)]
        recording = assemble(masker.masked(entries), masker.masked(recording.texts))
        past = ancestors(Reader(database), self.session, recording)
        verified = read_verifications(database, self.session.id)
        dismissed = masker.masked(read_dismissals(database, self.session.id))
        by_hand = is_hand_written(Reader(database), self.session)
        review = review_of(recording, self.guard, 0, True, verified, past, dismissed, by_hand)
        secrets = masker.count if self.command.mask else None
        file.writelines(part.encode() for part in report_of(masker.masked(self.session), recording, review, secrets))
        return masker.count
