"""Runs Codex in the user's terminal, with the backend, the app-server and the window each in a process of its own."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

from inspector.config.locations import helper_command, inspector_home
from inspector.config.settings import load_settings
from inspector.config.sockets import HAS_SOCKETS
from inspector.errors import InspectorError
from inspector.serve.codex.helper import HelperProcess
from inspector.serve.codex.planning import Plan, Way, plan, with_options, with_remote
from inspector.serve.codex.supervisor import BACKEND, HostSupervisor
from inspector.serve.stopping import STOP_SIGNALS

_TRACED = (
    "Its trace bundles are followed instead. Breakpoints, pausing, edits and the flow guard are unavailable, "
    "and the store is rebuilt rather than recorded."
)
_UNINSPECTED = "Codex runs without the inspector."
# The terminal interface leaves with advice on how to reconnect to the app-server.
_NO_RECONNECTING = "Codex's app-server has stopped too. To take a thread up again, run: inspector codex -- resume"
_OPEN_WINDOW_SECONDS = 0.5  # for one that is open already to attach
_NEW_WINDOW_SECONDS = 20 if HAS_SOCKETS else 2  # without sockets it never attaches


def inspect_codex(
    codex: str, arguments: list[str], headless: bool, long_pauses: bool, warn: Callable[[str], None]
) -> int:
    """Returns Codex's exit status. Whatever fails on our side, Codex runs, unless it would lose the user's guard."""
    chosen = plan(codex, arguments, cwd=Path())
    launch = _Launch(codex, arguments, chosen, headless, warn)
    if chosen.way == Way.HOSTED:
        return launch.hosted(long_pauses)
    if chosen.why:
        _refuse_if_guarded(chosen.why)
    if chosen.way == Way.TRACED:
        warn(f"{chosen.why} {_TRACED}")
        return launch.traced()
    if chosen.why:
        warn(f"{chosen.why} {_UNINSPECTED}")
    return _run([codex, *arguments], {})


class _Launch:
    """One run of Codex, with its helpers."""

    def __init__(
        self, codex: str, arguments: list[str], chosen: Plan, headless: bool, warn: Callable[[str], None]
    ) -> None:
        self._codex = codex
        self._arguments = arguments
        self._plan = chosen
        self._headless = headless
        self._print_warning = warn
        self._deferring = False
        self._deferred: list[str] = []

    def hosted(self, long_pauses: bool) -> int:
        _read_guard()  # a configuration that cannot be read must not switch the guard off
        with self._helpers() as helpers:
            host = helpers.enter_context(closing(HostSupervisor(not self._headless, self._warn)))
            ready = self._wait_until_ready(host.backend)
            if not ready:
                return self._run_uninspected()
            request = {
                "codex": self._codex,
                "settings": self._plan.server + (ready["long_pause_settings"] if long_pauses else []),
                "directory": self._plan.directory,
                "host_url": host.url,
                "socket": ready["socket"],
            }
            server = helpers.enter_context(
                closing(HelperProcess("inspector.serve.codex.app_server", request, self._warn))
            )
            if not server.wait_for("ready"):
                return self._run_uninspected()
            host.watch()
            status = self._run_codex(with_remote(self._plan.client, ready["socket"]), {})
            if self._plan.takes_terminal and not status:
                self._warn(_NO_RECONNECTING)
            return status

    def traced(self) -> int:
        with self._helpers() as helpers:
            request = {"listener": None, "wants_window": not self._headless}
            backend = helpers.enter_context(closing(HelperProcess(BACKEND, request, self._warn)))
            ready = self._wait_until_ready(backend)
            if not ready:
                return self._run_uninspected()
            status = self._run_codex(with_options(self._arguments, self._plan.trace_options), ready["environment"])
            if backend.has_ended:
                self._warn(f"Recording stopped early. To get the rest, run: inspector import {ready['traces']}")
            return status

    @contextlib.contextmanager
    def _helpers(self) -> Iterator[ExitStack]:
        """Closes the helpers undisturbed by signals, and then prints the deferred warnings."""
        with ExitStack() as helpers:
            helpers.callback(self._print_deferred)
            try:
                yield helpers
            finally:
                for number in STOP_SIGNALS:
                    signal.signal(number, signal.SIG_IGN)

    def _wait_until_ready(self, backend: HelperProcess) -> dict[str, Any] | None:
        if not self._headless:
            _open_window(backend, self._warn)
        ready: dict[str, Any] | None = backend.wait_for("ready")
        return ready

    def _run_uninspected(self) -> int:
        _refuse_if_guarded("Codex could not be started with the inspector's host.")
        self._warn(f"{_UNINSPECTED} `inspector import` reads its session afterwards.")
        return self._run_codex(self._arguments, {})

    def _run_codex(self, arguments: list[str], environment: dict[str, str]) -> int:
        self._deferring = self._plan.takes_terminal  # its terminal interface would draw over a warning
        return _run([self._codex, *arguments], environment)

    def _warn(self, message: str) -> None:
        if self._deferring:
            self._deferred.append(message)
        else:
            self._print_warning(message)

    def _print_deferred(self) -> None:
        for message in self._deferred:
            self._print_warning(message)


def _refuse_if_guarded(why: str) -> None:
    """The flow guard is part of the host, so a run without the host would silently lack it."""
    rule = _read_guard()
    if rule:
        raise InspectorError(
            f"{why} Without the host there is no flow guard, and {rule} in "
            f"{inspector_home() / 'config.toml'}, so Codex was not started. To do without the guard, run codex itself."
        )


def _read_guard() -> str | None:
    """The rule that the user has turned on, in words. A faulty configuration is an error only if it may set one."""
    path = inspector_home() / "config.toml"
    if not path.is_file():
        return None
    try:
        guard = load_settings(path).guard
    except InspectorError as error:
        if os.access(path, os.R_OK) and not re.search(b"unseen_flow|secret_flow", path.read_bytes()):
            return None
        raise InspectorError(f"{error}. The file may set a flow guard, so Codex was not started.") from None
    modes = {"unseen_flow": guard.unseen_flow, "secret_flow": guard.secret_flow}
    return next((f'{key} is "{mode}"' for key, mode in modes.items() if mode in ("ask", "deny")), None)


def _open_window(backend: HelperProcess, warn: Callable[[str], None]) -> None:
    """Waits for it, so that its breakpoints apply from the first script. It stays when Codex has ended."""
    backend.wait_for("open")
    if backend.wait_for("window", _OPEN_WINDOW_SECONDS):
        return
    command = [*helper_command("inspector.cli"), "open"]
    window = subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE, start_new_session=True)
    assert window.stderr
    with window.stderr:
        for _ in range(_NEW_WINDOW_SECONDS * 10):
            if backend.wait_for("window", 0.1):
                return
            if window.poll() is not None:
                cause = window.stderr.read().decode(errors="replace").strip().removeprefix("inspector: ")
                warn(f"Going on without a window. {cause}")
                return


def _run(command: list[str], environment: dict[str, str]) -> int:
    process = subprocess.Popen(command, env=os.environ | environment)

    def forward(number: int, _frame: object) -> None:
        if number != signal.SIGINT or not _in_foreground():  # a terminal sends Ctrl-C to Codex itself
            process.send_signal(number)

    for number in STOP_SIGNALS:
        signal.signal(number, forward)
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
