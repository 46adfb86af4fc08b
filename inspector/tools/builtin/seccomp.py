"""A system call filter for commands without network.

A network namespace does not cover sockets in the file system, and those of a desktop or of Docker start programs.
"""

import errno
import platform
import struct

_MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}  # the audit number, and that of socket()
_IO_URING_SETUP, _FIRST_X32_CALL = 425, 0x40000000
_AF_INET, _AF_INET6, _AF_NETLINK = 2, 10, 16  # all confined by the namespace
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16  # offsets in seccomp_data


def socket_filter() -> bytes | None:
    """A classic BPF program, or None for a processor whose numbers we do not know."""
    if platform.machine() not in _MACHINES:
        return None
    architecture, socket_call = _MACHINES[platform.machine()]
    steps = [  # an operation, its operand, and where to go if it holds and if it does not
        (_LOAD, _ARCHITECTURE, "next", "next"),
        (_IF_EQUAL, architecture, "next", "deny"),
        (_LOAD, _CALL, "next", "next"),
        (_IF_AT_LEAST, _FIRST_X32_CALL, "deny", "next"),
        (_IF_EQUAL, _IO_URING_SETUP, "deny", "next"),  # a ring can open sockets without the system call
        (_IF_EQUAL, socket_call, "next", "allow"),
        (_LOAD, _FIRST_ARGUMENT, "next", "next"),
        *((_IF_EQUAL, family, "allow", "next") for family in (_AF_INET, _AF_INET6, _AF_NETLINK)),
    ]
    program = b""
    for index, (operation, operand, if_so, if_not) in enumerate(steps):
        skip = {"next": 0, "deny": len(steps) - index - 1, "allow": len(steps) - index}
        program += struct.pack("HBBI", operation, skip[if_so], skip[if_not], operand)
    deny, allow = 0x00050000 | errno.EPERM, 0x7FFF0000
    return program + b"".join(struct.pack("HBBI", _RETURN, 0, 0, verdict) for verdict in (deny, allow))
