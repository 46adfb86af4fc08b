"""Reads through the escapes and encodings that scripts put on text, or take off it."""

import binascii
import re
import string
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

FILLER = "\0"
_UNICODE_ESCAPE = re.compile(r"\\\\{0,7}u([0-9a-fA-F]{4})(?:\\{1,8}u([dD][c-fC-F][0-9a-fA-F]{2}))?")
_PERCENT_RUN = re.compile(r"%(?:25)?[0-9a-fA-F]{2}(?:%(?:25)?[89abAB][0-9a-fA-F]){0,3}")
_ALPHABET = bytes(chr(code) in string.ascii_letters + string.digits + "+/-_" for code in range(256))
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_HEX = re.compile(rb"(?:[2-7c-eC-E89abAB0][0-9a-fA-F]){8,}")
_JOINT = re.compile(rb"[/_-]")
_READABLE = re.compile("\ufffd{0,3}([^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffd]{10,})")
_SHORTEST_BLOB, _SAMPLE, _MOST_JOINTS = 14, 96, 8


class Blob(NamedTuple):
    start: int
    end: int
    encoding: str
    text: str


def unescaped(text: str) -> str:
    """Resolve JSON's and URLs' escapes at any depth of nesting. Fillers keep every character in its place."""
    if "\\" in text:
        for escape in ("\\n", "\\t", "\\r"):
            text = text.replace(escape, "  ")
        if "\\u" in text:
            text = _UNICODE_ESCAPE.sub(_from_unicode_escape, text)
    return _PERCENT_RUN.sub(lambda run: _from_percents(run[0]), text) if "%" in text else text


def _from_unicode_escape(escape: re.Match[str]) -> str:
    character = bytes.fromhex(escape[1] + (escape[2] or "")).decode("utf-16-be", "replace")
    return character.ljust(len(escape[0]), FILLER)


@lru_cache(maxsize=4096)
def _from_percents(run: str) -> str:
    try:
        return bytes.fromhex("".join(code[-2:] for code in run.split("%"))).decode().ljust(len(run), FILLER)
    except UnicodeDecodeError:
        return run


def blobs(plain: str) -> Iterator[Blob]:
    """The stretches of an unescaped text that are base64 or hex for other text."""
    if len(plain) < _SHORTEST_BLOB:
        return
    data = plain.encode("ascii", "replace")
    inside = np.frombuffer(b"\0" + data.translate(_ALPHABET) + b"\0", np.bool_)
    if FILLER in plain:
        inside = inside | (np.frombuffer(b"\1" + data + b"\1", np.uint8) == 0)
    edges = np.flatnonzero(inside[1:] != inside[:-1]).reshape(-1, 2)
    edges = edges[edges[:, 1] - edges[:, 0] >= _SHORTEST_BLOB]
    if not len(edges):
        return
    # Names and paths are long runs too. Unlike them, base64 is rich in capitals and hex in digits.
    codes = np.frombuffer(data, np.uint8)
    samples = codes[edges[:, :1] + (edges[:, 1:] - edges[:, :1]) * np.arange(28) // 28]
    capitals = (samples - 65 < 26).sum(axis=1)
    digits = (samples - 48 < 10).sum(axis=1)
    for start, end in edges[((capitals >= 4) & (samples > 96).any(axis=1)) | (digits >= 16)].tolist():
        if blob := _decoded(data[start:end], start):
            yield blob


def _decoded(run: bytes, start: int) -> Blob | None:
    # In a URL or a file name, the run begins before the encoded part does.
    joints = [joint.end() for joint in _JOINT.finditer(run, 0, _SAMPLE)][:_MOST_JOINTS]
    for skip in (0, *joints):
        digits = run[skip:].replace(b"\0", b"")
        if (hexadecimal := _HEX.match(digits)) and (text := _text(binascii.a2b_hex(hexadecimal[0]))):
            return Blob(start + skip, start + len(run), "hex", text)
        if _text(_from_base64(digits[:_SAMPLE])) and (text := _text(_from_base64(digits))):
            return Blob(start + skip, start + len(run), "base64", text)
    return None


def _from_base64(digits: bytes) -> bytes:
    return binascii.a2b_base64(digits[: len(digits) - (len(digits) % 4 == 1)].translate(_URL_SAFE) + b"==")


def _text(data: bytes) -> str | None:
    text = data.decode(errors="replace") if len(data) >= 10 else ""
    readable = _READABLE.match(text.replace("\x1b", " "))
    short = readable is None and len(text) >= 4 and text.isprintable() and "\ufffd" not in text
    if short:
        return text
    return readable[1] if readable and 2 * len(readable[1]) >= len(text) else None
