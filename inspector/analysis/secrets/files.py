"""The files that hold secrets, and the calls that read them."""

import re
from typing import Any

from inspector.analysis.secrets.values import word_set

_SECRET_FILE = re.compile(
    r"""(?:.*[/\\])?(?:
      [\w.-]*\.env | \.env\.(?!.*(?:example|sample|template|dist|defaults|schema))[\w.*-]+ | \.env\* | \.envrc
    | \.dev\.vars | id_(?:rsa|dsa|ecdsa|ed25519)(?:_\w+)? | [\w.-]+\.(?:key|p12|pfx|ppk|jks|tfvars)
    | (?![\w.-]*(?:cert|chain|pub|bundle|\bca\b))[\w.-]+\.pem
    | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.git-credentials | \.?(?:credentials|secrets?)\.(?:json|toml|ya?ml)
    | \.aws/credentials | \.kube/config | \.docker/config\.json | \.codex/auth\.json | gh/hosts\.yml
    )""",
    re.VERBOSE,
)
MENTION = re.compile(
    r"\.(?:env|dev\.vars|key|p12|pfx|ppk|jks|tfvars|pem|npmrc|pypirc|pgpass|kube|docker|codex)|id_[rde]|netrc"
    r"|credentials|secrets?\.|hosts\.yml"
)
"""Arguments without it name no such file."""

_READERS = word_set("cat head tail cut sort uniq nl tr base64 xxd od strings less more bat type get-content gc tar")
_FILTERS = word_set("sed awk grep egrep rg jq yq")  # their first operand is a pattern or a program
_SENDERS = word_set("scp rsync")
_COUNTING = word_set("-c -l -L -q --count --quiet --files --files-with-matches")
_IDENTITY_OPTIONS = word_set("-i -o -O --output --key --cert --cacert --netrc-file --env-file -e -g --glob")
_UPLOAD_OPTIONS = word_set("< -T --upload-file --post-file --body-file --input")
_PATH_KEY = re.compile(r"path|file|name|uri|url", re.IGNORECASE)
_CHANGING_TOOL = re.compile("write|edit|append|create|save|delete|move|info|stat|list|patch", re.IGNORECASE)
_LONGEST_PATH = 500


def is_secret_file(path: str) -> bool:
    return len(path) < _LONGEST_PATH and bool(_SECRET_FILE.fullmatch(path))


def files_printed_by(program: str, words: list[str]) -> list[str]:
    """The secret files whose content a program prints."""
    pairs = zip(["", *words], words, strict=False)
    operands = [word for before, word in pairs if word[:1] != "-" and before not in ("-g", "--glob")]
    if program in _FILTERS and not _COUNTING.intersection(words):
        return list(filter(is_secret_file, operands[1:]))
    return list(filter(is_secret_file, operands)) if program in _READERS else []


def files_sent_by(program: str, words: list[str]) -> list[str]:
    """Those that it prints or uploads. A key that it only signs in with is not sent."""
    paths = files_printed_by(program, words)
    for before, word in zip(["", *words[:-1]], words, strict=False):
        is_copied = program in _SENDERS and before not in _IDENTITY_OPTIONS and word != words[-1]
        path = re.split(r"@|--post-file=", word)[-1]
        if (is_copied or before in _UPLOAD_OPTIONS or path != word) and is_secret_file(path):
            paths.append(path)
    return list(dict.fromkeys(paths))


def files_named_in(tool: str, arguments: Any) -> list[str]:
    """Those that a tool other than the shell is asked to read."""
    if not isinstance(arguments, dict) or _CHANGING_TOOL.search(tool.rpartition("__")[2]):
        return []
    given = [value for key, value in arguments.items() if _PATH_KEY.search(key)]
    paths = [path for value in given for path in (value if isinstance(value, list) else [value])]
    return [path for path in paths if isinstance(path, str) and is_secret_file(path)]
