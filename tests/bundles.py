"""Writes trace bundles as Codex does, in schema 1 or 3.

    bundle = Bundle(tmp_path / "trace")
    bundle.user("Count the files")
    cell = bundle.exec('text((await tools.exec_command({cmd: "ls | wc -l"})).output)')
    cell.call("exec_command", {"cmd": "ls | wc -l"}).resolve({"output": "3", "exit_code": 0})
    cell.complete("3")
    bundle.say("There are three.")
    folder = bundle.write()

Nothing runs: the test says what happened. Each line takes a millisecond, and `pause` adds more.
"""

import json
import struct
import sys
from dataclasses import dataclass

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

START_MS = 1_780_000_000_000


class Bundle:
    def __init__(self, folder, schema=3, thread="thread-1", at_ms=START_MS, time_zone="UTC", resumes=None):
        """`resumes` is an earlier bundle of the thread, whose history this one starts with."""
        self.folder, self.schema, self.thread, self.at_ms = folder, schema, thread, at_ms
        self.lines, self.bodies = [], {}
        self.history = list(resumes.history) if resumes else []
        self.calls = resumes.calls if resumes else 0
        self.cells, self._turn, self._parts = 0, None, {}
        self.event("rollout_started", trace_id=f"{thread}-{at_ms}", root_thread_id=thread)
        self.event("thread_started", thread_id=thread, metadata_payload=self.body({"cwd": "/project"}))
        self._add_message("user", f"<environment_context><timezone>{time_zone}</timezone></environment_context>")

    def user(self, text):
        self._turn = f"turn-{self.at_ms}"
        self.event("codex_turn_started", codex_turn_id=self._turn)
        self._add_message("user", text)

    def say(self, text):
        self.respond({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})

    def exec(self, source):
        cell = Cell(self, self.ask("custom_tool_call", name="exec", input=source))
        code = source.partition("\n")[2] if source.startswith("// @exec:") else source
        self.event("code_cell_started", runtime_cell_id=cell.id, model_visible_call_id=cell.call_id, source_js=code)
        return cell

    def refuse(self, source, reason):
        """An `exec` that Codex did not run."""
        self.tell("custom_tool_call_output", self.ask("custom_tool_call", name="exec", input=source), reason)

    def pause(self, milliseconds):
        self.at_ms += milliseconds

    def write(self):
        """Write all that has happened so far, and return the folder."""
        (self.folder / "payloads").mkdir(parents=True, exist_ok=True)
        (self.folder / "manifest.json").write_text(json.dumps({"schema_version": self.schema}))
        (self.folder / "trace.jsonl").write_text("".join(json.dumps(line) + "\n" for line in self.lines))
        shard = bytearray()
        for number, value in self.bodies.items():
            name, body = f"raw_payload:{number}".encode(), json.dumps(value).encode()
            if self.schema == 1:
                (self.folder / "payloads" / f"{number}.json").write_bytes(body)
            shard += struct.pack("<HQ", len(name), len(body)) + name + body
        if self.schema != 1:
            (self.folder / "payloads" / "000001.zst").write_bytes(zstd.compress(shard))
        return self.folder

    def event(self, kind, **fields):
        self.at_ms += 1
        self.lines.append(
            {
                "schema_version": self.schema,
                "seq": len(self.lines) + 1,
                "wall_time_unix_ms": self.at_ms,
                "thread_id": None if kind == "rollout_started" else self.thread,
                "codex_turn_id": self._turn,
                "payload": {"type": kind, **fields},
            }
        )

    def body(self, value):
        number = len(self.bodies) + 1
        self.bodies[number] = value
        place = {"path": f"payloads/{number}.json"} if self.schema == 1 else {"shard": 1}
        return {"raw_payload_id": f"raw_payload:{number}", **place}

    def ask(self, kind, **fields):
        """The model makes a call. Returns its id."""
        self.calls += 1
        self.respond({"type": kind, "call_id": f"call_{self.calls}", **fields})
        return f"call_{self.calls}"

    def tell(self, kind, call_id, output, **fields):
        item = {"type": kind, "call_id": call_id, "output": output, **fields}
        if self.schema != 1:
            item["id"] = f"item-{len(self.history)}"
            self.event("history_item_accepted", item_id=item["id"], tool_output_payload=self.body(item))
        self.history.append(item)

    def respond(self, item):
        self.event("inference_started", request_payload=self._request())
        self.event("inference_completed", response_payload=self.body({"output_items": [item]}))
        self.history.append(item)

    def _add_message(self, role, text):
        self.history.append({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]})

    def _request(self):
        if self.schema == 1:
            return self.body({"input": list(self.history)})
        for place in range(len(self._parts), len(self.history)):
            self._parts[place] = self.body(self.history[place])
        fragments = ['{"input":[', *[","] * (len(self._parts) - 1), "]}"]
        return self.body(fragments) | {"parts": list(self._parts.values())}


