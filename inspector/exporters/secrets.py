"""Finds secrets in recorded text: by a vendor's format, or by the name or place that a value has."""

import re
from collections.abc import Iterator

from detect_secrets.plugins import (
    artifactory,
    aws,
    discord,
    github_token,
    jwt,
    mailchimp,
    sendgrid,
    slack,
    square_oauth,
    stripe,
    twilio,
)

SHORTEST, _LONGEST = 6, 8000

# The detectors that know a token by its own shape. The others work on source lines, or guess from entropy.
_DETECTORS = (
    artifactory.ArtifactoryDetector,
    aws.AWSKeyDetector,
    discord.DiscordBotTokenDetector,
    github_token.GitHubTokenDetector,
    jwt.JwtTokenDetector,
    mailchimp.MailchimpDetector,
    sendgrid.SendGridDetector,
    slack.SlackDetector,
    square_oauth.SquareOAuthDetector,
    stripe.StripeDetector,
    twilio.TwilioKeyDetector,
)
_LACKING_THERE = re.compile(
    r"(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|dt|rt)-|npm_|hf_|pypi-|AIza|ya29\.|x(?:ai|app|ox\w)-)"
    r"(?=[\w-]*\d|[\w-]*[A-Z][\w-]*[A-Z])[\w-]{20,}"
)
_FORMATS = [*(pattern for detector in _DETECTORS for pattern in detector().denylist), _LACKING_THERE]
# A pattern that begins with a literal is searched for many times faster, so texts are first reduced to `w` and space.
_WORD_OR_NOT = bytes(ord("w" if code < 128 and re.match(r"[\w.-]", chr(code)) else " ") for code in range(256))
_LONG_WORD = re.compile(b"w" * 20 + b"w*")
_WEBHOOKS = re.compile(r"hooks\.slack\.com/services/\w+/\w+/(\w+)"), re.compile(r"/api/webhooks/\d+/([\w-]{20,})")
_REST_OF_TOKEN = re.compile(r"[\w-]*", re.ASCII)
_ESCAPE = re.compile(r"""\\+(?:([nrt])|(["'/]))""")
_MEDIA = re.compile(r";base64,[A-Za-z0-9+/]+")
_PRIVATE_KEY = re.compile(r"-----BEGIN[ A-Z0-9]* PRIVATE KEY[ A-Z]*-----((?:(?!-----).){0,20000})", re.DOTALL)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{16,}={0,2}|[A-Za-z0-9+/]{6,}={1,2}")
_IN_URL = re.compile(r"://([^\s:/@\"']{0,200}):([^\s/@\"']{1,200})@")
_SCHEME = re.compile(r"(?:Bearer|bearer|(?i:authorization)\W{1,4}(?:Basic|[Tt]oken)) ([\w.~+/=-]{8,})", re.ASCII)
_NAMED = re.compile(
    r"(?P<name>pass(?:word|wd|phrase)|secret|token|credentials?|(?:api|access|secret|private|account|auth)[_-]?key)"
    r"""(?:["']?[ \t]*(?P<sign>[:=])[ \t]*| )"""
    r"""(?:["'`](?P<quoted>[^\s"'`\\]{6,2000})["'`]|(?P<bare>[\w+/=.~!@#%^*-]{6,2000}+)(?![(\[<]|::))""",
    re.IGNORECASE | re.ASCII,
)
_SCHEME_STARTS = b"bearer", b"authorization"
_NAME_STARTS = b"pass", b"secret", b"token", b"credential", b"api", b"acc", b"private", b"auth"
_OPTION = re.compile(r"(?:^|\s)--[a-z-]*$")
_REFERENCE = re.compile(
    r"[$<{%(\[*&~/.]|.*(?:\$\{|://)|[A-Z]+(?:_[A-Z0-9]+)+$|(?:[A-Za-z_]\w*\.)+[A-Za-z_]+$|MASKED_\d"
)
_STAND_INS = re.compile(r"password|secret|changeme|example|redacted|string|hidden|required|optional|(.)\1+", re.I)


def secrets_in(text: str) -> Iterator[tuple[str, ...]]:
    """Each as its pieces: a private key has one for each line. The text may be JSON, nested to any depth."""
    if len(text) < SHORTEST:
        return
    text = _MEDIA.sub(" ", _ESCAPE.sub(lambda escape: escape[2] or "\n", text))
    for key in _PRIVATE_KEY.finditer(text):
        if lines := tuple(_KEY_LINE.findall(key[1])):
            yield lines
    lower = text.encode("ascii", "replace").lower()  # each character keeps its place
    named = filter(None, map(_by_name, _matches(_NAMED, _NAME_STARTS, text, lower)))
    found = [*_by_format(text, lower), *_by_place(text, lower), *named]
    yield from ((secret,) for secret in found if len(secret) >= SHORTEST and not _STAND_INS.fullmatch(secret))


def _matches(pattern: re.Pattern[str], starts: tuple[bytes, ...], text: str, lower: bytes) -> Iterator[re.Match[str]]:
    places = sorted(found.start() for start in starts for found in re.finditer(start, lower))
    return filter(None, (pattern.match(text, place) for place in places))


def _by_format(text: str, lower: bytes) -> Iterator[str]:
    long_words = (text[slice(*word.span())] for word in _LONG_WORD.finditer(lower.translate(_WORD_OR_NOT)))
    words = "\n".join(word for word in dict.fromkeys(long_words) if len(word) <= _LONGEST)
    for pattern in _FORMATS if words else ():
        for match in pattern.finditer(words):
            token, start = match[0].strip(), match.end() - len(match[0].lstrip())
            if not words[start - 1 : start].isalnum() and not token.startswith("MASKED_"):
                rest = _REST_OF_TOKEN.match(words, start + len(token))
                yield (token + (rest[0] if rest else "")).rstrip(".")


def _by_place(text: str, lower: bytes) -> Iterator[str]:
    for user, password in _IN_URL.findall(text):
        if password != user and not _REFERENCE.match(password):
            yield password
    tokens = (match[1] for match in _matches(_SCHEME, _SCHEME_STARTS, text, lower))
    yield from (token for token in tokens if _looks_random(token) and not _REFERENCE.match(token))
    yield from (token for hook in _WEBHOOKS for token in hook.findall(text) if not _REFERENCE.match(token))


def _by_name(match: re.Match[str]) -> str | None:
    name, value = match["name"], match["quoted"] or match["bare"].rstrip(".")
    is_option = _OPTION.search(match.string[max(match.start() - 30, 0) : match.start()])
    if _REFERENCE.match(value) or not (match["sign"] or is_option):
        return None
    # In code, what follows such a name without quotes is mostly a type or a variable.
    is_data = match["quoted"] or is_option or (name.isupper() and " " not in match[0])
    if is_data and (name.lower().startswith("pass") or name.isupper()):
        return value
    return value if _looks_random(value) else None


def _looks_random(value: str) -> bool:
    has_digit, has_letter = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    capitals = sum(map(str.isupper, value)) / len(value) if value else 0
    return (len(value) >= 8 and has_digit and has_letter) or (len(value) >= 20 and 0.3 < capitals < 0.8)
