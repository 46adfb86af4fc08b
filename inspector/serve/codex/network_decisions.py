"""Receives the decisions of a hosted Codex's network proxy, which only its telemetry tells of. The rest is dropped."""

import asyncio
import contextlib
import itertools
import secrets
import socket
import threading
from collections import deque
from collections.abc import AsyncIterator

from inspector.config.locations import inspector_home
from inspector.database.connection import Database
from inspector.database.writing import changes
from inspector.database.writing.claims import session_of_thread
from inspector.errors import InspectorError
from inspector.importers.codex.telemetry.otlp import NetworkDecision, read_logs
from inspector.serve.record.codex_files import endpoint
from inspector.serve.record.receiver import Inbox, server_for
from inspector.serve.record.state import TOKEN_HEADER
from inspector.timeline.events import Rank, Source, Stamped

_SOURCE = Source("network decisions", Rank.TELEMETRY)
_MOST_WAITING = 10_000
_TICK_SECONDS = 1


@contextlib.asynccontextmanager
async def receiving_decisions() -> AsyncIterator[list[str]]:
    """Gives the options that have Codex send its telemetry here. Stop Codex first: it then sends the rest."""
    token = secrets.token_hex(16)
    inbox = Inbox()
    closed = threading.Event()
    server = server_for(token, inbox)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = endpoint(listener.getsockname()[1])
        exporter = f'{{otlp-http={{endpoint="{url}",protocol="json",headers={{{TOKEN_HEADER}="{token}"}}}}}}'
        serving = asyncio.create_task(asyncio.to_thread(server.run, [listener]))  # there it leaves our signals alone
        writing = asyncio.create_task(asyncio.to_thread(_write_until, closed, inbox))
        try:
            yield ["-c", f"otel.exporter={exporter}"]
        finally:
            server.should_exit = True
            await asyncio.wait([serving])
            closed.set()
            await writing


def _write_until(closed: threading.Event, inbox: Inbox) -> None:
    """A decision waits while its thread has no session yet, or the database refuses it."""
    waiting: deque[tuple[str, Stamped]] = deque(maxlen=_MOST_WAITING)
    numbers = itertools.count()
    is_last = False
    while not is_last:
        is_last = closed.wait(_TICK_SECONDS)
        while inbox.logs:
            for decision in _decisions_in(inbox.logs.popleft()):
                number = next(numbers)
                waiting.append((decision.thread, Stamped(decision.as_event(number), decision.at, number)))
        if waiting:
            with contextlib.suppress(InspectorError):
                written = _write(list(waiting))
                waiting = deque((pair for pair in waiting if pair[0] not in written), _MOST_WAITING)


def _decisions_in(body: bytes) -> list[NetworkDecision]:
    try:
        return [record for record in read_logs(body) if isinstance(record, NetworkDecision)]
    except ValueError:
        return []


def _write(decisions: list[tuple[str, Stamped]]) -> set[str]:
    """Returns the threads that have a session."""
    written = set()
    with contextlib.closing(Database(inspector_home())) as database, database.writing() as connection:
        for thread in {thread for thread, _ in decisions}:
            session, _ = session_of_thread(connection, thread)
            if session:
                events = [event for its_thread, event in decisions if its_thread == thread]
                changes.append_events(connection, session, _SOURCE, events)
                written.add(thread)
    return written
