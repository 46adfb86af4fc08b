"""Titles that outrank a session's first request: the names that Codex has for its threads."""

from collections.abc import Mapping
from enum import IntEnum

from sqlalchemy import Connection, select

from inspector.database.bulk import chunks
from inspector.database.schema import sessions
from inspector.database.writing import changes
from inspector.timeline.text import one_line


class NamedIn(IntEnum):
    """Where Codex keeps a name, as a `titled_at`: later than the user's own title, and earlier than any request."""

    INDEX = 0
    ROLLOUT = 1


def new_titles(connection: Connection, names: Mapping[str, str], named_in: NamedIn) -> dict[str, str]:
    """By session, the titles that these names of threads would change."""
    titles = {}
    for threads in chunks(list(names)):
        query = select(*sessions.c["id", "thread_id", "title", "titled_at"]).where(
            sessions.c.thread_id.in_(threads), sessions.c.titled_at >= int(named_in), sessions.c.copy.is_(None)
        )
        for session, thread, old_title, titled_at in connection.execute(query):
            title = one_line(names[thread], changes.LONGEST_TITLE)
            if title and (title, named_in) != (old_title, titled_at):
                titles[session] = title
    return titles


def name_threads(connection: Connection, names: Mapping[str, str], named_in: NamedIn) -> None:
    for session, title in new_titles(connection, names, named_in).items():
        changes.rename_session(connection, session, title, titled_at=int(named_in))
