import asyncio
import os
import signal
import subprocess
import sys

import pytest

from inspector.workbench.control import NewSession, Stop
from inspector.workbench.control.tools import StopProcess
from tests.support import until

FULL_ACCESS = 'sandbox_mode = "danger-full-access"'


@pytest.fixture(params=["workspace-write", "danger-full-access"])
def mode(request, sandbox):
    return f'sandbox_mode = "{request.param}"\napproval_policy = "never"\n'


class Pulse:
    """A pipe that a command and its children hold open, which tells in any namespace whether one of them lives."""

    command = "exec 3> pulse; sleep 600 & echo held >&3; echo ready; wait"

    def __init__(self, folder):
        os.mkfifo(folder / "pulse")
        self._pipe, self._seen = os.open(folder / "pulse", os.O_RDONLY | os.O_NONBLOCK), False

    def alive(self):
        try:
            self._seen |= bool(os.read(self._pipe, 100))
        except BlockingIOError:
            return self._seen
        return False

    async def ends(self):
        await until(lambda: not self.alive())
        os.close(self._pipe)


async def test_terminal_and_interrupts(mode, session, request):
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # as in a background job
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    await session.configure(mode)
    assert (await session.sh("stty size < /dev/tty", tty=True))["output"] == "24 80\r\n"
    for tty in (True, False):
        number = await session.started(
            "trap 'echo caught; exit 7' INT; echo ready; while :; do sleep .05; done", tty=tty
        )
        result = await session.result("write_stdin", {"session_id": number, "chars": "\x03", "yield_time_ms": 30000})
        assert (result["exit_code"], result["output"].rstrip()[-6:]) == (7, "caught")
        assert str(number) in await session.error("write_stdin", {"session_id": number})
    number = await session.started("echo ready; sleep 600")
    assert "tty" in await session.error("write_stdin", {"session_id": number, "chars": "x"})
    assert (await session.sh("kill -9 $$"))["exit_code"] == 137


async def test_background_work_ends_with_its_command(mode, session):
    await session.configure(mode)
    pulse = Pulse(session.workspace)
    assert (await session.sh(Pulse.command.removesuffix("; wait")))["output"] == "ready\n"
    pulse.alive()
    await pulse.ends()


async def test_long_output_loses_its_middle(session):
    await session.configure(FULL_ACCESS)
    result = await session.sh("seq 1 400000")
    assert (len(result["output"]), result["original_token_count"]) == (1048607, 672224)
    assert result["output"][524278:524338] == "1\n89232\n89\n... 1640319 bytes omitted ...\n2\n325103\n325104\n325"
    assert (await session.sh("seq 1 400000", max_output_tokens=10))["output"] == (
        "Warning: truncated output (original token count: 672224)\n... 1640319 bytes omitted ...\n\n"
        "1\n2\n3\n4\n5\n6\n7\n8\n9\n10…262142 tokens truncated…99998\n399999\n400000\n"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "cmd"),
        ({"cmd": "true", "tty": None}, "tty"),
        ({"cmd": "true", "yield_time_ms": -1}, "yield_time_ms"),
        ({"cmd": "true", "login": True}, "allow_login_shell"),
        ({"cmd": "true", "justification": "x"}, "sandbox_permissions"),
        ({"cmd": "true", "workdir": "absent"}, "absent"),
        ({"cmd": "a\0b"}, "null"),
        ({"cmd": "x" * 3_000_000}, "too long"),
    ],
)
async def test_wrong_arguments_reject(session, arguments, cause):
    assert cause in await session.error("exec_command", arguments)


async def test_secrets_reach_neither_the_environment_nor_the_script(session, monkeypatch):
    for name in ("FOR_SERVER", "FOR_PROVIDER", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, f"value-of-{name.lower()}")
    monkeypatch.setenv("COPY", "Bearer value-of-for_server")
    monkeypatch.setenv("HARMLESS", "kept")
    await session.configure(f"""{FULL_ACCESS}
        mcp_servers.a = {{url = "http://127.0.0.1/", bearer_token_env_var = "FOR_SERVER", enabled = false}}
        mcp_servers.b = {{command = "x", env = {{API_KEY = "in-the-file", MODE = "production"}}, enabled = false}}
        model_providers.p.env_key = "FOR_PROVIDER"
        shell_environment_policy.set.EXTRA = "added"
        """)
    output = (await session.sh(f"env > seen; cat {session.home}/config.toml"))["output"]
    seen = (session.workspace / "seen").read_text()
    assert "value-of" not in seen
    assert {"HARMLESS=kept", "EXTRA=added", "TERM=dumb"} <= set(seen.split())
    assert 'API_KEY = "[masked]", MODE = "production"' in output


@pytest.mark.parametrize("end", ["process", "stop", "session"])
async def test_processes_are_listed_and_stopped(end, sandbox, bench, home, tmp_path):
    (home / "config.toml").write_text('approval_policy = "never"\nallow_login_shell = false')
    pulse, session = Pulse(tmp_path), await bench.send(NewSession("Test", cwd=str(tmp_path)))
    await bench.run(f"await tools.exec_command({{cmd: '{Pulse.command}', yield_time_ms: 0}})", session=session)
    await until(pulse.alive)
    (process,) = bench.state().processes
    assert (process.session, process.command) == (session, Pulse.command)

    other = await bench.run(f"await tools.write_stdin({{session_id: {process.id}}})")
    assert "no running command" in bench.cells(other)[0]["error"]
    if end == "session":
        await bench.live.end(session)
    else:
        await bench.send(StopProcess(session, process.id) if end == "process" else Stop(session))
    await pulse.ends()
    assert bench.state().processes == []


async def test_processes_die_with_a_killed_owner(mode, home, tmp_path):
    (home / "config.toml").write_text(mode + "allow_login_shell = false")
    (tmp_path / "a.js").write_text(
        f"await tools.exec_command({{cmd: '{Pulse.command}'}}); await new Promise(() => {{}})"
    )
    pulse = Pulse(tmp_path)
    environment = {**os.environ, "TMPDIR": str(tmp_path)}  # a killed owner cannot tidy up
    with subprocess.Popen([sys.executable, "-m", "inspector", "run", "a.js"], cwd=tmp_path, env=environment) as owner:
        try:
            await until(pulse.alive)
            await asyncio.sleep(0.1)
        finally:
            owner.kill()
    await pulse.ends()
