"""Lets a signal end a server in good order."""

import asyncio
import signal
from typing import Any

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


async def until_stopped(*endings: asyncio.Future[Any]) -> None:
    """Returns at a signal, or when one of the futures is done. Later signals let the cleaning up finish."""
    loop = asyncio.get_running_loop()
    stopped = asyncio.Event()
    for number in STOP_SIGNALS:
        try:
            loop.add_signal_handler(number, stopped.set)
        except NotImplementedError:  # Windows
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopped.set))
    waiting = asyncio.create_task(stopped.wait())
    await asyncio.wait([waiting, *endings], return_when=asyncio.FIRST_COMPLETED)
    waiting.cancel()
