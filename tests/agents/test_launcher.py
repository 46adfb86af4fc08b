"""`inspector codex` with the real Codex."""

import asyncio
import fcntl
import os
import pty
import signal
import struct
import subprocess
import termios
from contextlib import closing

import pytest

from inspector.config.sockets import socket_folder
from inspector.database.connection import Database
from inspector.serve.codex.planning import Way, plan
from inspector.timeline.breakpoints import Breakpoints
from inspector.workbench.control.debugging import SetBreakpoints
from inspector.workbench.imports.session_file import import_export
from tests.agents.mcp_client import Agent
from tests.agents.rig import INSPECTOR, MODEL_URL, NEWEST, OLDER, TOO_OLD, UNSHARE, codex
from tests.support import shown, until

ECHO = 'const r = await tools.exec_command({cmd: "pwd"}); store("k", 1); text(r.output);'


async def ending(process, rig, home):
    out, err = await process.communicate()
    await until(lambda: not rig.survivors())
    assert list(socket_folder(home).iterdir()) == []
    assert b"Traceback" not in err
    return process.returncode, out.decode(), err.decode()


@pytest.mark.slow
async def test_exec_runs_hosted_with_its_options_and_past_a_proxy(rig, bench, home):
    (rig.work / "sub").mkdir()
    # Only the model is exempt, and by another name than the host has.
    rig.environment |= {"HTTP_PROXY": "http://127.0.0.1:9", "NO_PROXY": "localhost"}
    rig.configure(f'model_providers.local.base_url = "{MODEL_URL.replace("127.0.0.1", "localhost")}"')
    config = (rig.home / "config.toml").read_bytes()
    setting = "shell_environment_policy.set.GIVEN=yes"
    process = await rig.inspect(NEWEST, "exec", "--skip-git-repo-check", "-C", "sub", "-c", setting, "Task one")
    turn = await rig.model.turn("Task one")
    seen = await turn.exec(ECHO.replace("pwd", "pwd; echo $GIVEN"))
    assert seen.output == [{"text": f"{rig.work / 'sub'}\nyes\n"}]
    turn.say("The answer.")
    status, out, err = await ending(process, rig, home)
    assert (status, out) == (0, "The answer.\n")
    assert "inspector:" not in err
    assert (rig.home / "config.toml").read_bytes() == config
    (session,) = bench.reader.sessions()
    assert (session.origin, bench.cells(session.id)[0]["store_writes"]) == ("codex-host", {"k": 1})

    process = await rig.inspect(NEWEST, "exec", "resume", session.thread_id, "Task two")
    turn = await rig.model.turn("Task two")
    assert (await turn.exec('text(load("k"))')).output == [{"text": "undefined"}]
    turn.say()
    await ending(process, rig, home)
    assert [one.id for one in bench.reader.sessions()] == [session.id]
    assert [cell["replay"] for cell in await bench.replayed(session.id)] == ["same", "same"]


@pytest.mark.parametrize("version", [NEWEST, OLDER])
@pytest.mark.slow
async def test_the_terminal_interface_outlives_the_window(version, rig, window, bench, home):
    await window.send(SetBreakpoints(Breakpoints(on_debugger=True)))
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    asyncio.get_running_loop().add_reader(ours, os.read, ours, 1 << 16)
    try:
        rig.environment["TERM"] = "xterm"
        command = (*INSPECTOR, "codex", "--codex", codex(version), "--", "Task one")
        process = await rig.start(*command, stdin=theirs, stdout=theirs)
        turn = await rig.model.turn("Task one")
        call = turn.begin_exec('debugger; text("went on")')
        await until(lambda: window.state().debuggers)
        assert [live.wants_window for live in window.state().live] == [True]
        await window.close()
        assert (await turn.answer_to(call)).output == [{"text": "went on"}]
        turn.say()
        process.send_signal(signal.SIGHUP)
        await process.wait()
    finally:
        asyncio.get_running_loop().remove_reader(ours)
        os.close(ours)
        os.close(theirs)
    await until(lambda: not rig.survivors())
    assert list(socket_folder(home).iterdir()) == []
    assert bench.cells("last")[0]["status"] == "completed"


