"""The window, and the owner that it steers."""

import asyncio
import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.ui.lazy_control import LazyControl
from inspector.ui.overrides import guard_overrides
from inspector.ui.shell.window import Window

if TYPE_CHECKING:
    from inspector.workbench.workbench import Workbench

guard_overrides()


class Application:
    """Builds the window at once, and its owner later, since that takes long to import."""

    workbench: "Workbench"  # once `run` has begun

    def __init__(self, home: Path, database: Database) -> None:
        self._database = database
        self._control = LazyControl()
        self._closed = asyncio.Event()
        self.window = Window(home, Reader(database), self._control)
        self.window.closed.connect(self._closed.set)

    async def run(self) -> None:
        """Carries out the window's commands until it is closed, then stops servers and workers."""
        from inspector.serve.branch import add_branching
        from inspector.workbench.remote.router import ControlRouter
        from inspector.workbench.workbench import Workbench

        async with contextlib.AsyncExitStack() as stack:
            self.workbench = Workbench(self._database)
            add_branching(self.workbench)
            stack.push_async_callback(self.workbench.close)
            owners = ControlRouter(self.workbench)
            stack.push_async_callback(owners.close)
            self._control.hand_to(owners)
            await self._closed.wait()
            await self.window.context.close()
