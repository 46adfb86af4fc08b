"""Asks V8 whether a script compiles, without running any of it."""

from inspector.runtime.evaluation import Evaluation, Script
from inspector.runtime.pool import WorkerPool
from inspector.script.pragma import code_of, pragma_lines
from inspector.timeline.events import CellEnded
from inspector.timeline.values import Site

_COMPILED = "compiled"


async def compile_fault(pool: WorkerPool, source: str) -> tuple[str, Site] | None:
    """V8's message and its place in the source. A worker that dies has no opinion."""
    code = code_of(source)
    guarded = f'throw "{_COMPILED}";\n' + ("//" + code[2:] if code.startswith("#!") else code)
    worker = await pool.acquire()
    try:
        evaluation = Evaluation(worker, Script("check", guarded, [], {}, seed=0))
        ending = None
        while not ending:
            ending = next((report for report in await evaluation.read() if isinstance(report, CellEnded)), None)
    finally:
        pool.release(worker)
    if ending.fault or ending.error in (None, _COMPILED) or not ending.site:
        return None
    return str(ending.error), Site(ending.site.line - 1 + pragma_lines(source), ending.site.column)
