"""Asks Codex what it makes of its configuration, through an app-server that runs no thread."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from inspector.errors import InspectorError
from inspector.serve.codex.client import app_server_client

_SECONDS = 60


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


async def _ask(codex: str, codex_home: Path, overrides: list[str]) -> CodexView:
    options = [word for override in overrides for word in ("-c", override)]
    try:
        async with app_server_client(codex, options, codex_home, {"CODEX_HOME": str(codex_home)}) as client:
            config = await client.call("config/read")
            listed = await client.call("hooks/list", cwds=[str(codex_home)])
        return CodexView(config["config"].get("otel") or {}, listed["data"][0]["hooks"])
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InspectorError(f"{codex} does not answer as Codex's app-server does.") from None
