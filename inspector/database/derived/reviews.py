"""What is kept of each session's review, until the session or the rules change."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, insert, select, update

from inspector import __version__
from inspector.database.connection import Database
from inspector.database.schema import reviews, sessions

RULES_VERSION = f"{__version__}/5"
"""Names the rules that made a review. Raise the last part when findings or figures change between two releases."""


def is_by_current_rules(rules: str | None) -> bool:
    """Counts of findings that were noted without a review name no rules."""
    return rules in (RULES_VERSION, None)


def _is_unreviewed() -> ColumnElement[bool]:
    """The condition for a session that has no review, or an outdated one."""
    has_changed = sessions.c.reviewed_revision.is_distinct_from(sessions.c.revision)
    return has_changed | sessions.c.reviewed_rules.is_distinct_from(RULES_VERSION)


def keep_figures(connection: Connection, session_id: str, figures: bytes) -> None:
    """A session that is gone is passed over."""
    number = connection.scalar(select(sessions.c.number).where(sessions.c.id == session_id))
    if number is not None:
        connection.execute(insert(reviews).prefix_with("OR REPLACE").values(session=number, figures=figures))
        connection.execute(update(sessions).where(sessions.c.number == number).values(reviewed_rules=RULES_VERSION))


def unreviewed_sessions(database: Database) -> list[tuple[str, int]]:
    """Each one's id and revision, newest first. One whose file has not been read to its end is left out."""
    query = select(sessions.c.id, sessions.c.revision).where(_is_unreviewed(), ~sessions.c.awaits_import)
    with database.reading() as connection:
        rows = connection.execute(query.order_by(sessions.c.started_at.desc(), sessions.c.number.desc()))
        return [(session, revision) for session, revision in rows]


def read_figures(database: Database) -> Sequence[Row[*tuple[Any, ...]]]:
    """Every session, newest first, with its figures if today's rules made them."""
    spawner = sessions.alias()
    own = sessions.c["id", "title", "origin", "thread_id", "copy", "cwd", "started_at", "active_at", "cell_count"]
    by_these_rules = (reviews.c.session == sessions.c.number) & (sessions.c.reviewed_rules == RULES_VERSION)
    query = (
        select(
            *own,
            func.coalesce(sessions.c.parent, spawner.c.id).label("parent"),
            sessions.c.awaits_import,
            _is_unreviewed().label("is_unreviewed"),
            reviews.c.figures,
        )
        .select_from(sessions)
        .outerjoin(reviews, by_these_rules)
        .outerjoin(spawner, spawner.c.thread_id == sessions.c.parent_thread)
        .order_by(sessions.c.started_at.desc(), sessions.c.number.desc())
    )
    with database.reading() as connection:
        return connection.execute(query).all()
