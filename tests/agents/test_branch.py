"""`inspector branch`, with the real Codex and a scripted model."""

import asyncio
import json
import signal
import subprocess
from pathlib import Path

import pytest

from inspector.timeline.records import Kind
from tests.agents.rig import INSPECTOR, NEWEST, OLDER, TOO_OLD, AppServer, codex
from tests.support import FIXTURE_SERVER, import_here, shown

pytestmark = pytest.mark.slow

YIELDING = 'notify("busy"); text("a"); yield_control(); await new Promise(done => setTimeout(done, 50)); text("b");'


def shell(command, **more):
    return f"text((await tools.exec_command({json.dumps({'cmd': command} | more)})).output);"


def texts(seen):
    return "".join(item["text"] for item in seen.output) + (seen.error or "")


async def plain_codex(rig, version=NEWEST):
    server = AppServer(await rig.start(codex(version), "app-server", stdin=subprocess.PIPE), rig)
    await server.call("initialize", clientInfo={"name": "test", "version": "1"})
    return server


async def finish(server, turn):
    turn.say()
    await server.ended(turn)


async def start_branch(rig, session, cell, *options, script=None, version=NEWEST):
    if script is not None:
        (rig.home / "edited.js").write_text(script)
        options = (*options, "--script", rig.home / "edited.js")
    return await rig.start(
        *INSPECTOR, "branch", session, "--cell", str(cell), "--codex", codex(version), "--json", *options
    )


async def first_request(rig, process, prompt):
    """Fails at once if the command ends instead."""
    turn = asyncio.create_task(rig.model.turn(prompt))
    await asyncio.wait([turn, asyncio.create_task(process.wait())], return_when=asyncio.FIRST_COMPLETED)
    assert turn.done(), await process.stderr.read()
    return turn.result()


async def result_of(process, status=0):
    output, errors = await process.communicate()
    assert process.returncode == status, errors
    return json.loads(output) if output else errors.decode()


def comparable(request):
    """A request without Codex's own metadata, and without the messages that describe the sandbox."""
    fields = {name: value for name, value in request.items() if name not in ("prompt_cache_key", "client_metadata")}
    fields["input"] = [
        {name: value for name, value in item.items() if name != "internal_chat_message_metadata_passthrough"}
        for item in request["input"]
        if "<environment_context>" not in json.dumps(item)
    ]
    for item in fields["input"]:
        if item.get("role") == "developer":  # Codex writes these again, under new ids
            item.pop("id", None)
    return fields


def edited(request, **replacements):
    text = json.dumps(comparable(request))
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    return json.loads(text)


async def test_the_first_request_is_the_originals_but_for_the_edit(rig, bench):
    server = await plain_codex(rig)
    thread = await server.thread()
    originals = {}
    turn = await server.turn(thread, "Task one")
    turn.reasons = True
    await turn.exec('store("kept", 1); text("first");')
    await turn.exec('text("WRONG");')
    originals[2] = turn.request
    await finish(server, turn)
    turn = await server.turn(thread, "Task two")
    await turn.exec('store("kept", load("kept") + 1); text("WRONG" && "AMISS");')
    originals[3] = turn.request
    yielded = await turn.exec(YIELDING.replace("busy", "STALE").replace('"b"', '"STALE"'))
    await turn.wait({"cell_id": yielded.cell_id})
    originals[4] = turn.request
    await finish(server, turn)
    await server.call("thread/compact/start", threadId=thread)
    (await rig.model.turn("Task two")).say("A summary.")
    await server.idle(turns=3)
    turn = await server.turn(thread, "Task three")
    await turn.exec('text("FAULTY");')
    originals[5] = turn.request
    await finish(server, turn)
    (rollout,) = rig.home.glob("sessions/**/*.jsonl")
    before = rollout.read_bytes()
    (origin,) = import_here(bench.database, rig.home).sessions
    cells = shown(bench.database, origin)["cells"]

    cases = [(2, "Task one", "WRONG", "1"), (3, "Task two", "AMISS", "2")]
    cases += [(4, "Task two", "STALE", "2"), (5, "Task three", "FAULTY", "2")]
    branches = []
    for number, prompt, wrong, kept in cases:
        script = cells[number - 1]["source"].replace(wrong, "FIXED")
        process = await start_branch(rig, origin, number, script=script)
        turn = await first_request(rig, process, prompt)
        assert comparable(turn.request) == edited(originals[number], **{wrong: "FIXED"})
        assert texts(await turn.exec('text(load("kept"));')) == kept
        turn.say("Better.")
        branch = await result_of(process)
        assert (branch["origin"], branch["parent"]) == ("codex-host", origin)
        assert [cell["source"] for cell in branch["cells"]] == [script, 'text(load("kept"));']
        (own_turn,) = branch["turns"]
        assert (own_turn["answer"], own_turn["ending"], len(own_turn["cells"])) == ("Better.", "completed", 2)
        branches.append(branch)

    assert rollout.read_bytes() == before
    await server.close()
    import_here(bench.database, *rig.home.glob("sessions/**/*.jsonl"))
    assert {session.id for session in bench.reader.sessions()} == {origin, *(branch["id"] for branch in branches)}
    for branch in branches:
        assert shown(bench.database, branch["id"]) == branch
        assert {cell["replay"] for cell in await bench.replayed(branch["id"])} == {"same"}
    assert not rig.survivors()


