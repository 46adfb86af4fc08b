"""Real servers, and the little that is needed to watch them."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

from inspector.config.settings import ServerSettings
from inspector.runtime.tool_source import Request
from inspector.tools.mcp.servers import McpServers

HERE = Path(__file__).parent
TALKATIVE = f"""
[mcp_servers.talk]
command = {json.dumps(sys.executable)}
args = [{json.dumps(str(HERE / "talkative_server.py"))}]
env.API_TOKEN = "hunter22-hunter22"
"""


def fixture_server(name="fx", **settings):
    return ServerSettings(name, sys.executable, (str(HERE.parent / "conformance" / "fixture_server.py"),), **settings)


def unruly_server(*args, name="odd", **settings):
    return ServerSettings(name, sys.executable, (str(HERE / "unruly_server.py"), *args), **settings)


class Watched(McpServers):
    def __init__(self, *servers):
        self.changes = []
        super().__init__(servers, HERE, self.changes.append)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *exception):
        await self.close()

    async def names(self):
        return [tool.name for tool in await self.list_tools()]

    async def raw(self, name, /, **arguments):
        tool = next(tool for tool in await self.list_tools() if tool.name == f"mcp__{name}")
        reply = await self.call(Request("cell", "call", tool, json.dumps(arguments)))
        assert reply.error is None
        return reply.result

    async def result(self, name, /, **arguments):
        return json.loads(await self.raw(name, **arguments))

    async def text(self, name, /, **arguments):
        result = await self.result(name, **arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    async def error(self, name, /, **arguments):
        result = await self.result(name, **arguments)
        assert result["isError"] is True
        return result["content"][0]["text"]

    def status(self, name):
        return next(status for status in self.statuses() if status.name == name)

    def states(self, name):
        return [status.state for status in self.changes if status.name == name]


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


def is_running(pid):
    """An orphan that has died may stay a zombie in a container."""
    if Path("/proc/self").exists():
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False
    return subprocess.run(["ps", "-p", str(pid)], capture_output=True).returncode == 0
