"""Runs scripts in V8 against small tools that live in this process, and records them in the database."""

import asyncio
import json
from functools import partial

from inspector.analysis.review import review_of
from inspector.config.settings import GuardSettings, Settings
from inspector.database.writing.changes import ensure_session
from inspector.gate.gate import Gate, SessionContext
from inspector.runtime.session import Options, Runtime
from inspector.runtime.tool_source import Reply, Tool
from inspector.timeline.events import now
from inspector.timeline.records import SessionInfo, new_session_id
from inspector.timeline.values import Approval, Origin

BASE64 = """
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const bytesOf = (s) => [...unescape(encodeURIComponent(s))].map((c) => c.charCodeAt(0));
const toBase64 = (s) => {
  const bits = bytesOf(s).map((b) => b.toString(2).padStart(8, "0")).join("");
  const out = bits.match(/.{1,6}/g).map((six) => DIGITS[parseInt(six.padEnd(6, "0"), 2)]).join("");
  return out.padEnd(Math.ceil(out.length / 4) * 4, "=");
};
const fromBase64 = (s) => {
  const bits = [...s.replace(/[=\\s]/g, "")].map((c) => DIGITS.indexOf(c).toString(2).padStart(6, "0")).join("");
  return decodeURIComponent(escape(bits.match(/.{8}/g).map((b) => String.fromCharCode(parseInt(b, 2))).join("")));
};
"""


class Shelf:
    """`mcp__s__get({name})`, the trusted `read({name})` and `web__run` answer with a document, or reject with it if it
    is an exception. `slow` never answers. The rest take anything, and answer with the document named by `cmd`, if any.
    """

    def __init__(self, documents):
        self.documents, self.performed = documents, []

    async def list_tools(self):
        readers = [
            Tool(name, "", read_only=True, parallel=True) for name in ("mcp__s__get", "read", "slow", "web__run")
        ]
        takers = [Tool(name, "", parallel=True) for name in ("exec_command", "mcp__s__send", "write_stdin")]
        return [*readers, *takers, Tool("apply_patch", "", freeform=True), Tool("mcp__s__echo", "", read_only=True)]

    async def call(self, request):
        name, arguments = request.tool.name, json.loads(request.arguments)
        self.performed.append((name, arguments))
        if name == "slow":
            await asyncio.Event().wait()
        if name == "mcp__s__echo":
            return Reply(request.arguments)
        key = arguments.get("name") or arguments.get("cmd") if isinstance(arguments, dict) else None
        document = self.documents.get(key if isinstance(key, str) else name, {})
        if isinstance(document, Exception):
            return Reply(error=str(document))
        return Reply(json.dumps(document, ensure_ascii=False, separators=(",", ":")))


class Sitting:
    """One live session. With a policy, its calls pass the workbench's guard."""

    def __init__(self, bench, session, documents, policy="allow", hosted=False, store=None, **guard):
        self.bench, self.session, self.shelf = bench, session, Shelf(documents)
        self.guard = GuardSettings(policy, **guard)
        self.questions, self.answer = [], Approval.DECLINED
        self._stream = bench.owner.writer.stream(session)
        seat = SessionContext(session, hosted, lambda: Settings(guard=self.guard), self._stream.record, self._ask)
        self._gate = Gate([bench._reviewing.stage(seat)], self.shelf)
        self.runtime = Runtime(bench.owner.pool, self._gate, self, Options(), store)

    @classmethod
    async def begin(cls, bench, documents, *scripts, **options):
        info = SessionInfo(new_session_id(), Origin.MANUAL, now(), "Test")
        sitting = cls(bench, await bench.owner.writer.change(partial(ensure_session, info=info)), documents, **options)
        await sitting.run(*scripts)
        return sitting

    async def run(self, *scripts):
        self.answers = [await self.runtime.exec(script) for script in scripts]
        await self.bench.owner.writer.flush()
        return self.answers[-1] if scripts else None

    @property
    def recording(self):
        return self.bench.reader.recording(self.session)

    def review(self, drawn=False):
        return review_of(self.recording, self.guard, drawn=drawn)

    def record(self, event):
        self._stream.record(event)
        self._gate.observe(event)

    async def keep_up(self):
        await self._stream.keep_up()

    async def _ask(self, question):
        self.questions.append(question)
        return self.answer, "Said so"
