"""Runs one Codex command line in a made-up home, and reports everything that Codex did."""

import asyncio
import base64
import contextlib
import fcntl
import json
import os
import pty
import re
import shlex
import shutil
import struct
import subprocess
import termios

from inspector.database.connection import Database
from inspector.database.reader import Reader
from tests.agents.rig import MODEL_URL, NEWEST, AppServer, Rig, codex

PROMPT = "Task now"
ANSWER = "Finished."
TRUST_QUESTION = "Trust this folder?"
FOLDER_QUESTION = "Working directory"
PICKERS = ("Resume a previous session", "Fork a previous session")

_START_SECONDS = 60
_FOLDERS = ("work", "work/sub", "other", "untrusted", "loose", "loose/sub", "nowhere", "roots", "added")
_REPOSITORIES = ("work", "other", "untrusted")
_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
_SETTINGS = """
sandbox_mode = "workspace-write"
approval_policy = "on-request"
include_permissions_instructions = true
developer_instructions = "From the user's file."
sandbox_workspace_write = {{exclude_slash_tmp = true, writable_roots = ["{root}/roots"]}}
projects."{root}/other".trust_level = "trusted"
projects."{root}/loose".trust_level = "trusted"
model_providers.second = {{name = "second", base_url = "{url}"}}
chatgpt_base_url = "{url}"
"""
_PROFILE = """
developer_instructions = "From the profile."
model_provider = "own"
model_providers.own = {{name = "own", base_url = "{url}"}}
sandbox_workspace_write.writable_roots = []
"""
# Prints the folder, whether a private file can be read, and each folder that can be written.
_PROBE = """
pwd; cat "$HOME/work/private.txt" 2>/dev/null; echo "$GIVEN $NO_PROXY"
for folder in . {folders}; do (: > "$folder/written") 2>/dev/null && echo "wrote $folder"; done; true
"""
# The terminal interface offers its own tools for managing threads in another form to a server.
_LIST_TOOLS = 'text(ALL_TOOLS.map(tool => tool.name).filter(name => !name.includes("codex_tui")).sort())'
_REQUEST_FIELDS = ("model", "instructions", "tools", "reasoning", "text", "service_tier")
_TERMINAL_REPLIES = {b"c": b"\x1b[?62c", b"5n": b"\x1b[0n", b"6n": b"\x1b[1;1R"}
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*")
_VARYING = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|codex-arg0\w+|(?<=worktrees/)\w+")