async def test_a_compaction_in_the_cells_turn_and_a_branch_of_a_branch(rig, bench):
    rig.configure("model_auto_compact_token_limit = 50000")
    server = await plain_codex(rig)
    thread = await server.thread()
    await finish(server, await server.turn(thread, "Task zero"))
    turn = await server.turn(thread, "Task one")
    turn.input_tokens = 60_000
    turn.begin_exec('text("forgotten");')
    await turn.next_request()
    turn.input_tokens = 100
    turn.say("A summary.")
    await turn.next_request()
    await turn.exec('text("WRONG");')
    original = turn.request
    await finish(server, turn)
    await server.close()
    (session,) = import_here(bench.database, rig.home).sessions

    def unordered_context(request):
        """Codex puts a fork's opening context first, and a compaction's before the last prompt."""
        return request | {"input": sorted(request["input"], key=lambda item: item.get("role") != "developer")}

    for cell, word in ((2, "FIXED"), (1, "BETTER")):
        process = await start_branch(rig, session, cell, script=f'text("{word}");')
        turn = await first_request(rig, process, "Task one")
        assert "forgotten" not in json.dumps(turn.request)
        assert unordered_context(comparable(turn.request)) == unordered_context(edited(original, WRONG=word))
        turn.say()
        branch = await result_of(process)
        assert (branch["parent"], len(branch["cells"])) == (session, 1)
        session = branch["id"]


@pytest.mark.parametrize("version", [NEWEST, OLDER])
async def test_only_a_branch_that_may_write_changes_files_or_reaches_a_server(version, rig, bench):
    log = rig.home / "calls.jsonl"
    started = rig.home / "started"
    server_command = ["-c", f'touch {started}; exec "$0" "$@"', INSPECTOR[0], str(FIXTURE_SERVER), "--log", str(log)]
    rig.configure(f'[mcp_servers.fx]\ncommand = "sh"\nargs = {json.dumps(server_command)}\nrequired = true')
    (rig.home / "rules").mkdir()
    (rig.home / "rules/default.rules").write_text('prefix_rule(pattern=["touch"], decision="allow")\n')
    echo = 'text((await tools.mcp__fx__echo({text: "%s"})).content[0].text);'
    server = await rig.app_server(version)
    turn = await server.turn(await server.thread(), "Task one")
    await turn.exec(shell("echo first"))
    recorded = texts(await turn.exec(echo % "old" + shell("touch made; echo made")))
    await finish(server, turn)
    await server.close()
    (origin,) = bench.reader.sessions()
    for path in (log, started, rig.work / "made"):
        path.unlink()
    (rig.work / "now.txt").write_text("as it is now")
    (rig.home / "result.json").write_text('{"output": "edited"}')

    script = shell("echo first") + shell("cat now.txt; touch by-edit") + echo % "new"
    result = f"1={rig.home / 'result.json'}"
    process = await start_branch(rig, origin.id, 1, "--result", result, script=script, version=version)
    turn = await first_request(rig, process, "Task one")
    told = json.dumps([item for item in turn.request["input"] if "output" in item])
    assert all(part in told for part in ("edited", "as it is now", "touch: cannot", "switched off"))
    assert texts(await turn.exec(echo % "old" + shell("touch made; echo made"))) == recorded
    assert "switched off" in texts(await turn.exec(echo % "new"))
    assert "Read-only" in texts(await turn.exec(shell("cat now.txt > copy")))
    await turn.exec(shell("touch allowed-by-a-rule"))
    await turn.exec(shell("echo > escalated", sandbox_permissions="require_escalated", justification="why"))
    await turn.exec('await tools.apply_patch("*** Begin Patch\\n*** Add File: patched\\n+x\\n*** End Patch");')
    await turn.call("exec_command", {"cmd": "echo > direct"})
    await turn.call("exec_command", {"cmd": "touch direct-by-a-rule"})
    await turn.call("echo", {"text": "direct"}, namespace="mcp__fx")
    turn.say()
    branch = await result_of(process)
    assert {path.name for path in rig.work.iterdir()} == {".git", "now.txt"}
    assert not started.exists()

    resumed = await rig.start(codex(version), "exec", "resume", branch["thread_id"], "Task more")
    turn = await first_request(rig, resumed, "Task more")
    assert "as it is now" in json.dumps(turn.request)
    turn.say()
    assert await resumed.wait() == 0

    process = await start_branch(rig, origin.id, 1, "--write", "--say", "Task again", script=shell("touch by-edit"))
    turn = await first_request(rig, process, "Task again")
    await turn.exec(echo % "old" + shell("touch made; echo made"))
    turn.say()
    await result_of(process)
    assert {path.name for path in rig.work.iterdir()} == {".git", "now.txt", "by-edit", "made"}
    assert len(log.read_text().splitlines()) == 1


