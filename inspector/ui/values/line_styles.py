"""Colours a page of text as a terminal or as a diff. The text itself stays as it is."""

from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument

from inspector.ui.theme import Theme


def _restyle(cursor: QTextCursor, theme: Theme, color: str, background: str | None = None, bold: bool = False) -> None:
    letters, block = QTextCharFormat(), QTextBlockFormat()
    letters.setForeground(theme.color(color))
    letters.setFontWeight(QFont.Weight.Bold if bold else QFont.Weight.Normal)
    cursor.mergeCharFormat(letters)
    if background:
        block.setBackground(theme.color(background))
        cursor.mergeBlockFormat(block)


def _lines(document: QTextDocument, first: int, last: int) -> QTextCursor:
    cursor, end = QTextCursor(document.findBlockByNumber(first)), document.findBlockByNumber(last)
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


def style_prompt(document: QTextDocument, theme: Theme, lines: int) -> None:
    _restyle(_lines(document, 0, min(lines, document.blockCount()) - 1), theme, "prompt", bold=True)
