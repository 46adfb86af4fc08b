"""The secrets in a recorded text, and the ways in which each may be spelt elsewhere."""

import base64
import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus, unquote

from inspector.analysis.secrets.text import COLOUR
from inspector.timeline.text import to_bytes

SHORTEST = 6
"""A shorter secret occurs by chance, so it is masked only where its name or place gives it away."""

_DEEPEST = 4  # strings inside strings
_SHORTEST_ENCODED = 8
_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|([\\"'`/$]))""")


def secrets_in(text: str) -> Iterator[tuple[str, ...]]:
    """Each as its pieces, without escapes: a private key has one piece for each line."""
    from inspector.analysis.secrets.detector import find_secrets  # its patterns would slow the start of every run

    for secret in find_secrets(text):
        yield tuple(unescaped(text[start:end])[-1] for start, end in secret.spans)


def unescaped(spelling: str) -> list[str]:
    """The spelling, and what it becomes as its colours and each layer of escapes are taken off."""
    layers = [spelling, COLOUR.sub("", spelling)]
    for _ in range(_DEEPEST + 1):
        layers.append(_ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), layers[-1]))
    return layers


def escaped(secret: str) -> set[str]:
    """How string literals of JSON and JavaScript spell it, also inside one another."""
    layer = {secret}
    layer |= {secret.replace("\\", "\\\\").replace(mark, "\\" + mark) for mark in "'`/$"}
    spellings = set(layer)
    for _ in range(_DEEPEST):
        layer = {json.dumps(one, ensure_ascii=ascii_only)[1:-1] for one in layer for ascii_only in (True, False)}
        spellings |= layer
    return spellings


def encoded(secret: str) -> Iterator[str]:
    """What URL encoding, a change of case, hex and base64 make of it."""
    data = to_bytes(secret)
    yield from (quote(data, ""), quote_plus(data), unquote(secret))
    if len(secret) >= 2 * _SHORTEST_ENCODED:
        yield from (secret.upper(), secret.lower())
    if len(secret) >= _SHORTEST_ENCODED:
        yield data.hex()
        for shift, skipped in enumerate((0, 2, 3)):  # inside other base64, these letters depend on the secret alone
            letters = base64.b64encode(bytes(shift) + data).decode()
            yield letters[skipped : (shift + len(data)) * 4 // 3]
