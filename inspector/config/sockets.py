"""Where the local sockets are. Whoever can open one can steer a live run, so their folder is the user's alone."""

import contextlib
import hashlib
import os
import re
import stat
import sys
from collections.abc import Iterable
from pathlib import Path

from inspector.errors import InspectorError

HAS_SOCKETS = sys.platform != "win32"
_OWNER_IN_NAME = re.compile(r"[0-9a-f]{12}")
_LONGEST_FOLDER = 76  # a socket's whole path may have 103 bytes on macOS


def socket_folders(home: Path) -> list[Path]:
    """Every folder that may hold sockets: the usual one, and the one for homes whose path is too long."""
    if sys.platform == "win32":
        return []
    # Not TMPDIR, on which an agent's environment and the window's may differ.
    return [home / "sockets", Path(f"/tmp/code-mode-inspector-{os.getuid()}")]


def socket_folder(home: Path) -> Path:
    """The folder for one home's sockets, made if need be."""
    folders = [_private(folder) for folder in _folders_down_to_sockets(home)]
    return folders[-1]


def remove_abandoned_sockets(home: Path, living_owners: Iterable[str]) -> None:
    """A socket's name begins with the start of its owner's id."""
    living = {owner[:12] for owner in living_owners}
    with contextlib.suppress(InspectorError, OSError):
        if not HAS_SOCKETS or not _folders_down_to_sockets(home)[-1].exists():
            return
        for path in socket_folder(home).iterdir():
            owner = _OWNER_IN_NAME.match(path.name)
            if owner and owner[0] not in living:
                path.unlink(missing_ok=True)


def _folders_down_to_sockets(home: Path) -> list[Path]:
    usual, spare = socket_folders(home.resolve())
    if len(os.fsencode(usual)) <= _LONGEST_FOLDER:
        return [usual]
    return [spare, spare / hashlib.sha256(os.fsencode(usual)).hexdigest()[:12]]


def _private(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
            raise InspectorError(f"{folder} is not a folder of your own, so no socket is kept there. Remove it.")
        if found.st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise InspectorError(f"{folder}: {error.strerror}") from None
    return folder
