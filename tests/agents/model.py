"""A model that a test plays, one response at a time, over the Responses API."""

import asyncio
import itertools
import json
import re
from collections import defaultdict

from inspector.timeline.answers import ERROR_PREFIX, status_of
from tests.conformance.driver import Seen

_MEDIA = {"input_image": ("image", "image_url"), "input_audio": ("audio", "audio_url")}


class Model:
    def __init__(self):
        self._requests = defaultdict(asyncio.Queue)  # by the prompt that began their turn
        self._numbers = itertools.count(1)
        self._servers, self._writers = [], []

    async def serve(self, listener):
        self._servers.append(await asyncio.start_server(self._receive, sock=listener))

    async def turn(self, prompt):
        """Waits until Codex asks for the first response to a prompt, which begins with "Task"."""
        turn = Turn(self._requests[prompt], self._numbers)
        await turn.next_request()
        return turn

    def close(self):
        for one in (*self._servers, *self._writers):
            one.close()

    async def _receive(self, reader, writer):
        self._writers.append(writer)
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        length = re.search(r"content-length: (\d+)", head, re.IGNORECASE)
        body = json.loads(await reader.readexactly(int(length[1]))) if length else {}
        wants_a_title = "format" in body.get("text", {})  # the terminal interface asks beside the turn
        if "/responses " in head and not wants_a_title:
            said = (item for item in body["input"] if item.get("role") == "user" or item["type"] == "agent_message")
            self._requests[re.findall(r"Task [\w ]+", json.dumps(list(said)))[-1]].put_nowait((body, writer))
        elif "/alpha/search " in head:
            queries = [entry["q"] for entry in body["commands"].get("search_query", [])]
            output = "\n".join(f"result for {query}" for query in queries) or "no query"
            failed = "http-400" in queries
            _reply(writer, 400 if failed else 200, "application/json", json.dumps({"output": output}))
        else:
            _reply(writer, 404, "text/plain", "")


class Turn:
    def __init__(self, requests, numbers):
        self._requests, self._numbers = requests, numbers
        self.request = self._writer = None
        self.input_tokens = 100
        self.reasons = False  # each response begins with encrypted reasoning

    async def next_request(self):
        async with asyncio.timeout(75):
            self.request, self._writer = await self._requests.get()

    def begin_exec(self, source):
        call_id = f"call_{next(self._numbers)}"
        self._respond({"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": source})
        return call_id

    async def exec(self, source):
        return await self.answer_to(self.begin_exec(source))

    async def wait(self, arguments):
        return await self.call("wait", arguments)

    async def call(self, name, arguments, **more):
        call_id = f"call_{next(self._numbers)}"
        self._respond(
            {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments), **more}
        )
        return await self.answer_to(call_id)

    async def answer_to(self, call_id):
        await self.next_request()
        told = [item for item in self._outputs() if item["call_id"] == call_id and item.get("name") != "exec"]
        return read_answer(_items(told[0]["output"]))

    def say(self, text="Done."):
        self._respond({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})

    def refuse(self, message):
        error = {"error": {"type": "invalid_request_error", "message": message}}
        _reply(self._writer, 400, "application/json", json.dumps(error))

    def notifications(self):
        return [item["output"] for item in self._outputs() if item.get("name") == "exec"]

    def _outputs(self):
        return [item for item in self.request["input"] if item["type"].endswith("_call_output")]

    def _respond(self, item):
        response = {"id": f"resp_{next(self._numbers)}"}
        usage = {"input_tokens": self.input_tokens, "output_tokens": 10, "total_tokens": self.input_tokens + 10}
        thought = {"type": "reasoning", "id": f"rs_{response['id']}", "summary": [], "encrypted_content": "secret"}
        events = [
            {"type": "response.created", "response": response},
            *[{"type": "response.output_item.done", "item": thought}] * self.reasons,
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        _reply(self._writer, 200, "text/event-stream", text)


def read_answer(items):
    header = items[0].get("text", "")
    if not (status := status_of(header)):
        return Seen("rejected", [], header)
    output, error = items[1:], None
    if status == "failed" and output and output[-1].get("text", "").startswith(ERROR_PREFIX):
        error = output.pop()["text"].removeprefix(ERROR_PREFIX)
    cell = re.match(r"Script running with cell ID (\S+)", header)
    return Seen(status, output, error, cell and cell[1])


def _items(output):
    if isinstance(output, str):
        return [{"text": output}]
    return [{name: part[field]} for part in output for name, field in [_MEDIA.get(part["type"], ("text", "text"))]]


def _reply(writer, status, content_type, text):
    body = text.encode()
    head = f"HTTP/1.1 {status} -\r\ncontent-type: {content_type}\r\ncontent-length: {len(body)}\r\nconnection: close"
    writer.write(head.encode() + b"\r\n\r\n" + body)
    writer.close()
