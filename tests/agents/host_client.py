"""Codex's side of the host protocol, for what the real one does rarely or never."""

import asyncio
import contextlib
import json
import uuid

from grpclib.client import Channel
from grpclib.const import Cardinality

from inspector.serve.host.messages import FUNCTION, classes_of

PROBE = {"name": "probe", "tool_name": {"name": "probe"}, "kind": FUNCTION}


def told(outcome):
    """How it ended, and its texts."""
    (ending,) = (name for name in ("yielded", "terminated", "completed") if outcome.HasField(name))
    return outcome.completed.error_text or ending, [item.text.value for item in outcome.content_items]


class Thread:
    """One session. `events` and `calls` fill up as the host sends them."""

    def __init__(self, port):
        self.id, self.events, self.calls = None, asyncio.Queue(), asyncio.Queue()
        self._channel, self._tasks = Channel("127.0.0.1", port), []

    async def open(self, **options):
        await self._listen("OpenSession", self.events, **options)
        self.id = (await self.events.get()).opened.session_id
        await self._listen("SubscribeToToolCalls", self.calls, session_id=self.id)
        return self

    async def close(self):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._channel.close()

    async def ask(self, method, **fields):
        async with self._stream(method, {"session_id": self.id} | fields) as stream:
            replies = [reply async for reply in stream]
        return replies if method == "Execute" else replies[0]

    async def execute(self, source, **fields):
        defaults = {"execution_id": str(uuid.uuid4()), "tool_call_id": uuid.uuid4().hex, "enabled_tools": [PROBE]}
        started, ended = await self.ask("Execute", source=source, **defaults | fields)
        assert started.started.cell_id == ended.outcome.cell_id
        return ended.outcome

    async def resolve(self, call, result, **fields):
        succeeded = {"output_json": json.dumps(result).encode(), **fields}
        await self.ask("CompleteToolCall", invocation_id=call.invocation_id, succeeded=succeeded)

    async def _listen(self, method, queue, **fields):
        async def listen():
            async with self._stream(method, fields) as stream:
                await stream.recv_initial_metadata()
                answered.set()
                async for message in stream:
                    queue.put_nowait(message)

        answered = asyncio.Event()
        self._tasks.append(asyncio.create_task(listen()))
        await answered.wait()

    @contextlib.asynccontextmanager
    async def _stream(self, method, fields):
        request, reply = classes_of(method)
        path = f"/codex.code_mode.v1.CodeModeHost/{method}"
        async with self._channel.request(path, Cardinality.UNARY_STREAM, request, reply) as stream:
            await stream.send_message(request(**fields), end=True)
            yield stream
