"""Paths and exit codes as any system writes them. A session is often read on another system than it ran on."""

import posixpath
import re

_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\|\.\.?\\")
_DRIVE = re.compile(r"[A-Za-z]:/")
_WINDOWS_ERRORS = range(0xC000_0000, 0xC100_0000)
_WINDOWS_ENDINGS = {
    0xC000_0005: "access violation",
    0xC000_0017: "out of memory",
    0xC000_001D: "illegal instruction",
    0xC000_0022: "access denied",
    0xC000_007B: "invalid program",
    0xC000_0094: "division by zero",
    0xC000_00FD: "stack overflow",
    0xC000_0135: "DLL not found",
    0xC000_0139: "DLL entry point not found",
    0xC000_013A: "interrupted",
    0xC000_0142: "DLL failed to start",
    0xC000_0374: "heap corruption",
    0xC000_0409: "aborted",
}


def with_slashes(path: str, folder: str = "") -> str:
    """Elsewhere a backslash can be part of a name, so the path, or the folder that it starts at, must be Windows's."""
    if not (_WINDOWS_PATH.match(path) or _WINDOWS_PATH.match(folder)):
        return path
    path = path.removeprefix("\\\\?\\").replace("\\", "/")
    return path[0].upper() + path[1:] if _DRIVE.match(path) else path


def is_absolute(path: str) -> bool:
    """Of a path with slashes."""
    return path.startswith("/") or bool(_DRIVE.match(path))


def path_key(path: str, folder: str = "") -> str:
    """The same for every spelling of one file's path. Windows ignores case."""
    path = with_slashes(path, folder)
    full = posixpath.normpath(path if is_absolute(path) else posixpath.join(with_slashes(folder), path))
    return full.lower() if _DRIVE.match(full) else full


def format_exit(code: int) -> str:
    """Windows ends a crashed program with a status, which is recorded with or without a sign."""
    status = code % 2**32
    if status not in _WINDOWS_ERRORS or abs(code) >= 2**32:
        return f"exit {code}"
    return f"exit {code} ({_WINDOWS_ENDINGS.get(status, f'0x{status:X}')})"
