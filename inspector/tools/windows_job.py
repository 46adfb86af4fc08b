"""A Windows job object, which ends a process and all that it has started when the job's last handle closes."""

import ctypes
import struct
from contextlib import suppress
from functools import cache
from typing import Any, Self

import psutil

_EXTENDED_LIMITS = 9
_KILL_ON_CLOSE = struct.pack("16xI124x", 0x2000)  # a 64-bit JOBOBJECT_EXTENDED_LIMIT_INFORMATION with that one flag
_SET_QUOTA_AND_TERMINATE = 0x0101


class Job:
    """It has the methods of the process that does this work on other systems. Each of them ends the processes."""

    def __init__(self, pid: int) -> None:
        self._handle = ctypes.c_void_p(_kernel().CreateJobObjectW(None, None))
        if not _kernel().SetInformationJobObject(self._handle, _EXTENDED_LIMITS, _KILL_ON_CLOSE, len(_KILL_ON_CLOSE)):
            raise OSError("Windows could not make a job object")
        self._add(pid)
        with suppress(psutil.Error):  # a launcher such as npx.cmd may have been quicker
            for child in psutil.Process(pid).children(recursive=True):
                self._add(child.pid)

    def kill(self) -> None:
        if self._handle:
            _kernel().CloseHandle(self._handle)
            self._handle = ctypes.c_void_p()

    def communicate(self) -> None:
        self.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()

    def _add(self, pid: int) -> None:
        process = ctypes.c_void_p(_kernel().OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        if process:  # or it has ended
            _kernel().AssignProcessToJobObject(self._handle, process)
            _kernel().CloseHandle(process)


@cache
def _kernel() -> Any:
    kernel = ctypes.CDLL("kernel32")
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    kernel.OpenProcess.restype = ctypes.c_void_p
    return kernel
