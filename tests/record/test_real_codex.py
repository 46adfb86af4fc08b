"""`inspector record on` with the real Codex: each run must come out as its trace bundle does."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import pytest

from inspector.api import Inspector
from inspector.serve.record.state import StateFolder
from tests.agents.both_ways import _Screen
from tests.agents.rig import INSPECTOR, NEWEST, OLDER, AppServer, Rig, codex

pytestmark = pytest.mark.slow

MCP = f"""
[mcp_servers.ci]
command = {json.dumps(sys.executable)}
args = ["-c", "from inspector.tools.demo_server import main; main()", "ci"]
required = true
default_tools_approval_mode = "approve"
"""
EVERY_KIND = """
const sh = (cmd, more) => tools.exec_command({cmd, ...more});
const all = await Promise.all([sh("echo a; exit 3"), sh("seq 1 4000", {max_output_tokens: 100}), sh("echo b")]);
const shell = await sh("read x; echo $x", {tty: true, yield_time_ms: 250});
text(await tools.write_stdin({session_id: shell.session_id, chars: "hi\\n"}));
await tools.apply_patch("bad").catch(error => text(String(error)));
await tools.apply_patch("*** Begin Patch\\n*** Add File: a.txt\\n+x\\n*** End Patch");
if (all.length > 5) await tools.view_image({path: "never.png"});
text(all.map(one => one.exit_code)); store("first", all[0].output);
"""
PIPED = """const {output} = await tools.exec_command({cmd: "printf piped-value-%04d-and-more-text 451"});
await tools.exec_command({cmd: "echo " + output});"""
COUNTING = """for (let n = 0; n < 3; n++) await tools.exec_command({cmd: "sleep 0.1; echo " + n + NAME});"""


@pytest.fixture
async def rig(tmp_path):
    rig = Rig(tmp_path, tmp_path / "inspector")
    rig.inspector_home = tmp_path / "inspector"
    rig.traces = tmp_path / "traces"
    rig.environment["CODEX_ROLLOUT_TRACE_ROOT"] = str(rig.traces)
    yield rig
    await rig.close()
    for receiver in receivers(rig):
        os.kill(receiver.pid, signal.SIGKILL)


def receivers(rig):
    return [one for one in StateFolder.of(rig.inspector_home, rig.home).receivers() if one.is_alive()]


async def record(rig, *arguments):
    process = await rig.start(*INSPECTOR, "record", *arguments, "--json")
    output, errors = await process.communicate()
    assert process.returncode == 0, errors
    return json.loads(output)


async def switch_on(rig, version=NEWEST):
    status = await record(rig, "on", "--yes", "--codex", codex(version))
    assert (status["on"], status["problems"]) == (True, [])


async def app_server(rig):
    process = await rig.start(codex(NEWEST), "app-server", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    server = AppServer(process, rig)
    await server.call("initialize", clientInfo={"name": "test", "version": "1"})
    return server


async def until(condition):
    async with asyncio.timeout(90):
        while not condition():
            await asyncio.sleep(0.2)


def by_title(inspector):
    return {session["title"]: inspector.show(session["id"]) for session in inspector.sessions()}


def essence(session):
    """Without the wall times, which telemetry rounds."""

    def call(one):
        result = one["result"]
        if isinstance(result, dict) and "wall_time_seconds" in result:
            result = result | {"wall_time_seconds": round(result["wall_time_seconds"], 4)}
        return one["tool"], one["arguments"], result, one["error"], one["partial"], one["evidence"]

    return [(cell["source"], cell["status"], [call(one) for one in cell["calls"]]) for cell in session["cells"]]


async def same_as_bundle(rig):
    """Returns the recorded sessions, once the receiver has left."""
    await until(lambda: not receivers(rig))
    with Inspector(rig.inspector_home) as inspector, Inspector(rig.inspector_home.with_name("other")) as other:
        other.import_(rig.traces)
        recorded = by_title(inspector)
        traced = {title: one for title, one in by_title(other).items() if one["cells"]}  # not the thread for a title
        assert len(inspector.sessions()) == len(traced)
        assert {title: essence(one) for title, one in recorded.items()} == {t: essence(s) for t, s in traced.items()}
        assert [one["problems"] for one in recorded.values()] == [[]] * len(traced)
    return recorded


async def test_an_app_server_with_overlapping_cells_a_sub_agent_and_mcp(rig):
    rig.configure(MCP)
    before = (rig.home / "config.toml").read_bytes()
    await switch_on(rig)
    server = await app_server(rig)
    turn = await server.turn(await server.thread(), "Task one")
    await turn.exec(EVERY_KIND)
    await turn.exec('text((await tools.mcp__ci__list_runs({})).content.length + load("first"))')
    await turn.exec(PIPED)
    background = await turn.exec('const NAME = "a"; await yield_control();' + COUNTING)
    await turn.exec('const NAME = "b";' + COUNTING)
    await turn.wait({"cell_id": background.cell_id})
    spawning = turn.begin_exec(
        'const {agent_id} = await tools.multi_agent_v1__spawn_agent({message: "Task two"});\n'
        "await tools.multi_agent_v1__wait_agent({targets: [agent_id], timeout_ms: 60000});"
    )
    child = await rig.model.turn("Task two")
    await child.exec('await tools.exec_command({cmd: "echo child"}); throw new Error("no")')
    child.say()
    await turn.answer_to(spawning)
    turn.say()
    await server.ended(turn)
    assert (await record(rig, "status"))["receiving"]
    await server.close()

    sessions = await same_as_bundle(rig)
    assert sessions["Task two"]["parent"] == sessions["Task one"]["id"]
    with Inspector(rig.inspector_home) as inspector:
        assert {cell["replay"] for cell in inspector.replay(sessions["Task one"]["id"])["cells"]} == {"same"}
        assert any("piped-value-0451" in str(flow) for flow in inspector.flows(sessions["Task one"]["id"]))
    assert not (await record(rig, "off"))["on"]
    assert (rig.home / "config.toml").read_bytes() == before
    assert not (rig.home / ".env").exists()


@pytest.mark.parametrize("version", [NEWEST, OLDER])
async def test_codex_exec_behind_a_proxy(version, rig):
    """Nothing listens on the proxy's port, so what was sent there would be missing."""
    await switch_on(rig, version)
    rig.environment["HTTP_PROXY"] = "http://127.0.0.1:9"
    process = await rig.start(codex(version), "exec", "Task one")
    turn = await rig.model.turn("Task one")
    await turn.exec(EVERY_KIND)
    turn.say()
    await process.communicate()
    await same_as_bundle(rig)


