"""The sessions of a Codex whose host we are, and their link to its rollouts."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from inspector.config.locations import codex_home
from inspector.config.settings import Settings, load_settings
from inspector.database import joining
from inspector.errors import InspectorError
from inspector.importers.codex.awaited_exec import AwaitedExec, find_exec, recent_rollouts
from inspector.importers.codex.rollout import peek_session
from inspector.runtime.session import Options
from inspector.runtime.tool_source import ToolSource
from inspector.script.pragma import pragma_lines
from inspector.timeline.events import Emit, now
from inspector.timeline.records import SessionInfo, new_session_id
from inspector.timeline.values import Origin
from inspector.workbench import agent_session
from inspector.workbench.control.files import Follow, Import
from inspector.workbench.live_session import LiveSession
from inspector.workbench.workbench import Workbench

# Codex writes a call to the rollout at about the time it sends it to us.
_FIRST_WAIT_SECONDS, _LATER_WAIT_SECONDS, _LOOK_SECONDS = 0.3, 0.1, 0.002
_TRIES = 3  # cells, after which a thread is taken to keep no rollout here


class Hosting:
    """What the sessions of one host share."""

    def __init__(self, workbench: Workbench, warn: Callable[[str], None], wants_window: bool = False) -> None:
        self.workbench, self.wants_window, self._warn = workbench, wants_window, warn
        self._settings, self._complaint = Settings(), ""
        self._rollouts: dict[Path, asyncio.Task[None]] = {}
        self.read_settings()

    def settings(self) -> Settings:
        return self._settings

    def read_settings(self) -> None:
        """A mistake in the inspector's configuration is no reason for Codex's script to fail."""
        try:
            self._settings = self.workbench.live.tooling.settings(agent_session.own_config(self.workbench))
        except InspectorError as error:
            if str(error) != self._complaint:
                self._complaint = str(error)
                self._warn(f"{error}. Scripts run on the settings that were last read, or else the defaults.")

    def follow(self, rollout: Path) -> None:
        """Prompts, token counts and the model's other calls are only there."""
        if rollout not in self._rollouts:
            self._rollouts[rollout] = asyncio.create_task(self._follow(rollout))

    async def close(self) -> None:
        for following in self._rollouts.values():
            following.cancel()
        await asyncio.gather(*self._rollouts.values(), return_exceptions=True)
        await self.workbench.owner.writer.flush()
        if self._rollouts and not self.workbench.owner.problem:
            with contextlib.suppress(InspectorError):
                await self.workbench.send(Import([str(rollout) for rollout in self._rollouts]))

    async def _follow(self, rollout: Path) -> None:
        with contextlib.suppress(InspectorError):  # the recording meets the same trouble, and tells of it
            await self.workbench.send(Import([str(rollout)]))
            await self.workbench.send(Follow(codex_home=False))


class HostedSession:
    """One Codex thread. It begins in the database with its first script, which tells which thread it is."""

    def __init__(self, hosting: Hosting, tools: ToolSource, listener: Emit) -> None:
        self.live: LiveSession | None = None
        self._hosting, self._tools, self._listener = hosting, tools, listener
        self._rollout: Path | None = None
        self._misses = 0
        self._keys: set[str] = set()

    async def prepare(self, call_id: str, code: str) -> tuple[LiveSession, str, str, bool]:
        """For one script at a time. Gives its key, its source, and whether that may lack a pragma line."""
        found = await self._find(call_id, code)
        self._hosting.read_settings()
        if not self.live:
            self.live = await self._begin(found)
        if found:
            self._rollout = found.rollout
            self._hosting.follow(found.rollout)
        key, number = call_id or "cell", 1
        while key in self._keys:
            key = f"{call_id}#{(number := max(number + 1, len(self._keys)))}"
        self._keys.add(key)
        if found:
            return self.live, key, found.source, False
        # Codex has taken the real pragma off, so a line that looks like one is part of the code.
        return self.live, key, "// @exec: {}\n" * pragma_lines(code) + code, True

    async def close(self) -> None:
        if self.live:
            await agent_session.end(self._hosting.workbench, self.live)

    async def _find(self, call_id: str, code: str) -> AwaitedExec | None:
        if self._misses >= _TRIES:
            return None
        give_up_at = time.monotonic() + (_LATER_WAIT_SECONDS if self.live else _FIRST_WAIT_SECONDS)
        while True:
            rollouts = [self._rollout] if self._rollout else await asyncio.to_thread(recent_rollouts, codex_home())
            found = await asyncio.to_thread(find_exec, rollouts, call_id, code)
            if found or not rollouts or time.monotonic() > give_up_at:
                self._misses = 0 if found else self._misses + 1
                return found
            await asyncio.sleep(_LOOK_SECONDS)

    async def _begin(self, found: AwaitedExec | None) -> LiveSession:
        workbench = self._hosting.workbench
        info = SessionInfo(new_session_id(), Origin.CODEX_HOST, now(), "Codex, live")
        if found and (thread := await asyncio.to_thread(peek_session, found.rollout)) and thread.thread_id:
            known = None
            with contextlib.suppress(InspectorError), workbench.owner.database.reading() as connection:
                known, self._keys = joining.session_of_thread(connection, thread.thread_id)
            info = replace(thread, id=known or info.id, origin=Origin.CODEX_HOST)
        live = await agent_session.begin(workbench, info, self._hosting.settings, self._tools)
        live.wants_window = self._hosting.wants_window
        live.runtime.options = Options(info.cwd, tool_output_token_limit=_codex_output_limit())
        live.listeners.append(self._listener)
        return live


def _codex_output_limit() -> int | None:
    """Codex cuts the output itself. We cut our record of it alike."""
    try:
        return load_settings(codex_home() / "config.toml").tool_output_token_limit
    except InspectorError:
        return None
