"""The programs that use the network, and where their arguments say that they go."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from inspector.analysis.egress.command_lines import Invocation
from inspector.analysis.secrets.values import word_set

_URL = re.compile(
    r"(?:https?|wss?|ftps?|ssh|git|s3|gs)://(?:[^\s/?#]*@)?(?:\[([\da-f:.]+)\]|([^\s/?#:'\"\\,;)<>`]+))", re.IGNORECASE
)
_REMOTE_PATH = re.compile(r"(?:[\w.-]+@)?([\w.-]{2,}):(?!//)")
_BARE_HOST = re.compile(r"(localhost|(?:[\w-]+\.)+[a-z]{2,}|\d{1,3}(?:\.\d{1,3}){3})(?:[:/?]|\Z)", re.IGNORECASE)
_GIT_REPORT = re.compile(r"^(?:To|From) (\S+)", re.MULTILINE)
_NETWORK_CODE = re.compile(r"urlopen|requests\.|httpx|fetch\(|https?\.(?:get|request)|Net::HTTP|open-uri|LWP|socket")

_FETCHERS = word_set("curl wget http https xh aria2c iwr irm invoke-webrequest invoke-restmethod")
_CONNECTORS = word_set("ssh sftp mosh nc ncat netcat telnet ftp ping dig nslookup host")
_COPIERS = word_set("scp rsync")
_INTERPRETERS = re.compile(r"python[\d.]*|node|deno|bun|ruby|perl|php")
# The options that take a value which could pass for a host or a subcommand.
_FETCH_OPTIONS = word_set(
    "-o -O --output --output-document -d --data --data-raw --data-binary --data-urlencode --json -F --form"
    " -H --header -T --upload-file -e --referer -A -u -b -c -K -w --cacert --cert --key --post-data --post-file"
)
_CONNECT_OPTIONS = word_set("-i -o -p -P -l -F -J -L -R -D -E -c -w -W -b")
_GIT_OPTIONS = word_set("-C -c -b --branch --depth -o --origin")
_GIT_COMMANDS = word_set("push fetch pull clone ls-remote")
_GH_LOCAL = word_set("help version completion config alias")
_NPM = "npm registry", word_set("install i ci add update publish view info audit outdated search dlx")
_PYPI = "Python package index", word_set("install download upload publish add sync lock")
_IMAGES = "container registry", word_set("pull push login search")
_SYSTEM = "system package mirror", word_set("install update upgrade")
_REGISTRIES = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _NPM),
    **dict.fromkeys(("pip", "pip3", "uv", "poetry", "twine", "pipx"), _PYPI),
    **dict.fromkeys(("docker", "podman"), _IMAGES),
    **dict.fromkeys(("apt", "apt-get", "dnf", "yum", "brew"), _SYSTEM),
    "cargo": ("Cargo registry", word_set("install fetch update add publish search info owner yank")),
    "go": ("Go module proxy", word_set("get install download")),
    "gem": ("RubyGems registry", word_set("install push update")),
}
_SERVICES = {"aws": "AWS", "gcloud": "Google Cloud", "gsutil": "Google Cloud", "az": "Azure", "glab": "GitLab"}
_OFFLINE = word_set("--version --help -V --offline --no-index")

MENTION = re.compile(
    r"://|\b(?:git|gh|{})\b".format("|".join([*_FETCHERS, *_CONNECTORS, *_COPIERS, *_REGISTRIES, *_SERVICES])),
    re.IGNORECASE,
)
"""A command line without it has no destination, and need not be split."""


class Place(NamedTuple):
    """Where something goes."""

    name: str
    is_host: bool = True  # else the name describes a place whose host is not known


def url_host(text: str) -> str | None:
    """The host of a text that begins with a URL."""
    found = _URL.match(text.lstrip())
    return (found[1] or found[2]).lower() if found else None


def places_of(invocation: Invocation, output: str = "") -> list[Place]:
    """`output` is what the command printed, if that is known: git names its remote there."""
    program, words = invocation
    if program.startswith("python") and words[:1] == ["-m"] and words[1:]:
        program, *words = words[1:]
    if _OFFLINE.intersection(words):
        return []
    return list(dict.fromkeys(_places(program, words, output)))


def _places(program: str, words: list[str], output: str) -> Iterator[Place]:
    if program in _FETCHERS:
        yield from _fetched(program, words)
    elif program in _CONNECTORS:
        yield from (_host(word.rpartition("@")[2]) for word in _operands(words, _CONNECT_OPTIONS)[:1])
    elif program in _COPIERS:
        yield from _remotes(_operands(words, _CONNECT_OPTIONS))
    elif program == "git":
        yield from _git_remotes(_operands(words, _GIT_OPTIONS), output)
    elif program == "gh" and words and words[0] not in _GH_LOCAL and words[:2] != ["auth", "token"]:
        named = words[words.index("--hostname") + 1 :] if "--hostname" in words else []
        yield _host(named[0] if named else "github.com")
    elif program in _SERVICES and words:
        yield Place(_SERVICES[program], is_host=False)
    elif program in _REGISTRIES and _asks_registry(program, _operands(words, frozenset())):
        hosts = [_host(host) for host in map(url_host, words) if host]
        yield from hosts or [Place(_REGISTRIES[program][0], is_host=False)]
    elif _INTERPRETERS.fullmatch(program):
        for code in filter(_NETWORK_CODE.search, words):
            yield from (_host(found[1] or found[2]) for found in _URL.finditer(code))


def _asks_registry(program: str, operands: list[str]) -> bool:
    subcommands = operands[1:2] if operands[:1] in (["pip"], ["tool"], ["mod"], ["image"]) else operands[:1]
    return bool(_REGISTRIES[program][1].intersection(subcommands))


def _host(name: str) -> Place:
    """A shell variable may stand for any host."""
    if "$" in name or "{" in name:
        return Place("a computed address", is_host=False)
    return Place(name.lower())


def _operands(words: list[str], options: frozenset[str]) -> list[str]:
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if not word.startswith(("-", "<")) and before not in {*options, "<"}]


def _fetched(program: str, words: list[str]) -> list[Place]:
    options = _FETCH_OPTIONS - {"-O"} if program == "curl" else _FETCH_OPTIONS
    operands = _operands(words, options)
    hosts = [host for host in map(url_host, operands) if host]
    hosts = hosts or [found[1] for found in map(_BARE_HOST.match, operands) if found]
    if hosts or all(word.startswith("file:") for word in operands if word):
        return [_host(host) for host in hosts]
    return [_host("$")]


def _remotes(words: list[str]) -> list[Place]:
    paths = (_REMOTE_PATH.match(word) for word in words)
    hosts = [*map(url_host, words), *(found[1] for found in paths if found)]
    return [_host(host) for host in hosts if host]


def _git_remotes(operands: list[str], output: str) -> list[Place]:
    if not operands or operands[0] not in _GIT_COMMANDS:
        return []
    remote = operands[1:2]
    if remote and remote[0].startswith((".", "/", "~", "file:")):
        return []
    reported = _GIT_REPORT.findall(output)
    if reported and all(one.startswith(("/", ".")) for one in reported):
        return []
    return _remotes(remote) or _remotes(reported) or [Place("git remote", is_host=False)]
