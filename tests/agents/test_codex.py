"""The real Codex, with our host, as a user and a window meet it."""

import asyncio
import json

import pytest

from inspector.timeline.breakpoints import Breakpoint, Breakpoints, Trigger
from inspector.timeline.debugging import Choice, Decision, Hold, Motion, Phase
from inspector.timeline.records import Kind
from inspector.workbench.control.debugging import Evaluate, Move, PauseAtNextCell, Release, SetBreakpoints
from tests.agents.rig import NEWEST, OLDER
from tests.support import configure_fixture_server, import_here, shown, until

both_versions = pytest.mark.parametrize("version", [NEWEST, OLDER])


def texts(seen):
    return [item["text"] for item in seen.output]


@both_versions
async def test_a_run_is_one_session_with_its_prompts_calls_store_and_sub_agent(version, rig, bench):
    server = await rig.app_server(version)
    thread = await server.thread()
    turn = await server.turn(thread, "Task one")
    first = (
        '// @exec: {"max_output_tokens": 500}\nconst r = await tools.exec_command({cmd: "echo hi"});\n'
        'store("said", r.output); notify("noted"); yield_control();\n'
        'await new Promise(done => setTimeout(done, 50)); text("late");'
    )
    yielded = await turn.exec(first)
    assert texts(await turn.wait({"cell_id": yielded.cell_id})) == ["late"]
    assert turn.notifications() == ["noted"]
    spawning = turn.begin_exec(
        'const {agent_id} = await tools.multi_agent_v1__spawn_agent({message: "Task two"});\n'
        'await tools.multi_agent_v1__wait_agent({targets: [agent_id], timeout_ms: 60000}); text(load("said"));'
    )
    child = await rig.model.turn("Task two")
    assert texts(await child.exec('text(load("said")); store("said", "by the child");')) == ["undefined"]
    child.say()
    assert texts(await turn.answer_to(spawning)) == ["hi\n"]
    turn.say("All done.")
    await server.ended(turn)
    await server.close()

    sub_agent, parent = bench.reader.sessions()
    assert (parent.title, parent.origin, parent.thread_id) == ("Task one", "codex-host", thread)
    assert (sub_agent.title, sub_agent.origin, sub_agent.parent) == ("Task two", "codex-host", parent.id)
    before = shown(bench.database, parent.id)
    cell = before["cells"][0]
    assert (cell["source"], cell["output"], cell["notifications"]) == (first, [{"text": "late"}], ["noted"])
    assert [(call["arguments"], call["result"]["output"]) for call in cell["calls"]] == [({"cmd": "echo hi"}, "hi\n")]
    assert cell["store_writes"] == {"said": "hi\n"}
    recording = bench.reader.recording(parent.id)
    assert recording.cells[0].calls[0].site.line == 2
    assert {"Task one", "All done."} <= {message.label for message in recording.of(Kind.MESSAGE)}
    assert (recording.tokens.responses, recording.cells[0].entry.details["tokens"]) == (4, 220)

    assert set(import_here(bench.database, rig.home).sessions) == {parent.id, sub_agent.id}
    assert shown(bench.database, parent.id) == before
    assert [cell["replay"] for cell in await bench.replayed(parent.id)] == ["same", "same"]


@both_versions
@pytest.mark.slow
async def test_the_model_receives_what_the_user_edits_at_breakpoints(version, rig, window, bench):
    breakpoints = Breakpoints((Breakpoint(Trigger.RESULT, "tool:exec_command"),), on_debugger=True)
    await window.send(SetBreakpoints(breakpoints))  # before the host exists
    await window.send(PauseAtNextCell(True))
    server = await rig.app_server(version)
    turn = await server.turn(await server.thread(), "Task one")
    await until(lambda: window.state().agents)
    call = turn.begin_exec("txet(1)")

    (script,) = await until(lambda: window.state().held)
    assert script.hold == Hold.SCRIPT
    await until(lambda: [live.awaited for live in window.state().live] == [True])
    fixed = 'const r = await tools.exec_command({cmd: "echo real"});\ndebugger;\ntext(r.output);'
    await window.send(Release(script.session, script.id, Decision(Choice.GO_ON, fixed)))
    (result,) = await until(lambda: [held for held in window.state().held if held.hold == Hold.RESULT])
    await window.send(Release(result.session, result.id, Decision(Choice.ANSWER, json.dumps({"output": "edited"}))))
    (paused,) = await until(lambda: [one for one in window.state().debuggers if one.phase == Phase.PAUSED])
    assert "edited" in (await window.send(Evaluate(paused.session, paused.id, 0, "r.output")))[0].text
    await window.send(Move(paused.session, paused.id, Motion.CONTINUE))

    assert texts(await turn.answer_to(call)) == ["edited"]
    turn.say()
    await server.ended(turn)
    await server.close()
    assert [(cell["source"], cell["output"]) for cell in bench.cells("last")] == [(fixed, [{"text": "edited"}])]


