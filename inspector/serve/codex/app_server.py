"""Codex's app-server, pointed at our host. It runs the agent; the terminal interface is its client."""

import asyncio
import contextlib
import os
import signal
from collections import deque
from collections.abc import AsyncIterator
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

from inspector.errors import InspectorError
from inspector.timeline.text import one_line

_START_SECONDS = 60
# At the first signal it lets running turns finish, and at the second it does not.
_STOPPING = (("SIGTERM", 1.0), ("SIGTERM", 5.0), ("SIGKILL", 5.0))


@contextlib.asynccontextmanager
async def app_server(
    codex: str, settings: list[str], directory: str | None, host_url: str, socket: Path
) -> AsyncIterator[None]:
    command = [codex, "app-server", "--listen", f"unix://{socket}", "--code-mode-host", host_url, *settings]
    try:
        process = await asyncio.create_subprocess_exec(
            *command, cwd=directory, env=_without_proxy(), stdin=DEVNULL, stdout=PIPE, stderr=STDOUT
        )
    except OSError as error:
        raise InspectorError(f"{error.filename or codex}: {error.strerror}.") from None
    said: deque[bytes] = deque(maxlen=4)

    async def listen() -> None:
        assert process.stdout
        while chunk := await process.stdout.read(4096):
            said.append(chunk)

    listening, real_socket = asyncio.create_task(listen()), socket
    try:
        give_up_at = asyncio.get_running_loop().time() + _START_SECONDS
        while not socket.exists():
            if listening.done() or asyncio.get_running_loop().time() > give_up_at:
                last_words = b"".join(said).decode(errors="replace")[-500:]
                raise InspectorError(f"Codex's app-server did not start: {one_line(last_words, 500)}")
            await asyncio.sleep(0.02)
        real_socket = socket.resolve()  # some versions leave only a link here
        yield
    finally:
        await _stop(process)
        listening.cancel()
        for path in (socket, real_socket):
            path.unlink(missing_ok=True)


async def _stop(process: asyncio.subprocess.Process) -> None:
    """Not `wait()`, which would also wait for whatever inherited its output."""
    for name, seconds in _STOPPING:
        with contextlib.suppress(TimeoutError, ProcessLookupError):
            if process.returncode is None:
                os.kill(process.pid, getattr(signal, name))
            async with asyncio.timeout(seconds):
                while process.returncode is None:
                    await asyncio.sleep(0.01)


def _without_proxy() -> dict[str, str]:
    """Codex sends even a loopback request through HTTP_PROXY."""
    environment, either = dict(os.environ), os.environ.get("NO_PROXY") or os.environ.get("no_proxy")
    for name in ("NO_PROXY", "no_proxy"):
        known = os.environ.get(name) or either
        environment[name] = known if known == "*" else ",".join(filter(None, (known, "127.0.0.1")))
    return environment
