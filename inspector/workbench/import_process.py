"""Imports and follows files in a process of its own: a thread would stall the window through the GIL."""

import asyncio
import dataclasses
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from inspector.config.locations import codex_home, helper_command
from inspector.database.connection import Database
from inspector.errors import InspectorError
from inspector.workbench.control.files import Imported
from inspector.workbench.following import TICK_SECONDS, Follower
from inspector.workbench.importing import ImportProgress, import_paths


async def import_in_process(home: Path, paths: list[str], progress: Callable[[ImportProgress], None]) -> Imported:
    return Imported(
        **await _converse({"home": str(home), "paths": paths}, lambda news: progress(ImportProgress(*news)))
    )


async def follow_in_process(home: Path, with_codex_home: bool, warn: Callable[[str], None]) -> None:
    """Runs until it is cancelled, or fails."""
    await _converse({"home": str(home), "follow": with_codex_home}, warn)


async def _converse(order: dict[str, object], hear: Callable[[Any], None]) -> Any:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *helper_command(__name__), stdin=pipe, stdout=pipe, start_new_session=True, limit=1 << 28
    )
    assert process.stdin
    assert process.stdout
    process.stdin.write(json.dumps(order).encode() + b"\n")
    try:
        async for line in process.stdout:
            kind, content = json.loads(line)
            if kind == "result":
                return content
            if kind == "failure":
                raise InspectorError(content)
            hear(content)
        raise InspectorError(f"The import process died (exit status {await process.wait()}).")
    finally:
        process.stdin.close()
        await process.wait()


def _say(kind: str, content: object) -> None:
    print(json.dumps([kind, content]), flush=True)


def _leave_with_owner() -> None:
    os.read(0, 1)
    os._exit(0)  # each batch is a transaction, so stopping anywhere is safe


def main() -> None:
    order = json.loads(sys.stdin.readline())
    threading.Thread(target=_leave_with_owner, daemon=True).start()
    try:
        with closing(Database(Path(order["home"]))) as database:
            if "follow" in order:
                follower = Follower(
                    database, codex_home() if order["follow"] else None, lambda text: _say("news", text)
                )
                while True:
                    follower.tick()
                    time.sleep(TICK_SECONDS)
            paths = [Path(path) for path in order["paths"]]
            imported = import_paths(database, paths, lambda done: _say("news", done), parallel=True)
        _say("result", dataclasses.asdict(imported))
    except InspectorError as error:
        _say("failure", str(error))
