"""A helper process of `inspector codex`, which the terminal cannot suspend or interrupt.

It reads one request from stdin and reports in lines of JSON.
It cleans up when stdin closes, however the launcher ended.
"""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Coroutine, Sequence
from subprocess import PIPE, STDOUT
from typing import Any

from inspector.config.locations import helper_command
from inspector.errors import InspectorError
from inspector.serve.stopping import until_stopped

_CLEANUP_SECONDS = 60


class HelperProcess:
    """The launcher's handle on a helper process."""

    def __init__(
        self, module: str, request: dict[str, Any], warn: Callable[[str], None], pass_fds: Sequence[int] = ()
    ) -> None:
        self._warn = warn
        self._reports: dict[str, Any] = {}
        self.has_ended = False
        self._changed = threading.Condition()
        self._process = subprocess.Popen(
            helper_command(module),
            stdin=PIPE,
            stdout=PIPE,
            stderr=STDOUT,
            start_new_session=True,
            pass_fds=pass_fds,
        )
        assert self._process.stdin
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        self._process.stdin.flush()
        threading.Thread(target=self._read_reports, daemon=True).start()

    def wait_for(self, kind: str, timeout: float | None = None) -> Any:
        """The content of that report. None if the helper ends first, or the time runs out."""
        with self._changed:
            self._changed.wait_for(lambda: kind in self._reports or self.has_ended, timeout)
            return self._reports.get(kind)

    def wait_for_end(self, timeout: float | None = None) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.has_ended, timeout)

    def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self.wait_for_end(_CLEANUP_SECONDS)
        if sys.platform != "win32":  # if it was killed, its children are left in its group
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _read_reports(self) -> None:
        assert self._process.stdout
        try:
            for line in self._process.stdout:
                self._on_line(line)
        finally:
            with self._changed:
                self.has_ended = True
                self._changed.notify_all()

    def _on_line(self, line: bytes) -> None:
        if not line.startswith(b'["'):  # a traceback, say
            self._warn(line.decode(errors="replace").rstrip())
            return
        kind, content = json.loads(line)
        if kind == "warning":
            self._warn(content)
            return
        with self._changed:
            self._reports[kind] = content
            self._changed.notify_all()


def run_helper(serve: Callable[[dict[str, Any]], Coroutine[Any, Any, None]]) -> None:
    """In the helper: serves the launcher's request."""
    try:
        asyncio.run(serve(json.loads(sys.stdin.readline())))
    except InspectorError as error:
        report_warning(str(error))


def report(kind: str, content: object = True) -> None:
    with contextlib.suppress(OSError):
        os.write(1, json.dumps([kind, content]).encode() + b"\n")


def report_warning(message: str) -> None:
    report("warning", message)


async def until_launcher_ends() -> None:
    """Returns when stdin closes, or at a signal."""
    loop = asyncio.get_running_loop()
    closed: asyncio.Future[None] = loop.create_future()

    def wait_for_eof() -> None:
        os.read(0, 1)
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(closed.set_result, None)

    threading.Thread(target=wait_for_eof, daemon=True).start()
    await until_stopped(closed)
