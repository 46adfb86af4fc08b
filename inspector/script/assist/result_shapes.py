"""Follows an expression in a half-typed script back to the tool whose result it reads."""

from inspector.script.assist.schemas import Shape
from inspector.script.callees import BARE, Callees
from inspector.script.tokens import CLOSERS, PAIRS, Token

_DOTS = (".", "?.")
_KEYWORDS = ("of", "return", "await")
_MAX_STEPS = 24
_OVER_ITEMS = ("map", "filter", "find", "flatMap", "forEach", "some", "every")


def shape_ending_at(tokens: list[Token], last: int, callees: Callees) -> Shape | None:
    """Of the expression whose last token has that number. The tokens hold no comments."""
    return _Follower(tokens, callees).shape(last, _MAX_STEPS)


class _Follower:
    def __init__(self, tokens: list[Token], callees: Callees) -> None:
        self._tokens = tokens
        self._callees = callees

    def shape(self, last: int, steps: int) -> Shape | None:
        if last < 0 or not steps:
            return None
        token = self._tokens[last]
        steps = steps - 1
        if token.kind == "name" and self._text(last - 1) in _DOTS:
            outer = self.shape(last - 2, steps)
            return outer and outer.field(token.text)
        if token.kind == "name":
            return self._variable(last, steps)
        opener = self._partner(last, -1) if token.marks("]", ")") else -1
        if token.marks("]"):
            outer = self.shape(opener - 1 - (self._text(opener - 1) == "?."), steps)
            return outer and outer.item(0)
        is_call = opener > 0 and self._tokens[opener - 1].kind == "name" and self._text(opener - 1) not in _KEYWORDS
        return self._value(opener + 1, steps) if opener >= 0 and not is_call else None

    def _value(self, start: int, steps: int) -> Shape | None:
        """Of the expression that starts at a token."""
        last = self._end_of_value(start)
        match [self._text(start + step) for step in range(5)]:
            case ["await", owner, "." | "?.", name, "("] if name in self._callees.get(owner, ()):
                return self._callees[owner][name].result if last == self._partner(start + 4, 1) else None
            case ["await", name, "(", *_] if name in self._callees.get(BARE, ()):
                return self._callees[BARE][name].result if last == self._partner(start + 2, 1) else None
        return self.shape(last, steps)

    def _variable(self, use: int, steps: int) -> Shape | None:
        """By the nearest place before its use that gives it a value."""
        name = self._text(use)
        for at in range(use - 1, -1, -1):
            if self._text(at) != name or self._text(at - 1) in _DOTS:
                continue
            after = self._text(at + 1)
            if after in ("=", "of") and self._text(at + 2) != "=":
                value = self._value(at + 2, steps)
                return value.item(0) if value and after == "of" else value
            bracketed = after == ")" and self._text(at + 2) == "=>"
            if after == "=>" or bracketed:
                method = at - 2 - bracketed
                over_items = self._text(method) in _OVER_ITEMS and self._text(method - 1) in _DOTS
                items = self.shape(method - 2, steps) if over_items else None
                return items and items.item(0)
        return None

    def _end_of_value(self, start: int) -> int:
        """The last token of a chain of names, brackets and dots."""
        at = start + (self._text(start) == "await")
        at = self._partner(at, 1) if self._text(at) == "(" else at
        while 0 <= at < len(self._tokens) - 1:
            after = self._text(at + 1)
            if after in _DOTS:
                at += 1 if self._text(at + 2) == "[" else 2
            elif after in ("(", "["):
                at = self._partner(at + 1, 1)
            else:
                break
        return at if at < len(self._tokens) else -1

    def _partner(self, bracket: int, step: int) -> int:
        depth = 0
        for at in range(bracket, len(self._tokens) if step > 0 else -1, step) if bracket >= 0 else ():
            depth += self._tokens[at].marks(*PAIRS) - self._tokens[at].marks(*CLOSERS)
            if not depth:
                return at
        return -1

    def _text(self, at: int) -> str:
        return self._tokens[at].text if 0 <= at < len(self._tokens) else ""
