"""`inspector host`, recording everything, beside Codex's own host, which records nothing.

The two take turns, in alternating order. A time runs from sending a script to the end of its answer, and includes
the client's own work. Every trial has fresh values, and every argument and output is checked.
"""

import contextlib
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.serve.host import host_pb2
from inspector.serve.host.messages import FUNCTION, classes_of
from tests.agents.host_client import told
from tests.agents.rig import INSPECTOR, NEWEST, UNSHARE, codex
from tests.benchmarks.light_client import Connection

SECONDS, CALLS, TURNS = 60, 1000, 10**8
TOOLS = [
    {"name": name, "tool_name": {"name": name}, "kind": FUNCTION, "description": "Six hundred letters. " * 29}
    for name in ["probe", *(f"idle_{number}" for number in range(9))]
]


class Trial(NamedTuple):
    source: str
    texts: list[str]
    calls: tuple = ()  # each argument with its result, in order


def noise(lines, width):
    digits = random.randbytes(lines * width // 2).hex()
    return [digits[start : start + width] for start in range(0, len(digits), width)]


def empty():
    return Trial(f"/* {uuid.uuid4()} */", [])


def typical():
    command, output = f"cat {uuid.uuid4()}", "ü\n".join(noise(40, 48))
    source = f"const result = await tools.probe({{cmd: {json.dumps(command)}}});\ntext(result.output);"
    return Trial(source, [output], [({"cmd": command}, {"exit_code": 0, "output": output})])


def large():
    output, start = "\n".join(noise(100_000, 99)), random.randrange(9_000_000)
    source = f"const {{output}} = await tools.probe({{}}); text(output.length); text(output.substr({start}, 50));"
    return Trial(source, [str(len(output)), output[start : start + 50]], [({}, {"output": output})])


def loop():
    first = random.getrandbits(30)
    # TURNS times x → 33x + 7 is a geometric series.
    power = pow(33, TURNS, 32 << 32)
    last = (first * power + 7 * (power - 1) // 32) % 2**32
    source = f"let x = {first}; for (let i = 0; i < {TURNS}; i++) x = (Math.imul(x, 33) + 7) | 0; text(x >>> 0);"
    return Trial(source, [str(last)])


def sequential():
    chain = [{"n": random.getrandbits(30)} for _ in range(CALLS + 1)]
    source = f"let n = {chain[0]['n']}; for (let i = 0; i < {CALLS}; i++) ({{n}} = await tools.probe({{n}})); text(n);"
    return Trial(source, [str(chain[-1]["n"])], list(pairwise(chain)))


def parallel():
    numbers = [random.randrange(1000) for _ in range(CALLS)]
    source = f"""const results = await Promise.all([...Array({CALLS}).keys()].map(i => tools.probe({{i}})));
        text(results.reduce((sum, {{n}}, i) => sum + n * i, 0));"""
    total = sum(number * index for index, number in enumerate(numbers))
    return Trial(source, [str(total)], [({"i": index}, {"n": number}) for index, number in enumerate(numbers)])


# The trial, how many of it a round has, the pause after each (as a model would make), and the target.
CASES = {
    "Empty cell": (empty, 5, 0.05, 1.0),
    "Typical cell": (typical, 5, 0.05, 1.3),
    "10 MB result": (large, 2, 0.15, 1.7),
    "CPU loop": (loop, 1, 0.05, 1.3),
    "1,000 sequential calls": (sequential, 1, 0.05, 6.2),
    "1,000 parallel calls": (parallel, 1, 0.05, 5.4),
}


class Host(contextlib.ExitStack):
    def start(self, *command):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            address = spare.getsockname()
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        process = self.enter_context(
            subprocess.Popen([*command, "--listen", f"grpc://127.0.0.1:{address[1]}"], **quiet)
        )
        self.callback(process.terminate)
        while (connected := self.enter_context(socket.socket())).connect_ex(address):
            assert process.poll() is None, f"{command} did not start."
            time.sleep(0.2)
        connected.settimeout(60)
        self._connection, self.cells = Connection(connected), 0
        self._events = self._ask("OpenSession", max_pending_delegate_calls=4096)
        self._session = self._next("SessionEvent", self._events).opened.session_id
        self._calls = self._ask("SubscribeToToolCalls", session_id=self._session)
        self.time(empty())  # by its end, the subscription is in place

    def time(self, trial):
        results = [{"output_json": json.dumps(result, ensure_ascii=False).encode()} for _, result in trial.calls]
        names = {"session_id": self._session, "execution_id": str(uuid.uuid4()), "tool_call_id": uuid.uuid4().hex}
        calls, receipts, began = [], [], time.perf_counter()
        answer = self._ask("Execute", source=trial.source, enabled_tools=TOOLS, **names)
        for result in results:
            calls.append(call := self._next("ToolCall", self._calls))
            fields = {"session_id": self._session, "invocation_id": call.invocation_id, "succeeded": result}
            receipts.append(self._ask("CompleteToolCall", **fields))
        _, ended = (self._next("ExecuteEvent", answer) for _ in range(2))
        self._connection.finish(answer)
        seconds = time.perf_counter() - began
        assert told(ended.outcome) == ("completed", trial.texts), ended.outcome
        assert [json.loads(call.input_json) for call in calls] == [argument for argument, _ in trial.calls]
        for receipt in receipts:
            self._next("Empty", receipt)
            self._connection.finish(receipt)
        assert self._next("SessionEvent", self._events).cell_closed.cell_id == ended.outcome.cell_id
        self.cells += 1
        return seconds

    def _ask(self, method, **fields):
        request, _ = classes_of(method)
        message = request(**fields).SerializeToString()
        return self._connection.request(f"/codex.code_mode.v1.CodeModeHost/{method}", message)

    def _next(self, kind, stream):
        return getattr(host_pb2, kind).FromString(self._connection.receive(stream))


def measure(hosts):
    times = {(name, host): [] for name in CASES for host in hosts}
    for host in hosts * 3:
        host.time(typical())
    order, stop_at = hosts, time.monotonic() + SECONDS
    while time.monotonic() < stop_at:
        order = order[::-1]
        for name, (make_trial, repeats, pause, _) in CASES.items():
            for host in order:
                for _ in range(repeats):
                    times[name, host].append(host.time(make_trial()))
                    time.sleep(pause)
    return times


def main():
    if "--isolated" not in sys.argv:  # where no network but loopback exists
        script = 'ip link set lo up && exec "$0" -m tests.benchmarks.host --isolated'
        sys.exit(subprocess.call([*UNSHARE, "sh", "-c", script, sys.executable]))
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(INSPECTOR_HOME=home, CODEX_HOME=home)
        with Host() as ours, Host() as theirs:
            ours.start(*INSPECTOR, "host")
            theirs.start(Path(codex(NEWEST)).with_name("codex-code-mode-host"))
            times = measure([ours, theirs])
        with contextlib.closing(Database(Path(home))) as database:
            assert [session.cell_count for session in Reader(database).sessions()] == [ours.cells]
    print(f"{'Medians':24}{'ours':>11}{'Codex':>11}{'ratio':>7}{'target':>8}{'samples':>9}")
    for name, (*_, target) in CASES.items():
        mine, its = (1000 * statistics.median(times[name, host]) for host in (ours, theirs))
        print(f"{name:24}{mine:8.1f} ms{its:8.1f} ms{mine / its:7.2f}{target:8}{len(times[name, ours]):9}")


if __name__ == "__main__":
    main()
