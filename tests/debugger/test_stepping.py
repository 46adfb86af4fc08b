import asyncio
import random

import pytest

from inspector.runtime.session import Options, Runtime
from inspector.timeline.breakpoints import Breakpoint, Trigger
from tests.debugger.stepping import Hooking, Tools, breakpoint_on, marked
from tests.support import Events

pytestmark = pytest.mark.asyncio(loop_scope="module")

ONE_LINE = (
    'const 이름 = "😀"; function twice(n) { const d = n * 2; return d; } '
    "const r = await tools.echo({n: 1}); const list = [1, 2].map(x => twice(x)); if (r.n) text(list); else text(0);"
)


async def test_into_marks_each_statement_of_one_line(stepper):
    seen = [await stepper.start(ONE_LINE)]
    while seen[-1]:
        seen.append(await stepper.go("into"))
    assert seen == [
        'const 이름 = "😀";',
        "const r = await tools.echo({n: 1});",
        "const list = [1, 2].map(x => twice(x));",
        *["twice(x)", "const d = n * 2;", "return d;"] * 2,
        "if (r.n)",
        "text(list);",
        None,
    ]
    assert stepper.state.headline == "The script completed"
    assert await stepper.walk("back", "back") == ["text(list);", "if (r.n)"]
    assert len(stepper.tools.called) == 1


async def test_over_out_to_call_and_to_cursor(stepper):
    await stepper.start(ONE_LINE)
    assert await stepper.go("to-call") == "tools.echo({n: 1})"
    assert stepper.tools.called == []
    assert await stepper.walk("over", "over") == ["const list = [1, 2].map(x => twice(x));", "if (r.n)"]
    assert await stepper.go("reverse") == 'const 이름 = "😀";'
    assert await stepper.go("to-cursor", "return d") == "return d;"
    assert stepper.state.behind == 4
    assert await stepper.walk("out", "into") == ["if (r.n)", "text(list);"]
    assert await stepper.finish() == ["[2,4]"]


async def test_over_stays_in_one_call_of_an_async_function(stepper):
    source = """await Promise.all([60, 1].map(async (ms) => {
      const r = await tools.echo({ms});
      text(r.ms);
    }));
    text("end");"""
    await stepper.start(source)
    assert await stepper.walk("into", "over") == ["const r = await tools.echo({ms});", "text(r.ms);"]
    assert (await stepper.variables())["ms"] == "60"
    assert await stepper.go("over") == 'text("end");'


async def test_the_stack_has_each_frame_with_its_own_variables(stepper):
    source = """const top = "t";
    function fib(n) { if (n < 2) return n; const mine = n; return fib(n - 1) + fib(n - 2); }
    const work = async (job) => { show(await tools.echo({ms: job})); };
    function show(got) { text(fib(3) + got.ms); }
    await Promise.all([work(40), work(1)]);"""
    await stepper.start(source, breakpoint_on(source, "return n", "n === 0"))
    frames = stepper.state.frames
    assert [frame.function for frame in frames] == ["fib", "fib", "fib", "show", "work", "(script)"]
    assert [marked(source, frame.span) for frame in frames[1:4]] == ["fib(n - 2)", "fib(n - 1)", "fib(3)"]
    assert [await stepper.value("n", frame) for frame in range(3)] == ["0", "2", "3"]
    assert await stepper.value("job", 4) == "1"
    scopes = await stepper.debugger.variables(0)
    assert [(scope.scope, [value.name for value in scope.values]) for scope in scopes] == [
        ("Local", ["n", "mine"]),
        ("Script", ["top", "fib", "work", "show"]),
    ]
    assert (await stepper.variables())["mine"] == "not set yet"
    assert stepper.state.calls == [("echo", '{"ms":40}')]


@pytest.mark.parametrize("motions", [[], ["back"]], ids=["live", "replayed"])
async def test_a_cancelled_request_does_not_answer_the_next(stepper, motions):
    source = "const outer = 'o'; function f(inner) { text(1); debugger; } f('i');"
    await stepper.start(source, on_debugger=True)
    await stepper.walk(*motions)
    for turns in range(1, 6):
        abandoned = asyncio.create_task(stepper.value("inner"))
        for _ in range(turns):
            await asyncio.sleep(0)
        abandoned.cancel()
        assert await stepper.variables(1) == {"outer": '"o"', "f": "function f()"}


LONG_BODY = "const a = '😀';" + "text(a);" * 40
QUOTED = [
    "Symbol.keyFor(() => 1)",
    "new (class extends (function* () {}) {})",
    "Map.prototype.get.call({f(){}}.f)",
    "Symbol.keyFor(class { static m() { return 1; } }.m)",
    "Symbol.keyFor(class A { m() { return 1; } })",
    f"Symbol.keyFor(async function long() {{ {LONG_BODY} }})",
    "(() => null)()()",
    "(function () { let a; a = 1; /* three */ return a; })()()",
    "(async () => {})()()",
]


