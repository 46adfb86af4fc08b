"""The bodies that a trace bundle's events refer to: one file each (schema 1), or records in zstd shards (3)."""

import contextlib
import os
import struct
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any

from inspector.importers.codex.shapes import optional, records, required
from inspector.importers.json_lines import parse_json

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD_BYTES = 256 * 1024 * 1024
MAX_SHARD_BYTES = 1024 * 1024 * 1024
_MAX_PART_DEPTH = 32
_RECORD_HEAD = struct.Struct("<HQ")


class Bodies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._shard = lru_cache(maxsize=4)(self._read_shard)
        self.bytes_loaded = 0

    def refresh(self) -> None:
        """Shards grow while Codex runs."""
        self._shard.cache_clear()

    def load(self, reference: dict[str, Any], known_items: set[str] | None = None) -> Any:
        """Raises ValueError with the cause if the body is not there, whole.

        Every model request repeats the history. With `known_items`, parts read before come back as null.
        """
        try:
            text = self._text(reference, known_items, 0)
            self.bytes_loaded += len(text)
            return parse_json(text)
        except OSError as error:
            raise ValueError(f"{error.filename}: {error.strerror}") from None

    def _text(self, reference: dict[str, Any], known_items: set[str] | None, depth: int) -> bytes:
        capture = reference.get("capture")
        if (status := capture.get("status") if isinstance(capture, dict) else capture) in ("truncated", "omitted"):
            raise ValueError(f"Codex {status} it to stay within its size budget")
        if path := optional(reference, "path", str):
            return self._read_file(path)
        name = required(reference, "raw_payload_id", str)
        shard = required(reference, "shard", int)
        body = self._shard(shard).get(name)
        if body is None:
            raise ValueError(f"{name} is not in shard {shard}")
        parts = records(reference.get("parts"))
        if not parts:
            return body
        fragments = parse_json(body)
        if depth >= _MAX_PART_DEPTH or not isinstance(fragments, list) or len(fragments) != len(parts) + 1:
            raise ValueError(f"{name} does not fit its parts")
        whole = bytearray()
        for fragment, part in zip(fragments, [*parts, None], strict=True):
            whole += str(fragment).encode("utf-8", "surrogatepass")
            whole += self._part(part, known_items, depth) if part else b""
            _check_size(len(whole))
        return bytes(whole)

    def _part(self, part: dict[str, Any], known_items: set[str] | None, depth: int) -> bytes:
        name = required(part, "raw_payload_id", str)
        if known_items is not None and name in known_items:
            return b"null"
        text = self._text(part, None, depth + 1)
        if known_items is not None and text.startswith(b"{"):
            known_items.add(name)
        return text

    def _read_file(self, relative: str) -> bytes:
        path = self._inside(relative)
        _check_size(path.stat().st_size)
        return path.read_bytes()

    def _inside(self, relative: str) -> Path:
        path = Path(os.path.realpath(self._folder / relative))  # `resolve` raises on a loop of links
        if not path.is_relative_to(self._folder):
            raise ValueError(f"{relative} is outside the bundle")
        if not path.is_file():
            raise ValueError(f"{relative} is missing")
        return path

    def _read_shard(self, number: int) -> dict[str, bytes]:
        data = bytearray()
        # A shard that is still being written, or damaged, is good up to there.
        with (
            zstd.open(self._inside(f"payloads/{number:06}.zst")) as stream,
            contextlib.suppress(EOFError, zstd.ZstdError),
        ):
            while len(data) < MAX_SHARD_BYTES and (chunk := stream.read1(1 << 20)):
                data += chunk
        bodies = {}
        at = 0
        while at + _RECORD_HEAD.size <= len(data):
            name_size, body_size = _RECORD_HEAD.unpack_from(data, at)
            body_at = at + _RECORD_HEAD.size + name_size
            at = body_at + body_size
            if not name_size or at > len(data):
                break
            bodies[data[body_at - name_size : body_at].decode(errors="replace")] = bytes(data[body_at:at])
        return bodies


def _check_size(size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise ValueError(f"it is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
