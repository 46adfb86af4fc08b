"""Runs scripts against a recording, into a new session."""

from collections.abc import Mapping, Sequence
from functools import partial

from inspector.database.writing.changes import ensure_session
from inspector.debugger.regression import RegressionRun
from inspector.errors import InspectorError
from inspector.timeline.recording import Recording
from inspector.timeline.records import SessionInfo
from inspector.timeline.text import JsonText
from inspector.workbench.services import Services


async def run_against(
    services: Services,
    info: SessionInfo,
    recording: Recording,
    sources: Sequence[str],
    arguments: Mapping[str, JsonText],
    timeout_seconds: float | None,
) -> list[str | None]:
    """Gives each script's diff, if it has one."""
    writer = services.writer
    stream = writer.stream(await writer.change(partial(ensure_session, info=info)))
    run = RegressionRun(services.pool, stream.record_at, stream.keep_up, timeout_seconds)
    diffs = await run.run(recording, sources, arguments)
    await writer.flush()
    if stream.failure:
        raise InspectorError(stream.failure)
    return diffs
