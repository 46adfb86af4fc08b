"""A file's lines as a stream, plain or zstd, which can be taken up again where it was left."""

import codecs
import io
import re
import sys
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

from inspector.importers.batch import Warn

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_LINE_BYTES = 128 << 20
# A compressed file may expand to the larger of these.
MAX_EXPANDED_BYTES, MAX_EXPANSION = 512 << 20, 200
_PIECE = 1 << 20
# A crash can leave NUL bytes where the file had grown and its data was not yet written.
_PADDING = b" \t\n\r\v\f\0"
_NUL_RUN = re.compile(rb"\0{4,}")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class _OverLimit(Exception):
    pass


class Lines:
    def __init__(self, path: Path, warn: Warn, unwanted: Callable[[bytes], bool] = lambda head: False) -> None:
        """Of a long line whose head is `unwanted`, only the head and the end are kept."""
        self.path = path
        self._warn = warn
        self._unwanted = unwanted
        self.number = 0  # of the line last given
        self.bytes_read = 0  # of the file as it is on disk
        self.ended = True  # whether the line last given had its line break
        self._offset = self._line_start = self._breaks = self._limit = 0

    def put_back(self) -> None:
        """Leave the last line, which has no end yet, for next time."""
        self._offset = self._line_start

    def warn(self, problem: str) -> None:
        self._warn(f"{self.path}:{self.number}: {problem}")

    def read(self) -> Generator[bytes, None, None]:
        """The lines that have not been given yet, without the blank ones. The file is opened for reading only."""
        raw: io.BufferedReader[Any] = io.BufferedReader(io.FileIO(self.path), 1 << 16)
        with raw:
            compressed = raw.peek(4).startswith(_ZSTD_MAGIC)
            file: io.BufferedReader[Any] = io.BufferedReader(_Expanded(raw), 1 << 16) if compressed else raw
            self._limit = max(MAX_EXPANDED_BYTES, MAX_EXPANSION * self.path.stat().st_size) if compressed else 1 << 62
            try:
                self._seek(file)
                self.ended = True
                while self.ended and (lines := self._next(file)) is not None:
                    self.bytes_read = raw.tell() if compressed else self._offset
                    while lines:
                        yield lines.pop(0)  # no reference stays here, so its reader can free a long line
            except (EOFError, zstd.ZstdError) as error:
                self.number = self._breaks + 1
                self.warn(f"the rest is skipped, because the compressed data is damaged or cut short: {error}")
            except _OverLimit:
                self.warn(
                    f"the rest is skipped, because the file expands to over its limit of {self._limit >> 20} MiB."
                )

    def _seek(self, file: io.BufferedReader) -> None:
        if file.seekable():
            file.seek(self._offset)
            return
        left = self._offset
        while left and (piece := file.read(min(left, _PIECE))):
            left -= len(piece)

    def _next(self, file: io.BufferedReader) -> list[bytes] | None:
        """The records of one line, which is mostly one, or None at the end."""
        self._line_start, self.number = self._offset, self._breaks + 1
        line = file.readline(_PIECE)
        size = len(line)
        if not line:
            return None
        if size == _PIECE and not line.endswith(b"\n"):
            line, size = self._rest(file, line)
        self.ended = line.endswith(b"\n")
        self._offset += size
        self._breaks += self.ended
        if self._offset > self._limit:
            raise _OverLimit
        if not line.startswith(b"{"):
            line = line.removeprefix(codecs.BOM_UTF8).lstrip(_PADDING)
        if self.ended and b"\0" in line:  # what a crash cut short, and then the next record
            return [piece for piece in _NUL_RUN.split(line) if piece.strip(_PADDING)]
        if not line:
            self._pass_blank_lines(file)
        return [line] if line else []

    def _pass_blank_lines(self, file: io.BufferedReader) -> None:
        ahead = file.peek()
        blank = file.read(ahead.rfind(b"\n", 0, len(ahead) - len(ahead.lstrip())) + 1)
        self._offset += len(blank)
        self._breaks += blank.count(b"\n")

    def _rest(self, file: io.BufferedReader, head: bytes) -> tuple[bytes, int]:
        keep = not self._unwanted(head)
        pieces = [head]
        size = len(head)
        while not pieces[-1].endswith(b"\n") and (piece := file.readline(_PIECE)):
            size += len(piece)
            if self._offset + size > self._limit:
                raise _OverLimit
            if not keep or size > MAX_LINE_BYTES:
                del pieces[1:-1]
            pieces.append(piece)
        if not keep or size <= MAX_LINE_BYTES:
            return b"".join(pieces), size
        if not pieces[-1].endswith(b"\n"):
            return b"", 0
        self.warn(f"skipped, because the line is over the limit of {MAX_LINE_BYTES >> 20} MiB.")
        return b"\n", size


class _Expanded(io.RawIOBase):
    """Gives all that can be decompressed before it raises for what cannot."""

    def __init__(self, raw: io.BufferedReader) -> None:
        self._stream = zstd.ZstdFile(raw)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "memoryview") -> int:  # type: ignore[override]
        data = self._stream.read1(len(buffer))
        buffer[: len(data)] = data
        return len(data)
