"""The program that applies patches and reads images. It runs in the shell's sandbox, so the same rules bind it.

Its own checks of paths give clear errors, and are what is left where no sandbox can start.
"""

import json
import os
import stat
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from inspector.errors import InspectorError
from inspector.tools.builtin.patch_text import ADD, DELETE, apply_hunks, parse_patch

LARGEST_FILE_BYTES = 64_000_000


@dataclass(frozen=True, slots=True)
class Rules:
    writable: list[str] | None = None  # None for everywhere
    scratch: str | None = None  # also writable, but only by its own name
    protected: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()

    def readable(self, name: str, follow: bool = True) -> Path:
        path = Path(name).resolve() if follow else Path(name).parent.resolve() / Path(name).name
        for hidden in filter(path.is_relative_to, self.hidden):
            inside = (Path(root) for root in self.writable or () if Path(hidden) in Path(root).parents)
            if not any(map(path.is_relative_to, inside)):
                raise InspectorError(f"the sandbox hides {name}")
        return path

    def changeable(self, name: str, follow: bool = True) -> Path:
        path = self.readable(name, follow)
        if self.writable is None:
            return path
        if not self.writable:
            raise InspectorError(f"{name} cannot be changed, because the sandbox is read-only")
        if any(map(path.is_relative_to, self.protected)):
            raise InspectorError(f"the sandbox keeps {name} read-only")
        in_scratch = self.scratch and path == Path(name) and path.is_relative_to(self.scratch)
        if not (in_scratch or any(map(path.is_relative_to, self.writable))):
            raise InspectorError(f"the sandbox forbids changing {name}, which is outside the workspace")
        return path


def apply_patch(patch: str, rules: Rules) -> str:
    """Returns a line for each file."""
    planned: dict[Path, tuple[bytes | None, Path]] = {}  # the new content, and the file whose mode it takes
    summary = []

    def plan(path: Path, content: str | None, like: Path) -> None:
        if path in planned:
            raise InspectorError(f"the patch changes {path} more than once")
        if os.path.lexists(path) and not (path.is_file() or path.is_symlink()):
            raise InspectorError(f"{path} is not a file")
        if content is not None and path.exists() and not os.access(path, os.W_OK):
            raise InspectorError(f"{path} is not writable")
        planned[path] = None if content is None else content.encode(), like

    for change in parse_patch(patch):
        target = rules.changeable(change.move_to or change.path, follow=change.kind != DELETE)
        if change.kind == ADD:
            plan(target, "".join(line + "\n" for line in change.added), target)
        elif change.kind == DELETE:
            _read_text(rules.readable(change.path), change.path)
            plan(target, None, target)
        else:
            source = rules.readable(change.path)
            plan(target, apply_hunks(_read_text(source, change.path), change.hunks, change.path), source)
            if source != target:
                plan(rules.changeable(change.path, follow=False), None, source)
        summary.append(({ADD: "A", DELETE: "D"}.get(change.kind, "M"), change.move_to or change.path))
    _commit(planned)
    return "".join(f"{letter} {name}\n" for letter, name in sorted(summary, key=lambda line: "AMD".index(line[0])))


def _commit(planned: dict[Path, tuple[bytes | None, Path]]) -> None:
    """Write every new file beside its place, then swap them all in. A failure at any point undoes what was done."""
    mark = f".patch-{os.urandom(6).hex()}"
    staged = {}
    replaced = []
    with ExitStack() as undo:
        for number, (path, (content, like)) in enumerate(planned.items()):
            if content is None:
                continue
            for folder in reversed([parent for parent in path.parents if not parent.exists()]):
                if folder in planned:
                    raise InspectorError(f"the patch makes {folder} both a file and a folder")
                folder.mkdir()
                undo.callback(folder.rmdir)
            new = staged[path] = path.with_name(f"{mark}-{number}.new")
            with new.open("xb") as file:
                undo.callback(new.unlink, missing_ok=True)
                if like.exists():
                    _copy_permissions(like.stat(), new)
                file.write(content)
        for number, path in enumerate(planned):
            if os.path.lexists(path):
                replaced.append(path.rename(path.with_name(f"{mark}-{number}.old")))
                undo.callback(replaced[-1].replace, path)
            if path in staged:
                staged[path].rename(path)
                undo.callback(path.unlink)
        undo.pop_all()
    for old in replaced:
        with suppress(OSError):
            old.unlink()


def _copy_permissions(old: os.stat_result, new: Path) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(new, old.st_uid, old.st_gid)
    new.chmod(stat.S_IMODE(old.st_mode))


def _read(path: Path, name: str) -> bytes:
    if not path.is_file():
        raise InspectorError(f"{name} {'is not a file' if path.exists() else 'does not exist'}")
    if path.stat().st_size > LARGEST_FILE_BYTES:
        raise InspectorError(f"{name} is larger than {LARGEST_FILE_BYTES // 10**6} MB")
    return path.read_bytes()


def _read_text(path: Path, name: str) -> str:
    try:
        return _read(path, name).decode()
    except UnicodeDecodeError:
        raise InspectorError(f"{name} is not UTF-8 text") from None


def main() -> None:
    """`patch RULES [PATCH]` or `read RULES`. The patch, or the path to read, may come on stdin."""
    action = sys.argv[1]
    rules = Rules(**json.loads(sys.argv[2]))
    try:
        given = sys.argv[3] if len(sys.argv) > 3 else sys.stdin.buffer.read().decode()
        if action == "read":
            sys.stdout.buffer.write(_read(rules.readable(given), given))
        else:
            sys.stdout.buffer.write(f"Success. Updated the following files:\n{apply_patch(given, rules)}".encode())
    except (InspectorError, OSError, ValueError, RuntimeError) as error:  # the last for a loop of symlinks
        cause = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) and error.filename else error
        sys.stderr.buffer.write(f"{cause}\n".encode(errors="replace"))
        sys.exit(1)
