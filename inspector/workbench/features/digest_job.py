"""A session's digest from the database, as a function that a child process can run."""

from inspector.analysis.digest import DIGESTED_TOOLS, Digest, digest_of
from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.timeline.records import Session


def read_digest(session: Session, database: Database) -> Digest:
    return digest_of(Reader(database).recording_of_tools(session.id, DIGESTED_TOOLS), session.revision)
