"""Writes rollouts as Codex does, legacy or paginated.

    rollout = Rollout(tmp_path)
    rollout.user("Count the files")
    cell = rollout.exec('text((await tools.exec_command({cmd: "ls | wc -l"})).output)')
    rollout.command("ls | wc -l", "3")  # only a paginated rollout keeps this
    cell.complete("3")
    rollout.say("There are three.")
    path = rollout.write()

Nothing runs: the test says what happened. Each line takes a millisecond, and `pause` adds more. Every response of the
model reads 100 tokens and writes 10. Records name no cell, so they are methods of the rollout.
"""

import json
from datetime import UTC, datetime

from tests.bundles import START_MS, zstd

THREAD = "019f0000-0000-4000-8000-000000000001"


class Rollout:
    def __init__(self, folder, paginated=False, thread=THREAD, at_ms=START_MS, **meta):
        """`meta` goes into session_meta: `source`, `forked_from_id`, `parent_thread_id`, `cwd`."""
        self.path = folder / f"rollout-{_time(at_ms)[:19].replace(':', '-')}-{thread}.jsonl"
        self.paginated, self.thread, self.at_ms = paginated, thread, at_ms
        self.lines = []
        self.calls = self.cells = self._records = self._responses = self._uncounted = 0
        self.meta = {"id": thread, "timestamp": _time(at_ms), "cwd": "/project", "source": "cli"} | meta
        if paginated:
            self.meta["history_mode"] = "paginated"
        self.line("session_meta", self.meta)

    def user(self, text):
        self.event("task_started", turn_id=f"turn-{self.at_ms}", started_at=self.at_ms // 1000)
        self.line("turn_context", {"cwd": self.meta["cwd"], "timezone": "UTC"})
        self.item("message", role="user", content=_items([text]))

    def say(self, text):
        self._respond("message", role="assistant", content=[{"type": "output_text", "text": text}])
        self._count()

    def exec(self, source):
        return Cell(self, self.ask("custom_tool_call", name="exec", input=source))

    def shell(self, command, output=""):
        """A whole cell of the commonest kind: it runs one command and prints its output."""
        cell = self.exec(f"const r = await tools.exec_command({{cmd: {json.dumps(command)}}}); text(r.output);")
        self.command(command, output)
        cell.complete(output)
        return cell

    def poll(self, process, output=""):
        cell = self.exec(f'const r = await tools.write_stdin({{session_id: {process}, chars: ""}}); text(r.output);')
        cell.complete(output)
        return cell

    def direct(self, name, arguments, output):
        """A call that the model makes itself."""
        self.tell("function_call_output", self.ask("function_call", name=name, arguments=json.dumps(arguments)), output)

    def command(self, command, output="", exit_code=0, took_ms=1):
        if self.paginated:
            fields = {"command": ["/bin/bash", "-c", command], "aggregated_output": output, "exit_code": exit_code}
            self._completed("CommandExecution", took_ms, status="failed" if exit_code else "completed", **fields)

    def mcp(self, server, tool, arguments, result, took_ms=1):
        invocation = {"server": server, "tool": tool, "arguments": arguments}
        if self.paginated:
            self._completed("McpToolCall", took_ms, status="completed", result=result, **invocation)
        else:
            fields = {"invocation": invocation, "duration": _duration(took_ms), "result": {"Ok": result}}
            self.event("mcp_tool_call_end", call_id=self._record_id(), **fields)

    def patch(self, changes):
        if self.paginated:
            self._completed("FileChange", 1, status="completed", changes=changes)
        else:
            self.event("patch_apply_end", call_id=self._record_id(), success=True, changes=changes)

    def restart(self):
        """A new process, of which the file says nothing but that its cells count from 1."""
        self.cells = 0

    def inherit(self, parent):
        """Copy a parent's lines, as a legacy fork does."""
        self.lines += [line | {"timestamp": _time(self.at_ms)} for line in parent.lines]
        self.calls, self._responses = parent.calls, parent._responses
        self.pause(20)

    def pause(self, milliseconds):
        self.at_ms += milliseconds

    def data(self):
        text = "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in self.lines)
        return text.encode("utf-8", "backslashreplace")  # a lone surrogate becomes its JSON escape

    def write(self, compressed=False):
        """Write all that has happened so far, and return the file."""
        path = self.path.with_suffix(".jsonl.zst") if compressed else self.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(zstd.compress(self.data()) if compressed else self.data())
        return path

    def line(self, kind, payload):
        self.at_ms += 1
        ordinal = {"ordinal": len(self.lines)} if self.paginated else {}
        self.lines.append({"timestamp": _time(self.at_ms), **ordinal, "type": kind, "payload": payload})

    def event(self, kind, **fields):
        self.line("event_msg", {"type": kind, **fields})

    def item(self, kind, **fields):
        self.line("response_item", {"type": kind, **fields})

    def ask(self, kind, **fields):
        """The model makes a call. Returns its id."""
        self.calls += 1
        self._respond(kind, call_id=f"call_{self.calls}", **fields)
        return f"call_{self.calls}"

    def tell(self, kind, call_id, output):
        self.item(kind, call_id=call_id, output=output)
        self._count()

    def _respond(self, kind, **fields):
        self.item("reasoning", summary=[])
        self.item(kind, **fields)
        if self.paginated and not self._uncounted:
            self.line("token_usage_record", {"usage": _usage(1)})
        self._uncounted = 1

    def _count(self):
        self._responses, self._uncounted = self._responses + self._uncounted, 0
        self.event("token_count", info={"total_token_usage": _usage(self._responses), "last_token_usage": _usage(1)})

    def _record_id(self):
        self._records += 1
        return f"exec-{self._records}"

    def _completed(self, kind, took_ms, **fields):
        item = {"type": kind, "id": self._record_id(), **fields, "duration": _duration(took_ms)}
        self.event("item_completed", item=item, started_at_ms=self.at_ms + 1 - took_ms, completed_at_ms=self.at_ms + 1)


class Cell:
    """Each of `running`, `complete`, `fail`, `terminate` and `abort` answers the `exec`, or else a new `wait`."""

    def __init__(self, rollout, call_id):
        rollout.cells += 1
        self.rollout, self.call_id, self.id = rollout, call_id, str(rollout.cells)
        self._answered = False

    def notify(self, text):
        self.rollout.item("custom_tool_call_output", call_id=self.call_id, name="exec", output=text)

    def running(self, *texts):
        self._answer(f"running with cell ID {self.id}", texts)

    def complete(self, *texts):
        self._answer("completed", texts)

    def fail(self, error, *texts):
        self._answer("failed", [*texts, f"Script error:\n{error}"])

    def terminate(self, *texts):
        self._answer("terminated", texts)

    def abort(self):
        self.tell("aborted by user after 1.0s")

    def tell(self, output):
        if self._answered:
            wait = self.rollout.ask("function_call", name="wait", arguments=json.dumps({"cell_id": self.id}))
            self.rollout.tell("function_call_output", wait, output)
        else:
            self.rollout.tell("custom_tool_call_output", self.call_id, output)
        self._answered = True

    def _answer(self, state, texts):
        header = f"Script {state}\nWall time 0.1 seconds\nOutput:\n"
        texts = [text for text in texts if text]
        self.tell(_items([header, *texts]) if texts else header)


def _time(at_ms):
    return datetime.fromtimestamp(at_ms / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _items(texts):
    return [{"type": "input_text", "text": text} for text in texts]


def _duration(milliseconds):
    return {"secs": milliseconds // 1000, "nanos": milliseconds % 1000 * 1_000_000}


def _usage(responses):
    return {"input_tokens": 100 * responses, "cached_input_tokens": 40 * responses, "output_tokens": 10 * responses}


PATCH = "*** Begin Patch\n*** Update File: Makefile\n@@\n-all: 한글.o\n+all: main.o\n*** End Patch"
CHANGES = {"/project/Makefile": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-all: 한글.o\n+all: main.o\n"}}


def story(folder, paginated=False, **options):
    """A rollout with a little of everything: a command, MCP, a yield, polls, patches, a direct call and a failure."""
    rollout = Rollout(folder, paginated, **options)
    rollout.user("Why does the build fail?")
    rollout.shell("make", "no rule for 한글.o")
    cell = rollout.exec(
        'text("asking");\nnotify("slow");\nconst found = await tools.mcp__tracker__search({q: "no rule"});\n'
        'store("issue", found.structuredContent.id);\ntext(load("issue"));'
    )
    cell.running("asking")
    cell.notify("slow")
    rollout.mcp("tracker", "search", {"q": "no rule"}, {"content": [], "structuredContent": {"id": 7}})
    cell.complete("7")
    for _ in range(3):
        rollout.poll(4242)
    rollout.exec('await tools.apply_patch("fix 7");').fail("apply_patch verification failed: invalid patch")
    cell = rollout.exec(f"const patch = {json.dumps(PATCH)};\ntext(await tools.apply_patch(patch));")
    rollout.patch(CHANGES)
    cell.complete("{}")
    rollout.direct("exec_command", {"cmd": "make"}, "Wall time: 0.1 seconds\nProcess exited with code 0\nOutput:\nok\n")
    rollout.say("Issue 7 describes it.")
    return rollout
