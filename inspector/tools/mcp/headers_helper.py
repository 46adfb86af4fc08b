"""Runs a server's `http_headers_helper`: a shell command that prints headers as a JSON object."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

import psutil
from mcp.client.stdio import get_default_environment

from inspector.config.settings import ServerSettings
from inspector.errors import InspectorError
from inspector.timeline.json_text import parse_json
from inspector.tools.credentials import check_headers

_TIMEOUT_SECONDS = 10
_LARGEST_BYTES = 64 * 1024


async def helper_headers(server: ServerSettings, cwd: Path) -> dict[str, str]:
    """An error never quotes the command or its output, which hold credentials."""
    if not server.http_headers_helper:
        return {}
    passed_on = {name: os.environ[name] for name in server.http_headers_helper_env_vars if name in os.environ}
    try:
        process = await asyncio.create_subprocess_shell(
            server.http_headers_helper,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            cwd=cwd,
            env=get_default_environment() | passed_on,
        )
    except (OSError, ValueError):
        raise InspectorError("its http_headers_helper could not be started") from None
    try:
        output = await asyncio.wait_for(_output(process), _TIMEOUT_SECONDS)
    except TimeoutError:
        raise InspectorError(f"its http_headers_helper did not end within {_TIMEOUT_SECONDS} s") from None
    finally:
        if process.returncode is None:
            await _kill(process)
    if process.returncode:
        raise InspectorError(f"its http_headers_helper exited with status {process.returncode}")
    headers = parse_json(output.decode("utf-8-sig", "replace"))
    if not (isinstance(headers, dict) and all(isinstance(value, str) for value in headers.values())):
        raise InspectorError('its http_headers_helper must print a JSON object of strings, such as {"X-Key": "…"}')
    return check_headers({name.lower(): value.strip() for name, value in headers.items()})


async def _output(process: asyncio.subprocess.Process) -> bytes:
    assert process.stdout
    try:
        await process.stdout.readexactly(_LARGEST_BYTES + 1)
    except asyncio.IncompleteReadError as ended:
        await process.wait()
        return ended.partial
    raise InspectorError("its http_headers_helper printed over 64 KiB")


async def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(psutil.Error):
        shell = psutil.Process(process.pid)
        for member in (*shell.children(recursive=True), shell):
            with suppress(psutil.Error):
                member.kill()
    with suppress(TimeoutError):
        await asyncio.wait_for(process.communicate(), 1)
