"""Codex's app-server, pointed at our host. It runs the agent, and the terminal interface is its client.

A helper process of its own keeps it, so that it outlives a host that dies, and stops with the launcher.
"""

import asyncio
import contextlib
import os
import re
import signal
from collections import deque
from collections.abc import AsyncIterator
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

from inspector.config.locations import codex_home
from inspector.errors import InspectorError
from inspector.serve.codex.helper import report, run_helper, until_launcher_ends
from inspector.serve.codex.workspace import SYSTEM_FOLDER
from inspector.timeline.text import one_line

_START_SECONDS = 60
# At the first signal it lets running turns finish, and at the second it does not.
_STOP_SIGNALS = (("SIGTERM", 1.0), ("SIGTERM", 5.0), ("SIGKILL", 5.0))
_PROXY_VARIABLES = ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")


@contextlib.asynccontextmanager
async def app_server(
    codex: str, settings: list[str], directory: str | None, host_url: str, socket: Path
) -> AsyncIterator[None]:
    command = [codex, "app-server", "--listen", f"unix://{socket}", "--code-mode-host", host_url, *settings]
    try:
        process = await asyncio.create_subprocess_exec(
            *command, cwd=directory, env=host_environment(), stdin=DEVNULL, stdout=PIPE, stderr=STDOUT
        )
    except OSError as error:
        raise InspectorError(f"{error.filename or codex}: {error.strerror}.") from None
    output: deque[bytes] = deque(maxlen=4)

    async def read_output() -> None:
        assert process.stdout
        while chunk := await process.stdout.read(4096):
            output.append(chunk)

    loop = asyncio.get_running_loop()
    reading = asyncio.create_task(read_output())
    real_socket = socket
    try:
        deadline = loop.time() + _START_SECONDS
        while not socket.exists():
            if reading.done() or loop.time() > deadline:
                tail = b"".join(output).decode(errors="replace")[-500:]
                raise InspectorError(f"Codex's app-server did not start: {one_line(tail, 500)}")
            await asyncio.sleep(0.02)
        real_socket = socket.resolve()  # some versions leave only a link here
        yield
    finally:
        await stop_process(process)
        reading.cancel()
        for path in (socket, real_socket):
            path.unlink(missing_ok=True)


async def stop_process(process: asyncio.subprocess.Process) -> None:
    """Polls, since `wait()` would also wait for whatever inherited its output."""
    for name, seconds in _STOP_SIGNALS:
        with contextlib.suppress(TimeoutError, ProcessLookupError):
            if process.returncode is None:
                os.kill(process.pid, getattr(signal, name))
            async with asyncio.timeout(seconds):
                while process.returncode is None:
                    await asyncio.sleep(0.01)


def host_environment() -> dict[str, str]:
    """Ours, with the host exempt from any proxy: Codex sends even a loopback request through one."""
    environment = dict(os.environ)
    if not any(map(environment.get, _PROXY_VARIABLES)):
        return environment
    either = os.environ.get("NO_PROXY") or os.environ.get("no_proxy")
    for name in ("NO_PROXY", "no_proxy"):
        exempt = os.environ.get(name) or either
        if not exempt:
            exempt = "127.0.0.1"
        elif exempt != "*":
            exempt += ",127.0.0.1"
        environment[name] = exempt
    return environment


def has_unheard_proxy(settings: list[str], directory: Path) -> bool:
    """Whether Codex may have a network proxy, and surely sends no telemetry: it has room for only one receiver."""
    projects = (folder / ".codex" for folder in (directory.absolute(), *directory.absolute().parents))
    text = " ".join(settings)
    try:
        for folder in (codex_home(), SYSTEM_FOLDER, *projects):
            text += "".join(path.read_text("utf-8", "replace") for path in folder.glob("*.toml") if path.is_file())
    except OSError:
        return False
    return bool(re.search("network_proxy|experimental_network", text)) and not re.search(r"\botel\b", text)


async def _serve(request: dict[str, Any]) -> None:
    socket = Path(request["socket"])
    settings = request["settings"]
    directory = request["directory"]
    async with contextlib.AsyncExitStack() as stack:
        if has_unheard_proxy(settings, Path(directory or "")):
            from inspector.serve.codex.network_decisions import receiving_decisions  # slow to import

            settings = [*settings, *await stack.enter_async_context(receiving_decisions())]
        await stack.enter_async_context(app_server(request["codex"], settings, directory, request["host_url"], socket))
        report("ready")
        await until_launcher_ends()


def main() -> None:
    run_helper(_serve)
