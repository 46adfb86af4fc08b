"""Opens a workbench for one piece of work. This module loads quickly, so that a worker can start before the rest."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from inspector.runtime.pool import WorkerPool
from inspector.workbench.control import Control

if TYPE_CHECKING:
    from inspector.database.connection import Database


@asynccontextmanager
async def open_workbench(open_database: Callable[[], "Database"], runs_scripts: bool) -> AsyncIterator[Control]:
    """Nothing that the work started is left running afterwards."""
    pool = WorkerPool()
    try:
        if runs_scripts:
            pool.warm()
            await asyncio.sleep(0)  # its process now starts on another core, while this one imports
        from inspector.workbench.workbench import Workbench

        workbench = Workbench(open_database(), pool=pool)
        try:
            yield workbench
        finally:
            await workbench.close()
    finally:
        await pool.close()
