"""Asks Codex what it makes of its configuration, through an app-server that runs no thread."""

import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any, NamedTuple

from inspector import __version__
from inspector.errors import InspectorError
from inspector.timeline.text import one_line

_SECONDS = 60
_LONGEST_LINE = 64 << 20


class CodexView(NamedTuple):
    """The configuration as Codex reads it, with what an administrator adds or requires."""

    otel: dict[str, Any]
    hooks: list[dict[str, Any]]


def ask_codex(codex: str, codex_home: Path, overrides: list[str]) -> CodexView:
    """`overrides` are values for `-c`. Raises InspectorError with Codex's own complaint, if it has one."""
    try:
        with ThreadPoolExecutor(1) as thread:  # the caller may have an event loop of its own
            return thread.submit(asyncio.run, asyncio.wait_for(_ask(codex, codex_home, overrides), _SECONDS)).result()
    except TimeoutError:
        raise InspectorError(f"{codex} did not answer within {_SECONDS} seconds.") from None
    except OSError as error:
        raise InspectorError(f"{codex}: {error.strerror}.") from None


async def _ask(codex: str, codex_home: Path, overrides: list[str]) -> CodexView:
    options = [word for override in overrides for word in ("-c", override)]
    process = await asyncio.create_subprocess_exec(
        *(codex, "app-server", *options),
        cwd=codex_home,
        env=os.environ | {"CODEX_HOME": str(codex_home)},
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        limit=_LONGEST_LINE,
    )
    assert process.stdin
    assert process.stderr
    complaints = asyncio.create_task(process.stderr.read())
    try:
        await _call(process, "initialize", clientInfo={"name": "code-mode-inspector", "version": __version__})
        config = await _call(process, "config/read")
        listed = await _call(process, "hooks/list", cwds=[str(codex_home)])
        return CodexView(config["config"].get("otel") or {}, listed["data"][0]["hooks"])
    except (EOFError, ConnectionError):
        complaint = (await complaints).decode(errors="replace")[-500:]
        raise InspectorError(f"Codex did not start: {one_line(complaint, 500) or 'it gave no reason.'}") from None
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InspectorError(f"{codex} does not answer as Codex's app-server does.") from None
    finally:
        process.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), 5)
        with suppress(ProcessLookupError):
            process.kill()
        complaints.cancel()


async def _call(process: asyncio.subprocess.Process, method: str, **params: object) -> Any:
    assert process.stdin
    assert process.stdout
    process.stdin.write(json.dumps({"id": method, "method": method, "params": params}).encode() + b"\n")
    async for line in process.stdout:
        message = json.loads(line)
        if message.get("id") == method and "error" in message:
            raise InspectorError(f"Codex refused {method}: {one_line(str(message['error'].get('message')), 500)}")
        if message.get("id") == method:
            return message["result"]
    raise EOFError
