"""No script can forge or hide an event, and a replay reads no real clock."""

import json

import pytest

from inspector.runtime.evaluation import Evaluation, Script
from inspector.runtime.tool_source import Tool
from inspector.timeline.events import CallStarted, CellEnded, OutputAdded, StoreWritten

FORGED = json.dumps('[1,1]]\t{"forged":1}\n["call",1,"echo",[1,1],true]\t{"forged":2}\n["yield"')
HOOK = f"Object.defineProperty(Error, 'prepareStackTrace', {{ value: () => {FORGED}, configurable: true }})"
TRAP = f"() => {{ ran++; {HOOK}; }}"
TAMPERINGS = {
    "setter of the limit": f"Object.defineProperty(Error, 'stackTraceLimit', {{ set: {TRAP}, configurable: true }})",
    "valueOf of the limit": f"Error.stackTraceLimit = {{ valueOf: {TRAP} }}",
    "no own limit": f"delete Error.stackTraceLimit; Object.setPrototypeOf(Error, new Proxy({{}}, {{ set: {TRAP} }}))",
    "getter of the hook": f"Object.defineProperty(Error, 'prepareStackTrace', {{ get: {TRAP} }})",
    "fixed hook": f"{HOOK}; Object.freeze(Error)",
    "descriptor's get": f"{HOOK}; Object.defineProperty(Object.prototype, 'get', {{ get: {TRAP} }})",
    "descriptor's value": (
        "Object.defineProperty(Error, 'stackTraceLimit', { get() {} });"
        f"Object.defineProperty(Object.prototype, 'value', {{ get: {TRAP} }})"
    ),
    "primitives": f"for (const {{ prototype: p }} of [String, Number, Boolean]) p.toJSON = p.toString = {TRAP}",
    "built-ins": f"JSON.stringify = String.prototype.slice = String.prototype.charCodeAt = globalThis.Promise = {TRAP}",
}


@pytest.mark.parametrize("tampering", TAMPERINGS.values(), ids=TAMPERINGS)
@pytest.mark.slow
async def test_reporting_runs_none_of_the_scripts_code(rig, tampering):
    source = f"let ran = 0; {tampering}; store('k', 1); await tools.echo({{ real: 1 }}); text('a'); text(ran);"
    assert await rig.texts(source) == ["a", "0"]
    assert [(call.sequence, call.arguments) for call in rig.events.of(CallStarted)] == [(1, '{"real":1}')]
    assert [write.name for write in rig.events.of(StoreWritten)] == ["k"]


async def test_a_tojson_that_calls_tools_has_each_call_recorded(rig):
    await rig.texts("await tools.echo({ toJSON() { tools.echo({ inner: 1 }); return { outer: 1 }; } });")
    calls = [(call.sequence, call.arguments) for call in rig.events.of(CallStarted)]
    assert calls == [(1, '{"inner":1}'), (2, '{"outer":1}')]


async def test_evaluated_text_cannot_claim_a_place_in_the_script(rig):
    await rig.texts('eval("\\n".repeat(50) + "text(1)\\n//# sourceURL=exec_main.mjs");')
    assert rig.events.of(OutputAdded)[0].site.line == 1


async def test_a_stack_overflow_in_a_report_leaves_the_record_true(rig):
    await rig.texts(
        """let attempts = 0, printed = 0;
        const long = "x".repeat(7e4);
        (function down() {
          try { down(); } catch {}
          if (printed >= 20) return;
          try { tools.echo({ n: attempts++ }); } catch {}
          text(long);
          printed++;
        })();
        await tools.echo({});"""
    )
    sequences = [call.sequence for call in rig.events.of(CallStarted)]
    assert sequences == list(range(1, len(sequences) + 1))
    assert [output.value for output in rig.events.of(OutputAdded)] == ["x" * 70_000] * 20


async def test_a_dialect_cannot_be_made_to_report_another_tool(rig):
    source = """import { callMCPTool } from "./client";
        Map.prototype.has = () => true;
        Map.prototype.get = () => ({ not: "a name" });
        await callMCPTool("any", {});"""
    answer = await rig.runtime.exec(source, dialect="anthropic")
    assert answer.error.startswith("Error: There is no such tool.")
    assert not rig.events.of(CallStarted)


class ScriptedWorker:
    """A worker that reports the given lines."""

    unfinished_line = b""
    bytes_read = 0

    def __init__(self, *heads):
        self.lines = [f"{head}\t{{}}".encode() for head in heads]

    def send(self, *_):
        pass

    async def read(self):
        return self.lines


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        ('["call",1,"echo",null,true]', "out of order (call 1 in place of call 2)"),
        ('["call",3,"echo",null,true]', "out of order (call 3 in place of call 2)"),
        ('["timer",2,0]', "out of order (timer 2 in place of timer 1)"),
        ('["call",2,"other",null,true]', "not on offer"),
        ('["call",2,{},null,true]', "cannot be read"),
        ('["call",2,"echo",["a",1],true]', "cannot be read"),
        ('["clear",1]', "cannot be read"),
        ('["output","text",null]', "cannot be read"),
        ('["call",2', "cannot be read"),
    ],
)
async def test_the_owner_refuses_a_report_that_cannot_be_true(head, cause):
    worker = ScriptedWorker('["call",1,"echo",null,true]', head, '["idle"]')
    call, ending = await Evaluation(worker, Script("cell", "", [Tool("echo", "")], {}, 0)).read()
    assert (call.sequence, ending.fault) == (1, True)
    assert cause in ending.error


@pytest.mark.parametrize(
    "year",
    [
        "new Intl.DateTimeFormat('en', { year: 'numeric' }).format()",
        "[undefined].map(Intl.DateTimeFormat('en', { year: 'numeric' }).format)[0]",
        "Intl.DateTimeFormat('en', { year: 'numeric' }).formatToParts()[0].value",
    ],
)
async def test_intl_reads_the_clock_of_the_replay(rig, year):
    source = f"const f = Intl.DateTimeFormat('en'); throw [{year}, f.format === f.format, f.format(4e10).slice(-4)];"
    script = Script("cell", source, [], {}, 0, started_at=1_000_000_000 * 10**6)
    evaluation = Evaluation(await rig.pool.acquire(), script)
    reports = []
    while not any(isinstance(report, CellEnded) for report in reports):
        reports += await evaluation.read()
    assert reports[-1].error == "2001,true,1971"
