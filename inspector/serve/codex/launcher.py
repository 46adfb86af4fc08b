"""Runs Codex in the user's terminal, with the backend and the window each in a process of its own."""

import contextlib
import dataclasses
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

from inspector.config.locations import helper_command
from inspector.config.sockets import HAS_SOCKETS
from inspector.serve.codex.planning import Plan, Way, plan, with_remote
from inspector.serve.stopping import STOP_SIGNALS

_UNAVAILABLE = (
    "Its trace bundles are followed instead, so scripts, calls and results are shown as they happen. Breakpoints, "
    "pausing, edits and the flow guard are unavailable, and the store is rebuilt rather than recorded."
)
# The terminal interface leaves with advice on how to reconnect to the app-server.
_NO_RECONNECTING = "Codex's app-server has stopped too. To take a thread up again, run: inspector codex -- resume"
_OPEN_WINDOW_SECONDS = 0.5  # for one that is open already to attach
_NEW_WINDOW_SECONDS = 20
_CLEANING_SECONDS = 60


class _Backend:
    def __init__(self, order: dict[str, object], warn: Callable[[str], None]) -> None:
        self.ready: dict[str, Any] | None = None
        self.open, self.settled, self.has_window = threading.Event(), threading.Event(), threading.Event()
        self.warn = warn
        command = helper_command("inspector.serve.codex.backend")
        self._process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, start_new_session=True)
        assert self._process.stdin
        self._process.stdin.write(json.dumps(order).encode() + b"\n")
        self._process.stdin.flush()
        self._listening = threading.Thread(target=self._listen, daemon=True)
        self._listening.start()

    def close(self) -> None:
        assert self._process.stdin
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        self._process.stdin.close()
        self._listening.join(_CLEANING_SECONDS)
        if sys.platform != "win32":  # if it was killed, the app-server is left in its group
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            said: Any = json.loads(line) if line.startswith(b'["') else ["warning", line.decode(errors="replace")]
            match said:
                case ["open", _]:
                    self.open.set()
                case ["window", _]:
                    self.has_window.set()
                case ["ready", how]:
                    self.ready = how
                    self.settled.set()
                case ["warning", message]:
                    self.warn(message.rstrip())
        self.open.set()
        self.settled.set()


def inspect_codex(
    codex: str, arguments: list[str], headless: bool, long_pauses: bool, warn: Callable[[str], None]
) -> int:
    """Returns Codex's exit status. Whatever fails on our side, Codex runs."""
    chosen = plan(codex, arguments)
    if chosen.way == Way.PLAIN:
        return _run([codex, *arguments], {})
    if chosen.way == Way.HOSTED and not HAS_SOCKETS:
        chosen = Plan(Way.TRACED, "Codex cannot be given a code-mode host on this system.", chosen.takes_terminal)
    if chosen.way == Way.TRACED:
        warn(f"{chosen.why} {_UNAVAILABLE}")
    order = {"codex": codex, "plan": dataclasses.asdict(chosen), "wants_window": not headless}
    held_back: list[str] = []
    try:
        with contextlib.closing(_Backend(order | {"long_pauses": long_pauses}, warn)) as backend:
            if not headless:
                _open_window(backend, warn)
            backend.settled.wait()
            if backend.ready is None:
                warn("Codex runs without the inspector. `inspector import` reads its session afterwards.")
            how = backend.ready or {}
            if chosen.takes_terminal:  # a line now would be drawn over; the window shows it meanwhile
                backend.warn = held_back.append
            client = with_remote(chosen.client, how["socket"]) if "socket" in how else arguments
            status = _run([codex, *client], how.get("environment", {}))
            if chosen.takes_terminal and "socket" in how and not status:
                held_back.append(_NO_RECONNECTING)
            return status
    finally:
        for message in held_back:
            warn(message)


def _open_window(backend: _Backend, warn: Callable[[str], None]) -> None:
    """Waits for it, so that its breakpoints apply from the first script. It stays when Codex has ended."""
    backend.open.wait()
    if backend.has_window.wait(_OPEN_WINDOW_SECONDS):
        return
    command = [*helper_command("inspector.cli"), "open"]
    window = subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE, start_new_session=True)
    assert window.stderr
    with window.stderr:
        for _ in range(_NEW_WINDOW_SECONDS * 10 if HAS_SOCKETS else 20):
            if backend.has_window.wait(0.1):
                return
            if window.poll() is not None:
                cause = window.stderr.read().decode(errors="replace").strip().removeprefix("inspector: ")
                warn(f"Going on without a window. {cause}")
                return


def _run(command: list[str], environment: dict[str, str]) -> int:
    process = subprocess.Popen(command, env=os.environ | environment)

    def pass_on(number: int, _frame: object) -> None:
        if number != signal.SIGINT or not _in_foreground():  # a terminal sends Ctrl-C to Codex itself
            process.send_signal(number)

    for number in STOP_SIGNALS:
        signal.signal(number, pass_on)
    status = process.wait()
    return 128 - status if status < 0 else status


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    try:
        with open(os.ctermid(), "rb", buffering=0) as terminal:  # noqa: PTH123
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
