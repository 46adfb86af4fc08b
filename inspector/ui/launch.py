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
    from inspector.database.connection import Database
    from inspector.database.reader import Reader
    from inspector.ui.late_control import LateControl

    application = start_qt()
    application.setQuitOnLastWindowClosed(False)  # servers and workers must be stopped first, on a running loop

    from qasync import QEventLoop

    from inspector.ui.overrides import guard_overrides
    from inspector.ui.window import Window

    guard_overrides()
    home = inspector_home()
    database = Database(home)
    start_log(home)

    async def live() -> None:
        control, closed = LateControl(), asyncio.Event()
        window = Window(home, Reader(database), control)
        window.closed.connect(closed.set)
        sys.excepthook = lambda _kind, error, _trace: window.desk.report(error)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(window.close))
        window.show()
        window.desk.start(window.operations.demo() if demo else window.operations.open_paths(list(paths)))
        await asyncio.sleep(0 if demo or paths else _FIRST_PAINT_SECONDS)
        await asyncio.to_thread(importlib.import_module, "inspector.workbench.remote.owners")

        from inspector.workbench.remote.owners import AllOwners
        from inspector.workbench.workbench import Workbench

        gc.freeze()  # or each full collection would stall the window over all that has been loaded
        gc.enable()
        async with contextlib.AsyncExitStack() as closing:
            closing.push_async_callback((workbench := Workbench(database)).close)
            closing.push_async_callback((owners := AllOwners(workbench)).close)
            control.hand_to(owners)
            await closed.wait()
            await window.desk.close()

    with contextlib.closing(database), QEventLoop(application) as loop:
        asyncio.set_event_loop(loop)
        living = loop.create_task(live())
        living.add_done_callback(lambda _: loop.stop())
        while not living.done():  # quitting from the desktop ends Qt's loop before we have cleaned up
            loop.run_forever()
        living.result()
