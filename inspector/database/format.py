"""What identifies our database file, and how texts are packed in it. Loads quickly: it does without SQLAlchemy."""

import sys
from collections.abc import Callable
from typing import TypeVar

from inspector.errors import InspectorError
from inspector.timeline.text import from_bytes

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

T = TypeVar("T")

FILE_NAME = "sessions.sqlite"
APPLICATION_ID = int.from_bytes(b"CMIn")
UNTITLED = "Untitled session"
UNSEARCHED = -1  # in place of a block: no search reads the text
UNINDEXED = 0  # in place of a block: every search reads the text
_COMPRESS_FROM = 512


class DatabaseError(InspectorError):
    """The database cannot be opened, read or written."""


class Compressor:
    """Packs texts for storing. One is kept for a batch, because setting one up costs more than packing a small text."""

    def __init__(self) -> None:
        option = zstd.CompressionParameter
        self._zstd = zstd.ZstdCompressor(options={option.checksum_flag: 1, option.compression_level: 1})

    def pack(self, data: bytes) -> tuple[str, bytes]:
        """The codec's name, and the bytes to store."""
        if len(data) < _COMPRESS_FROM:
            return "raw", data
        return "zstd", self._zstd.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)


def unpack(codec: str, data: bytes) -> str:
    return unpack_as(codec, data, from_bytes)


def unpack_as(codec: str, data: bytes, read: Callable[[bytes], T]) -> T:
    try:
        return read(zstd.decompress(data) if codec == "zstd" else data)
    except (zstd.ZstdError, ValueError) as error:
        raise DatabaseError(f"A stored value is damaged: {error}") from None
