"""Where the local sockets are. Whoever can open one can steer a live run, so their folder is the user's alone."""

import hashlib
import os
import stat
import sys
from pathlib import Path

from inspector.errors import InspectorError

HAS_SOCKETS = sys.platform != "win32"
_LONGEST_FOLDER = 76  # a socket's whole path may have 103 bytes on macOS


def socket_folders(home: Path) -> list[Path]:
    """Every folder that may hold sockets: the usual one, and the one for homes whose path is too long."""
    if sys.platform == "win32":
        return []
    # Not TMPDIR, on which an agent's environment and the window's may differ.
    return [home / "sockets", Path(f"/tmp/code-mode-inspector-{os.getuid()}")]


def socket_folder(home: Path) -> Path:
    """The folder for one home's sockets, made if need be."""
    usual, spare = socket_folders(home.resolve())
    if len(os.fsencode(usual)) <= _LONGEST_FOLDER:
        return _private(usual)
    return _private(_private(spare) / hashlib.sha256(os.fsencode(usual)).hexdigest()[:12])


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