@pytest.mark.slow
async def test_the_window_is_a_process_of_its_own_that_may_stall(rig, bench):
    rig.environment["QT_QPA_PLATFORM"] = "offscreen"
    process = await rig.start(*INSPECTOR, "codex", "--codex", codex(NEWEST), "--", "exec", "Task one")
    turn = await rig.model.turn("Task one")
    (window,) = (pid for pid, words in rig.survivors().items() if "open" in words)
    try:
        os.kill(window, signal.SIGSTOP)
        assert (await turn.exec(ECHO)).status == "completed"
        turn.say()
        assert await process.wait() == 0
        assert window in rig.survivors()
    finally:
        os.kill(window, signal.SIGCONT)
        os.kill(window, signal.SIGTERM)
    await until(lambda: not rig.survivors())
    assert bench.cells("last")[0]["store_writes"] == {"k": 1}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
async def test_nothing_is_left_behind_when_it_is_stopped_in_a_script(number, rig, bench, home):
    process = await rig.inspect(NEWEST, "exec", "Task one")
    turn = await rig.model.turn("Task one")
    turn.begin_exec("for (;;) {}")
    await until(lambda: any(session.running for session in bench.reader.sessions()))
    os.killpg(process.pid, number)
    status, _, _ = await ending(process, rig, home)
    assert status != 0
    assert bench.cells("last")[0]["status"] == "terminated"


@pytest.mark.parametrize(("version", "cause"), [(TOO_OLD, "too old"), (OLDER, "`codex exec` cannot")])
@pytest.mark.slow
async def test_a_codex_that_takes_no_host_is_traced(version, cause, rig, bench, home):
    process = await rig.inspect(version, "exec", "--skip-git-repo-check", "Task one")
    turn = await rig.model.turn("Task one")
    await turn.exec(ECHO)
    await until(lambda: any(session.cell_count for session in bench.reader.sessions()))  # while it still runs
    turn.say()
    status, _, err = await ending(process, rig, home)
    assert status == 0
    assert cause in err
    assert "Breakpoints, pausing, edits and the flow guard are unavailable" in err
    (session,) = bench.reader.sessions()
    assert (session.origin, bench.cells(session.id)[0]["calls"][0]["evidence"]) == ("codex-trace", "recorded")
    assert not list(home.glob("traces*"))


@pytest.mark.slow
async def test_codex_runs_when_the_database_cannot_be_opened_and_there_is_no_display(rig, home):
    (home / "sessions.sqlite").write_text("Not a database, and long enough to be told from an empty one.")
    process = await rig.start(*INSPECTOR, "codex", "--codex", codex(NEWEST), "--", "exec", "Task one")
    turn = await rig.model.turn("Task one")
    assert (await turn.exec("text(6 * 7)")).output == [{"text": "42"}]
    turn.say()
    status, _, err = await ending(process, rig, home)
    assert status == 0
    assert "Scripts run, but their recording is kept aside until this run ends" in err
    assert "Going on without a window." in err
    (kept,) = home.glob("*.inspector")
    assert f"inspector import {kept}" in err
    (home / "sessions.sqlite").unlink()
    with closing(Database(home)) as database:
        assert not import_export(database, kept).errors
        assert [cell["output"] for cell in shown(database, "last")["cells"]] == [[{"text": "42"}]]


@pytest.mark.slow
async def test_the_recording_reaches_a_database_that_opens_only_after_the_start(home, tmp_path):
    (home / "open.lock").mkdir()
    async with Agent(tmp_path) as agent:
        await agent.exec("text(1)")
        (home / "open.lock").rmdir()
        await agent.exec("text(2)")
    with closing(Database(home)) as database:
        assert [cell["output"] for cell in shown(database, "last")["cells"]] == [[{"text": "1"}], [{"text": "2"}]]
    assert not list(home.glob("*.inspector"))


def pids_of(module, rig):
    return [pid for pid, words in rig.survivors().items() if f"inspector.serve.codex.{module} " in " ".join(words)]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.slow
