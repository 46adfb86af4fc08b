"""The live session of one thread of a hosted Codex, and its link to the thread's rollout."""

import asyncio
import time
from dataclasses import replace
from pathlib import Path

from inspector.config.locations import codex_home
from inspector.importers.codex.awaited_exec import AwaitedExec, find_exec, recent_rollouts
from inspector.importers.codex.rollout import peek_session
from inspector.runtime.tool_source import ToolSource
from inspector.script.pragma import pragma_lines
from inspector.serve.host.codex_host import CodexHost
from inspector.timeline.events import Emit, RuntimeStarted, now
from inspector.timeline.records import SessionInfo, new_session_id
from inspector.timeline.values import Origin
from inspector.workbench.live.session import LiveSession

# Codex writes a call to the rollout at about the time it sends it to us.
_FIRST_WAIT_SECONDS = 0.3
_LATER_WAIT_SECONDS = 0.1
_POLL_SECONDS = 0.002
_TRIES = 3  # cells, after which a thread is taken to keep no rollout here


class CodexThread:
    """One Codex thread. Its session is opened by its first script, which shows which thread it is."""

    def __init__(self, hosting: CodexHost, tools: ToolSource, listener: Emit) -> None:
        self.live: LiveSession | None = None
        self._host = hosting
        self._sessions = hosting.sessions
        self._tools = tools
        self._listener = listener
        self._rollout: Path | None = None
        self._owns_session = False
        self._misses = 0
        self._keys: set[str] = set()

    async def prepare(self, call_id: str, code: str) -> tuple[LiveSession, str, str, bool]:
        """For one script at a time. Gives its key, its source, and whether that may lack a pragma line."""
        found = await self._find(call_id, code)
        self._host.read_settings()
        is_first = not self.live
        self.live = self.live or await self._open(found)
        if found:
            self._rollout = found.rollout
            self._host.follow(found.rollout)  # for the prompts and token counts
        key = self._new_key(call_id)
        if is_first and self._owns_session:  # a resumed thread's earlier cells have left nothing in this store
            self.live.record(RuntimeStarted(key))
        if found:
            return self.live, key, found.source, False
        # Codex has taken the real pragma off, so a line that looks like one is part of the code.
        return self.live, key, "// @exec: {}\n" * pragma_lines(code) + code, True

    async def close(self) -> None:
        if self.live and self._owns_session:
            await self._sessions.release(self.live)

    def _new_key(self, call_id: str) -> str:
        """The call's id, numbered if an earlier cell of the thread had it."""
        key = call_id or "cell"
        number = 1
        while key in self._keys:
            number = max(number + 1, len(self._keys))
            key = f"{call_id}#{number}"
        self._keys.add(key)
        return key

    async def _find(self, call_id: str, code: str) -> AwaitedExec | None:
        """Finds the script's `exec` call in a rollout, waiting briefly for Codex to write it."""
        if self._misses >= _TRIES:
            return None
        timeout = _LATER_WAIT_SECONDS if self.live else _FIRST_WAIT_SECONDS
        deadline = time.monotonic() + timeout
        while True:
            rollouts = [self._rollout] if self._rollout else await asyncio.to_thread(recent_rollouts, codex_home())
            found = await asyncio.to_thread(find_exec, rollouts, call_id, code)
            if found or not rollouts or time.monotonic() > deadline:
                self._misses = 0 if found else self._misses + 1
                return found
            await asyncio.sleep(_POLL_SECONDS)

    async def _open(self, found: AwaitedExec | None) -> LiveSession:
        info = SessionInfo(new_session_id(), Origin.CODEX_HOST, now(), "Codex, live")
        thread = await asyncio.to_thread(peek_session, found.rollout) if found else None
        if thread and thread.thread_id:
            known, self._keys = self._host.session_of_thread(thread.thread_id)
            info = replace(thread, id=known or info.id, origin=Origin.CODEX_HOST)
        live = self._host.session_for(info.thread_id, self._tools)
        if not live:
            live = await self._sessions.open(info, self._host.settings, self._tools)
            self._owns_session = True
        self._host.show(live.session.id, Origin.CODEX_HOST)
        codex_settings = self._host.codex_settings()  # Codex cuts the output itself; we cut our record of it alike
        live.configure(info.cwd, codex_settings)
        live.listeners.append(self._listener)
        return live
