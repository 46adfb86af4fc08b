"""`inspector mcp` behind the SDK's client."""

import asyncio
import os

from mcp import Client, StdioServerParameters, stdio_client

from tests.agents.model import read_answer
from tests.agents.rig import INSPECTOR

NOTIFY = "[notify] "


class Agent:
    """The client lives in a task of its own, because anyio wants it entered and left in one."""

    def __init__(self, folder, *arguments, environment=(), program=INSPECTOR, **options):
        self.notifications, self.log = [], folder / "mcp.log"
        self._server = StdioServerParameters(
            command=program[0],
            args=[*program[1:], "mcp", *arguments],
            cwd=folder,
            env=os.environ | dict(environment),
        )
        self._options, self._leaving = options, asyncio.Event()

    async def __aenter__(self):
        ready = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._live(ready))
        await asyncio.wait([ready, self._task], return_when=asyncio.FIRST_COMPLETED)
        self.client = ready.result() if ready.done() else self._task.result()
        return self

    async def __aexit__(self, *exception):
        self._leaving.set()
        await self._task

    async def exec(self, source):
        return self._read(await self.client.call_tool("exec", {"code": source}))

    async def wait(self, arguments):
        return self._read(await self.client.call_tool("wait", arguments))

    async def _live(self, ready):
        with self.log.open("a") as log:
            async with Client(stdio_client(self._server, log), **self._options) as client:
                ready.set_result(client)
                await self._leaving.wait()

    def _read(self, result):
        notifications = (result.meta or {}).get("notifications", [])
        self.notifications += notifications
        items = list(map(_item, result.content))
        for text in notifications:
            items.remove({"text": NOTIFY + text})
        seen = read_answer(items)
        assert result.is_error == (seen.status in ("failed", "rejected"))
        return seen


def _item(block):
    return {block.type: block.text if block.type == "text" else f"data:{block.mime_type};base64,{block.data}"}
