"""Reviews a session in a process of its own: a thread would stall the window through the GIL."""

import asyncio
import os
import pickle
import re
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from inspector.analysis.review import Review, review_of
from inspector.config.locations import helper_command
from inspector.config.settings import GuardSettings
from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.errors import InspectorError
from inspector.timeline.records import Session

_STORES = re.compile(r"\bstore\s*\(")


class Order(NamedTuple):
    session: Session
    guard: GuardSettings
    drawn: bool
    needs_store: bool  # give nothing if the session uses a store that has not been rebuilt


def carry_out(reader: Reader, order: Order) -> Review | None:
    recording = reader.recording(order.session.id)
    if order.needs_store and any(_STORES.search(cell.source) for cell in recording.cells):
        return None
    return review_of(recording, order.guard, order.session.revision, order.drawn)


async def carry_out_in_process(home: Path, order: Order) -> Review | None:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *helper_command(__name__), stdin=pipe, stdout=pipe, start_new_session=True, limit=1 << 24
    )
    assert process.stdin
    assert process.stdout
    try:
        process.stdin.write(pickle.dumps((home, order)))
        reply = await process.stdout.read()
    finally:
        process.stdin.close()
        await asyncio.shield(process.stdout.read())
        status = await process.wait()
    if status or not reply:
        raise InspectorError(f"The process that reviews the session died (exit status {status}).")
    review: Review | InspectorError | None = pickle.loads(reply)
    if isinstance(review, InspectorError):
        raise review
    return review


def _leave_with_owner() -> None:
    os.read(0, 1)
    os._exit(0)  # it only reads, so stopping anywhere is safe


def main() -> None:
    home, order = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_leave_with_owner, daemon=True).start()
    review: Review | InspectorError | None
    try:
        with closing(Database(home)) as database:
            review = carry_out(Reader(database), order)
    except InspectorError as error:
        review = error
    with suppress(BrokenPipeError):
        pickle.dump(review, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    os._exit(0)  # freeing a large session would only keep the owner waiting
