"""Puts one session's commands, and its file helper, into the sandbox."""

import asyncio
import os
import shlex
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from types import ModuleType

from inspector.config.locations import IN_BUNDLE, helper_command
from inspector.config.scratch import ScratchFolder
from inspector.config.settings import Settings
from inspector.errors import InspectorError
from inspector.tasks import TaskSet
from inspector.timeline.text import dump_json
from inspector.tools.builtin import landlock
from inspector.tools.builtin.environment import shell_environment
from inspector.tools.builtin.network import listener
from inspector.tools.builtin.network.policy import proxy_variables
from inspector.tools.builtin.network.proxy import Proxy
from inspector.tools.builtin.process import Launch
from inspector.tools.builtin.sandbox import TMP, Sandbox
from inspector.tools.builtin.seccomp import socket_filter
from inspector.tools.credentials import CredentialMasker

_HELPER = "inspector.tools.builtin.file_helper"
_HELPER_SECONDS = 120


@dataclass(frozen=True, slots=True)
class CallEnvironment:
    """The configuration under which a call was made. It holds for that call, however long its approval takes."""

    settings: Settings
    sandbox: Sandbox
    masker: CredentialMasker


class Launcher:
    """Prepares one session's commands for the sandbox, and runs its file helper there."""

    def __init__(self) -> None:
        self._scratch: ScratchFolder | None = None
        self._helpers = TaskSet()
        self._closed = False

    def launch(
        self, place: CallEnvironment, command: list[str], cwd: Path, sandboxed: bool, proxy: Proxy | None = None
    ) -> Launch:
        """Under an allow-list, a command without a `proxy` has no network."""
        scratch = self._folder()
        sandbox = place.sandbox
        environment = shell_environment(place.settings, place.masker)
        environment["PATH"] = os.pathsep.join([str(scratch / "bin"), environment.get("PATH", os.defpath)])
        if not sandboxed or sandbox.codex:
            if not cwd.is_dir():
                raise InspectorError(f"the directory {cwd} does not exist")
            if sandboxed and sandbox.codex:
                return sandbox.codex.launch(command, cwd, environment, sandbox.access(), scratch)
            return Launch(command, cwd, environment)
        own_code = Path(__file__).parents[2], *map(Path, (sys.executable, sys.prefix, sys.base_prefix))
        options = sandbox.options(scratch / "tmp", (scratch, *own_code))
        in_tmp = sandbox.private_tmp and cwd.is_relative_to(TMP) and (scratch / "tmp" / cwd.relative_to(TMP)).is_dir()
        if not (in_tmp or cwd.is_dir()):
            raise InspectorError(f"the directory {cwd} does not exist")
        if sandbox.private_tmp and "TMPDIR" in environment:
            environment["TMPDIR"] = str(TMP)
        bubblewrap = [sandbox.program or "/usr/bin/bwrap", *options]
        if sandbox.has_whole_network:
            return Launch(command, cwd, environment, bubblewrap)
        command = _without_outside_pipes(command, sandbox)
        if not proxy:
            environment["CODEX_SANDBOX_NETWORK_DISABLED"] = "1"
            return Launch(command, cwd, environment, bubblewrap, socket_filter())
        environment |= proxy_variables(sandbox.settings.allow_lists)
        channel = proxy.channel.fileno()
        command = [*_small_program(listener), str(channel), *command]
        return Launch(command, cwd, environment, bubblewrap, socket_filter(), inherited=(channel,))

    async def run_helper(self, place: CallEnvironment, action: str, given: str, cwd: Path, sandboxed: bool) -> bytes:
        rules = dump_json(asdict(place.sandbox.rules(enforced=sandboxed)))
        launch = self.launch(place, [*helper_command(_HELPER), action, rules], cwd, sandboxed)
        with ExitStack() as stack:
            command, passed = launch.wrapped(stack, launch.command)
            pipe = subprocess.PIPE
            helper = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=launch.start_in,
                env=launch.environment,
                pass_fds=passed,
                start_new_session=True,
            )
        # Stopping the cell must not leave half a patch, so the helper always finishes.
        finishing = self._helpers.start(asyncio.to_thread(_finish, helper, given.encode()))
        output, problem = await asyncio.shield(finishing)
        if helper.returncode:
            raise InspectorError(problem.decode(errors="replace").strip() or "it was interrupted")
        return output

    async def close(self) -> None:
        self._closed = True
        await self._helpers.wait()
        if self._scratch:
            await asyncio.to_thread(self._scratch.cleanup)

    def _folder(self) -> Path:
        """Holds the session's own /tmp, and `apply_patch` as a command."""
        if self._closed:
            raise InspectorError("the session has ended")
        if not self._scratch:
            self._scratch = ScratchFolder("session")
            for name in ("tmp", "bin"):
                Path(self._scratch.name, name).mkdir()
            program = Path(self._scratch.name, "bin", "apply_patch")
            program.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(helper_command(_HELPER))} patch {{}} "$@"\n'))
            program.chmod(0o700)
        return Path(self._scratch.name)


def _without_outside_pipes(command: list[str], sandbox: Sandbox) -> list[str]:
    """Keeps the command from writing to a named pipe outside the sandbox, where the kernel can."""
    if not landlock.is_supported():
        return command
    return [*_small_program(landlock), *map(str, sandbox.writable_inside()), "--", *command]


def _small_program(module: ModuleType) -> list[str]:
    """The quickest way to run a module that needs only the standard library."""
    return helper_command(module.__name__) if IN_BUNDLE else [sys.executable, "-I", "-S", str(module.__file__)]


def _finish(helper: subprocess.Popen[bytes], given: bytes) -> tuple[bytes, bytes]:
    try:
        return helper.communicate(given, _HELPER_SECONDS)
    except subprocess.TimeoutExpired:
        helper.kill()
        return helper.communicate()
