"""Finds the secrets in a text, by their format, their place or their name."""

from typing import NamedTuple

from inspector.analysis.secrets.assignments import secrets_by_name
from inspector.analysis.secrets.formats import private_keys, vendor_tokens
from inspector.analysis.secrets.places import secrets_by_place
from inspector.analysis.secrets.text import SearchText, TextSpan
from inspector.analysis.secrets.values import SHORTEST

_RULES = {"format": vendor_tokens, "place": secrets_by_place, "name": secrets_by_name}


class Secret(NamedTuple):
    """Where one secret stands in a text."""

    spans: tuple[TextSpan, ...]  # a private key has one for each line
    rule: str  # "private key", "format", "place" or "name"


def find_secrets(text: str) -> list[Secret]:
    """In the order of the text, which may be JSON or source code that holds other text to any depth.

    A span covers the value as it is spelt there, with its escapes. One secret may lie inside another.
    """
    if len(text) < SHORTEST:
        return []
    searched = SearchText(text)
    found = dict.fromkeys(private_keys(searched), "private key")
    for rule, find in _RULES.items():
        for span in find(searched):
            found.setdefault((span,), rule)
    return [Secret(tuple(map(searched.in_original, spans)), found[spans]) for spans in sorted(found)]
