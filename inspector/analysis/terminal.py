"""A program's output as a terminal leaves it on the screen: coloured, with overwritten text gone and no escapes."""

import re
from itertools import groupby
from typing import NamedTuple

_CONTROL = re.compile(
    r"""\x1b\[(?P<numbers>[0-?]*)[ -/]*(?P<command>[@-~])
      | \x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)
      | \x1b[()*+][0-~] | \x1b[78=>] | [\r\n\x07\x08]""",
    re.VERBOSE,
)
_FOLLOWED = 250_000  # characters; later lines only lose their escapes, and what precedes a carriage return
_HUES = ("grey", "red", "green", "yellow", "blue", "magenta", "cyan", None)  # by their bits: red, green, blue
_EXTENDED = (38, 48, 58)  # foreground, background and underline, each followed by its colour


class Style(NamedTuple):
    hue: str | None = None
    bold: bool = False


class StyledText(NamedTuple):
    text: str
    style: Style = Style()


def has_escapes(text: str) -> bool:
    return "\x1b[" in text


def on_screen(output: str) -> list[StyledText]:
    """Moves within a line are followed. Moves to other lines are left out, so their text is all kept."""
    if not any(control in output for control in "\x1b\r\x07\x08"):
        return [StyledText(output)]
    if 0 < (end := output.find("\n", _FOLLOWED) + 1) < len(output):
        return [*on_screen(output[:end]), StyledText("\n".join(map(_stripped, output[end:].split("\n"))))]
    screen = _Screen()
    at = 0
    for control in _CONTROL.finditer(output):
        screen.write(output[at : control.start()])
        screen.obey(control["command"] or control[0], control["numbers"] or "")
        at = control.end()
    screen.write(output[at:])
    screen.end_line("")
    return [
        StyledText("".join(run.text for run in runs), style)
        for style, runs in groupby(screen.runs, lambda run: run.style)
    ]


def _stripped(line: str) -> str:
    return _CONTROL.sub("", line.rstrip("\r").rpartition("\r")[2])


class _Screen:
    def __init__(self) -> None:
        self.runs: list[StyledText] = []
        self._letters: list[str] = []
        self._styles: list[Style] = []
        self._column = 0
        self._style = Style()

    def write(self, text: str) -> None:
        place = slice(self._column, self._column + len(text))
        self._letters[place], self._styles[place] = text, [self._style] * len(text)
        self._column = place.stop

    def obey(self, command: str, arguments: str) -> None:
        numbers = [int(part[:9]) if part.isdecimal() else 0 for part in re.split("[;:]", arguments)]
        if command == "\n":
            self.end_line("\n")
        elif command == "m" and not arguments.startswith((">", "?")):
            self._style = _restyled(self._style, numbers)
        elif command == "K" and numbers[0] != 1:
            self._column = 0 if numbers[0] else self._column
            del self._letters[self._column :], self._styles[self._column :]
        elif command in ("\r", "G"):
            self._column = min(max(numbers[0] - 1, 0), len(self._letters))
        elif command in ("\x08", "D"):
            self._column = max(self._column - max(numbers[0], 1), 0)

    def end_line(self, ending: str) -> None:
        self._column = len(self._letters)
        start = 0
        self.write(ending)
        for style, alike in groupby(self._styles):
            end = start + len(list(alike))
            self.runs.append(StyledText("".join(self._letters[start:end]), style))
            start = end
        self._letters = []
        self._styles = []
        self._column = 0


def _restyled(style: Style, codes: list[int]) -> Style:
    """Backgrounds and concealment are left out, so that no text can be made unreadable."""
    (hue, bold), rest = style, iter(codes)
    for code in rest:
        if code in _EXTENDED:
            chosen = _nearest_hue([next(rest, 0) for _ in range(3 if next(rest, 0) == 2 else 1)])
            hue = chosen if code == _EXTENDED[0] else hue
        elif code // 10 in (3, 9):
            hue = _HUES[min(code % 10, 7)]
        elif code in (0, 1, 22):
            hue = hue if code else None
            bold = code == 1
    return Style(hue, bold)


def _nearest_hue(color: list[int]) -> str | None:
    """Of red, green and blue, or of a number in the palette of 256: 16 named, a cube of 216, then greys."""
    if len(color) == 1:
        if color[0] < 16:
            return _HUES[color[0] % 8]
        cube = color[0] - 16
        color = [cube // 36, cube // 6 % 6, cube % 6] if cube < 216 else [0, 0, 0]
    return _HUES[sum(1 << bit for bit, level in enumerate(color) if 3 * level > 2 * max(color))]