async def test_the_terminal_interface_and_a_thousand_calls(rig):
    await switch_on(rig)
    rig.environment["TERM"] = "xterm"
    with _Screen() as screen:
        process = await rig.start(codex(NEWEST), "Task one", stdin=screen.device, stdout=screen.device)
        turn = await rig.model.turn("Task one")
        source = "await Promise.all(Array.from({length: 1000}, (_, n) => tools.apply_patch('no ' + n).catch(() => 0)))"
        await turn.exec('// @exec: {"yield_time_ms": 120000}\n' + source)
        turn.say("Finished.")
        await screen.shows("Finished.")
        quitting = asyncio.create_task(screen.quit())
        await process.wait()
        quitting.cancel()
    sessions = await same_as_bundle(rig)
    assert len(sessions["Task one"]["cells"][0]["calls"]) == 1000


async def test_a_killed_receiver_leaves_a_gap_and_the_next_prompt_starts_another(rig):
    def evidence():
        with Inspector(rig.inspector_home) as inspector:
            cells = [cell for session in by_title(inspector).values() for cell in session["cells"]]
        return [call["evidence"] for cell in cells for call in cell["calls"]]

    refused = 'await tools.apply_patch("bad").catch(() => {})'
    await switch_on(rig)
    server = await app_server(rig)
    thread = await server.thread()
    turn = await server.turn(thread, "Task one")
    await turn.exec(refused)
    await until(lambda: evidence() == ["recorded"])
    (receiver,) = receivers(rig)
    os.kill(receiver.pid, signal.SIGKILL)
    assert (await turn.exec(refused)).status == "completed"
    turn.say()
    await server.ended(turn)
    (problem,) = (await record(rig, "status"))["problems"]
    assert "receiver has stopped" in problem
    await asyncio.sleep(1.5)  # for Codex to have tried to send it

    turn = await server.turn(thread, "Task two")
    await turn.exec(refused)
    turn.say()
    await server.ended(turn)
    await server.close()
    await until(lambda: not receivers(rig))
    assert evidence() == ["recorded", "inferred", "recorded"]
    with Inspector(rig.inspector_home) as inspector:
        (problem,) = inspector.show("last")["problems"]
    assert "the receiver stopped" in str(problem)
