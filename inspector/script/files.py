"""Script files."""

import re
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

from inspector.errors import InspectorError

SCRIPT_SUFFIXES = (".js", ".mjs", ".ts", ".mts")
MAX_SOURCE_BYTES = 4 * 1024 * 1024

_BOM = "\ufeff"
_LINE_END = re.compile("(\r\n|[\n\r\u2029])")  # what a text widget turns into a line feed
_MAX_COMPARED_LINES = 2000


def read_script(name: str, what: str = "a script") -> str:
    """The text of a file, or of stdin for `-`, with its line ends as they are."""
    return without_bom(read_exactly(name, what))


def read_exactly(name: str, what: str = "a script") -> str:
    """With its byte order mark, if it has one."""
    try:
        # Stdin stays open: whether it is a terminal decides later who answers approvals.
        with open(0, "rb", closefd=False) if name == "-" else Path(name).open("rb") as file:
            data = file.read(MAX_SOURCE_BYTES + 1)
        if len(data) > MAX_SOURCE_BYTES:
            raise InspectorError(f"{name} is over the limit of {MAX_SOURCE_BYTES >> 20} MiB for {what}.")
        return data.decode("utf-8")
    except OSError as error:
        raise InspectorError(f"{name}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise InspectorError(f"{name} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None


def without_bom(text: str) -> str:
    return text.removeprefix(_BOM)


def editable(text: str) -> str:
    """A file's text as an editor holds it."""
    return _LINE_END.sub("\n", without_bom(text))


def written_like(original: str, edited: str) -> str:
    """An editor's text with the original's byte order mark and line ends. New lines get the commonest end."""
    if edited == editable(original):
        return original
    pieces = _LINE_END.split(without_bom(original))
    lines = edited.split("\n")
    old_lines = pieces[:-1:2]
    old_ends = pieces[1::2]
    usual = Counter(end for end in old_ends if end != "\u2029").most_common(1)
    ends = [usual[0][0] if usual else "\n"] * (len(lines) - 1)
    if {*old_ends} - {*ends} and len(lines) + len(old_lines) <= 2 * _MAX_COMPARED_LINES:
        for old, new, size in SequenceMatcher(None, old_lines, lines[:-1]).get_matching_blocks():
            ends[new : new + size] = old_ends[old : old + size]
    return _BOM * original.startswith(_BOM) + "".join(map(str.__add__, lines, [*ends, ""]))
