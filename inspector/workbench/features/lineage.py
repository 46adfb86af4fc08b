"""The sessions that a fork or a re-run came from, which tell what its model had already read."""

from inspector.analysis.store_history import STORE_KINDS, StoreHistory
from inspector.database.reader import Reader
from inspector.timeline.recording import Recording
from inspector.timeline.records import Entry, Kind, Session
from inspector.timeline.values import Origin


def ancestors(reader: Reader, session: Session, recording: Recording) -> list[tuple[Recording, int]]:
    """Oldest first, each with the time at which the next was forked from it."""
    past: list[tuple[Recording, int]] = []
    visited = {session.id}
    while session.parent and session.parent not in visited:
        visited.add(session.parent)
        parent = reader.session(session.parent)
        forked_at = _fork_time(reader, session, recording)
        if parent is None or forked_at is None:
            break
        session = parent
        recording = reader.recording(parent.id)
        past.insert(0, (recording, forked_at))
    return past


def is_hand_written(reader: Reader, session: Session) -> bool:
    """Whether a person ran its scripts, or those of the session that it replays."""
    visited = {session.id}
    while session.origin == Origin.REPLAY and session.parent and session.parent not in visited:
        visited.add(session.parent)
        session = reader.session(session.parent) or session
    return session.origin == Origin.MANUAL


def _fork_time(reader: Reader, session: Session, recording: Recording) -> int | None:
    """By its parent's clock. Nothing if it took nothing over from its parent, as a sub-agent does not."""
    first_cell = recording.cells[0].entry.at if recording.cells else None
    if session.origin == Origin.REPLAY and first_cell is not None:
        return first_cell  # it keeps its origin's times
    if session.is_branch and session.parent and recording.cells:
        edited = reader.entry_by_key(session.parent, Kind.CELL, recording.cells[0].entry.key)
        return edited.at if edited else None
    seeds = [write for write in recording.of(Kind.STORE_WRITE) if first_cell is None or write.at <= first_cell]
    if not seeds or not session.parent:
        return None
    history = StoreHistory(reader.entries(session.parent, STORE_KINDS))
    return _first_time_with(history, seeds) or seeds[0].at


def _first_time_with(history: StoreHistory, seeds: list[Entry]) -> int | None:
    """The earliest at which the store was as a fork began with it, so that no later output counts as seen."""
    first = {seed.name: seed.body for seed in reversed(seeds) if seed.at == seeds[0].at}
    for cell in history.cells.values():
        if {name: write.body for name, write in history.before(cell).items()} == first:
            return cell.at
    return None
