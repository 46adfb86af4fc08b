"""A runtime on real workers, with tools that live in this process."""

import asyncio
import json
import os
from dataclasses import dataclass, replace

from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Runtime
from inspector.runtime.tool_source import Reply, Tool
from tests.support import Events


class Tools:
    """`echo` answers with its argument, `big` with a string of `n` letters, and `held` once it is let go."""

    def __init__(self):
        self.let_go = asyncio.Event()

    async def list_tools(self):
        return [Tool(name, "", parallel=True) for name in ("big", "echo", "held")]

    async def call(self, request):
        if request.tool.name == "held":
            await self.let_go.wait()
        if request.tool.name == "big":
            return Reply(json.dumps("x" * json.loads(request.arguments)["n"]))
        return Reply(request.arguments)


@dataclass
class Rig:
    runtime: Runtime
    pool: WorkerPool
    tools: Tools
    events: Events
    pids: list[int]  # of every worker that was started

    def limit(self, **limits):
        self.runtime.limits = replace(self.runtime.limits, **limits)

    def living(self):
        return [pid for pid in self.pids if exists(pid)]

    async def texts(self, source):
        answer = await self.runtime.exec(source)
        assert answer.status == "completed", answer
        return [item.value for item in answer.output]


def exists(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)
