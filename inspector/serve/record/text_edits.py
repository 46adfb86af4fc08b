"""Changes to the user's files that can be taken back byte for byte, without keeping a copy of the files."""

import hashlib
from difflib import SequenceMatcher
from typing import Any, NamedTuple


class TextEdit(NamedTuple):
    """At `offset` of the changed text, `added` took the place of `removed`."""

    offset: int
    removed: str
    added: str


class Undo(NamedTuple):
    """How to take one file's change back."""

    digest: str  # of the changed text
    hunks: list[TextEdit]
    existed: bool

    @classmethod
    def between(cls, before: str | None, after: str) -> "Undo":
        return cls(_digest(after), _hunks(before or "", after), before is not None)

    @classmethod
    def loaded(cls, stored: list[Any] | None) -> "Undo":
        digest, hunks, existed = stored or ("", [], True)
        return cls(digest, [TextEdit(*hunk) for hunk in hunks], existed)

    def restored(self, text: str) -> str | None:
        """The text as it was, if nothing else has changed it."""
        if _digest(text) != self.digest:
            return None
        for offset, removed, added in reversed(self.hunks):
            text = text[:offset] + removed + text[offset + len(added) :]
        return text

    def stripped(self, text: str) -> str:
        """The text without those of the added paragraphs that are still there, wherever they now stand."""
        for _, removed, added in self.hunks:
            if added.strip() and text.count(added) == 1:
                before, _, after = text.partition(added)
                ends_a_line = added[0] in "\r\n" and not before.endswith("\n") and before and after
                text = before + (newline_of(text) if ends_a_line else "") + removed + after
            elif not removed:
                text = _without_paragraphs(text, added)
        return text


def newline_of(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def appended(text: str, lines: str) -> str:
    """The lines go after a blank one, and end as the text's own do."""
    newline = newline_of(text)
    if text.removeprefix("\ufeff"):
        text += newline if text.endswith("\n") else 2 * newline
    return text + lines.replace("\n", newline)


def _without_paragraphs(text: str, added: str) -> str:
    newline = newline_of(text)
    for paragraph in added.replace("\r\n", "\n").strip("\n").split("\n\n"):
        lines = paragraph.replace("\n", newline) + newline
        if paragraph and text.count(lines) == 1:
            before, _, after = text.partition(lines)
            if before.endswith(2 * newline):
                before = before.removesuffix(newline)
            text = before + after
    return text


def _hunks(before: str, after: str) -> list[TextEdit]:
    if after.startswith(before):
        return [TextEdit(len(before), "", after[len(before) :])]
    old = before.splitlines(keepends=True)
    new = after.splitlines(keepends=True)
    hunks = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            offset = sum(map(len, new[:new_start]))
            hunks.append(TextEdit(offset, "".join(old[old_start:old_end]), "".join(new[new_start:new_end])))
    return hunks


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
