"""Codex's patch format: reading a patch, and applying its hunks to a text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate

from inspector.errors import InspectorError

BEGIN, END = "*** Begin Patch", "*** End Patch"
ADD, UPDATE, DELETE = "Add", "Update", "Delete"

_MOVE, _END_OF_FILE = "*** Move to: ", "*** End of File"
_HEADER = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)", re.DOTALL)
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_PLAIN = str.maketrans(
    {
        **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-"),
        **dict.fromkeys(range(0x2018, 0x201C), "'"),
        **dict.fromkeys(range(0x201C, 0x2020), '"'),
        **dict.fromkeys([0xA0, *range(0x2002, 0x200B), 0x202F, 0x205F, 0x3000], " "),
    }
)
# Lines are compared ever more loosely until they are found.
_FORMS: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip, lambda line: line.strip().translate(_PLAIN))


@dataclass(slots=True)
class Hunk:
    after: str | None = None  # a line that comes before it
    lines: list[tuple[str, str]] = field(default_factory=list)  # " ", "-" or "+", and the text
    at_end: bool = False


@dataclass(slots=True)
class Change:
    kind: str
    path: str
    move_to: str | None = None
    added: list[str] = field(default_factory=list)
    hunks: list[Hunk] = field(default_factory=list)


def parse_patch(patch: str) -> list[Change]:
    lines = [line.removesuffix("\r") for line in patch.strip().split("\n")]
    if len(lines) >= 4 and lines[0] in ("<<EOF", "<<'EOF'", '<<"EOF"') and lines[-1].endswith("EOF"):
        lines = lines[1:-1]
    if lines[0].strip() != BEGIN:
        raise InspectorError(f"the first line of a patch must be {BEGIN}")
    if lines[-1].strip() != END:
        raise InspectorError(f"the last line of a patch must be {END}")
    while lines[-1].strip() == END:
        lines.pop()
    changes: list[Change] = []
    for number, line in enumerate(lines[1:], 2):
        try:
            _read_line(changes, line)
        except InspectorError as error:
            raise InspectorError(f"line {number} of the patch {error}: {line[:200]!r}") from None
    if not changes:
        raise InspectorError("the patch is empty")
    for change in changes:
        if change.kind == UPDATE and not (change.hunks and change.hunks[-1].lines):
            raise InspectorError(f"the update of {change.path} has a hunk without lines")
    return changes


def _read_line(changes: list[Change], line: str) -> None:
    change = changes[-1] if changes else None
    updating = change is not None and change.kind == UPDATE
    # Within an update, a leading space makes it a line of context.
    if header := _HEADER.fullmatch(line.rstrip() if updating else line.strip()):
        changes.append(Change(header[1], header[2]))
    elif change and updating:
        _read_update(change, line)
    elif change and change.kind == ADD and line.startswith("+"):
        change.added.append(line[1:])
    else:
        plus = ", nor starts with +" if change and change.kind == ADD else ""
        raise InspectorError(f"is no *** Add File:, *** Update File: or *** Delete File: header{plus}")


def _read_update(change: Change, line: str) -> None:
    hunk = change.hunks[-1] if change.hunks else None
    marker = line.rstrip()
    if marker.startswith(_MOVE) and not (hunk or change.move_to):
        change.move_to = marker.removeprefix(_MOVE)
    elif marker == "@@" or marker.startswith("@@ "):
        if hunk and not hunk.lines:
            raise InspectorError("starts a hunk, but the one before has no lines")
        change.hunks.append(Hunk(marker[3:] or None))
    elif hunk and hunk.at_end:
        if marker:
            raise InspectorError(f"follows {_END_OF_FILE} without @@")
    elif marker == _END_OF_FILE and hunk and hunk.lines:
        hunk.at_end = True
    elif line[:1] in " +-":
        if not hunk:
            change.hunks.append(hunk := Hunk())
        hunk.lines.append((line[:1] or " ", line[1:]))
    else:
        raise InspectorError("must start with @@, a space, + or -")


def apply_hunks(text: str, hunks: list[Hunk], path: str) -> str:
    """Lines that stay keep their own endings. New ones, and a last one without any, get that of the first line."""
    found = [match for match in _LINE.finditer(text) if match[0]]
    ending = (found[0][2] if found else "") or "\n"
    whole = [match[1] + (match[2] or ending) for match in found]
    finder = _LineFinder([match[1] for match in found])
    result: list[str] = []
    appended: list[str] = []
    copied = position = 0
    for hunk in hunks:
        if hunk.after is not None:
            if (start := finder.find([hunk.after], position)) is None:
                raise InspectorError(f"{path} has no line {hunk.after!r} where the patch expects it")
            position = start + 1
        if all(sign == "+" for sign, _ in hunk.lines):
            appended += [line + ending for _, line in hunk.lines]
            continue
        position, lines = _locate(finder, hunk, position, path)
        result += whole[copied:position]
        for sign, line in lines:
            if sign != "-":
                result.append(line + ending if sign == "+" else whole[position])
            position += sign != "+"
        copied = position
    return "".join(result + whole[copied:] + appended)


def _locate(finder: "_LineFinder", hunk: Hunk, position: int, path: str) -> tuple[int, list[tuple[str, str]]]:
    attempts = [hunk.lines]
    last = max(index for index, (sign, _) in enumerate(hunk.lines) if sign != "+")
    if not hunk.lines[last][1]:  # a blank line that may only set the hunk off from what follows
        attempts.append(hunk.lines[:last] + hunk.lines[last + 1 :])
    for lines in attempts:
        start = finder.find([line for sign, line in lines if sign != "+"], position, hunk.at_end)
        if start is not None:
            return start, lines
    expected = "\n".join(line for sign, line in hunk.lines if sign != "+")
    raise InspectorError(f"{path} does not have these lines where the patch expects them:\n{expected}")


class _LineFinder:
    """Searches joined text, since comparing line by line takes quadratic time in a repetitive file."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._forms: dict[int, tuple[str, list[int]]] = {}

    def find(self, wanted: list[str], start: int, at_end: bool = False) -> int | None:
        if at_end:
            start = max(start, len(self._lines) - len(wanted))
        for number, form in enumerate(_FORMS):
            text, offsets = self._joined(number)
            at = text.find("\n" + "".join(form(line) + "\n" for line in wanted), offsets[start])
            if at >= 0:
                return start + text.count("\n", offsets[start], at)
        return None

    def _joined(self, number: int) -> tuple[str, list[int]]:
        if number not in self._forms:
            lines = [_FORMS[number](line) + "\n" for line in self._lines]
            self._forms[number] = "\n" + "".join(lines), [0, *accumulate(map(len, lines))]
        return self._forms[number]
