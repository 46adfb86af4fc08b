"""The syntaxes that join a name to its value, in shells, configuration files and source code."""

import re
from enum import Enum, auto

from inspector.analysis.secrets.text import QUOTE


class Separator(Enum):
    """What joins a name to its value."""

    ELEMENT = auto()  # <password>x</password>
    PAIR = auto()  # name: password, value: x
    BLOCK = auto()  # YAML's `password: |`, with the value on the next line
    LITERAL = auto()  # password == "x", password: string = "x"
    ARGUMENT = auto()  # define("PASSWORD", "x"), setPassword("x"), password = Secret("x")
    CELL = auto()  # | password | x |
    SIGN = auto()  # password = x
    SPACE = auto()  # --password x


_CLOSE = rf"(?:{QUOTE})?"  # of a name that is quoted
_STRING = rf"(?=[bru@]?{QUOTE})"
_XML_CONTENT = r">\s{0,40}(?:<!\[CDATA\[)?(?=(?P<content>[^<\n]{1,2000}?)(?:\]\]>)?\s{0,40}<\\*/)"

# Each pattern starts where the name ends. The first that matches counts.
_SYNTAXES = (
    (Separator.ELEMENT, rf"(?:{_CLOSE}|</key>\s{{0,40}}<string| [^<>\n]{{1,80}}){_XML_CONTENT}"),
    (Separator.PAIR, rf"{_CLOSE}(?:,|,?\s{{1,80}}){_CLOSE}(?i:value){_CLOSE} ?[:=] ?"),
    (Separator.PAIR, rf"{QUOTE} \{{\s{{1,40}}default *= *"),  # a Terraform variable
    (Separator.BLOCK, r": *[|>][+-]?\n+ +"),
    (Separator.BLOCK, rf":\n+ +(?=[^\s:]{{0,200}}\d[^\s:]{{0,200}}(?:\n|\Z|{QUOTE}))"),
    (Separator.LITERAL, rf"(?:\[\d*\]|\??: ?[\w&'\[\]<>|?. ]{{1,30}}?| string) *= *{_STRING}"),  # after a type
    (Separator.LITERAL, rf"{_CLOSE}[\])]? *(?:[=!]==?|\|\|=?|\?\?=?|\bor\b) *{_STRING}"),  # a comparison or a default
    (Separator.ARGUMENT, rf"(?:{QUOTE}, *|\(){_STRING}"),
    (Separator.ARGUMENT, rf" *[:=] *(?:new )?[\w.:]{{1,30}}(?<!compile)(?<!RegExp)\({_STRING}"),
    (Separator.CELL, r" +\| +(?=\S{1,200} +\|)"),
    (Separator.SIGN, r":-(?=\S{1,200}\})"),  # a shell's default value
    (Separator.SIGN, rf"{_CLOSE}\]?\**[ \t]*(?::=|=>|\?=|<-|=(?!=)|:(?!:)(?:\*\* )?)[ \t]*"),
    (Separator.SPACE, r"[ \t]+(?:is:? +)?"),
)
_PATTERNS = [(link, re.compile(pattern)) for link, pattern in _SYNTAXES]


def link_at(text: str, position: int) -> tuple[Separator, re.Match[str]] | None:
    """What follows the name that ends here. The value starts where the match ends."""
    for link, pattern in _PATTERNS:
        if match := pattern.match(text, position):
            return link, match
    return None
