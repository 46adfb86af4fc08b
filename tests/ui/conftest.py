import asyncio
import os

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"

# A loop has Qt timers, so the garbage collector must not destroy it from a worker thread.
_loops = []


@pytest.fixture
def app(qapp, qtbot, home):
    """The window, open. Waiting through qtbot turns Qt's loop, and with it asyncio's."""
    from qasync import QEventLoop

    from tests.ui.driver import Driver

    qapp.setQuitOnLastWindowClosed(False)
    qapp.setDoubleClickInterval(0)  # the bars disable their buttons for that long after each answer
    loop = QEventLoop(qapp, already_running=True)
    _loops.append(loop)
    asyncio.set_event_loop(loop)
    asyncio._set_running_loop(loop)
    try:
        driver = Driver(qtbot, home)
        yield driver
        unexpected = "inspector itself" in driver.window.errors.label.text() and driver.window.errors.label.text()
        driver.quit()
        assert not unexpected
    finally:
        asyncio._set_running_loop(None)
        asyncio.set_event_loop(None)
        loop.is_running = lambda: False  # it was never started, so it cannot be stopped
        loop.close()
