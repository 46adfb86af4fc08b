"""Splits a shell command line into the programs that it runs. It is a reading of the text, and no shell."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LONGEST = 200_000  # characters that are read
_DEEPEST = 4  # command lines inside one another
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?[ ]?(['"]?)(\w+)\1([^\n]*)\n(.*?)(?:^\s*\2$|\Z)""", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
    | (?P<redirection>\d?>>?&?[ ]*[^\s;&|()<>]*)
    | (?P<end>&&|\|\||[;&\n])
    | (?P<pipe>\||\$\(|[()`])
    | (?P<word><|(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|\$(?!\()|[^\s;&|()<>`'"\\$])++)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*+)"|\\(.)""", re.DOTALL)
_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)")
_ASSIGNMENT = re.compile(r"\w+=")
_WRAPPERS = frozenset({"env", "sudo", "time", "timeout", "exec", "nohup", "nice", "xargs"})
_KEYWORDS = frozenset({"if", "then", "else", "elif", "do", "while", "until", "!", "{"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})


class Invocation(NamedTuple):
    """One program with its arguments, without their quotes. A here-document is the last of them."""

    program: str
    words: list[str]


def pipelines(line: str, depth: int = _DEEPEST) -> Iterator[list[Invocation]]:
    """Each is the programs that can pass text to one another, by a pipe or a substitution."""
    documents: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        documents.append(found[4])
        return f" \0 {found[3]}"

    text = _HERE_DOCUMENT.sub(set_aside, line[:_LONGEST].replace("\0", "")).replace("\\\n", " ")
    waiting = iter(documents)
    commands: list[list[str]] = [[]]
    for token in _TOKEN.finditer(text + "\n"):
        if token["word"] == "\0":
            commands[-1].append(next(waiting, ""))
        elif token["word"]:
            commands[-1].append(_QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or quoted[3] or "", token[0]))
            if "'" not in token[0][:1]:
                commands[:0] = [inner.split() for inner in _SUBSTITUTION.findall(token[0])]
        elif token["pipe"]:
            commands.append([])
        elif token["end"]:
            yield from _with_inner_shells([one for one in map(_invocation, commands) if one], depth)
            commands = [[]]


def _with_inner_shells(pipeline: list[Invocation], depth: int) -> Iterator[list[Invocation]]:
    if pipeline:
        yield pipeline
    for program, words in pipeline:
        if depth and program in _SHELLS and words:
            yield from pipelines(words[-1], depth - 1)


def _invocation(words: list[str]) -> Invocation | None:
    is_wrapped = False
    for place, word in enumerate(words):
        if word in _WRAPPERS:
            is_wrapped = True
        elif word in _KEYWORDS or _ASSIGNMENT.match(word):
            continue
        elif not (is_wrapped and re.match(r"[-\d]", word)):
            return Invocation(re.split(r"[/\\]", word)[-1].lower().removesuffix(".exe"), words[place + 1 :])
    return None
