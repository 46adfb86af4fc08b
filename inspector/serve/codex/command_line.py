"""A Codex command line, parsed. Codex's own `--help` says which subcommand it names."""

import re
import subprocess
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from inspector.errors import InspectorError

INSTALL_ADVICE = "Install it with `npm install -g @openai/codex`, or name it with --codex."
YOLO = "--dangerously-bypass-approvals-and-sandbox"

_HELP_TIMEOUT_SECONDS = 60
_USAGE = re.compile(r"^Usage: \S+((?: [a-z][\w-]*)*)", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LONG_NAMES = {
    "-a": "--ask-for-approval",
    "-C": "--cd",
    "-c": "--config",
    "-h": "--help",
    "-m": "--model",
    "-o": "--output-last-message",
    "-s": "--sandbox",
    "-V": "--version",
    "--yolo": YOLO,
}
# Another option's value is read as a positional argument. That is harmless, since such a line is not hosted.
_TAKE_A_VALUE = (
    "--ask-for-approval",
    "--cd",
    "--color",
    "--config",
    "--disable",
    "--enable",
    "--model",
    "--output-last-message",
    "--sandbox",
)


class Argument(NamedTuple):
    """An option with its value, or a positional argument, which has no flag."""

    flag: str  # as it was typed
    value: str | None

    @property
    def name(self) -> str:
        """The flag's long form."""
        return _LONG_NAMES.get(self.flag, self.flag)

    @property
    def words(self) -> list[str]:
        if self.value is None:
            return [self.flag]
        if not self.flag:
            return [self.value]
        if self.value.startswith("-"):  # as a word of its own it would be read as an option
            return [f"{self.flag}={self.value}"]
        return [self.flag, self.value]


@dataclass(frozen=True, slots=True)
class CommandLine:
    """The arguments of one Codex command."""

    command: str  # such as "exec resume"; empty for the terminal interface
    arguments: list[Argument]
    rest: list[str]  # `--` and what follows it
    help_text: str

    def has(self, *names: str) -> bool:
        return any(argument.name in names for argument in self.arguments)

    def values(self, name: str) -> list[str]:
        return [argument.value or "" for argument in self.arguments if argument.name == name]

    @property
    def positionals(self) -> list[str]:
        """Those after the subcommand."""
        return self.values("")[len(self.command.split()) :] + self.rest[1:]

    @property
    def overrides(self) -> dict[str, Any]:
        """The values of `-c`, by the first part of each dotted key."""
        found = {}
        for setting in self.values("--config"):
            key, _, text = setting.partition("=")
            found[key.partition(".")[0].strip()] = _toml_value(text)
        return found


def split_arguments(words: list[str]) -> tuple[list[str], list[str]]:
    """The words before `--`, and the others."""
    end = words.index("--") if "--" in words else len(words)
    return words[:end], words[end:]


def parse_options(options: list[str]) -> Iterator[Argument]:
    words = iter(options)
    for word in words:
        if word == "-" or not word.startswith("-"):
            yield Argument("", word)
        elif _takes_a_value(word):
            yield Argument(word, next(words, ""))
        elif word.startswith("--") and "=" in word:
            flag, _, value = word.partition("=")
            yield Argument(flag, value)
        elif _takes_a_value(word[:2]):
            yield Argument(word[:2], word[2:].removeprefix("="))
        else:
            yield Argument(word, None)


def parse_command_line(codex: str, words: list[str]) -> CommandLine | None:
    """None if Codex rejects the arguments."""
    options, rest = split_arguments(words)
    help_text = read_help(codex, options)
    usage = _USAGE.search(help_text)
    if not usage:
        return None
    return CommandLine(usage[1].strip(), list(parse_options(options)), rest, help_text)


def read_help(codex: str, options: list[str]) -> str:
    """The help of the subcommand that the options choose. It is empty if Codex rejects them."""
    try:
        done = subprocess.run(
            [codex, *options, "--help"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_HELP_TIMEOUT_SECONDS,
        )
    except OSError as error:
        raise InspectorError(f"{codex} could not be started: {error.strerror}. {INSTALL_ADVICE}") from None
    except subprocess.TimeoutExpired:
        raise InspectorError(f"{codex} did not answer --help, so it may not be Codex. {INSTALL_ADVICE}") from None
    if done.returncode:
        return ""
    return _COLOUR.sub("", done.stdout.decode(errors="replace"))


def _takes_a_value(flag: str) -> bool:
    return _LONG_NAMES.get(flag, flag) in _TAKE_A_VALUE


def _toml_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError:  # Codex takes it as a string
        return text.strip()
