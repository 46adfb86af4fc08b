"""Opens the window as the owner of its own runs, and cleans up after it."""

import asyncio
import contextlib
import gc
import importlib
import signal
import sys
from collections.abc import Sequence

from inspector.config.locations import inspector_home
from inspector.config.log import start_log
from inspector.ui.environment import start_qt

_FIRST_PAINT_SECONDS = 0.1
# After each row of a query, the window waits this long for a busy thread to give Python back. The default is 0.005.
_SWITCH_SECONDS = 0.0005


def launch(paths: Sequence[str] = (), demo: bool = False) -> None:
    gc.disable()  # starting makes no garbage, and looking for some would add a fifth to the time
    sys.setswitchinterval(_SWITCH_SECONDS)

    # Before Qt: once that is loaded, it reads the source of every module that is imported.
    import inspector.database.reader
    import inspector.ui.lazy_control  # noqa: F401
    from inspector.database.connection import Database

    qt = start_qt()
    qt.setQuitOnLastWindowClosed(False)  # servers and workers must be stopped first, on a running loop

    from qasync import QEventLoop

    from inspector.ui.application import Application

    home = inspector_home()
    database = Database(home)
    start_log(home)

    async def run() -> None:
        application = Application(home, database)
        window = application.window
        sys.excepthook = lambda _kind, error, _trace: window.context.report(error)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(window.close))
        window.show()
        if demo:
            window.context.start(window.operations.demo())
        else:
            window.context.start(window.operations.open_paths(list(paths)))
        await asyncio.sleep(0 if demo or paths else _FIRST_PAINT_SECONDS)
        await asyncio.to_thread(importlib.import_module, "inspector.workbench.remote.router")
        gc.freeze()  # or each full collection would stall the window over all that has been loaded
        gc.enable()
        await application.run()

    with contextlib.closing(database), QEventLoop(qt) as loop:
        asyncio.set_event_loop(loop)
        running = loop.create_task(run())
        running.add_done_callback(lambda _: loop.stop())
        while not running.done():  # quitting from the desktop ends Qt's loop before we have cleaned up
            loop.run_forever()
        running.result()
