"""One running command: its output, its terminal, and its end, which comes with ours at the latest."""

import asyncio
import json
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from inspector.errors import InspectorError
from inspector.tools.builtin.environment import as_started
from inspector.tools.watchdog import watch_group

_KEPT_BYTES = 512 * 1024  # of the start, and as many of the end
_DRAIN_SECONDS, _TYPING_SECONDS = 0.5, 10
# A session's leader gains a controlling terminal by opening it.
_TAKE_TERMINAL = 'exec "$@" <>"$0" >&0 2>&0'


@dataclass(frozen=True, slots=True)
class Launch:
    command: list[str]
    cwd: Path
    environment: dict[str, str]
    sandbox: list[str] | None = None  # bubblewrap and its options
    socket_filter: bytes | None = None
    inherited: tuple[int, ...] = ()  # descriptors that the sandboxed command gets
    through_codex: bool = False  # `command` starts Codex's sandbox, and there is no bubblewrap of ours

    @property
    def start_in(self) -> Path:
        """A sandbox changes directory itself, as the path may exist only inside it."""
        return self.cwd if self.sandbox is None else Path("/")

    def wrapped(self, stack: ExitStack, command: list[str], info: int | None = None) -> tuple[list[str], list[int]]:
        """The whole command line, and the descriptors to pass, which stay open as long as the stack."""
        if self.sandbox is None:
            return command, []
        passed = {} if info is None else {"--info-fd": info}
        if self.socket_filter:
            passed["--seccomp"], writing = os.pipe()
            stack.callback(os.close, passed["--seccomp"])
            os.write(writing, self.socket_filter)
            os.close(writing)
        options = [word for option, descriptor in passed.items() for word in (option, str(descriptor))]
        return [*self.sandbox, *options, "--chdir", str(self.cwd), "--", *command], [*passed.values(), *self.inherited]


@dataclass(frozen=True, slots=True)
class Output:
    head: bytes
    omitted: int
    tail: bytes


class Process:
    def __init__(self, launch: Launch, tty: bool, on_end: Callable[[], None]) -> None:
        """Raises OSError or ValueError. Call it on the event loop, since a sandbox dies with its thread."""
        self.tty = tty
        self._in_bubblewrap = launch.sandbox is not None
        self.sandboxed = self._in_bubblewrap or launch.through_codex
        self.exit_code: int | None = None
        self.ended = asyncio.Event()
        self._on_end = on_end
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._head = bytearray()
        self._tail = bytearray()
        self._omitted = 0
        self._info = b""
        self._open = True
        with ExitStack() as theirs, ExitStack() as self._ours:
            self._start(launch, theirs)
            reader = threading.Thread(target=self._read, args=(self._ours.pop_all(),), daemon=True)
        reader.start()
        threading.Thread(target=self._wait, args=(reader,), daemon=True).start()

    def take_output(self) -> Output:
        with self._lock:
            output = Output(bytes(self._head), self._omitted, bytes(self._tail))
            self._head = bytearray()
            self._tail = bytearray()
            self._omitted = 0
        return output

    async def type(self, data: bytes) -> None:
        deadline = self._loop.time() + _TYPING_SECONDS
        while data and not self.ended.is_set():
            try:
                with self._lock:
                    data = data[os.write(self._output, data) :] if self._open else b""
            except BlockingIOError:
                if self._loop.time() > deadline:
                    raise InspectorError("the command does not read what is typed") from None
                await asyncio.sleep(0.005)
            except OSError:
                return  # it is ending

    def interrupt(self) -> None:
        # Bubblewrap itself would die of it, and take the command along before that could react.
        with suppress(ValueError, KeyError):
            self._signal(json.loads(self._info)["child-pid"] if self._in_bubblewrap else self._child.pid, kill=False)

    def kill(self) -> None:
        self._signal(self._child.pid, kill=True)

    def _signal(self, group: int, kill: bool) -> None:
        if self._child.returncode is not None:
            return
        with suppress(OSError):
            if sys.platform == "win32":
                subprocess.Popen(["taskkill", "/f", "/t", "/pid", str(group)], stdout=subprocess.DEVNULL)
            else:
                os.killpg(group, signal.SIGKILL if kill else signal.SIGINT)

    def _start(self, launch: Launch, theirs: ExitStack) -> None:
        self._output, output = _open_terminal() if self.tty else os.pipe()
        self._ours.callback(os.close, self._output)
        theirs.callback(os.close, output)
        command = launch.command
        info = None
        if self._in_bubblewrap:
            self._info_pipe, info = os.pipe()
            self._ours.callback(os.close, self._info_pipe)
            theirs.callback(os.close, info)
        if self.tty:
            take = ["setsid", "-c"] if self._in_bubblewrap else ["/bin/sh", "-c", _TAKE_TERMINAL, os.ttyname(output)]
            command = [*take, *command]
        command, passed = launch.wrapped(theirs, command, info)
        _pass_interrupts_on()
        self._child = subprocess.Popen(
            as_started(command),
            stdin=output if self.tty else subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=launch.start_in,
            env=launch.environment,
            pass_fds=passed,
            start_new_session=True,
        )
        try:
            self._watchdog = watch_group(self._child.pid)
        except OSError:
            self.kill()
            raise

    def _read(self, descriptors: ExitStack) -> None:
        with suppress(OSError):  # a terminal reports its end as an error
            while self._in_bubblewrap and b"}" not in self._info and (data := os.read(self._info_pipe, 4096)):
                self._info += data
            while data := self._next_output():
                self._keep(data)
        if self.tty:
            self._child.wait()  # closing the terminal sooner would hang up on it
        with self._lock:
            self._open = False
            descriptors.close()

    def _next_output(self) -> bytes:
        while True:
            try:
                return os.read(self._output, 1 << 16)
            except BlockingIOError:
                poll = select.poll()
                poll.register(self._output, select.POLLIN)
                poll.poll(1000)

    def _keep(self, data: bytes) -> None:
        with self._lock:
            room = _KEPT_BYTES - len(self._head)
            self._head += data[:room]
            self._tail += data[room:]
            excess = max(0, len(self._tail) - _KEPT_BYTES)
            del self._tail[:excess]
            self._omitted += excess

    def _wait(self, reader: threading.Thread) -> None:
        status = self._child.wait()
        reader.join(0.05)  # as in Codex, what it left in the background gets a moment, and then ends with it
        self._watchdog.communicate()
        reader.join(_DRAIN_SECONDS)
        if status < 0:  # a signal ended it
            status = 1 if self.tty else 128 - status
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._end, status)

    def _end(self, exit_code: int) -> None:
        self.exit_code = exit_code
        self.ended.set()
        self._on_end()


def _open_terminal() -> tuple[int, int]:
    if sys.platform == "win32":
        raise InspectorError("tty is not available on Windows")
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    os.set_blocking(ours, False)
    return ours, theirs


def _pass_interrupts_on() -> None:
    """A background job ignores Ctrl-C, and its commands would inherit that. A handler is not inherited."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)
