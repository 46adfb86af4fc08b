"""A program that starts a command which can open files for writing only below some folders.

A read-only mount does not protect a named pipe, but Linux's Landlock does. This runs inside the sandbox, because
Landlock forbids the mounts that set one up. It starts before every command, so it imports as little as it can.
"""

import ctypes
import os
import signal
import struct
import sys

# System calls, with the same numbers on every processor.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446

_ASK_VERSION = 1
_PATH_BENEATH = 1
_WRITE_FILE = 1 << 1
_REFER = 1 << 13  # moving a file to another folder, which any ruleset forbids unless it grants this


def is_supported() -> bool:
    """From Linux 5.19 on. The first version of Landlock would also forbid moving files."""
    return sys.platform == "linux" and _syscall(_CREATE_RULESET, 0, 0, _ASK_VERSION) >= 2


def _syscall(*arguments: int | bytes) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    return int(ctypes.CDLL(None).syscall(*words))


def _restrict(folders: list[str]) -> bool:
    handled = struct.pack("=Q", _WRITE_FILE | _REFER)
    ruleset = _syscall(_CREATE_RULESET, handled, len(handled), 0)
    # The command's own terminal, which it may open again as /dev/stdout, lies outside the sandbox's /dev.
    for descriptor in (0, 1, 2, *(os.open(folder, os.O_PATH) for folder in folders)):
        access = _WRITE_FILE | _REFER if os.path.isdir(descriptor) else _WRITE_FILE  # noqa: PTH112
        _syscall(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", access, descriptor), 0)  # a pipe needs none
    return _syscall(_RESTRICT_SELF, ruleset, 0) == 0


def main() -> None:
    """`FOLDER... -- COMMAND...`"""
    divider = sys.argv.index("--")
    if not _restrict(sys.argv[1:divider]):
        sys.exit("The command was not started, because Landlock could not confine it.")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    command = sys.argv[divider + 1 :]
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
