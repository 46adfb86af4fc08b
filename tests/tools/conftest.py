import asyncio
import json
import os
from pathlib import Path

import pytest

from inspector.config.shell import SandboxSettings
from inspector.gate.gate import SessionContext
from inspector.gate.order import build_gate
from inspector.runtime.tool_source import Request
from inspector.timeline.values import Approval, Decider
from inspector.tools.builtin.sandbox import Sandbox
from inspector.workbench.tools.live import LiveTools
from inspector.workbench.tools.server_pool import ServerPool
from tests.support import Events


class Session:
    """One session's real tools, called without a script. It gives `answer` to every question."""

    def __init__(self, home, workspace):
        self.home, self.workspace = home, workspace
        self.questions, self.answer, self.events = [], Approval.ONCE, Events()
        self.host_answer = Approval.ONCE
        self.host_delay = 0
        self.toolboxes = ServerPool(home / "config.toml", lambda toolbox, status: None)
        seat = SessionContext("session", False, lambda: self.tools.toolbox.settings, self.events.record, self._ask)
        self.tools = LiveTools(seat, self.toolboxes.get(None, str(workspace)), lambda: None)
        self.gate = build_gate(seat, self.tools)

    async def configure(self, text="", file=None):
        (file or self.home / "config.toml").write_text(f"allow_login_shell = false\n{text}")
        await self.tools.use(self.toolboxes.get(file and str(file), str(self.workspace)))

    async def reply(self, name, arguments):
        tool = next(tool for tool in await self.tools.list_tools() if tool.name == name)
        return await self.gate.call(Request("cell", "call", tool, json.dumps(arguments)))

    async def result(self, name, arguments):
        reply = await self.reply(name, arguments)
        assert reply.error is None
        return json.loads(reply.result)

    async def error(self, name, arguments):
        reply = await self.reply(name, arguments)
        assert reply.result is None
        return reply.error

    async def sh(self, cmd, **options):
        return await self.result("exec_command", {"cmd": cmd, **options})

    async def started(self, cmd, **options):
        """A command that has printed something and still runs."""
        result = await self.sh(cmd, yield_time_ms=0, **options)
        process = self.tools.built_in.shell.find(result["session_id"]).process
        while not (result["output"] or process.take_output().head):
            await asyncio.sleep(0.01)
        return result["session_id"]

    async def _ask(self, question):
        self.questions.append(question)
        if question.by == Decider.NETWORK:
            await asyncio.sleep(self.host_delay)
            return self.host_answer, "Said so"
        return self.answer, "Said so"


@pytest.fixture
async def session(home, tmp_path, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")
    (tmp_path / "work").mkdir()
    session = Session(home, tmp_path / "work")
    await session.configure()
    yield session
    await session.tools.built_in.close()
    await session.toolboxes.close()


@pytest.fixture
async def sandbox():
    if problem := await Sandbox(SandboxSettings(), Path.cwd(), []).problem():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No sandbox can start: {problem}.")


@pytest.fixture
def no_sandbox(tmp_path, monkeypatch):
    """A bubblewrap and a Codex that fail, as they do where user namespaces are switched off."""
    (tmp_path / "bin").mkdir()
    for program in (tmp_path / "bin" / "bwrap", tmp_path / "bin" / "codex"):
        program.write_text("#!/bin/sh\necho 'No permissions to create a new namespace' >&2; exit 1\n")
        program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
