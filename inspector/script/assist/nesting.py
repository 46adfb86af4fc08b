"""The brackets that are open at a place in a script, and what has been written in each."""

import json
from dataclasses import dataclass, field
from typing import Any

from inspector.script.tokens import CLOSERS, PAIRS, Token

_KEYWORDS = ("true", "false", "null")


@dataclass(slots=True)
class Bracket:
    opener: str
    before: list[str]  # the last few tokens before it
    position: int = 0  # how many commas precede the place
    key: str | None = None  # in an object, the key whose value the place is in
    lead: int = 0  # how many tokens of that key, value or item precede the place
    keys: set[str] = field(default_factory=set)  # on both sides of the place
    literals: dict[str, Any] = field(default_factory=dict)

    @property
    def callee(self) -> tuple[str, str]:
        """The object and the function whose arguments it holds. Either may be empty."""
        match self.opener, self.before:
            case "(", [*outer, owner, "." | "?.", name]:
                return ("", "") if outer[-1:] == ["."] else (owner, name)
            case "(", [*_, owner, "[", name, "]"]:
                return owner, name[1:-1]
        return "", self.before[-1] if self.opener == "(" else ""

    def calls(self, *helpers: str) -> bool:
        return self.opener == "(" and self.before[-1] in helpers and self.before[-2] not in (".", "?.")


def open_brackets(tokens: list[Token], place: int) -> list[Bracket]:
    """From the outside in, just before the token with that number. The tokens hold no comments."""
    stack: list[Bracket] = []
    for number in range(place):
        token = tokens[number]
        if token.kind == "mark" and token.text in PAIRS:
            stack.append(Bracket(token.text, ["", "", *(one.text for one in tokens[max(number - 5, 0) : number])]))
            continue
        if token.marks(*CLOSERS):
            del stack[-1:]
        if not stack:
            continue
        inner = stack[-1]
        if token.marks(","):
            inner.position = inner.position + 1
            inner.key = None
            inner.lead = 0
        elif token.marks(":") and inner.opener == "{" and inner.key is None:
            inner.key = _note_field(inner, tokens, number)
            inner.lead = 0
        else:
            inner.lead += 1
            if inner.lead == 1 and inner.key is None and number + 1 < place and tokens[number + 1].marks(","):
                inner.keys.add(token.text)
    _note_later_fields(stack, tokens, place)
    return stack


def _note_later_fields(stack: list[Bracket], tokens: list[Token], place: int) -> None:
    level = lowest = len(stack)
    for number in range(place + 1, len(tokens)):
        token = tokens[number]
        level += token.marks(*PAIRS) - token.marks(*CLOSERS)
        lowest = min(lowest, level)
        if lowest <= 0 or token.marks(";"):
            return
        if level == lowest and token.marks(":") and number - 1 != place:
            _note_field(stack[level - 1], tokens, number)
        elif level == lowest and tokens[number - 1].marks(",") and token.kind == "name":
            stack[level - 1].keys.add(token.text)


def _note_field(bracket: Bracket, tokens: list[Token], colon: int) -> str:
    name = tokens[colon - 1]
    key = name.text[1:-1] if name.kind == "string" else name.text
    bracket.keys.add(key)
    match tokens[colon + 1 : colon + 3]:
        case [value, after] if after.marks(",", "}"):
            if value.kind == "string":
                bracket.literals[key] = value.text[1:-1]
            elif value.text in _KEYWORDS or (value.text.isascii() and value.text.isdecimal() and len(value.text) < 16):
                bracket.literals[key] = json.loads(value.text.lstrip("0") or "0")
    return key
