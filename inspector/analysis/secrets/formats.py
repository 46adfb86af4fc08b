"""Secrets that their own shape gives away: vendors' tokens and private keys."""

import re
from collections.abc import Iterator
from functools import cache

from inspector.analysis.secrets.text import SearchText, TextSpan
from inspector.analysis.secrets.values import may_be_secret

_OTHER_VENDORS = re.compile(
    r"(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|dt|rt)-|npm_|hf_|pypi-"
    r"|AIza|ya29\.|GOCSPX-|x(?:ai|app|ox\w)-|gsk_|do[opr]_v1_|dckr_pat_|shp(?:at|ss)_|hvs\.|AGE-SECRET-KEY-)"
    r"(?=[\w-]{0,60}\d|[\w-]{0,30}[A-Z][\w-]{0,30}[A-Z])[\w-]{20,}"
)
_LONGEST_TOKEN = 8000

# Only long words can be tokens. They are found in a copy of the text that is reduced to `w` and space.
_WORD_OR_SPACE = bytes(ord("w" if re.match(rb"[\w.-]", bytes([code])) else " ") for code in range(256))
_LONG_WORD = re.compile(b"w" * 20 + b"w*")
_PLAIN_NAME = re.compile(r"(?:[A-Z]?[a-z]{2,15}+(?![a-z])|[_.-])++")  # short words, as most names in code are
_REST_OF_TOKEN = re.compile(r"[\w-]*", re.ASCII)
_PRIVATE_KEY = re.compile(r"-----BEGIN[ A-Z0-9]{0,20} PRIVATE KEY[ A-Z]{0,20}-----((?:(?!-----).){0,20000})", re.DOTALL)
_KEY_LINE = re.compile(r"(?:[A-Za-z0-9+]|\\{0,15}/){16,}+={0,2}|[A-Za-z0-9+/]{6,15}={1,2}")


@cache
def _formats() -> list[re.Pattern[str]]:
    """The library takes a tenth of a second to load, which a run without long words is spared."""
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

    # The detectors that know a token by its own shape. The others work on source lines, or guess from entropy.
    detectors = (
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
    return [*(pattern for detector in detectors for pattern in detector().denylist), _OTHER_VENDORS]


def private_keys(text: SearchText) -> Iterator[tuple[TextSpan, ...]]:
    """The lines of each key's body."""
    for key in _PRIVATE_KEY.finditer(text.plain):
        lines = tuple(TextSpan(*line.span()) for line in _KEY_LINE.finditer(text.plain, *key.span(1)))
        if lines:
            yield lines


def vendor_tokens(text: SearchText) -> Iterator[TextSpan]:
    known: dict[str, list[TextSpan]] = {}
    for match in _LONG_WORD.finditer(text.lower.translate(_WORD_OR_SPACE)):
        word = text.plain[match.start() : match.end()]
        if word not in known:
            known[word] = list(_tokens_in(word))
        for start, end in known[word]:
            yield TextSpan(match.start() + start, match.start() + end)


def _tokens_in(word: str) -> Iterator[TextSpan]:
    if len(word) > _LONGEST_TOKEN or _PLAIN_NAME.fullmatch(word):
        return
    for pattern in _formats():
        for match in pattern.finditer(word):
            start = match.start()
            if word[start - 1 : start].isalnum():
                continue
            rest = _REST_OF_TOKEN.match(word, match.end())
            token = (match[0] + (rest[0] if rest else "")).rstrip(".")
            if may_be_secret(token):
                yield TextSpan(start, start + len(token))
