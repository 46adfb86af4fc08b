"""Keeps a host running for as long as Codex runs."""

import socket
import threading
from collections.abc import Callable
from pathlib import Path

from inspector.serve.codex.helper import HelperProcess

BACKEND = "inspector.serve.codex.backend"

_START_ATTEMPTS = 3
_RESTARTED = (
    "The inspector's host died, and was started again. Scripts that were running are lost, and so is the store. "
    "Codex tells the model so at its next script, and runs those that follow."
)
_GAVE_UP = (
    "The inspector's host died and does not start again, so Codex's scripts fail. "
    "Quit Codex, and take the thread up again with: codex resume"
)


class HostSupervisor:
    """Runs the backend as Codex's host, and starts another if it dies.

    The listening socket is held here, so the port stays ours, and Codex's requests wait while no backend runs.
    """

    def __init__(self, wants_window: bool, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._request = {"listener": self._listener.fileno(), "wants_window": wants_window}
        self._lock = threading.Lock()  # keeps a restart and `close` apart
        self._closed = False
        self.backend = self._start_backend()

    def watch(self) -> None:
        """Call it once the first backend is ready."""
        threading.Thread(target=self._restart_when_dead, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._close_backend()
            self._listener.close()

    def _start_backend(self) -> HelperProcess:
        return HelperProcess(BACKEND, self._request, self._warn, pass_fds=[self._listener.fileno()])

    def _close_backend(self) -> None:
        self.backend.close()
        control_socket = self.backend.wait_for("control_socket", timeout=0)
        if control_socket:  # one that was killed leaves it behind
            Path(control_socket).unlink(missing_ok=True)

    def _restart_when_dead(self) -> None:
        failures = 0
        while failures < _START_ATTEMPTS:
            self.backend.wait_for_end()
            with self._lock:
                if self._closed:
                    return
                self._close_backend()
                self.backend = self._start_backend()
            if self.backend.wait_for("ready"):
                failures = 0
                self._warn(_RESTARTED)
            else:
                failures += 1
        self._warn(_GAVE_UP)
        self._listener.close()  # so that a script fails at once, and not after Codex's timeout
