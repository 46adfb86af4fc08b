"""Colours a page of text as a terminal or as a diff. The text itself stays as it is."""

from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument

from inspector.analysis.terminal import StyledText
from inspector.ui.theme import Theme
from inspector.ui.values.text_view import LONGEST_LINE, PAGE, displayable

_MAX_RUNS = 3000  # on a page; the rest is left plain


def _restyle(cursor: QTextCursor, theme: Theme, color: str, background: str | None = None, bold: bool = False) -> None:
    letters = QTextCharFormat()
    block = QTextBlockFormat()
    letters.setForeground(theme.color(color))
    letters.setFontWeight(QFont.Weight.Bold if bold else QFont.Weight.Normal)
    cursor.mergeCharFormat(letters)
    if background:
        block.setBackground(theme.color(background))
        cursor.mergeBlockFormat(block)


def _lines(document: QTextDocument, first: int, last: int) -> QTextCursor:
    cursor = QTextCursor(document.findBlockByNumber(first))
    end = document.findBlockByNumber(last)
    cursor.setPosition(end.position() + end.length() - 1, QTextCursor.MoveMode.KeepAnchor)
    return cursor


def style_diff(document: QTextDocument, theme: Theme) -> None:
    editing = QTextCursor(document)
    editing.beginEditBlock()
    for number in range(document.blockCount()):
        line = document.findBlockByNumber(number).text()
        if line.startswith(("*** Begin Patch", "*** End", "@@")):
            _restyle(_lines(document, number, number), theme, "muted")
        elif line.startswith("*** "):
            _restyle(_lines(document, number, number), theme, "text", "hover", bold=True)
        elif line.startswith(("+", "-")):
            tone = "good" if line[0] == "+" else "error"
            _restyle(_lines(document, number, number), theme, tone, f"{tone}_surface")
    editing.endEditBlock()


def style_screen(document: QTextDocument, theme: Theme, runs: list[StyledText], page: int) -> None:
    """Fills an empty page, a run at a time."""
    pieces = []
    at = 0
    start = page * PAGE
    for run in runs:
        if at + len(run.text) > start:
            pieces.append(StyledText(run.text[max(start - at, 0) : start + PAGE - at], run.style))
        if (at := at + len(run.text)) >= start + PAGE:
            break
    pieces[_MAX_RUNS:] = [StyledText("".join(piece.text for piece in pieces[_MAX_RUNS:]))]
    cursor = QTextCursor(document)
    cursor.beginEditBlock()
    for text, style in pieces:
        letters = QTextCharFormat()
        letters.setForeground(theme.color(f"terminal_{style.hue}" if style.hue else "on_terminal"))
        letters.setFontWeight(QFont.Weight.Bold if style.bold else QFont.Weight.Normal)
        if cursor.positionInBlock() > LONGEST_LINE:
            cursor.insertBlock()
        cursor.insertText(displayable(text), letters)
    cursor.endEditBlock()