class Cell:
    """Each of `running`, `complete`, `fail` and `terminate` answers the `exec`, or else a new `wait`."""

    def __init__(self, bundle, call_id):
        bundle.cells += 1
        self.bundle, self.call_id, self.id = bundle, call_id, str(bundle.cells)
        self._calls, self._yielded = 0, False

    def call(self, tool, arguments):
        self._calls += 1
        call = Call(self.bundle, f"exec-{self.call_id}-{self._calls}")
        namespace, _, name = tool.rpartition("__")
        payload = {"input": arguments} if isinstance(arguments, str) else {"arguments": json.dumps(arguments)}
        call.invocation = self.bundle.body({"tool_name": name, "tool_namespace": namespace or None, "payload": payload})
        self.bundle.event(
            "tool_call_started",
            tool_call_id=call.id,
            code_mode_runtime_tool_id=f"tool-{self._calls}",
            requester={"type": "code_cell", "runtime_cell_id": self.id},
            summary={"label": f"{namespace}.{name}".lstrip(".")},
            invocation_payload=call.invocation,
        )
        return call

    def notify(self, text):
        self.bundle.tell("custom_tool_call_output", self.call_id, text, name="exec")

    def running(self, *texts):
        self._answer("yielded", texts)

    def complete(self, *texts):
        self._answer("completed", texts)

    def fail(self, error, *texts):
        self._answer("failed", texts, error)

    def terminate(self, *texts):
        self._answer("terminated", texts)

    def _answer(self, status, texts, error=None):
        bundle = self.bundle
        response = {"response": {"Result": {"content_items": _items(texts), "error_text": error}}}
        fields = {"runtime_cell_id": self.id, "status": status, "response_payload": bundle.body(response)}
        if self._yielded:
            wait = bundle.ask("function_call", name="wait", arguments=json.dumps({"cell_id": self.id}))
            answered = "function_call_output", wait
        else:
            bundle.event("code_cell_initial_response", **fields)
            answered = "custom_tool_call_output", self.call_id
        self._yielded = status == "yielded"
        if not self._yielded:
            bundle.event("code_cell_ended", **fields)
        state = f"running with cell ID {self.id}" if self._yielded else status
        header = f"Script {state}\nWall time 0.1 seconds\nOutput:\n"
        texts = [*texts, f"Script error:\n{error}"] if error else texts
        bundle.tell(*answered, _items([header, *texts]) if texts else header)


@dataclass
class Call:
    bundle: Bundle
    id: str
    invocation: dict | None = None
    result: dict | None = None  # the references to its bodies, for tests that damage them

    def resolve(self, value):
        return self._end("completed", {"type": "code_mode_response", "value": value})

    def reject(self, error):
        return self._end("failed", {"type": "error", "error": error})

    def cancel(self):
        return self._end("aborted", None)

    def _end(self, status, body):
        self.result = body and self.bundle.body(body)
        self.bundle.event("tool_call_ended", tool_call_id=self.id, status=status, result_payload=self.result)
        return self


def _items(texts):
    return [{"type": "input_text", "text": text} for text in texts]


def story(folder, schema=3, **options):
    """A bundle with a little of everything: calls, the store, a yield, a notification and a failure."""
    bundle = Bundle(folder, schema, **options)
    bundle.user("Why does the build fail?")
    cell = bundle.exec(
        'const log = await tools.exec_command({cmd: "make"});\nstore("log", log.output);\ntext(log.exit_code);'
    )
    cell.call("exec_command", {"cmd": "make"}).resolve({"output": "no rule for 한글.o", "exit_code": 2})
    cell.complete("2")
    cell = bundle.exec(
        '// @exec: {"yield_time_ms": 50}\ntext("asking");\nnotify("slow");\n'
        'const found = await tools.mcp__tracker__search({q: load("log")});\nstore("issue", found.id);\ntext(found.id);'
    )
    search = cell.call("mcp__tracker__search", {"q": "no rule for 한글.o"})
    cell.running("asking")
    cell.notify("slow")
    search.resolve({"id": 7})
    cell.complete("7")
    cell = bundle.exec('await tools.apply_patch("fix " + load("issue"));')
    cell.call("apply_patch", "fix 7").reject("bad patch")
    cell.fail("bad patch")
    bundle.say("Issue 7 describes it.")
    return bundle
