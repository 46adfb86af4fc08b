import pytest

from inspector.errors import InspectorError
from inspector.timeline.breakpoints import Breakpoint, Breakpoints, Trigger
from inspector.timeline.debugging import Motion, Phase
from inspector.timeline.records import Kind
from inspector.workbench.control import Stop
from inspector.workbench.control import debugging as c
from tests.bundles import Bundle
from tests.debugger.stepping import marked
from tests.support import configure_fixture_server, until


class Recorded:
    def __init__(self, bench, session, number=0):
        self.bench, self.session = bench, session
        self.cell = bench.reader.recording(session).cells[number]

    async def start(self, entry=None):
        self.id = await self.bench.send(c.DebugRecorded(self.session, self.cell.entry.key, entry and entry.id))
        return await self.settled()

    async def settled(self):
        self.state = await until(
            lambda: next((one for one in self.bench.state().debuggers if one.phase != Phase.RUNNING), None)
        )
        return marked(self.cell.source, self.state.frames[0].span) if self.state.frames else None

    async def go(self, motion):
        await self.bench.send(c.Move(None, self.id, Motion(motion)))
        return await self.settled()

    async def value(self, expression):
        return (await self.bench.send(c.Evaluate(None, self.id, 0, expression)))[0].text


async def test_debug_from_each_event_calls_no_tool(bench, home):
    real_calls = configure_fixture_server(home)
    source = """// @exec: {"max_output_tokens": 100}
for (let i = 0; i < 2; i++) { await tools.mcp__fx__echo({i}); store("k", load("k") + i); text("same"); notify("n"); }"""
    debug = Recorded(bench, await bench.run("store('k', 10)", source), 1)
    seen = []
    for entry in debug.cell.children:
        if entry.kind in (Kind.CALL, Kind.STORE_READ, Kind.STORE_WRITE, Kind.OUTPUT, Kind.NOTIFICATION):
            seen.append((await debug.start(entry), await debug.value("[i, load('k')].join()")))
    once = ["tools.mcp__fx__echo({i})", 'load("k")', 'store("k", load("k") + i)', 'text("same")', 'notify("n")']
    assert seen == list(zip(once * 2, ['"0,10"'] * 5 + ['"1,10"'] * 2 + ['"1,11"'] * 3, strict=True))

    await bench.send(c.SetBreakpoints(Breakpoints((Breakpoint(Trigger.RESULT, 'tool:echo "i"'),))))
    assert await debug.go("reverse") == once[0]
    assert await debug.value("i") == "1"
    assert await debug.go("continue") is None
    assert debug.state.headline == "The script completed"
    assert len(real_calls()) == 2


async def test_a_stopped_cell_ends_where_its_recording_does(bench):
    session = await bench.run()
    running = bench.start(session, "text(1); await new Promise(done => setTimeout(done, 1e6)); text(2);")
    await until(lambda: bench.reader.entries(session, [Kind.OUTPUT]))
    await bench.send(Stop(session))
    await running
    debug = Recorded(bench, session)
    await debug.start()
    assert await debug.go("continue") is None
    assert debug.state.headline == "The recording goes no further"
    assert await debug.go("back") == "setTimeout(done, 1e6)"


async def test_a_replay_that_diverges_says_so_and_shows_nothing_made_up(bench, tmp_path):
    bundle = Bundle(tmp_path)
    bundle.exec("const a = 1; const b = Math.random(); const c = 3; text(b);").complete("0.25")
    debug = Recorded(bench, bench.load(bundle))
    assert await debug.start() == "const a = 1;"
    assert "diverges" in debug.state.notes[0]
    assert "Math.random" in debug.state.notes[0]
    assert [await debug.go("over"), await debug.go("over")] == ["const b = Math.random();", None]
    assert debug.state.headline == "From here on the replay is not what was recorded"
    with pytest.raises(InspectorError, match="does not get as far"):
        await debug.start(debug.cell.of(Kind.OUTPUT)[0])


async def test_a_script_that_never_compiled_says_why(bench):
    debug = Recorded(bench, await bench.run("const = 1;"))
    assert await debug.start() is None
    assert "SyntaxError" in debug.state.headline
    assert not debug.state.can_go_back
