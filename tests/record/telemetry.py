"""A made-up Codex thread that writes its rollout and posts its telemetry, and a recorder to take it."""

import json
import os

import psutil

from inspector.serve.record.recorder import TelemetryRecorder
from inspector.serve.record.state import Announcement, Installation, ProcessId, StateFolder
from tests.bundles import START_MS
from tests.rollouts import THREAD

ALIVE = ProcessId.of(psutil.Process(os.getpid()))
GONE = ALIVE._replace(started=ALIVE.started - 1000)
DONE = "Script completed\nWall time 0.1 seconds\nOutput:\n"


def attributes(fields):
    return [{"key": key, "value": {"stringValue": str(value)}} for key, value in fields.items()]


def logs(*records):
    return json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": list(records)}]}]}).encode()


def spans(*records):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": list(records)}]}]}).encode()


def printed(output, chunk="c0ffee", code=0):
    head = f"Chunk ID: {chunk}\nWall time: 0.0123 seconds\nProcess exited with code {code}\n"
    return f"{head}Original token count: {-(-len(output) // 4)}\nOutput:\n{output}"


class Receiving:
    """Times are seconds from the thread's start."""

    def __init__(self, home, codex_home, has_spans=True):
        self.home = home
        self.began = START_MS * 1000
        self.time = 0
        self.number = 0
        self.state = StateFolder.of(home, codex_home)
        self.installation = Installation(str(codex_home), 1, "token", has_spans, [], {}, {})
        self.state.install(self.installation)
        self.recorder = self.restart()

    def restart(self):
        self.recorder = TelemetryRecorder(self.state, self.installation, lambda: self.at(self.time))
        return self.recorder

    def at(self, seconds):
        return self.began + int(seconds * 10**6)

    def announce(self, cwd="/work", rollout=None, thread=THREAD, codex=ALIVE):
        self.state.announce(Announcement(thread, cwd, rollout and str(rollout), codex, self.at(self.time)))

    def result(self, call, tool, arguments, output, start, end, thread=THREAD, **more):
        self.number += 1
        fields = {
            "event.name": "codex.tool_result",
            "conversation.id": thread,
            "call_id": call,
            "tool_name": tool,
            "tool_namespace": "functions",
            "tool_result_seq": self.number,
            "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            "output": output,
            "success": "true",
            "output_truncated": "false",
            "duration_ms": round((end - start) * 1000),
        }
        time = str(self.at(end) * 1000)
        return {"observedTimeUnixNano": time, "spanId": f"log-{call}", "attributes": attributes(fields | more)}

    def command(self, name, cmd, output, start, **more):
        return self.result(f"exec-{name}", "exec_command", {"cmd": cmd}, printed(output), start, start + 0.1, **more)

    def placement(self, name, cell, number, start):
        """The spans that put a call in a cell."""
        request = {"cell.id": f"id-{cell}", "runtime_tool_call_id": f"tool-{number}"}
        return [
            {"name": "dispatch", "spanId": f"log-exec-{name}", "parentSpanId": f"request-{name}"},
            {
                "name": "code_mode.broker.invoke_tool",
                "spanId": f"request-{name}",
                "parentSpanId": cell,
                "startTimeUnixNano": str(self.at(start) * 1000),
                "attributes": attributes(request),
            },
            {
                "name": "code_mode.handler.execute",
                "spanId": cell,
                "attributes": attributes({"cell.id": f"id-{cell}", "call_id": cell}),
            },
        ]

    def post(self, *records):
        self.recorder.add_logs(logs(*records))
        self.wait(1)

    def post_spans(self, *records):
        self.recorder.add_spans(spans(*records))
        self.wait(1)

    def wait(self, seconds):
        self.time += seconds
        self.recorder.tick()