@pytest.mark.parametrize(
    "use",
    [
        "%s;",
        "try { %s; } catch ({message, stack}) { text(message); text(stack); }",
        "await (async () => %s)().catch((error) => text(error.message));",
    ],
    ids=["uncaught", "caught", "rejected"],
)
async def test_hooks_do_not_show_in_error_messages(pool, use):
    async def outcome(source, overseer):
        answer = await Runtime(pool, Tools(), Events(), Options(), overseer=overseer).exec(source)
        return answer.error, answer.output

    hooking = Hooking()
    for expression in QUOTED:
        plain = await outcome(use % expression, None)
        assert any(plain)
        assert await outcome(use % expression, hooking) == plain
    assert hooking.unhooked == []


async def test_values_open_lazily_and_run_no_code_in_the_live_cell(stepper):
    source = """let reads = 0;
    const map = new Map([["a", {b: [1, 2]}], [{k: 1}, 2n]]), set = new Set(["x"]), date = new Date(0);
    const error = new TypeError("bad"), long = Array.from({length: 250}, (_, i) => i);
    const lazy = { get it() { return ++reads; } }, proxy = new Proxy({}, { ownKeys() { reads++; return []; } });
    store("key", {deep: [true]});
    debugger;
    text(reads);"""
    await stepper.start(source, on_debugger=True)
    assert await stepper.variables() == {
        "reads": "0",
        "map": 'Map(2) {"a": {…}, 1: {…}}',
        "set": 'Set(1) ["x"]',
        "date": "Date 1970-01-01T00:00:00.000Z",
        "error": "TypeError: bad",
        "long": "Array(250) [0, 1, 2, 3, 4, …]",
        "lazy": "{it: (getter)}",
        "proxy": "Proxy",
    }
    assert await stepper.members("map", 0, 0) == {"0": "1", "1": "2"}
    assert await stepper.members("map", 1) == {"key": "{k: 1}", "value": "2n"}
    assert "exec_main.mjs:3:19" in (await stepper.members("error"))["stack"]
    assert list(await stepper.members("long", start=200)) == [str(index) for index in range(200, 250)]
    assert await stepper.members(None) == {"key": "{deep: Array(1)}"}
    assert [await stepper.value("lazy.it"), await stepper.value("lazy.it")] == ["1", "1"]
    assert await stepper.members("proxy") == {}
    assert await stepper.finish() == ["0"]


async def test_no_expression_can_hang_call_or_change_the_run(stepper, monkeypatch):
    monkeypatch.setattr("inspector.debugger.stepping.debugger.EXPRESSION_SECONDS", 1)
    source = "const list = [1], sum = (a, b) => a + b; store('k', 5); debugger; text([list, load('k')]);"
    await stepper.start(source, on_debugger=True)
    assert await stepper.value("while (true) {}") == "Stopped after 1 seconds."
    assert await stepper.value("tools.echo({})") == "Error: An expression in the debugger cannot call a tool."
    assert await stepper.value("missing.x") == "ReferenceError: missing is not defined"
    assert await stepper.value("list.push(2), store('k', 6), text('no'), list") == "Array(2) [1, 2]"
    assert await stepper.value("{total: sum(load('k'), 1)}") == "{total: 6}"
    assert (await stepper.value("1 +")).startswith("SyntaxError")
    assert await stepper.value("exit()") == "Error: An expression in the debugger cannot end the script."
    assert await stepper.finish() == ["[[1],5]"]
    assert stepper.tools.called == []


async def test_breakpoints_forwards_and_in_reverse(stepper):
    source = "let sum = 0;\nfor (let i = 0; i < 1000; i++) {\n  sum += i;\n}\nstore('sum', sum);\nload('other');"
    await stepper.start(source, breakpoint_on(source, "sum += i", "i % 400 === 1"), Breakpoint(Trigger.STORE, "sum"))
    seen = [await stepper.value("i")]
    for motion in ("continue", "continue", "reverse", "reverse", "continue", "continue"):
        await stepper.go(motion)
        seen.append(await stepper.value("i"))
    assert seen == ["1", "401", "801", "401", "1", "401", "801"]
    assert await stepper.go("continue") == "store('sum', sum)"
    assert stepper.state.headline == 'Paused after storing "sum"'
    assert await stepper.go("continue") is None
    assert await stepper.go("reverse") == "store('sum', sum)"


async def test_a_condition_that_would_run_the_scripts_code_pauses_instead(stepper):
    source = "let reads = 0; const o = { get x() { return reads++; } }; text(reads);"
    await stepper.start(source, breakpoint_on(source, "text(", "o.x > 5"))
    assert "condition threw" in stepper.state.headline
    assert await stepper.finish() == ["0"]


