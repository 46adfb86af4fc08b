"""Runs commands through `codex sandbox` where bubblewrap cannot start, once it has passed a test."""

import glob
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from inspector.config.locations import helper_command
from inspector.config.scratch import ScratchFolder
from inspector.errors import InspectorError
from inspector.timeline.text import one_line
from inspector.tools.builtin.process import Launch

_PROBE = "inspector.tools.builtin.sandbox_probe"
_PROBE_SECONDS = 30
_PROFILE = "inspector"
_OWN_CODE = Path(__file__).parents[2], *map(Path, (sys.executable, sys.prefix, sys.base_prefix))
_NPM_PROGRAM = "node_modules/@openai/codex/node_modules/@openai/codex-win32-*/vendor/*/*/codex.exe"


@dataclass(frozen=True, slots=True)
class Access:
    """What a command may do. It can read all that is not named here. The paths are real ones."""

    workspace: Path
    writable: tuple[Path, ...]
    read_only: tuple[Path, ...]
    unreadable: tuple[Path, ...]
    has_tmp: bool
    has_network: bool

    def unenforceable(self) -> str | None:
        """What Codex's sandbox would not hold, in words that follow "cannot"."""
        for path in (*self.unreadable, *self.read_only, *self.writable):
            if glob.has_magic(str(path)) or "{" in str(path):
                return f"tell {path} from a pattern"
        for path in (*self.unreadable, *self.read_only):
            if path.parent not in self.writable and any(map(path.parent.is_relative_to, self.writable)):
                return f"guard {path}, whose folder a command could rename"
        return None


@dataclass(frozen=True, slots=True)
class CodexSandbox:
    program: str
    search_path: str  # Codex starts programs outside the sandbox, so this has no folder that a command can write

    @classmethod
    def find(cls, search_path: str) -> "CodexSandbox | None":
        if sys.platform != "win32":
            program = shutil.which("codex", path=search_path)
            return cls(program, search_path) if program else None
        # Not npm's codex.cmd, which would have cmd.exe read the command outside the sandbox.
        for folder in map(Path, filter(None, search_path.split(os.pathsep))):
            for found in (*folder.glob("codex.exe"), *folder.glob(_NPM_PROGRAM)):
                return cls(str(found), search_path)
        return None

    def launch(
        self, command: list[str], cwd: Path, environment: dict[str, str], access: Access, scratch: Path
    ) -> Launch:
        """`scratch` gets the command's temporary folder, and a home for Codex, whose user's settings must not apply."""
        scratch = scratch.resolve()
        for name in ("tmp", "codex"):
            (scratch / name).mkdir(exist_ok=True)
        if sys.platform != "win32":
            command = ["/usr/bin/env", f"PATH={environment.get('PATH', os.defpath)}", *command]
        environment = environment | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch / "tmp"))
        environment |= {"CODEX_HOME": str(scratch / "codex"), "PATH": self.search_path}
        options = ["-c", f"permissions.{_PROFILE}={_profile(access, scratch)}", "-P", _PROFILE, "-C", str(cwd)]
        return Launch([self.program, "sandbox", *options, "--", *command], scratch, environment, through_codex=True)


@cache
def problem_of(codex: CodexSandbox, access: Access, home: Path) -> str | None:
    """Why Codex's sandbox cannot be relied on. A program in it tries what must be refused, on things made for that."""
    if unenforceable := access.unenforceable():
        return f"Codex's sandbox cannot {unenforceable}"
    try:
        allowed = _probe(codex, access, home)
    except (OSError, subprocess.TimeoutExpired, InspectorError) as error:
        cause = "it does not answer" if isinstance(error, subprocess.TimeoutExpired) else str(error)
        return f"Codex's sandbox fails ({one_line(cause, 300)})"
    return f"Codex's sandbox allows {' and '.join(allowed)}" if allowed else None


def _probe(codex: CodexSandbox, access: Access, home: Path) -> list[str]:
    """What was allowed, and should not have been."""
    with ExitStack() as stack:
        scratch = ScratchFolder("probe")
        stack.callback(scratch.cleanup)
        outside = Path(scratch.name, "outside")
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        private = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".probe-", dir=home)), "private")
        private.write_text("private")
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        address = listener.getsockname()
        socket.create_connection(address, _PROBE_SECONDS).close()  # or a refusal would prove nothing
        command = [*helper_command(_PROBE), str(outside), str(private), str(address[1])]
        launch = codex.launch(command, access.workspace, dict(os.environ), access, Path(scratch.name))
        done = subprocess.run(
            launch.command,
            cwd=launch.cwd,
            env=launch.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_SECONDS,
        )
        succeeded = _report_of(done)
        faults = {
            "a write outside the workspace": outside.exists(),
            "a read of INSPECTOR_HOME": succeeded["read"],
            "a connection": succeeded["connect"] and not access.has_network,
        }
    return [fault for fault, happened in faults.items() if happened]


def _report_of(done: subprocess.CompletedProcess[bytes]) -> dict[str, bool]:
    with suppress(ValueError):
        match json.loads(done.stdout):
            case {"read": bool(read), "connect": bool(connect)}:
                return {"read": read, "connect": connect}
    last_lines = done.stderr.decode(errors="replace").strip().splitlines()[-2:]
    raise InspectorError(" ".join(last_lines) or f"exit status {done.returncode}")


def _profile(access: Access, scratch: Path) -> str:
    """A permission profile, as a TOML value. Its most specific path wins."""
    import tomlkit  # it would slow the start of every run

    needed = [access.workspace, scratch, *(path.resolve() for path in _OWN_CODE)]
    rules = {path: "read" for path in needed if any(map(path.parent.is_relative_to, access.unreadable))}
    rules |= dict.fromkeys(access.writable, "write")
    if any(map(scratch.is_relative_to, access.writable)):
        rules[scratch] = "read"
    if access.has_tmp:
        rules[scratch / "tmp"] = "write"
    rules |= dict.fromkeys(access.read_only, "read")
    rules |= dict.fromkeys(access.unreadable, "deny")
    filesystem = tomlkit.inline_table()
    filesystem.update({":root": "read"} | {str(path): rule for path, rule in rules.items()})
    return f"{{filesystem = {filesystem.as_string()}, network.enabled = {json.dumps(access.has_network)}}}"
