"""Keeps a review's figures, and reads those of all sessions back as the overview's rows."""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection

from inspector.analysis.overview.figures import Figures, decode_figures, encode_figures
from inspector.analysis.overview.rows import OverviewRow, days_of
from inspector.database.connection import Database
from inspector.database.derived.reviews import keep_figures, read_figures
from inspector.database.format import UNTITLED
from inspector.timeline.records import FindingCounts
from inspector.timeline.values import Copy, Origin


def keep_review(connection: Connection, session_id: str, revision: int, figures: Figures) -> None:
    from inspector.database.writing.changes import note_findings  # it would slow the Overview's first frame

    note_findings(connection, session_id, FindingCounts(figures.errors, figures.warnings, revision))
    keep_figures(connection, session_id, encode_figures(figures))


def read_rows(database: Database) -> list[OverviewRow]:
    """Newest first. A session that only repeats another is left out: a replay, a re-run, or an export's copy."""
    stored = read_figures(database)
    copies = _copies_of_known_threads(stored)
    rows = []
    for values in stored:
        session_id, title, origin, _, _, cwd, started_at, active_at, cells, parent, awaits_import, stale, kept = values
        is_rerun_or_empty = origin == Origin.MANUAL and (parent or not cells)
        if origin == Origin.REPLAY or is_rerun_or_empty or session_id in copies:
            continue
        figures = _decoded(kept)
        row = OverviewRow(
            id=session_id,
            title=title or UNTITLED,
            origin=origin,
            parent=parent,
            project=cwd,
            started_at=started_at,
            active_at=active_at,
            cells=cells,
            awaits_import=awaits_import,
            figures=figures,
            is_reviewed=figures is not None and not stale,
            days=days_of(figures, started_at) if figures else {},
        )
        rows.append(row)
    return rows


def _copies_of_known_threads(stored: Sequence[Any]) -> set[str]:
    """The ids that an export gets when its thread is here already."""
    if not any(values.copy and not values.thread_id for values in stored):
        return set()
    from inspector.database.writing.changes import separate_id

    return {separate_id(copy, values.thread_id or values.id) for values in stored for copy in Copy}


def _decoded(kept: bytes | None) -> Figures | None:
    try:
        return decode_figures(kept) if kept else None
    except msgspec.DecodeError:  # it is derived, so the session is simply reviewed again
        return None
