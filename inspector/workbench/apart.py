"""Reads the database in a process of its own, for long work: a thread would stall the window through the GIL."""

import asyncio
import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from inspector.config.locations import helper_command
from inspector.database.connection import Database
from inspector.errors import InspectorError

T = TypeVar("T")


async def run_apart(home: Path, work: Callable[[Database], T], doing: str) -> T:
    """`work` must pickle, and be safe to stop anywhere. Its process has ended by the time that this does."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *helper_command(__name__), stdin=pipe, stdout=pipe, start_new_session=True, limit=1 << 24
    )
    assert process.stdin
    assert process.stdout
    try:
        process.stdin.write(pickle.dumps((home, work)))
        reply = await process.stdout.read()
    finally:
        process.stdin.close()
        await asyncio.shield(process.stdout.read())
        status = await process.wait()
    if status or not reply:
        raise InspectorError(f"The process that {doing} died (exit status {status}).")
    outcome: T | InspectorError = pickle.loads(reply)
    if isinstance(outcome, InspectorError):
        raise outcome
    return outcome


def _leave_with_owner() -> None:
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    home, work = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_leave_with_owner, daemon=True).start()
    try:
        with closing(Database(home)) as database:
            outcome = work(database)
    except InspectorError as error:
        outcome = error
    with suppress(BrokenPipeError):
        pickle.dump(outcome, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    os._exit(0)  # freeing a large session would only keep the owner waiting
