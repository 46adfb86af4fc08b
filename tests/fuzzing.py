"""Seeded damage, for the tests of our parsers. FUZZ_ROUNDS=50 makes each run fifty times as long."""

import os
import re

_PIECES = [
    *(bytes([byte]) for byte in b'{}[]()",:;\\\n\r\0`$/-. 0\xff'),
    *(b"null", b"true", b"-1", b"1e999", b"9" * 30, b"\\ud800", b"\\u0000", b"\xed\xa0\x80", b"[" * 300, b"{}", b'""'),
    *("\u2028🙂한\ufeff".encode(), b"tools.", b"await ", b"${", b"...", b"\\n", b"\\\\"),
]
_VALUE = re.compile(rb'(?<=:) ?(?:"(?:[^"\\]|\\.)*"|-?\d+|true|false|null)')


def rounds(usual):
    return range(usual * int(os.environ.get("FUZZ_ROUNDS", "1")))


def damaged(data, chance):
    """One change: to some bytes, to the order of the lines, or to a JSON value, which becomes another of the file's."""
    lines, values = data.splitlines(keepends=True), list(_VALUE.finditer(data))
    way, at = chance.random(), chance.randrange(len(data) + 1)
    if way < 0.3 and values:
        old, new = chance.choice(values), chance.choice(values)
        return data[: old.start()] + new[0] + data[old.end() :]
    if way < 0.6 and lines:
        line = lines.pop(chance.randrange(len(lines)))
        for _ in range(chance.randrange(3)):
            lines.insert(chance.randint(0, len(lines)), line)
        return b"".join(lines)
    return data[:at] + chance.choice([b"", *_PIECES]) + data[at + chance.choice([0, 0, 1, 5, 200]) :]