@pytest.mark.slow
async def test_a_pause_past_the_deadline_loses_nothing(rig, window):
    """It takes over a minute, nearly all of it idle, so both versions share it."""
    await window.send(SetBreakpoints(Breakpoints(on_debugger=True)))
    source = '// @exec: {"yield_time_ms": 0}\nstore("k", 1); text("before"); debugger; text("after");'
    runs = []
    for number, version in enumerate((NEWEST, OLDER)):
        server = await rig.app_server(version)
        turn = await server.turn(await server.thread(), f"Task {number}")
        assert (await turn.exec('store("earlier", 7)')).status == "completed"
        runs.append((server, turn, await turn.exec(source)))
    await until(lambda: [one.phase for one in window.state().debuggers] == [Phase.PAUSED] * 2)
    loop = asyncio.get_running_loop()
    began = loop.time()
    held = await asyncio.gather(*(turn.wait({"cell_id": at.cell_id, "yield_time_ms": 1}) for _, turn, at in runs))
    assert [seen.status for seen in held] == ["running"] * 2
    assert loop.time() - began > 45
    waits = [asyncio.create_task(turn.wait({"cell_id": at.cell_id, "yield_time_ms": 5000})) for _, turn, at in runs]
    await asyncio.sleep(63 - (loop.time() - began))  # by now Codex would have given the first wait up
    for paused in window.state().debuggers:
        await window.send(Move(paused.session, paused.id, Motion.CONTINUE))
    for (server, turn, first), second, last in zip(runs, held, await asyncio.gather(*waits), strict=True):
        assert (texts(first) + texts(second) + texts(last), last.status) == (["before", "after"], "completed")
        assert texts(await turn.exec('text([load("earlier"), load("k")])')) == ["[7,1]"]
        turn.say()
        await server.ended(turn)
        await server.close()


@both_versions
@pytest.mark.slow
async def test_an_interrupt_ends_a_paused_cell_and_keeps_the_session(version, rig, window, bench):
    await window.send(SetBreakpoints(Breakpoints(on_debugger=True)))
    server = await rig.app_server(version)
    thread = await server.thread()
    turn = await server.turn(thread, "Task one")
    await turn.exec('store("kept", 1)')
    turn.begin_exec('store("kept", 2); text("unseen"); debugger;')
    await until(lambda: window.state().debuggers)
    await server.call("turn/interrupt", threadId=thread, turnId=turn.id)
    await server.ended(turn)
    await until(lambda: not window.state().debuggers and not window.state().running)

    turn = await server.turn(thread, "Task two")
    assert texts(await turn.exec('text(load("kept"))')) == ["1"]
    turn.say()
    await server.ended(turn)
    await server.close()
    assert [(cell["status"], cell["output"]) for cell in bench.cells("last")] == [
        ("completed", []),
        ("terminated", []),
        ("completed", [{"text": "1"}]),
    ]


@pytest.mark.parametrize("hold", [Hold.CALL, Hold.SCRIPT])
@pytest.mark.slow
async def test_an_edited_call_is_listed_once(hold, rig, window, bench):
    """The rollout has the model's script, and a record of the edited call that fits nothing in it."""
    if hold == Hold.CALL:
        await window.send(SetBreakpoints(Breakpoints((Breakpoint(Trigger.CALL, "tool:exec_command"),))))
        edit = '{"cmd": "echo edited"}'
    else:
        await window.send(PauseAtNextCell(True))
        edit = 'text((await tools.exec_command({cmd: "echo edited"})).output)'
    server = await rig.app_server(NEWEST)
    turn = await server.turn(await server.thread(), "Task one")
    await until(lambda: window.state().agents)
    call = turn.begin_exec('text((await tools.exec_command({cmd: "echo original"})).output)')
    (held,) = await until(lambda: window.state().held)
    await window.send(Release(held.session, held.id, Decision(Choice.GO_ON, edit)))
    assert texts(await turn.answer_to(call)) == ["edited\n"]
    turn.say()
    await server.ended(turn)
    await server.close()
    (session,) = bench.reader.sessions()
    recording = bench.reader.recording(session.id)
    assert "Task one" in [message.label for message in recording.of(Kind.MESSAGE)]  # the rollout was read
    with bench.database.reading() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM entries WHERE kind = 'call'").scalar() == 1


async def test_codex_still_asks_for_approval_and_our_tools_are_out_of_reach(rig, home):
    calls = configure_fixture_server(home)
    rig.configure('approval_policy = "on-request"\nsandbox_mode = "read-only"')
    server = await rig.app_server(NEWEST)
    turn = await server.turn(await server.thread(), "Task one")
    seen = await turn.exec(
        "text(typeof tools.mcp__fx__echo);\n"
        'await tools.exec_command({cmd: "touch made", sandbox_permissions: "require_escalated", justification: "x"});'
    )
    assert (texts(seen), seen.status) == (["undefined"], "failed")
    assert server.asked == ["item/commandExecution/requestApproval"]
    assert not (rig.work / "made").exists()
    assert calls() == []
    turn.say()
    await server.close()


async def test_a_host_that_cannot_see_the_rollout_is_joined_by_a_later_import(rig, bench, tmp_path):
    source = '// @exec: {"yield_time_ms": 20000}\ntext((await tools.exec_command({cmd: "echo hi"})).output);'
    server = await rig.app_server(NEWEST, hosts_codex_home=tmp_path / "elsewhere")
    thread = await server.thread()
    turn = await server.turn(thread, "Task one")
    await turn.exec(source)
    turn.say()
    await server.ended(turn)
    await server.close()
    (alone,) = bench.reader.sessions()
    assert alone.thread_id is None

    assert import_here(bench.database, rig.home).sessions == [alone.id]
    (joined,) = bench.reader.sessions()
    assert (joined.id, joined.thread_id, joined.title, joined.origin) == (alone.id, thread, "Task one", "codex-host")
    (cell,) = bench.reader.recording(joined.id).cells
    assert (cell.source, [call.site.line for call in cell.calls]) == (source, [2])
    assert [cell["replay"] for cell in await bench.replayed(joined.id)] == ["same"]