class World:
    """A user's home with a few projects and earlier threads, which is put back before each run.

    `work` and `other` are trusted repositories, and `untrusted` is a repository.
    `loose` is trusted and no repository, and `nowhere` is neither.
    """

    def __init__(self, folder):
        self.root = folder / "home"
        self._saved = folder / "saved"
        self.threads = {}  # ids, by the folder that each was started in

    async def build(self):
        for name in _FOLDERS:
            (self.root / name).mkdir(parents=True)
        for name in _REPOSITORIES:
            self._make_repository(self.root / name)
        (self.root / "work/pixel.png").write_bytes(base64.b64decode(_PIXEL))
        (self.root / "work/schema.json").write_text('{"type": "object"}')
        (self.root / "work/private.txt").write_text("private\n")
        async with self._rig("") as rig:
            (rig.home / "narrow.config.toml").write_text(_PROFILE.format(url=MODEL_URL))
            await self._start_threads(rig)
        shutil.copytree(self.root, self._saved, symlinks=True)

    async def run(self, launcher, line, folder="work", settings="", files=None):
        """What Codex did, and what was printed on stderr. `{work}` in the line is that folder's thread."""
        shutil.rmtree(self.root)
        shutil.copytree(self._saved, self.root, symlinks=True)
        arguments = shlex.split(line.format_map(self.threads))
        async with self._rig(settings) as rig:
            for name, text in (files or {}).items():
                (self.root / name).parent.mkdir(exist_ok=True)
                (self.root / name).write_text(text)
            with _Screen() as screen:
                streams = {} if "exec" in arguments else {"stdin": screen.device, "stdout": screen.device}
                process = await rig.start(*launcher, *arguments, cwd=self.root / folder, **streams)
                facts, stderr = await self._observe(rig, process, screen)
            facts["configuration"] = (rig.home / "config.toml").read_text()
            facts["rollouts"] = len(list(rig.home.glob("sessions/**/*.jsonl")))
            facts["files"] = {path.name: path.read_text() for path in self.root.glob("**/last.txt")}
        text = json.dumps(facts).replace(str(self.root), "~")
        return json.loads(_VARYING.sub("*", text)), stderr

    def recorded_origins(self):
        """Of the sessions that the inspector recorded in the last run."""
        with contextlib.closing(Database(self.root / "inspector")) as database:
            return [session.origin for session in Reader(database).sessions()]

    async def _observe(self, rig, process, screen):
        facts = {}
        ended = asyncio.create_task(process.communicate())
        turn = asyncio.create_task(rig.model.turn(PROMPT))
        question = asyncio.create_task(screen.shows(TRUST_QUESTION, FOLDER_QUESTION, *PICKERS))
        try:
            await asyncio.wait([ended, turn, question], timeout=_START_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            assert ended.done() or turn.done() or question.done(), screen.text()[-1500:]
            if question.done():
                facts["question"] = question.result()
            elif turn.done():
                facts |= await self._probe(turn.result())
                await _first(ended, screen.shows(ANSWER))
            await _first(ended, screen.quit())
        finally:
            turn.cancel()
            question.cancel()
        stdout, stderr = await ended
        facts["status"] = process.returncode
        facts["stdout"] = _without_times((stdout or b"").decode())
        return facts, stderr.decode()

    async def _probe(self, turn):
        facts = {name: turn.request.get(name) for name in _REQUEST_FIELDS}
        facts["messages"] = list(_messages(turn.request))
        command = _PROBE.format(folders=" ".join(f'"$HOME/{name}"' for name in _FOLDERS))
        arguments = json.dumps({"cmd": command, "yield_time_ms": 30000})
        seen = await turn.exec(f"text((await tools.exec_command({arguments})).output); {_LIST_TOOLS}")
        assert seen.status == "completed", seen
        facts["probe"] = seen.output[0]["text"].splitlines()
        facts["folder"] = facts["probe"][0]
        facts["nested tools"] = seen.output[1]["text"]
        turn.say(ANSWER)
        return facts

    @contextlib.asynccontextmanager
    async def _rig(self, settings):
        rig = Rig(self.root, self.root / "inspector")
        rig.environment["TERM"] = "xterm"
        # The terminal interface fetches announcements, and with no network would wait 5 s for DNS before it exits.
        rig.environment["HTTPS_PROXY"] = MODEL_URL.removesuffix("/v1")
        rig.environment["CODEX_OSS_BASE_URL"] = MODEL_URL
        rig.configure(_SETTINGS.format(root=self.root, url=MODEL_URL) + settings)
        try:
            yield rig
        finally:
            await rig.close()

    async def _start_threads(self, rig):
        """The newest belongs to another project than the one that the tests work in."""
        process = await rig.start(codex(NEWEST), "app-server", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        server = AppServer(process, rig)
        await server.call("initialize", clientInfo={"name": "test", "version": "1"})
        for name, folder in (("sub", "work/sub"), ("work", "work"), ("other", "other")):
            self.threads[name] = await server.thread(self.root / folder)
            turn = await server.turn(self.threads[name], f"Task in {name}")
            turn.say()
            await server.ended(turn)
        await server.close()

    def _make_repository(self, folder):
        git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run([*git, "init", "-q", "--template="], check=True)
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)


class _Screen:
    """A pseudo-terminal for Codex's terminal interface."""

    def __enter__(self):
        self._ours, self.device = pty.openpty()
        self._written = bytearray()
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        asyncio.get_running_loop().add_reader(self._ours, self._read)
        return self

    def __exit__(self, *_):
        asyncio.get_running_loop().remove_reader(self._ours)
        os.close(self._ours)
        os.close(self.device)

    def text(self):
        """Without spaces, which are drawn by moving the cursor."""
        return "".join(_ESCAPES.sub("", self._written.decode(errors="replace")).split())

    async def shows(self, *phrases):
        while True:
            text = self.text()
            for phrase in phrases:
                if phrase.replace(" ", "") in text:
                    return phrase
            await asyncio.sleep(0.05)

    async def quit(self):
        while True:
            os.write(self._ours, b"\x03")
            await asyncio.sleep(0.1)

    def _read(self):
        chunk = os.read(self._ours, 1 << 16)
        self._written += chunk
        for query in re.findall(rb"\x1b\[(c|5n|6n)", chunk):  # unanswered, each costs Codex up to two seconds
            os.write(self._ours, _TERMINAL_REPLIES[query])


async def _first(ended, coroutine):
    """Runs the coroutine until it returns or the process has ended."""
    task = asyncio.create_task(coroutine)
    await asyncio.wait([ended, task], return_when=asyncio.FIRST_COMPLETED)
    task.cancel()


def _messages(request):
    """Each part of each message, but for the notes on deferred tools, which `_LIST_TOOLS` covers."""
    for item in request["input"]:
        for part in item.get("content") or ():
            if not part.get("text", "").startswith("<tools>"):
                yield [item["role"], part]


def _without_times(text):
    return re.sub(r'"(\w+_ms|duration\w*)":\d+', "", text)