@pytest.mark.parametrize(
    ("source", "cause", "variable"),
    [
        ("function f(v) { try { v.a.b; } finally { text(1); } } f({});", "v.a.b;", "{}"),
        ("const e = new Error('x'); function f(v) { throw e; } f(1);", "throw e;", "1"),
        ("async function f(v) { await tools.fail({}); } await f(2);", "tools.fail({})", "2"),
    ],
)
async def test_an_uncaught_error_is_shown_where_it_arose(stepper, source, cause, variable):
    assert await stepper.start(source, on_error=True) == cause
    assert await stepper.value("v") == variable
    assert not stepper.answer.done()
    assert await stepper.go("continue") is None
    assert (await stepper.answer).status == "failed"


@pytest.mark.parametrize("loop", ["while (true) {}", "for (;;);", "for (;;) await null;"])
async def test_an_endless_loop_can_be_paused(stepper, loop):
    await stepper.start(loop)
    stepper.debugger.move("continue")
    await asyncio.sleep(0.05)
    stepper.debugger.interrupt()
    assert await stepper.settled()
    steps = stepper.state.step
    await stepper.go("back")
    assert stepper.state.step == steps - 1


async def test_a_pause_decides_no_race(stepper):
    source = """const began = Date.now(), timeout = new Promise(done => setTimeout(() => done("timeout"), 1000));
    debugger;
    text(await Promise.race([timeout, tools.echo({ms: 1}).then(() => "quick")]));
    const slow = tools.echo({ms: 900}).then(() => "slow");
    const soon = new Promise(done => setTimeout(() => done("soon"), 1));
    debugger;
    text(await Promise.race([slow, soon]));
    text(Date.now() - began < 2000);"""
    await stepper.start(source, on_debugger=True)
    await asyncio.sleep(1.1)
    await stepper.go("continue")
    await asyncio.sleep(1.1)
    assert await stepper.finish() == ["quick", "soon", "true"]


async def test_a_script_that_our_parser_cannot_read_steps_by_call(stepper):
    source = "const using = 1; let a\n[a] = [await tools.echo({n: 1})]; text(await tools.echo({n: 2}));"
    assert "tools.echo({n: 1})" in await stepper.start(source)
    assert "parser cannot read it at line" in stepper.state.notes[0]
    assert await stepper.go("over") == "tools.echo({n: 2})"
    await stepper.go("back")
    assert stepper.state.headline == 'Paused before calling echo with {"n":1}'
    assert await stepper.finish() == ['{"n":2}']
    assert len(stepper.tools.called) == 2


def generated_script(rng):
    def statement(depth):
        pick = rng.choice
        simple = [
            "log.push(Math.random());",
            "log.push(Date.now());",
            f"log.push((await tools.echo({{ms: {rng.randrange(8)}, n: n++}})).n);",
            f"await new Promise(done => setTimeout(() => {{ log.push('timer' + n++); done(); }}, {rng.randrange(8)}));",
            "log.push([1, 2].map(x => x + n++).join());",
            "try { await tools.fail({}); } catch (error) { log.push(error); }",
            "store('n', n++); log.push(load('n'));",
        ]
        if not depth or rng.random() < 0.4:
            return pick(simple)
        one, other = (" ".join(statement(depth - 1) for _ in range(2)) for _ in range(2))
        racers = f"[(async () => {{ {one} }})(), (async () => {{ {other} }})()]"
        return pick(
            [
                f"await Promise.race({racers});",
                f"await Promise.all({racers});",
                f"if (Math.random() < 0.5) {{ {one} }} else {{ {other} }}",
                f"for (let i = 0; i < 2; i++) {{ {one} }}",
            ]
        )

    return "const log = []; let n = 0; " + " ".join(statement(2) for _ in range(4)) + " text(log);"


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
async def test_going_back_gives_the_earlier_state_and_repeats_no_call(stepper, seed):
    async def state():
        shown = stepper.state
        return shown.step, shown.frames, shown.calls, await stepper.members("log"), await stepper.members(None)

    rng = random.Random(seed)
    await stepper.start(generated_script(rng))
    await stepper.go("into")
    states, place = [await state()], 0
    for _ in range(4):
        for _ in range(rng.randrange(4, 14)):
            if not await stepper.go("into"):
                await stepper.go("back")
                break
            place += 1
            states[place:place] = [await state()] * (place == len(states))
            assert await state() == states[place]
        called = len(stepper.tools.called)
        for _ in range(min(rng.randrange(1, 5), place)):
            await stepper.go("back")
            place -= 1
            assert await state() == states[place]
        assert len(stepper.tools.called) == called
    await stepper.finish()
    assert len(set(stepper.tools.called)) == len(stepper.tools.called)
