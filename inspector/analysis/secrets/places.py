"""Secrets that their place gives away: in a URL, a header, a command line or a file of logins."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from inspector.analysis.secrets.text import QUOTE, SearchText, TextSpan
from inspector.analysis.secrets.values import looks_generated, looks_random, may_be_secret


class ContextPattern(NamedTuple):
    """A pattern that starts with one of `words`.

    The secret is its group `value` or, if it has none, the string or word that follows it.
    """

    words: tuple[bytes, ...]
    pattern: re.Pattern[str]
    accepts: Callable[[str], bool]
    needs: str  # a sign in every match, whose absence spares the search


def _place(words: str, pattern: str, accepts: Callable[[str], bool] = bool, needs: str = "") -> ContextPattern:
    return ContextPattern(tuple(words.encode().split()), re.compile(pattern), accepts, needs)


def _option(programs: str, option: str) -> ContextPattern:
    """An option that means a password only to these programs."""
    return _place(programs, rf"\w+{_ARGUMENTS}{_GAP}(?:{option})(?!-)")


_GAP = rf"(?:{QUOTE}, ?{QUOTE}| )"  # between arguments, in a command line or a list
_ARGUMENTS = r"(?:[^\n|;&]|(?<=\\)\n(?! +-)|\n++(?= +-)){0,300}?"
_THEN = rf"(?:{QUOTE}, ?| +|=)"
_SLASHES = r":\\{0,15}/\\{0,15}/"
_USER = r"""[^\s:/"'`\\]{0,100}"""
_TOKEN = r"(?P<value>(?:[\w.~+/=:-]|\\{1,15}/){7,}[\w+/=-])"

_PLACES = (
    # A password may hold `@`, so it ends at the last one before the host. Digits and a slash are a port.
    _place(
        r":// :\\+/",
        rf"""{_SLASHES}(?P<user>{_USER}):(?!\d+\\*[/?,]|(?P=user)@)"""
        rf"""(?P<value>[^\s"`@]{{0,200}}(?:@[^\s"'`@/?,]{{0,100}}){{0,5}})@(?=[\w\[$/{{])""",
        needs="@",
    ),
    _place(r":// :\\+/", rf"{_SLASHES}(?P<value>[\w-]{{16,200}})(?::[\w-]{{0,20}})?@", looks_generated, needs="@"),
    _place(r"hooks\.slack", r"hooks\.slack\.com/services/\w{1,30}/\w{1,30}/(?P<value>\w+)"),
    _place("/api/webhooks/", r"/api/webhooks/\d+/(?P<value>[\w-]{20,})"),
    _place("/bot", r"/bot\d{6,12}:(?P<value>[\w-]{30,})"),
    _place("bearer", rf"(?i:bearer) +{_TOKEN}", looks_random),
    _place("authorization", rf"(?i:authorization)\W{{1,40}}(?:[A-Za-z-]{{3,12}} +)?{_TOKEN}", looks_random),
    _place("authorization", rf"(?i:authorization)\W{{1,40}}Basic +(?=\w+[A-Z0-9]){_TOKEN}"),
    _place("machine default", r"(?:machine\s+\S{1,200}|default)\s+(?:login\s+\S{1,200}\s+)?password +"),
    _place(":5432:", r":5432:[\w*-]{1,64}:[\w*-]{1,64}:"),
    _place("identified", r"(?i:identified (?:with \w+ )?by) +(?=\\*['\"])"),
    _place("auth", rf"[Aa]uth ?=? ?\({QUOTE}[\w.@-]{{1,100}}{QUOTE}, ?(?={QUOTE})"),
    _place("credential", rf"Credentials?\({QUOTE}[\w.@-]{{1,100}}{QUOTE}, ?(?={QUOTE})"),
    _place("convertto-securestring", r"[\w-]{22} +(?:-String +)?(?!-)"),
    _place("sqlplus", r"""sqlplus +(?:-\w+ +)?\w{1,100}/(?P<value>[^\s@"'`\\]+)"""),
    _place("jdbc:oracle:", r"""jdbc:oracle:\w{1,10}:\w{1,100}/(?P<value>[^\s@"'`\\]{1,200})@""", needs="@"),
    _place(
        "echo printf",
        rf"""\w+ +(?:{QUOTE})?[\w.-]{{1,100}}:(?P<value>[^\s"'`\\|]{{1,200}})[^\n|]{{0,20}}\| *(?:sudo +)?chpasswd""",
        needs="|",
    ),
    _option("smbclient", r"-U ?[\w.]{1,100}%"),
    _place("echo printf", r"\w+ +(?:-n +)?(?=[^\n|]{6,200}\|[^\n|]{0,200}(?:-stdin|--with-token|sudo -S))", needs="|"),
    _option("mysql mariadb", r"-p(?! )"),
    _option("sshpass mongo login", f"-p{_THEN}"),
    _option("redis-cli", f"-a{_THEN}"),
    _option("sqlcmd zip", f"-P{_THEN}"),
    _option("ldap", f"-w{_THEN}"),
    _option("openssl", rf"-k{_THEN}|-pass\w* pass:"),
    _place("htpasswd", r"htpasswd +-\w*b\w* +(?:\S{1,200} +){1,2}(?!-)"),
)
_LOGIN = _place(
    "curl http",
    rf"(?:curl|https?(?= )){_ARGUMENTS}{_GAP}(?:-[a-zA-Z]{{0,4}}[uU]|-a|--(?:proxy-)?user|--auth){_THEN}?",
)
_DATA_SOURCE = re.compile(r"""[\w-]:(?P<value>[^\s"'`]+)\Z""")  # user:password@tcp(host), as Go writes it
_COOKIE_HEADER = re.compile(rf"(?i:cookie)(?:{QUOTE})?\]?(?: ?[:=,] ?| )(?:\[?{QUOTE})?(?=[\w.-]{{1,100}}=)")
_CURL_COOKIES = _place("curl", rf"curl{_ARGUMENTS}{_GAP}-b{_THEN}(?:{QUOTE})?")
_COOKIE = re.compile(r"""(?P<name>[\w.-]{1,100})=(?P<value>[^\s;"'`\\…]*)(?:; ?)?""")
_COOKIE_ATTRIBUTES = frozenset({"path", "domain", "expires", "max-age", "samesite"})
_END_OF_ARGUMENT = re.compile(r"(?:;|&&|\|\|)$")


def secrets_by_place(text: SearchText) -> Iterator[TextSpan]:
    for span in (*_in_places(text), *_in_logins(text), *_in_data_sources(text), *_in_cookies(text)):
        if may_be_secret(text.at(span)):
            yield span


def _in_places(text: SearchText) -> Iterator[TextSpan]:
    for place in _PLACES:
        for span in _values(text, place) if place.needs in text.plain else ():
            if place.accepts(text.at(span)):
                yield span


def _values(text: SearchText, place: ContextPattern) -> Iterator[TextSpan]:
    done = 0
    for position in text.positions(place.words):
        match = place.pattern.match(text.plain, position) if position >= done else None
        if not match:
            continue
        if "value" in place.pattern.groupindex:
            span: TextSpan | None = TextSpan(*match.span("value"))
        else:
            span = _argument_at(text, match.end())
        if span:
            done = span.end
            yield span


def _argument_at(text: SearchText, position: int) -> TextSpan | None:
    if text.has_quote_at(position):
        return text.string_at(position)
    word = text.word_at(position)
    return word and TextSpan(position, position + len(_END_OF_ARGUMENT.sub("", text.at(word))))


def _in_logins(text: SearchText) -> Iterator[TextSpan]:
    """`curl -u user:password`, or a key in the place of the user."""
    for span in _values(text, _LOGIN):
        user, colon, password = text.at(span).partition(":")
        if looks_generated(user):
            yield TextSpan(span.start, span.start + len(user))
        if colon and password != user:
            quoted = text.string_at(span.end - len(password))
            yield quoted or TextSpan(span.end - len(password), span.end)


def _in_data_sources(text: SearchText) -> Iterator[TextSpan]:
    for position in text.positions([rb"@tcp\(", rb"@unix\("]) if "@" in text.plain else ():
        login = _DATA_SOURCE.search(text.plain, max(position - 200, 0), position)
        if login:
            yield TextSpan(*login.span("value"))


def _in_cookies(text: SearchText) -> Iterator[TextSpan]:
    headers = [_COOKIE_HEADER.match(text.plain, position) for position in text.positions([b"cookie"])]
    headers += [_CURL_COOKIES.pattern.match(text.plain, position) for position in text.positions([b"curl"])]
    done = 0
    for start in sorted(header.end() for header in headers if header):
        cookie = _COOKIE.match(text.plain, start) if start >= done else None
        while cookie:
            if _is_secret_cookie(cookie["name"].lower(), cookie["value"]):
                yield TextSpan(*cookie.span("value"))
            done = cookie.end()
            cookie = _COOKIE.match(text.plain, done)


def _is_secret_cookie(name: str, value: str) -> bool:
    if name in _COOKIE_ATTRIBUTES:
        return False
    return looks_random(value) or len(value) >= 16 or bool(re.search("sess|sid|auth|token", name))
