"""What the sessions of all agents share: a recording that never holds a script up for long, or fails it."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from inspector.config.locations import inspector_home
from inspector.config.settings import Settings
from inspector.database import enrolment
from inspector.errors import InspectorError
from inspector.runtime.tool_source import ToolSource
from inspector.timeline.events import Answered, CellEnded, CellStarted, Event
from inspector.timeline.records import Session, SessionInfo
from inspector.workbench.live_session import LiveSession
from inspector.workbench.workbench import Workbench

_PATIENCE_SECONDS = 0.5  # with a database that another program holds


def own_config(workbench: Workbench) -> str | None:
    """The inspector's config.toml, which needs naming when a throwaway database stands in for the one beside it."""
    path = inspector_home() / "config.toml"
    return str(path) if workbench.owner.database.path.parent != path.parent and path.is_file() else None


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


async def begin(
    workbench: Workbench, info: SessionInfo, settings: Callable[[], Settings], agents_tools: ToolSource | None = None
) -> LiveSession:
    """Its id is that of the thread's session, if there is one already."""
    owner = workbench.owner
    stream = owner.writer.stream(info.id, partial(enrolment.enrol, info=info, owners=owner.database.owners))

    def tell_progress(event: Event) -> None:
        if isinstance(event, CellStarted | CellEnded | Answered):
            owner.changed()

    enrolling = asyncio.ensure_future(owner.writer.flush())
    await asyncio.wait([enrolling], timeout=_PATIENCE_SECONDS)
    session = as_session(replace(info, id=stream.session_id))
    live = workbench.live.assemble(session, stream, settings, {}, agents_tools)
    live.listeners.append(tell_progress)
    return live


async def end(workbench: Workbench, live: LiveSession) -> None:
    """Afterwards another process may delete it."""
    owner = workbench.owner
    await workbench.live.end(live.session.id)
    if live.recording:
        with contextlib.suppress(InspectorError):
            release = partial(enrolment.release, session_id=live.session.id, owners=owner.database.owners)
            await owner.writer.change(release)
