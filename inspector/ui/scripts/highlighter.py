"""Colours code with pygments. The whole text is lexed at once: line by line, template text would look like code."""

from pygments.token import Comment, Keyword, Name, Number, String, _TokenType, is_token_subtype
from PySide6.QtCore import QTimer
from PySide6.QtGui import QSyntaxHighlighter, QTextDocument

from inspector.script.syntax import utf16
from inspector.ui.theme import Theme

MAX_HIGHLIGHTED = 100_000
_PAUSE_MS = 120
_COLORS = ((Comment, "comment"), (String, "string"), (Number, "number"), (Keyword, "keyword"), (Name.Builtin, "global"))
_RUNTIME_GLOBALS = {
    *("tools", "ALL_TOOLS", "text", "image", "audio", "generatedImage", "content", "notify", "store", "load"),
    *("exit", "yield_control", "setTimeout", "clearTimeout", "as_settled", "stream_settled"),
}


def _color(token: _TokenType, text: str, previous: str) -> str | None:
    if is_token_subtype(token, Name) and text in _RUNTIME_GLOBALS and previous != ".":
        return "global"
    return next((color for kind, color in _COLORS if is_token_subtype(token, kind)), None)


class Highlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument, language: str, theme: Theme) -> None:
        super().__init__(document)
        self._document, self._language, self._theme = document, language, theme
        self._lexed = ""
        self._spans: list[list[tuple[int, int, str]]] = []  # for each line: start, length and colour
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.lex)
        document.contentsChanged.connect(self._pause.start)
        theme.changed.connect(self.rehighlight)

    def lex(self) -> None:
        text = self._document.toPlainText()
        if text == self._lexed:
            return
        from pygments.lexers import get_lexer_by_name  # slow, and a window may open with no code in it

        self._lexed, self._spans = text, [[]]
        column, previous = 0, ""
        for _, token, value in get_lexer_by_name(self._language).get_tokens_unprocessed(text[:MAX_HIGHLIGHTED]):
            color, previous = _color(token, value, previous), value
            for number, piece in enumerate(value.split("\n")):
                if number:
                    self._spans.append([])
                    column = 0
                length = len(utf16(piece)) // 2
                if color:
                    self._spans[-1].append((column, length, color))
                column += length
        self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        line = self.currentBlock().blockNumber()
        for start, length, color in self._spans[line] if line < len(self._spans) else ():
            self.setFormat(start, length, self._theme.color(color))
