"""A debugger on a live cell, with real workers and tools that live in this process."""

import asyncio
import json
from dataclasses import replace

from inspector.debugger.stepping.debugger import Debugger, DebugTarget
from inspector.debugger.stepping.stops import breaks_in
from inspector.runtime.cell import CellHooks
from inspector.runtime.session import Options, Runtime
from inspector.runtime.stepping import Stepping, StopCondition
from inspector.runtime.tool_source import Reply, Tool
from inspector.script.hooks import add_hooks
from inspector.script.statements import Program
from inspector.timeline.breakpoints import Breakpoint, Breakpoints, Trigger, script_digest
from inspector.timeline.debugging import Motion, Phase
from inspector.timeline.values import Site
from tests.support import Events


class Tools:
    """`echo` answers with its argument after `ms`, and `fail` rejects."""

    def __init__(self):
        self.called = []

    async def list_tools(self):
        return [Tool(name, "", parallel=True) for name in ("echo", "fail")]

    async def call(self, request):
        self.called.append(request.call)
        await asyncio.sleep(json.loads(request.arguments).get("ms", 0) / 1000)
        return Reply(request.arguments) if request.tool.name == "echo" else Reply(error="it failed")


def site_of(source, text):
    before = source[: source.index(text)].split("\n")
    return Site(len(before), len(before[-1].encode("utf-16-le")) // 2 + 1)


def breakpoint_on(source, text, condition=""):
    return Breakpoint(Trigger.STATEMENT, script_digest(source), site_of(source, text), condition)


def marked(source, span):
    lines = [line.encode("utf-16-le") for line in source.split("\n")][span.start.line - 1 : span.end.line]
    lines[-1] = lines[-1][: 2 * span.end.column - 2]
    lines[0] = lines[0][2 * span.start.column - 2 :]
    return "\n".join(line.decode("utf-16-le") for line in lines)


class Hooking(CellHooks):
    """Gives every script hooks, and never pauses it."""

    def __init__(self):
        self.unhooked = []

    async def admit(self, cell, script):
        hooked = add_hooks(Program(script.source, script.dialect))
        if not hooked:
            self.unhooked.append(script.source)
        self.source = script.source
        return replace(script, stepping=Stepping(hooked))

    def take(self, cell, report):
        self.unhooked.append(self.source)


class Stepper(CellHooks):
    def __init__(self, pool):
        self.pool, self.tools, self.events, self.changed = pool, Tools(), Events(), asyncio.Event()
        self.runtime = Runtime(pool, self.tools, self.events, Options(), overseer=self)
        self.debugger = None

    async def start(self, source, *items, **switches):
        self.close()
        self.source, self.breakpoints = source, Breakpoints(items, **switches)
        self.first = StopCondition(step=int(not items and not switches), breaks=True)
        self.answer = asyncio.create_task(self.runtime.exec(source))
        return await self.settled()

    async def admit(self, cell, script):
        program = Program(script.source)
        subject = DebugTarget("session", cell.key, program, add_hooks(program))
        self.debugger = Debugger(self.pool, subject, cell, lambda: self.breakpoints, self.changed.set)
        return replace(
            script, stepping=Stepping(subject.hooked, self.first, breaks_in(program, self.breakpoints, None))
        )

    def take(self, cell, report):
        self.debugger.take(report)

    def ended(self, cell):
        self.debugger.live_ended()

    def close(self):
        self.runtime.terminate()
        if self.debugger:
            self.debugger.close()
        self.debugger = None

    @property
    def state(self):
        return self.debugger.state

    async def settled(self):
        """The marked text, or none at the end."""
        async with asyncio.timeout(60):
            while not self.debugger or self.debugger.phase == Phase.RUNNING:
                await self.changed.wait()
                self.changed.clear()
        return marked(self.source, self.state.frames[0].span) if self.state.frames else None

    async def go(self, motion, cursor=None):
        self.debugger.move(Motion(motion), cursor and site_of(self.source, cursor))
        return await self.settled()

    async def walk(self, *motions):
        return [await self.go(motion) for motion in motions]

    async def variables(self, frame=0):
        scopes = await self.debugger.variables(frame)
        return {value.name: value.text for scope in scopes for value in scope.values}

    async def value(self, expression, frame=0):
        return (await self.debugger.evaluate(frame, expression, [], 0))[0].text

    async def members(self, expression, *path, start=0):
        return {one.name: one.text for one in (await self.debugger.evaluate(0, expression, list(path), start))[1:]}

    async def finish(self):
        self.breakpoints = Breakpoints()
        await self.go("continue")
        return [item.value for item in (await self.answer).items]
