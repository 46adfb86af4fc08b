"""A system call filter for commands without network.

A network namespace does not cover sockets in the file system, and those of a desktop or of Docker start programs.
"""

import errno
import platform
import struct
from typing import NamedTuple


class _Machine(NamedTuple):
    audit_number: int
    socket_call: int
    socketpair_call: int


class _Instruction(NamedTuple):
    """One instruction. A test goes to the label `if_so` or `if_not`, or else to the next step."""

    operation: int
    operand: int
    if_so: str | None = None
    if_not: str | None = None
    label: str | None = None


_MACHINES = {"x86_64": _Machine(0xC000003E, 41, 53), "aarch64": _Machine(0xC00000B7, 198, 199)}
_IO_URING_SETUP = 425
_FIRST_X32_CALL = 0x40000000
_CONFINED_FAMILIES = (2, 10, 16)  # AF_INET, AF_INET6 and AF_NETLINK, which the namespace confines
_CONNECTED_TYPES = (1, 5)  # SOCK_STREAM and SOCK_SEQPACKET; one end of a datagram pair can send to any path
_TYPE_MASK = 0xF

_LOAD = 0x20
_AND = 0x54
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_RETURN = 0x06
_DENY = 0x00050000 | errno.EPERM
_ALLOW = 0x7FFF0000

# Offsets in seccomp_data.
_CALL = 0
_ARCHITECTURE = 4
_FIRST_ARGUMENT = 16
_SECOND_ARGUMENT = 24


def socket_filter() -> bytes | None:
    """A classic BPF program, or None for a processor whose numbers we do not know."""
    machine = _MACHINES.get(platform.machine())
    if not machine:
        return None
    return _assemble(
        _Instruction(_LOAD, _ARCHITECTURE),
        _Instruction(_IF_EQUAL, machine.audit_number, if_not="deny"),
        _Instruction(_LOAD, _CALL),
        _Instruction(_IF_AT_LEAST, _FIRST_X32_CALL, if_so="deny"),
        _Instruction(_IF_EQUAL, _IO_URING_SETUP, if_so="deny"),  # a ring can open sockets without the system call
        _Instruction(_IF_EQUAL, machine.socketpair_call, if_so="socketpair"),
        _Instruction(_IF_EQUAL, machine.socket_call, if_not="allow"),
        _Instruction(_LOAD, _FIRST_ARGUMENT),
        *(_Instruction(_IF_EQUAL, family, if_so="allow") for family in _CONFINED_FAMILIES),
        _Instruction(_RETURN, _DENY),
        _Instruction(_LOAD, _SECOND_ARGUMENT, label="socketpair"),
        _Instruction(_AND, _TYPE_MASK),
        *(_Instruction(_IF_EQUAL, kind, if_so="allow") for kind in _CONNECTED_TYPES),
        _Instruction(_RETURN, _DENY, label="deny"),
        _Instruction(_RETURN, _ALLOW, label="allow"),
    )


def _assemble(*steps: _Instruction) -> bytes:
    positions = {step.label: index for index, step in enumerate(steps)}
    program = b""
    for index, step in enumerate(steps):
        skips = [positions[label] - index - 1 if label else 0 for label in (step.if_so, step.if_not)]
        program += struct.pack("HBBI", step.operation, *skips, step.operand)
    return program
