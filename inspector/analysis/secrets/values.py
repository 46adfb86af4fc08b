"""Tells values that may be secrets from references, stand-ins and code."""

import re

SHORTEST = 4


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_REFERENCE = re.compile(
    r"""
      \$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*\d?)(?:(?:[/.:]|->).*)?  # $TOKEN
    | .*(?:[$\#]\{.*\}|\{\{.*\}\}).* | \$[({].* | \{\{.*                     # a template
    | [\w:/ -]*\{[a-z_][\w.]*\}[\w:/ -]* | %\w+% | %\(\w+\)s                 # a format
    | <[\w .:/|-]+>? | \[[A-Za-z _-]+\]                                      # <your token>
    | [A-Z]+(?:_[A-Z]+\d?)+                                                  # another variable
    | (?:[a-z_]\w*\??\.)+\w*(?i:pass|pwd|secret|token|key)[\w.]*!?           # settings.token
    | (?:process|this|self|os|env|var|config|settings|args)\.[\w.]+          # process.env.NAME
    | (?:~|\.\.?)/.* | (?:/[a-z._-][\w.-]*)+/? | /Users/.* | [A-Z]:\\.*      # a path
    | [\^~>=]+\d+\.\d+.*                                                     # a range of versions
    | 0x[0-9A-Fa-f]{1,8}                                                     # a constant
    | [a-z+]+:\\*/\\*/.*                                                     # a URL
    """,
    re.VERBOSE,
)
_STAND_IN = re.compile(
    r"""
      password | passwd | secret | change[_-]?me | example | redacted | hidden | masked | placeholder
    | true | false | null | none | empty | unset | todo | pass | user | write | read | text | bytes | char | bool
    | required | optional | enabled | disabled | missing | invalid | expired | unknown | include | same-origin
    | (?:your|insert|enter|replace)[ _-][a-z _-]+ | (?:[a-z]+[_-])*(?:x{4,}|\*{3,}|\.{3}) | (.)\1+
    | .*MASKED_\d.* | 9{4,}\d+
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Replacing these everywhere would break scripts and the results that they read.
_SCRIPT_WORDS = word_set(
    "string number boolean object undefined default return function typeof delete export import switch"
    " continue finally promise length stringify filter output content result message status command notify"
)
_RUNS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_IDENTIFIER = re.compile(r"[A-Za-z]+\d?(?:_[A-Za-z]+\d?)+|[a-z]{2,}(?:[A-Z][a-z]{2,})+\d?")
JUDGED = 300  # characters; the start of a longer value tells as much


def may_be_secret(value: str) -> bool:
    """False for what is too short, refers to a secret, or stands in for one."""
    value = value[:JUDGED]
    if len(value) < SHORTEST or value.lower() in _SCRIPT_WORDS:
        return False
    return not _STAND_IN.fullmatch(value) and not _REFERENCE.fullmatch(value)


def is_identifier(value: str) -> bool:
    """Whether it is several words in snake case or camel case."""
    return bool(_IDENTIFIER.fullmatch(value))


def looks_random(value: str) -> bool:
    """Whether it is unlike a word: it mixes letters with digits or symbols, or mixes cases throughout."""
    if len(value) < 8 or " " in value or not any(map(str.isalpha, value)):
        return False
    has_symbol = bool(re.search(r"\w[!@#$%^&*]+\w", value))
    return any(map(str.isdigit, value)) or has_symbol or looks_generated(value)


def looks_generated(value: str) -> bool:
    """Whether a program made it: it is long, and keeps changing between digits and the two cases."""
    if len(value) < 16 or " " in value:
        return False
    runs = _RUNS.findall(value)
    return len(runs) >= 5 and sum(map(len, runs)) / len(runs) < 3.3
