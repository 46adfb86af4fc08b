"""Opens the window as the owner of its own runs, and cleans up after it."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import Sequence

from inspector.config.locations import inspector_home
from inspector.config.log import start_log
from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.ui.environment import start_qt


def launch(paths: Sequence[str] = (), demo: bool = False) -> None:
    application = start_qt()
    application.setQuitOnLastWindowClosed(False)  # servers and workers must be stopped first, on a running loop

    from qasync import QEventLoop

    from inspector.ui.window import Window
    from inspector.workbench.remote.owners import AllOwners
    from inspector.workbench.workbench import Workbench

    home = inspector_home()
    database = Database(home)
    start_log(home)

    async def live() -> None:
        workbench, closed = Workbench(database), asyncio.Event()
        owners = AllOwners(workbench)
        try:
            window = Window(home, Reader(database), owners)
            window.closed.connect(closed.set)
            sys.excepthook = lambda _kind, error, _trace: window.desk.report(error)
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(window.close))
            window.show()
            window.desk.start(window.operations.demo() if demo else window.operations.open_paths(list(paths)))
            await closed.wait()
            await window.desk.close()
        finally:
            await owners.close()
            await workbench.close()

    with contextlib.closing(database), QEventLoop(application) as loop:
        asyncio.set_event_loop(loop)
        living = loop.create_task(live())
        living.add_done_callback(lambda _: loop.stop())
        while not living.done():  # quitting from the desktop ends Qt's loop before we have cleaned up
            loop.run_forever()
        living.result()
