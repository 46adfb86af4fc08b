"""The recording of an agent's session, which never holds a script up for long, or fails it."""

import asyncio
import contextlib
from functools import partial

from inspector.database.writing import claims as enrolment
from inspector.database.writing.writer import Stream
from inspector.errors import InspectorError
from inspector.timeline.records import Session, SessionInfo
from inspector.workbench.services import Services

_CLAIM_TIMEOUT_SECONDS = 0.5  # with a database that another program holds


def as_session(info: SessionInfo) -> Session:
    """For those who need a session's record, whether or not the database has it."""
    return Session(
        id=info.id,
        title=info.title or "",
        origin=info.origin,
        thread_id=info.thread_id,
        parent=None,
        cwd=info.cwd,
        config=info.config,
        started_at=info.started_at,
        revision=0,
        cell_count=0,
        failed_count=0,
        running=False,
        rebuilt=False,
    )


async def claim(owner: Services, info: SessionInfo) -> Stream:
    """Starts to record the session. The stream's id is that of the thread's session, if there is one already."""
    stream = owner.writer.stream(info.id, partial(enrolment.enrol, info=info, owners=owner.database.owners))
    flushing = asyncio.ensure_future(owner.writer.flush())
    await asyncio.wait([flushing], timeout=_CLAIM_TIMEOUT_SECONDS)
    return stream


async def release(owner: Services, session_id: str) -> None:
    """Afterwards another process may delete the session."""
    with contextlib.suppress(InspectorError):
        await owner.writer.change(partial(enrolment.release, session_id=session_id, owners=owner.database.owners))
