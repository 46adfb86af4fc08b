"""Secrets that their name gives away, in the syntax of shells, configuration files and source code."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from inspector.analysis.secrets.names import STEMS, Hint, hint_of
from inspector.analysis.secrets.text import QUOTE, SearchText, Span
from inspector.analysis.secrets.values import is_identifier, looks_generated, looks_random, may_be_secret, word_set


class Link(Enum):
    """What joins a name to its value."""

    ELEMENT = auto()  # <password>x</password>
    PAIR = auto()  # name: password, value: x
    BLOCK = auto()  # YAML's `password: |`, with the value on the next line
    LITERAL = auto()  # password == "x", setPassword("x"), password: string = "x"
    ARGUMENT = auto()  # define("PASSWORD", "x"), password = Secret("x")
    CELL = auto()  # | password | x |
    SIGN = auto()  # password = x
    SPACE = auto()  # --password x


_CLOSE = rf"(?:{QUOTE})?"
_STRING = rf"(?=[bru@]?{QUOTE})"
_LINKS = {
    Link.ELEMENT: rf"(?:{_CLOSE}|</key>\s{{0,40}}<string| [^<>\n]{{1,80}})>\s{{0,40}}(?:<!\[CDATA\[)?"
    r"(?=(?P<content>[^<\n]{1,2000}?)(?:\]\]>)?\s{0,40}<\\*/)",
    Link.PAIR: rf"{_CLOSE},?\s{{1,80}}{_CLOSE}(?i:value){_CLOSE} ?[:=] ?|{QUOTE},{QUOTE}(?i:value){QUOTE}:"
    + rf"|{QUOTE} \{{\s{{1,40}}default *= *",
    Link.BLOCK: r": *[|>][+-]?\n+ +|:\n+ +(?=[^\s:]{0,200}\d[^\s:]{0,200}(?:\n|\Z|\\*[\"']))",
    Link.LITERAL: r"(?:\[\d*\]|\??: ?[\w&'\[\]<>|?. ]{1,30}?| string) *= *"
    + _STRING
    + rf"|{_CLOSE}[\])]? *(?:[=!]==?|\|\|=?|\?\?=?|\bor\b) *{_STRING}",
    Link.ARGUMENT: rf"(?:{QUOTE}, *|\(| *[:=] *(?:new )?[\w.:]{{1,30}}(?<!compile)(?<!RegExp)\(){_STRING}",
    Link.CELL: r" +\| +(?=\S{1,200} +\|)",
    Link.SIGN: rf"{_CLOSE}\]?\**[ \t]*(?::=|=>|\?=|<-|=(?!=)|:-(?=\S{{1,200}}\}})|:(?!:)(?:\*\* )?)[ \t]*",
    Link.SPACE: r"[ \t]+(?:is:? +)?",
}
_LINK_PATTERNS = {link: re.compile(pattern) for link, pattern in _LINKS.items()}
_NAME_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_.-"
_REST_OF_NAME = re.compile(rb"[a-z0-9_.-]*")
_LONGEST_NAME = 80
_LOOK_AHEAD = 300  # characters of an unquoted value that are read before it is known to be a secret

# What may stand before the name on a line of a configuration file, as it is or as grep and diff print it.
_LINE_START = re.compile(
    rf"(?:\A|\n|{QUOTE})(?:[\w./-]+:)?(?:\s*\d+[:\t→ -])?[+#-]?(?P<indent>[ \t]*)(?:- |export |ENV |set )?\Z"
)
_LINE_END = re.compile(rf"[ \t]*(?:\Z|[\r\n…]| #|{QUOTE}(?![\w$]))")
_MORE_WORDS = re.compile(r"(?: [\w!?@%^*][\w!?@$%^*&#.,+-]{0,40}| &(?= )){1,11}+")
_PROGRAMS = word_set(
    "npm npx node yarn pnpm bun deno python python3 pytest uv pip go cargo make mise docker kubectl helm"
    " terraform psql pg_dump mysql bash sh sudo env git gh curl java mvn gradle ruby rails rake bundle php"
    " dotnet aws"
)
_PROSE_OR_CODE = re.compile(
    r"\b(?:the|for|of|to|if|or|not|no|must|should|when|used|required|optional|password|await|new|as|str|string)\b"
    r"|, |[.,]$|%[sd]\b",
    re.IGNORECASE,
)
_EXPRESSION = re.compile(r"[&*!(\[{]*(?:[A-Za-z_$][\w.:$?>-]*!?[(\[<{]|[A-Za-z_]+\d*(?:\.|::|->)[A-Za-z_]{2})|[(\[{|]")
_SECRET_WORD = re.compile(r"pass|pwd|secret|token|key", re.IGNORECASE)
_SETTER = re.compile(rf"\b(?:put|set|setProperty|setenv|define)\({QUOTE}\Z", re.IGNORECASE)
_EARLIER_FIELD = re.compile(r"(?:;|=[\w.-]+ )\Z")  # of a connection string or a log's line
_NEXT_PARAMETER = re.compile(r"[&#]")
_NEXT_FIELD = re.compile(r"&&|&(?=[a-z_]+=)|[;,](?=[A-Za-z_]+[=:])|;(?=(?:User|Initial|Data|Integrated)$)|</")
_AFTER_STRING = re.compile(r"[\s,;)\]}]|[+.] |\+\w+\+$|\.\w+\(")  # so the quote before it closed a string


class Name(NamedTuple):
    text: str
    hint: Hint
    before: str  # what precedes it, as far back as matters

    @property
    def is_option(self) -> bool:
        return self.text.startswith("-")

    @property
    def in_query(self) -> bool:
        return self.before.endswith(("?", "&", "&amp;", "\\u0026"))


def secrets_by_name(text: SearchText) -> Iterator[Span]:
    done = 0
    for position in text.positions(STEMS):
        if position < done:
            continue
        start, done = _name_around(text, position)
        hint = hint_of(text.plain[start:done]) if done - start <= _LONGEST_NAME else Hint.NONE
        if hint:
            name = Name(text.plain[start:done], hint, text.plain[max(start - 80, 0) : start])
            for span in _values_of(text, name, done):
                done = max(done, span.end)
                yield span


def _name_around(text: SearchText, position: int) -> Span:
    before = text.lower[max(position - _LONGEST_NAME, 0) : position]
    start = position - len(before) + len(before.rstrip(_NAME_CHARACTERS))
    if text.lower.startswith(b"\\u0026", start - 1):  # Go's JSON spells `&` so
        start += len("u0026")
    rest = _REST_OF_NAME.match(text.lower, position)
    return Span(start, rest.end() if rest else position)


def _values_of(text: SearchText, name: Name, position: int) -> list[Span]:
    for link, pattern in _LINK_PATTERNS.items():
        match = pattern.match(text.plain, position)
        if not match:
            continue
        if link == Link.ELEMENT:
            span: Span | None = Span(*match.span("content"))
        elif text.has_quote_at(match.end()):
            span = text.string_at(match.end())
        else:
            return _unquoted(text, name, link, match)
        return [span] if span and _is_secret_string(text.at(span), name, link) else []
    return []


def _is_secret_string(value: str, name: Name, link: Link) -> bool:
    if not may_be_secret(value) or _AFTER_STRING.match(value) or ("\n" in value and " " in value):
        return False
    is_setter = name.text.rpartition(".")[2].startswith("set") or bool(_SETTER.search(name.before))
    is_call = link == Link.ARGUMENT and not name.is_option and not is_setter
    if name.hint < Hint.PASSWORD or is_call or (link == Link.SPACE and not name.is_option and name.text.islower()):
        return _fits(value, name)
    if " " in value and not name.text.isupper():  # such as a form's label, or an error message
        return not re.search(r"(?i)\bpassword\b|\bmust\b|\brequired\b|:\s*$", value)
    return True


def _fits(value: str, name: Name) -> bool:
    """Whether a value is odd enough for a name or a syntax that leaves doubt."""
    value = value[:_LOOK_AHEAD]
    if name.hint > Hint.KEY or name.in_query:
        return looks_random(value) or _is_one_long_word(value)
    if name.text.lower() in ("key", "keys", "signature") and (value.islower() or not re.fullmatch(r"[\w+/=-]+", value)):
        return False  # a hash or a path, by which something is looked up
    return looks_generated(value)


def _is_one_long_word(value: str) -> bool:
    return len(value) >= 16 and value.isalnum() and (value.islower() or value.isdigit())


def _unquoted(text: SearchText, name: Name, link: Link, match: re.Match[str]) -> list[Span]:
    start = match.end()
    word = text.word_at(start, _LOOK_AHEAD)
    if not word:
        return []
    line = _LINE_START.search(name.before)
    is_variable = name.text.isupper() and (match[0] == "=" or name.before.endswith("ENV "))
    is_whole_line = bool(line and _LINE_END.match(text.plain, word.end))
    value = _trimmed(text.at(word), name, keeps_all=is_variable and is_whole_line)
    if match[0] == ":-":  # ${PASSWORD:-x}
        value = value.partition("}")[0]
    # An indented `password = word` is an assignment in a program.
    is_setting = link != Link.SPACE and line is not None and not (line["indent"] and "=" in match[0])
    is_data = is_variable or name.is_option or link in (Link.PAIR, Link.BLOCK)

    found = []
    if may_be_secret(value) and not _is_code(value, is_data):
        is_alone = is_setting and is_whole_line and value == text.at(word)
        is_field = name.in_query or (match[0] == "=" and bool(_EARLIER_FIELD.search(name.before)))
        if _is_secret_word(value, name, link, is_data or is_field, is_alone):
            is_longer = len(value) > _LOOK_AHEAD - 20
            whole = text.word_at(start) if is_longer else None
            length = len(_trimmed(text.at(whole), name, keeps_all=False)) if whole else len(value)
            found.append(Span(start, start + length))
    if name.hint == Hint.PASSWORD and (is_setting or (is_variable and line)) and not name.is_option:
        found += _phrase(text, word, is_variable)
    return found


def _trimmed(word: str, name: Name, keeps_all: bool) -> str:
    """Without the fields that follow it, and the punctuation of the text around it."""
    if keeps_all:
        return word.removesuffix(";")
    separator = _NEXT_PARAMETER if name.in_query else _NEXT_FIELD
    value = separator.split(word.replace("\\u0026", "&u0026") if name.in_query else word, maxsplit=1)[0]
    if re.match(r"\d+[,}\]]", value):  # a number in JSON
        return re.split(r"\D", value, maxsplit=1)[0]
    value = value.rstrip(",;.")
    for opening, closing in ("()", "{}", "[]", "()"):
        if opening not in value:
            value = value.rstrip(closing)
    return value


def _is_code(value: str, is_data: bool) -> bool:
    expression = _EXPRESSION.match(value)
    if not expression:
        return False
    if is_data or re.search(r"\d[A-Z]|\w[!@#%^]\w", value):
        return bool(re.fullmatch(r"[a-z_]+(?:\.\w+)*[(\[](?:[A-Za-z_]*[)\]])?", value))
    return True


def _is_secret_word(value: str, name: Name, link: Link, is_data: bool, is_alone: bool) -> bool:
    """In code and prose, an unquoted word after a name is mostly a variable, a type or the next word."""
    if name.text == "PASS" and not is_data:  # the verdict of a test
        return False
    if link == Link.SPACE and not is_data:
        if name.before.endswith("$") or re.match(r"[\w-]+=[^=]", value) or (value.islower() and value.isalpha()):
            return False
        is_plain_word = name.text.isalpha() and not name.text.isupper()
        if is_plain_word and name.hint < Hint.PASSWORD:
            return name.hint == Hint.TOKEN and value.isalnum() and looks_generated(value)
        return _fits(value, name) and not is_identifier(value) and not re.search(r"/.*\.|:\d+\b", value)
    if is_data and name.hint == Hint.PASSWORD:
        return link != Link.SPACE or not (value.startswith("-") or (value.isalpha() and value.isupper()))
    if is_identifier(value) and not is_data and (not is_alone or _SECRET_WORD.search(value)):
        return False
    if name.hint == Hint.PASSWORD:
        is_type = value.istitle() or bool(re.fullmatch(r"(?:[A-Z][a-z]+)*(?:Str|String|Field|Type|Input)", value))
        return (is_alone and not (is_type and value.isalpha())) or bool(re.search(r"\d|\w[!@#$%^&*]", value))
    return _fits(value, name)


def _phrase(text: SearchText, first: Span, is_variable: bool) -> list[Span]:
    """An unquoted value of several words, which fills the rest of its line."""
    more = _MORE_WORDS.match(text.plain, first.end)
    if not more or not _LINE_END.match(text.plain, more.end()):
        return []
    span = Span(first.start, more.end())
    phrase = text.at(span)
    if (
        more[0].split()[0] in _PROGRAMS
        or not may_be_secret(phrase)
        or not re.fullmatch(r"\w[^\s(\[,;]*", text.at(first))
    ):
        return []
    return [span] if is_variable or not _PROSE_OR_CODE.search(phrase) else []