async def test_an_old_thread_gets_a_real_call_for_the_output_that_it_never_printed(rig, bench):
    server = await plain_codex(rig, TOO_OLD)
    turn = await server.turn(await server.thread(), "Task one")
    await turn.exec(shell("echo un$((1 + 1))seen").replace(".output", ".exit_code"))
    await finish(server, turn)
    await server.close()
    (origin,) = import_here(bench.database, rig.home).sessions
    process = await start_branch(rig, origin, 1, script=shell("echo un$((1 + 1))seen"))
    turn = await first_request(rig, process, "Task one")
    assert "un2seen" in json.dumps(turn.request)
    turn.say()
    branch = await result_of(process)
    import_here(bench.database, rig.home)
    assert len(bench.reader.sessions()) == 2
    assert [cell["output"] for cell in shown(bench.database, branch["id"])["cells"]] == [[{"text": "un2seen\n"}]]


async def test_a_refused_history_is_sent_again_with_less_and_the_turn_can_be_interrupted(rig, bench):
    server = await plain_codex(rig)
    turn = await server.turn(await server.thread(), "Task one")
    turn.reasons = True
    call_id = turn.begin_exec('text("WRONG");')
    await turn.answer_to(call_id)
    await finish(server, turn)
    await server.close()
    (origin,) = import_here(bench.database, rig.home).sessions

    assert "too old" in await result_of(await start_branch(rig, origin, 1, version=TOO_OLD), 2)
    process = await start_branch(rig, origin, call_id, script='text("FIXED");')
    turn = await first_request(rig, process, "Task one")
    sent = []
    for attempt in range(3):
        items = {item["type"]: item for item in turn.request["input"]}
        sent.append((items["custom_tool_call"].get("id"), "reasoning" in items))
        if attempt < 2:
            turn.refuse("The item does not match its reasoning.")
            await turn.next_request()
    assert [has_reasoning for _, has_reasoning in sent] == [True, True, False]
    assert sent[0][0] not in (sent[1][0], sent[2][0])
    process.send_signal(signal.SIGINT)
    await result_of(process, 130)

    import_here(bench.database, rig.home)
    branch, _ = bench.reader.sessions()
    notes = [bench.reader.text(problem.body) for problem in bench.reader.entries(branch.id, [Kind.PROBLEM])]
    assert ["refused the edited history" in note for note in notes] == [True, True]
    assert shown(bench.database, branch.id)["turns"][-1]["ending"] == "interrupted"
    assert len(list(rig.home.glob("sessions/**/*.jsonl"))) == 2
    assert not rig.survivors()


async def test_the_window_holds_approves_compares_and_hands_over(rig, bench, tmp_path):
    rig.configure('approval_policy = "on-request"\nsandbox_mode = "workspace-write"')
    server = await plain_codex(rig)
    turn = await server.turn(await server.thread(), "Task one")
    for script in ('text("first");', 'text("WRONG");\n' + shell("echo held"), 'text("third");'):
        await turn.exec(script)
    await finish(server, turn)
    await server.close()
    (origin,) = import_here(bench.database, rig.home).sessions
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "codex").symlink_to(codex(NEWEST))
    (programs / "x-terminal-emulator").write_text('#!/bin/sh\necho "$@" > ../said; mv ../said ../terminal.txt\n')
    (programs / "x-terminal-emulator").chmod(0o755)
    rig.environment |= {"PATH": f"{programs}:{rig.environment['PATH']}", "QT_QPA_PLATFORM": "offscreen"}

    window = await rig.start(INSPECTOR[0], Path(__file__).with_name("branching_user.py"), origin)
    turn = await first_request(rig, window, "Task again")
    assert all(word in json.dumps(turn.request) for word in ("FIXED", "by hand"))
    assert texts(await turn.exec(shell("echo held again"))) == "by hand"
    escalated = shell("touch asked", sandbox_permissions="require_escalated", justification="To try")
    await turn.exec(escalated)
    assert not (rig.work / "asked").exists()
    await turn.exec(escalated)
    assert (rig.work / "asked").exists()
    turn.say("Better.")
    turn = await first_request(rig, window, "Task again")
    turn.begin_exec('text("and then it thinks for ever");')
    await result_of(window)

    second, first, _ = bench.reader.sessions()
    assert (tmp_path / "terminal.txt").read_text().endswith(f"codex resume {second.thread_id}\n")
    assert shown(bench.database, second.id)["turns"][-1]["ending"] == "interrupted"
    decisions = bench.reader.entries(first.id, [Kind.DECISION])
    assert [one.status for one in decisions if one.decided_by == "approval"] == ["declined", "once"]
