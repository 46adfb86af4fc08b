"""What a command may read and write, and the bubblewrap options that enforce it."""

import asyncio
import glob
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from inspector.config.permissions import CANNOT_ENFORCE
from inspector.config.shell import FULL_ACCESS, READ_ONLY, SandboxSettings
from inspector.errors import InspectorError
from inspector.tools.builtin.codex_sandbox import Access, CodexSandbox, problem_of
from inspector.tools.builtin.file_helper import Rules

TMP = Path("/tmp")

_PROTECTED = (".git", ".codex", ".agents")  # what they hold is later run or obeyed outside the sandbox
_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
    *("--ro-bind", "/", "/"),
)
_DEVICES = ("--dev", "/dev", "--proc", "/proc")
_MOST_DENIED = 1000  # each is a mount
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_ADVICE = (
    "AppArmor blocks bubblewrap, as it does on Ubuntu 24.04. To allow it, run: sudo apt install apparmor-profiles && "
    "sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)


class Sandbox:
    """The sandbox settings, resolved for one working directory."""

    def __init__(
        self, settings: SandboxSettings, workspace: Path, hidden: Iterable[Path], home: Path | None = None
    ) -> None:
        """Codex's sandbox can stand in for bubblewrap only if it can be tested on `home`, one of the hidden paths."""
        self.settings = settings
        self.codex: CodexSandbox | None = None  # set by problem(), if it stands in
        self._home = home
        self.workspace = _real(workspace)
        self.wanted = settings.mode != FULL_ACCESS
        self._hidden = sorted({_real(path) for path in hidden})
        self._roots = self._writable_roots()
        self.private_tmp = settings.private_tmp and not _within(TMP, self._roots)

    def describe(self) -> str:
        if not self.wanted:
            return "no sandbox"
        network = "with network" if self.settings.network else "no network"
        if self.settings.allow_lists:
            network = "listed hosts only"
        denials = ", with denied paths" if self.settings.denied else ""
        route = ", through Codex" if self.codex else ""
        return f"{self.settings.mode}, {network}{denials}{route}"

    @property
    def has_whole_network(self) -> bool:
        return self.settings.network and not self.settings.allow_lists

    @property
    def program(self) -> str | None:
        return shutil.which("bwrap", path=self._safe_search_path())

    async def problem(self) -> str | None:
        """Why the sandbox that the settings ask for cannot start."""
        if not self.wanted:
            return None
        problem = await self._bubblewrap_problem()
        if not problem or not self._home:
            return problem
        codex = CodexSandbox.find(self._safe_search_path())
        if not codex:
            return f"Codex, whose sandbox could stand in, was not found, and {problem}"
        access = self._access(self._hidden, ())
        if failure := await asyncio.to_thread(problem_of, codex, access, self._home):
            return f"{failure}, and {problem}"
        self.codex = codex
        return None

    async def check_enforceable(self) -> None:
        """Raises InspectorError if Codex's sandbox stands in, and cannot hold a restriction of the settings."""
        is_restricted = self.settings.allow_lists or self.settings.denied or self.settings.read_only
        if is_restricted and not await self.problem() and self.codex:
            self.access()

    def access(self) -> Access:
        """For Codex's sandbox. Raises InspectorError, with the key's name, for what that cannot hold."""
        if self.settings.allow_lists:
            raise InspectorError(
                f"features.network_proxy (or a profile's network.domains) {CANNOT_ENFORCE} without bubblewrap"
            )
        access = self._access(self._unreadable(), self._protected())
        if unenforceable := access.unenforceable():
            raise InspectorError(
                f"default_permissions {CANNOT_ENFORCE} without bubblewrap: Codex's sandbox cannot {unenforceable}"
            )
        return access

    def writable_inside(self) -> list[Path]:
        """The folders in which a sandboxed command can write, as it sees them."""
        folders = [Path("/dev"), Path("/proc"), *(root for root in self._roots if root.exists())]
        return [*folders, TMP] if self.private_tmp else folders

    def rules(self, enforced: bool) -> Rules:
        if not self.wanted:
            return Rules()
        scratch = str(TMP) if enforced and self.private_tmp and not self.codex else None
        protected = tuple(map(str, self._protected()))
        hidden = tuple(map(str, self._unreadable()))
        return Rules(list(map(str, self._roots)), scratch, protected, hidden)

    def options(self, tmp: Path, needed: Iterable[Path]) -> list[str]:
        """`tmp` is the session's own /tmp. What is `needed` stays readable wherever it is."""
        if self.workspace in self._hidden:
            raise InspectorError(f"the sandbox hides the working directory {self.workspace}; choose another")
        unreadable = self._unreadable()
        roots = [root for root in self._roots if root.exists()]
        needed = {self.workspace, *roots, *map(_real, needed)}
        mounts: dict[Path, tuple[str, ...]] = {}

        def bind(option: str, paths: Iterable[Path]) -> None:
            mounts.update({path: (option, str(path), str(path)) for path in paths})

        shown_in_tmp = {TMP / path.parts[2] for path in needed if TMP in path.parents}
        if self.private_tmp:
            mounts[TMP] = ("--bind", str(tmp), str(TMP))
            bind("--ro-bind", shown_in_tmp)
            for path in shown_in_tmp:
                if (tmp / path.name).is_symlink():  # bubblewrap would follow it
                    (tmp / path.name).unlink()
        hidden = [
            path
            for path in unreadable
            if path.exists() and not self._hiding(path.parent, unreadable)
            if not (self.private_tmp and TMP in path.parents and not _within(path, shown_in_tmp))
        ]
        protected = [path for path in self._protected() if path.exists() and not self._hiding(path, unreadable)]
        bind("--ro-bind", (path for path in needed if _within(path.parent, hidden)))
        bind("--bind", roots)
        # A mount point cannot be renamed, so nothing above a guarded path can be swapped for a copy.
        above = {parent for path in hidden + protected for parent in path.parents}
        bind("--bind", (path for path in above if _within(path, roots) and not self._hiding(path, unreadable)))
        bind("--ro-bind", protected)
        for path in hidden:
            mounts[path] = ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", os.devnull, str(path))
        options = [*_ISOLATION, *mounts.pop(Path("/"), ()), *_DEVICES]
        options += [word for path in sorted(mounts) for word in mounts[path]]
        options += [word for path in hidden if path.is_dir() for word in ("--remount-ro", str(path))]
        return options if self.has_whole_network else [*options, "--unshare-net"]

    def _safe_search_path(self) -> str:
        """The PATH without the folders in which a sandboxed command could have planted a program."""
        folders = [path for path in map(Path, os.get_exec_path()) if path.is_absolute()]
        safe = [str(path) for path in folders if not (_within(path, self._roots) or _within(_real(path), self._roots))]
        return os.pathsep.join(safe)

    async def _bubblewrap_problem(self) -> str | None:
        if not sys.platform.startswith("linux"):
            return "bubblewrap needs Linux"
        program = self.program
        if not program:
            return "bubblewrap (bwrap) is not installed"
        return await asyncio.to_thread(_try, program)

    def _access(self, unreadable: list[Path], protected: Iterable[Path]) -> Access:
        # Codex would make a placeholder in the workspace for a path that is missing.
        outermost = [path for path in unreadable if not self._hiding(path.parent, unreadable)]
        return Access(
            workspace=self.workspace,
            writable=tuple(root for root in self._roots if root.exists()),
            read_only=tuple(path for path in protected if path.exists() and not self._hiding(path, unreadable)),
            unreadable=tuple(path for path in outermost if path.exists() or not _within(path, self._roots)),
            has_tmp=self.settings.private_tmp,
            has_network=self.has_whole_network,
        )

    def _writable_roots(self) -> list[Path]:
        if self.settings.mode == READ_ONLY:
            return []
        if self.settings.layers:
            layers = [Sandbox(layer, self.workspace, self._hidden) for layer in self.settings.layers]
            candidates = {root for layer in layers for root in layer._roots}
            return sorted(root for root in candidates if all(layer._may_write(root) for layer in layers))
        named = {_absolute(root, self.workspace) for root in self.settings.writable_roots}
        if self.settings.workspace_writable:
            named.add(self.workspace)
        # A command could turn a root that lies inside another into a symlink to anywhere.
        return sorted({_real(root) for root in named if root == self.workspace or named.isdisjoint(root.parents)})

    def _may_write(self, path: Path) -> bool:
        if path in self._roots:
            return True
        guarded = _within(path, self._protected()) or self._hiding(path, self._unreadable())
        return _within(path, self._roots) and not guarded

    def _unreadable(self) -> list[Path]:
        """The hidden paths and the denied ones. Patterns are matched anew for each call."""
        denied: set[Path] = set()
        for pattern in self.settings.denied:
            denied.update(map(_real, islice(_matches(pattern, self.workspace), _MOST_DENIED + 1)))
            if len(denied) > _MOST_DENIED:
                raise InspectorError(f"default_permissions denies over {_MOST_DENIED:,} paths; deny their folders")
        if self._hiding(self.workspace, denied):
            raise InspectorError(f"default_permissions denies the working directory {self.workspace}; choose another")
        return sorted({*self._hidden, *denied})

    def _hiding(self, path: Path, unreadable: Iterable[Path]) -> list[Path]:
        """The hidden paths that cover this one. A workspace inside one of them is not covered."""
        shown = [root for root in self._roots if path.is_relative_to(root)]
        covering = {path, *path.parents}.intersection(unreadable)
        return [hidden for hidden in covering if not any(hidden in root.parents for root in shown)]

    def _protected(self) -> Iterator[Path]:
        read_only = (_real(_absolute(name, self.workspace)) for name in self.settings.read_only)
        yield from (path for path in read_only if _within(path, self._roots))
        for root in self._roots:
            paths = [root / name for name in _PROTECTED]
            if (root / ".git").is_file():  # a worktree or submodule, which names its real folder
                with suppress(OSError, ValueError), (root / ".git").open(encoding="utf-8") as file:
                    paths.append(_real(root / file.readline(4096).removeprefix("gitdir:").strip()))
            yield from (path for path in map(_real, paths) if _within(path, self._roots) and path != root)


@cache
def _try(program: str) -> str | None:
    command = [program, *_ISOLATION, *_DEVICES, "--unshare-net", "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, cwd="/")
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not run ({error})"
    if not done.returncode:
        return None
    problem = f"bubblewrap fails ({done.stderr.decode(errors='replace').strip()[:300]})"
    with suppress(OSError):
        if _APPARMOR_SWITCH.read_bytes().strip() == b"1":
            return f"{problem}. {_APPARMOR_ADVICE}"
    return problem


def _matches(pattern: str, workspace: Path) -> Iterable[Path]:
    """A plain path matches whether or not it exists."""
    if not glob.has_magic(pattern):
        return [_absolute(pattern, workspace)]
    parts = Path(pattern).parts
    plain = next(index for index, part in enumerate(parts) if glob.has_magic(part))
    folder = _absolute(str(Path(*parts[:plain])), workspace)
    return folder.glob(str(Path(*parts[plain:])))


def _absolute(name: str, start: Path) -> Path:
    try:
        return Path(os.path.normpath(start / Path(name).expanduser()))
    except RuntimeError:
        raise InspectorError(f"{name}, in writable_roots or a permission profile, names an unknown user") from None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike resolve(), never raises for a loop


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, folders))
