"""The real Codex with a scripted model, where no network but loopback exists."""

import asyncio
import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

import tomlkit

from tests.agents.isolated import MODEL_PORT
from tests.agents.model import Model
from tests.peers import lacking, peer

NEWEST, OLDER, TOO_OLD = "0.177.3", "0.160.0", "0.139.0"
MODEL_URL = f"http://127.0.0.1:{MODEL_PORT}/v1"
INSPECTOR = (sys.executable, "-m", "inspector")
UNSHARE = ("unshare", "--net") if hasattr(os, "geteuid") and os.geteuid() == 0 else ("unshare", "--net", "-r")
_OFF = "apps plugins goals shell_snapshot image_generation tool_suggest enable_request_compression daemon_auto_start"
_SETTINGS = f"""
model = "gpt-5.5"
model_provider = "local"
approval_policy = "never"
sandbox_mode = "danger-full-access"
allow_login_shell = false
check_for_update_on_startup = false
include_permissions_instructions = false
suppress_unstable_features_warning = true
web_search = "disabled"
notice.model_migrations."gpt-5.5" = "gpt-6-sol"
analytics.enabled = false
feedback.enabled = false
skills = {{include_instructions = false, bundled = {{enabled = false}}}}
features = {{code_mode = true, code_mode_only = true, {", ".join(f"{name} = false" for name in _OFF.split())}}}
model_providers.local = {{name = "local", base_url = "{MODEL_URL}", request_max_retries = 0, stream_max_retries = 0}}
"""


@cache
def _can_isolate():
    try:
        return subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0
    except OSError:
        return False


def codex(version):
    """Its own program, which starts sooner than the npm wrapper."""
    (program,) = peer(f"codex-{version}").glob("@openai/codex-*/vendor/*/bin/codex")
    if not _can_isolate():
        lacking("Codex is only run in a network namespace, and `unshare --net` does not work here.")
    return str(program)


def _merged(base, more):
    return base | {
        key: _merged(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in more.items()
    }


class Rig:
    def __init__(self, folder, inspector_home):
        self.model, self._processes = Model(), []
        self.home, self.work, temporary = folder / "codex", folder / "work", folder / "tmp"
        for made in (self.home, self.work, temporary):
            made.mkdir(exist_ok=True)
        if not (self.work / ".git").exists():  # `codex exec` works only in a repository
            (self.work / ".git").mkdir()
            (self.work / ".git/HEAD").write_text("ref: refs/heads/main\n")
        # Codex keeps no helper in a home under the temporary folder, so that is moved out of the way.
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(temporary), "TZ": "UTC"}
        self.environment |= {"CODEX_HOME": str(self.home), "INSPECTOR_HOME": str(inspector_home)}
        self.configure()

    def configure(self, more=""):
        (instructions := self.home / "instructions.md").write_text("You are a test model.")
        own = {"model_instructions_file": str(instructions), "projects": {str(self.work): {"trust_level": "trusted"}}}
        (self.home / "config.toml").write_text(
            tomlkit.dumps(_merged(tomllib.loads(_SETTINGS) | own, tomllib.loads(more)))
        )

    async def start(self, *command, **options):
        ours, theirs = socket.socketpair()
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with ours:
            with theirs:
                process = await asyncio.create_subprocess_exec(
                    *(*UNSHARE, sys.executable, Path(__file__).with_name("isolated.py"), str(theirs.fileno())),
                    *command,
                    **pipes | {"cwd": self.work, "env": self.environment, "limit": 1 << 28} | options,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            self._processes.append(process)
            _, (listener,), _, _ = await asyncio.to_thread(socket.recv_fds, ours, 1, 1)
        await self.model.serve(socket.socket(fileno=listener))
        return process

    async def inspect(self, version, *arguments):
        return await self.start(*INSPECTOR, "codex", "--headless", "--codex", codex(version), "--", *arguments)

    async def app_server(self, version, hosts_codex_home=None):
        """`inspector host`, and a Codex that takes its orders on stdin."""
        script = """
            CODEX_HOME="$3" "$1" -m inspector host --listen grpc://127.0.0.1:4711 2>"$TMPDIR/host-$$.log" >&2 &
            until grep -qs Listening "$TMPDIR/host-$$.log"; do kill -0 $! || exit; sleep 0.05; done
            "$2" app-server --code-mode-host http://127.0.0.1:4711 2>"$TMPDIR/codex.log"
            kill $!; wait"""
        arguments = sys.executable, codex(version), hosts_codex_home or self.home
        process = await self.start("sh", "-c", script, "sh", *arguments, stdin=subprocess.PIPE)
        server = AppServer(process, self)
        await server.call("initialize", clientInfo={"name": "test", "version": "1"})
        return server

    def survivors(self):
        """The processes that came from this rig and still run: their command lines, by id."""
        mark, found = f"CODEX_HOME={self.home}\0".encode(), {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if mark in (process / "environ").read_bytes():
                    found[int(process.name)] = (process / "cmdline").read_text().split("\0")
        return found

    async def close(self):
        for process in self._processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            if process.stdin:
                process.stdin.close()
            await process.wait()
        self.model.close()


class AppServer:
    def __init__(self, process, rig):
        self._process, self._rig, self._numbers = process, rig, itertools.count()
        self._replies, self._ended = {}, {}
        self.asked = []  # the approvals that Codex asked for, all of which are declined
        self._reading = asyncio.create_task(self._read())

    async def call(self, method, **params):
        number = next(self._numbers)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params})
        async with asyncio.timeout(60):
            message = await reply
        assert "result" in message, message
        return message["result"]

    async def thread(self, cwd=None):
        return (await self.call("thread/start", cwd=str(cwd or self._rig.work)))["thread"]["id"]

    async def turn(self, thread, prompt):
        """The model's side of a new turn, with its `id`."""
        started = await self.call("turn/start", threadId=thread, input=[{"type": "text", "text": prompt}])
        turn = await self._rig.model.turn(prompt)
        turn.id = started["turn"]["id"]
        return turn

    async def ended(self, turn):
        async with asyncio.timeout(60):
            await self._ended.setdefault(turn.id, asyncio.Event()).wait()

    async def idle(self, turns):
        """Waits until so many turns have ended, which counts a compaction as one."""
        async with asyncio.timeout(60):
            while sum(ended.is_set() for ended in self._ended.values()) < turns:
                await asyncio.sleep(0.01)

    async def close(self):
        """Returns when the host has stopped too."""
        self._process.stdin.close()
        await self._reading
        await self._process.wait()

    def _send(self, message):
        self._process.stdin.write(json.dumps(message).encode() + b"\n")

    async def _read(self):
        async for line in self._process.stdout:
            match json.loads(line):
                case {"method": method, "id": number}:
                    self.asked.append(method)
                    self._send({"id": number, "result": {"decision": "decline"}})
                case {"method": "turn/completed", "params": {"turn": {"id": turn}}}:
                    self._ended.setdefault(turn, asyncio.Event()).set()
                case {"id": number} as reply:
                    self._replies.pop(number).set_result(reply)
