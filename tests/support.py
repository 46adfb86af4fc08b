"""Small helpers that many tests share."""

import asyncio
import json
import sys
from pathlib import Path

from inspector.api.shapes import whole_session
from inspector.database.reader import Reader
from inspector.workbench import control
from inspector.workbench.control.replays import Replay
from inspector.workbench.imports.run import import_paths
from inspector.workbench.workbench import Workbench

FIXTURE_SERVER = Path(__file__).parent / "conformance" / "fixture_server.py"


class Events(list):
    """A recorder that keeps events in memory."""

    record = list.append

    async def keep_up(self):
        pass

    def of(self, kind):
        return [event for event in self if isinstance(event, kind)]


def configure_fixture_server(folder, settings=""):
    """Write a config.toml that offers the fixture server as `fx`. Returns a function that lists its real calls."""
    log = folder / "calls.jsonl"
    command, args = json.dumps(sys.executable), json.dumps([str(FIXTURE_SERVER), "--log", str(log)])
    (folder / "config.toml").write_text(f"{settings}\n[mcp_servers.fx]\ncommand = {command}\nargs = {args}\n")
    return lambda: [json.loads(line)["name"] for line in log.read_text().splitlines()] if log.exists() else []


async def until(condition):
    """Wait for a function to give something true, and return that."""
    async with asyncio.timeout(30):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value


def import_here(database, *paths):
    """Import without the process that the workbench starts for it."""
    return import_paths(database, list(paths), lambda done: None)


def shown(database, session):
    """A session as `inspector show --json` prints it."""
    reader = Reader(database)
    found = reader.find_session(session)
    return whole_session(found, reader.recording(found.id))


class Bench(Workbench):
    """A real workbench, with short forms of what tests do most."""

    def __init__(self, database, pool=None):
        super().__init__(database, pool=pool)
        self.database, self.reader = database, Reader(database)

    async def run(self, *sources, session=None, timeout=None):
        session = session or await self.send(control.NewSession("Test"))
        for source in sources:
            await self.send(control.RunScript(session, source, timeout))
        return session

    def start(self, session, source):
        return asyncio.create_task(self.send(control.RunScript(session, source)))

    def load(self, bundle):
        """Import a `tests.bundles.Bundle`, and return its session."""
        return import_here(self.database, bundle.write()).sessions[0]

    def cells(self, session):
        return shown(self.database, session)["cells"]

    async def replayed(self, session, cell=None):
        return self.cells(await self.send(Replay(session, cell)))
