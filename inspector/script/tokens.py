"""JavaScript as a flat list of tokens. A script that is being typed rarely parses, but it can always be cut up.

Places are indexes, which count code points.
"""

import re
from bisect import bisect_left
from functools import lru_cache
from typing import Literal, NamedTuple, cast

MAX_ASSISTED = 100_000
"""The characters up to which the editor reads a script while it is typed."""

PAIRS = {"(": ")", "[": "]", "{": "}", "${": "}"}
CLOSERS = (")", "]", "}")

Kind = Literal["name", "number", "string", "template", "regex", "comment", "mark"]

_TOKEN = re.compile(
    r"""\s*(?:(?P<name>[^\W\d][\w$]*|\$(?:[\w$]+|(?!\{))|\$)|(?P<number>\d[\w.]*)"""
    r"""|(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))"""
    r"""|(?P<string>"(?:[^"\\\n]+|\\.?)*+"?|'(?:[^'\\\n]+|\\.?)*+'?)|(?P<mark>=>|\?\.(?!\d)|\.\.\.|\+\+|--|\S))""",
    re.DOTALL,
)
_TEMPLATE_TEXT = re.compile(r"(?:[^`\\$]+|\\.?|\$(?!\{))*+(`)?", re.DOTALL)
_REGEX = re.compile(r"/(?:[^/\\\[\n]+|\\.|\[(?:[^\]\\\n]+|\\.)*+\]?)*+/?\w*")
_BEFORE_A_VALUE = {"return", "typeof", "case", "in", "of", "await", "yield", "void", "throw", "else", "do"}
_CLOSED_STRING = re.compile(r"""(["'])(?:[^\\]|\\.)*\1""", re.DOTALL)


class Token(NamedTuple):
    kind: Kind
    start: int
    text: str
    open_ended: bool = False  # what is typed right after it still belongs to it

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def marks(self, *texts: str) -> bool:
        return self.kind == "mark" and self.text in texts


@lru_cache(maxsize=2)
def tokenize(source: str) -> list[Token]:
    tokens: list[Token] = []
    braces: list[str] = []
    index = 0
    last = Token("mark", 0, ";")
    while match := _TOKEN.match(source, index):
        kind = cast(Kind, match.lastgroup)
        token = Token(kind, match.start(kind), match[kind])
        if kind == "comment":
            token = token._replace(open_ended=not (token.text.startswith("/*") and token.text[2:].endswith("*/")))
        elif kind == "string":
            token = token._replace(open_ended=not _CLOSED_STRING.fullmatch(token.text))
        elif token.text == "{":
            braces.append("{")
        elif token.text == "/" and _expects_a_value(last) and (regex := _REGEX.match(source, token.start)):
            token = Token("regex", token.start, regex[0], regex[0].count("/") < 2)
        elif token.text == "`" or (token.text == "}" and braces and braces.pop() == "${"):
            tokens += [token] * (token.text == "}")
            start = token.start + (token.text == "}")
            body = _TEMPLATE_TEXT.match(source, token.end)
            assert body
            token = Token("template", start, source[start : body.end()], not body[1])
            if not body[1] and body.end() < len(source):
                tokens.append(token)
                token = Token("mark", body.end(), "${")
                braces.append("${")
        tokens.append(token)
        index = token.end
        last = last if kind == "comment" else token
    return tokens


def _expects_a_value(last: Token) -> bool:
    return last.text in _BEFORE_A_VALUE or (last.kind == "mark" and last.text not in (*CLOSERS, "++", "--"))


def count_before(tokens: list[Token], index: int) -> int:
    return bisect_left(tokens, index, key=lambda token: token.start)


def literal_at(source: str, index: int) -> Token | None:
    """The string, template text, regular expression or comment that a character typed here would join."""
    tokens = tokenize(source)
    before = count_before(tokens, index)
    if before < len(tokens) and tokens[before].start == index and before and tokens[before - 1].marks("}"):
        return tokens[before] if tokens[before].kind == "template" else None
    token = tokens[before - 1] if before else None
    if token and token.kind not in ("name", "number", "mark") and index < token.end + token.open_ended:
        return token
    return None


def matching_bracket(source: str, index: int) -> tuple[Token, Token | None] | None:
    """The bracket beside a place, and its partner if it has one."""
    brackets = [token for token in tokenize(source) if token.kind == "mark" and token.text in (*PAIRS, *CLOSERS)]
    beside = [token for token in brackets if token.start <= index <= token.end]
    if not beside:
        return None
    wanted = beside[0] if beside[0].text in CLOSERS else beside[-1]
    opened: list[Token] = []
    for token in brackets:
        if token.text in PAIRS:
            opened.append(token)
        elif opened and PAIRS[opened[-1].text] == token.text:
            opener = opened.pop()
            if wanted in (opener, token):
                return wanted, token if wanted == opener else opener
    return wanted, None
