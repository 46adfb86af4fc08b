"""Which names say that their value is a secret, and how surely."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from inspector.analysis.secrets.values import JUDGED, looks_generated, looks_random, word_set


class Hint(IntEnum):
    NONE = 0
    KEY = 1  # often no secret, so the value must look generated
    TOKEN = 2  # the value must look random
    PASSWORD = 3  # the value may be any words


STEMS = (b"pass", b"pw", b"psk", b"secret", b"token", b"cred", b"key", b"auth", b"sig", b"salt", b"sess", b"pat\\b")
"""Each name that gives a hint holds one of these."""

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = re.compile(
    r"\w*(?:password|passwd|passphrase)|passcode|psk|(?:db|ssh|require|store|key|root|user|bind)(?:pass|pwd?)"
)
_SHORT_FOR_PASSWORD = frozenset({"pass", "pwd", "pw"})
_SECRET = re.compile(r"\w*(?:secret|apikey|secretkey)|masterauth")
_TOKEN = re.compile(r"\w*token|credentials?|creds|\w*(?:access|private|auth|app)key")
_SESSION = re.compile(r"\w*sess(?:ion)?id")
_KEYS = frozenset({"key", "keys", "secrets", "auth", "sig", "signature", "salt", "pat"})
_SURELY_SECRET = word_set("api access secret auth refresh bearer")  # before "key" or "token"
_SECRET_KEYS = word_set(
    "private account app client master signing encryption license licence shared"
    " subscription service admin session hmac"
)
# Before the telling word, these say that it is of a harmless kind.
_HARMLESS_KINDS = word_set(
    "public pub publishable cache primary foreign sort partition idempotency object storage row map page next"
    " continuation cursor progress cancellation first second last render"
)
# At the end of a name, these say that the value is about a secret.
_ABOUT = word_set(
    "file path dir url uri endpoint host name id ids type kind count length len size limit usage budget ttl"
    " expiry at time timeout env var header field label prompt policy regex pattern format algorithm method"
    " version ref arn user username fingerprint stdin"
)
_SOURCE_FILE = re.compile(r"\.(?:py|[jt]sx?|rs|go|rb|java|c|h|cpp|cs|php|sh|md|txt|json|ya?ml|toml|html)$")
_ENVIRONMENTS = word_set("prod production dev test staging live old new value plain confirm confirmation")


class Name(NamedTuple):
    """A name in a text that hints at a secret."""

    text: str
    hint: Hint
    before: str  # what precedes it, as far back as matters

    @property
    def is_option(self) -> bool:
        return self.text.startswith("-")

    @property
    def in_query(self) -> bool:
        return self.before.endswith(("?", "&", "&amp;", "\\u0026"))

    def fits(self, value: str) -> bool:
        """Whether a value is odd enough to count where the name or the syntax leaves doubt."""
        value = value[:JUDGED]
        if self.hint > Hint.KEY or self.in_query:
            is_one_long_word = len(value) >= 16 and value.isalnum() and (value.islower() or value.isdigit())
            return is_one_long_word or looks_random(value)
        is_hash_or_path = value.islower() or not re.fullmatch(r"[\w+/=-]+", value)
        if is_hash_or_path and self.text.lower() in ("key", "keys", "signature"):
            return False
        return looks_generated(value)


@lru_cache(maxsize=4096)
def hint_of(name: str) -> Hint:
    words = [word.lower() for word in _WORDS.findall(name)]
    while len(words) > 1 and words[-1] in _ENVIRONMENTS:
        words.pop()
    if not words or words[-1] in _ABOUT or _SOURCE_FILE.search(name):
        return Hint.NONE
    hints = [_hint_of_word(word, before) for before, word in zip(["", *words], words, strict=False)]
    if name.isupper() and len(words) > 1 and hints[-1]:  # an environment variable, such as STRIPE_KEY
        return Hint.TOKEN if hints[-1] == Hint.KEY else Hint.PASSWORD
    earlier = max(hints[:-1], default=Hint.NONE)
    if earlier == Hint.KEY:
        return hints[-1]
    return max(hints[-1], min(earlier, Hint.TOKEN))


def _hint_of_word(word: str, before: str) -> Hint:
    if _PASSWORD.fullmatch(word) or (word == "phrase" and before == "pass"):
        return Hint.PASSWORD
    if before in _HARMLESS_KINDS:
        return Hint.NONE
    if word in _SHORT_FOR_PASSWORD:
        return Hint.PASSWORD if before or word == "pwd" else Hint.TOKEN
    if _SECRET.fullmatch(word) or (word in ("key", "token") and before in _SURELY_SECRET):
        return Hint.PASSWORD
    if _TOKEN.fullmatch(word) or (word in ("key", "keys") and before in _SECRET_KEYS | _SURELY_SECRET):
        return Hint.TOKEN
    if word in _KEYS or _SESSION.fullmatch(word):
        return Hint.KEY
    return Hint.NONE