async def test_a_host_that_dies_is_started_again(number, rig, bench, home):
    process = await rig.inspect(NEWEST, "exec", "Task one")
    turn = await rig.model.turn("Task one")
    assert (await turn.exec(ECHO)).status == "completed"
    (backend,) = pids_of("backend", rig)
    os.kill(backend, number)
    while b"host died, and was started again" not in (line := await process.stderr.readline()):
        assert line
    assert "replaced" in (await turn.exec("text(1)")).error  # Codex's own notice, in place of the first script
    assert (await turn.exec(ECHO)).output == [{"text": f"{rig.work}\n"}]
    turn.say()
    status, _, _ = await ending(process, rig, home)
    assert status == 0
    assert bench.cells("last")[-1]["store_writes"] == {"k": 1}


@pytest.mark.parametrize(
    ("guard", "arguments", "cause"),
    [
        ('unseen_flow = "deny"', "exec --ephemeral", "--ephemeral is not known"),
        ('unseen_flow = "ask"', "--remote unix://absent", "runs elsewhere"),
        ('unseen_flow = "deny"\nnot toml', "exec", "not valid TOML"),
        pytest.param('unseen_flow = "ask"', "exec --enable no_such_feature", "did not start", marks=pytest.mark.slow),
    ],
)
async def test_a_run_that_would_lose_the_guard_is_refused(guard, arguments, cause, rig, home):
    (home / "config.toml").write_text(f"[inspector.guard]\n{guard}")
    status, _, err = await ending(await rig.inspect(NEWEST, *arguments.split(), "Task one"), rig, home)
    assert status == 2
    assert cause in err
    assert "Codex was not started" in err


async def test_a_command_that_runs_no_agent_needs_no_guard(rig, home):
    (home / "config.toml").write_text('[inspector.guard]\nunseen_flow = "deny"')
    status, out, err = await ending(await rig.inspect(NEWEST, "features", "list"), rig, home)
    assert (status, "code_mode" in out, "inspector:" in err) == (0, True, False)


async def test_codex_says_what_is_wrong_with_its_own_arguments(rig, home):
    status, _, err = await ending(await rig.inspect(NEWEST, "--no-such-option"), rig, home)
    assert (status, "--no-such-option" in err) == (2, True)


def test_a_missing_codex_is_explained(tmp_path):
    environment = os.environ | {"PATH": str(tmp_path)}
    done = subprocess.run([*INSPECTOR, "codex"], env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert "npm install -g @openai/codex" in done.stderr


THREAD = "01890a5d-ac96-774b-bcce-b302099a8057"


@pytest.mark.parametrize(
    ("arguments", "way", "client", "server"),
    [
        ("-c a=1 -s read-only hi", Way.HOSTED, "-c a=1 -s read-only hi", "-c a=1"),
        (
            "exec -sread-only --config=a=1 --json -",
            Way.HOSTED,
            "exec --json -",
            "--config a=1 -c sandbox_mode=read-only",
        ),
        ("-m exec e --enable x -- -dashed", Way.HOSTED, "-m exec e -- -dashed", "--enable x"),
        (f"exec resume {THREAD} hi", Way.HOSTED, f"exec resume {THREAD} hi", ""),
        ("exec resume --last hi", Way.TRACED, "", ""),
        ("exec --ephemeral hi", Way.TRACED, "", ""),
        ("exec review", Way.TRACED, "", ""),
        ("review", Way.TRACED, "", ""),
        ("login status", Way.PLAIN, "", ""),
        ("--remote=unix://theirs", Way.PLAIN, "", ""),
    ],
)
def test_each_command_line_finds_its_way(arguments, way, client, server, tmp_path, monkeypatch):
    monkeypatch.delenv("CODEX_API_KEY", raising=False)
    (isolated := tmp_path / "codex").write_text(f'#!/bin/sh\nexec {" ".join(UNSHARE)} "{codex(NEWEST)}" "$@"\n')
    isolated.chmod(0o700)
    chosen = plan(str(isolated), arguments.split())
    assert (chosen.way, chosen.client, chosen.server) == (way, client.split(), server.split())
