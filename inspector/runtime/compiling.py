"""Asks V8 whether a script compiles, without running any of it."""

from inspector.runtime.evaluation import Evaluation, Script
from inspector.runtime.pool import WorkerPool
from inspector.timeline.events import CellEnded
from inspector.timeline.values import Dialect, Site


async def compile_fault(pool: WorkerPool, source: str, dialect: Dialect = Dialect.CODEX) -> tuple[str, Site] | None:
    """V8's message and its place in the source. A worker that dies has no opinion."""
    worker = await pool.acquire()
    try:
        script = Script("check", source, [], {}, seed=0, dialect=dialect, compile_only=True)
        ending = await _ending(Evaluation(worker, script))
    finally:
        pool.release(worker)
    if ending.error and ending.site and not ending.fault:
        return ending.error, ending.site
    return None


async def _ending(evaluation: Evaluation) -> CellEnded:
    while True:
        for report in await evaluation.read():
            if isinstance(report, CellEnded):
                return report
