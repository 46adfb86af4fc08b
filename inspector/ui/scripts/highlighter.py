"""Colours code with pygments. The whole text is lexed at once: line by line, template text would look like code."""

from collections.abc import Iterator

from pygments.token import Comment, Keyword, Name, Number, String, _TokenType, is_token_subtype
from PySide6.QtCore import QTimer
from PySide6.QtGui import QSyntaxHighlighter, QTextDocument

from inspector.script.assist.helpers import helpers_of
from inspector.script.dialects.description import describe
from inspector.script.syntax import utf16
from inspector.timeline.values import Dialect
from inspector.ui.theme import Theme

MAX_HIGHLIGHTED = 100_000
_PAUSE_MS = 120
_TOKENS_A_TURN = 2000
_SPANS_A_LINE = 500  # Qt's time for a line grows with the square of this
_Span = tuple[int, int, str]  # start, length and colour
_COLORS = ((Comment, "comment"), (String, "string"), (Number, "number"), (Keyword, "keyword"), (Name.Builtin, "global"))


def _color(token: _TokenType, text: str, previous: str, dialect: Dialect) -> str | None:
    if is_token_subtype(token, Name) and text in helpers_of(dialect) and previous != ".":
        return "global"
    return next((color for kind, color in _COLORS if is_token_subtype(token, kind)), None)


class Highlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument, language: str, theme: Theme) -> None:
        super().__init__(document)
        self._document = document
        self._language = language
        self._theme = theme
        self._lexed = ""
        self._dialect = Dialect.CODEX
        self._lexing: Iterator[bool] = iter(())
        self._spans: list[list[_Span]] = []  # for each line
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.lex)
        document.contentsChanged.connect(self._pause.start)
        theme.changed.connect(self.rehighlight)

    def forget(self) -> None:
        """Another text is coming, which the present colours would not fit."""
        self._lexed = ""
        self._spans = []
        self._lexing = iter(())

    def use(self, dialect: Dialect) -> None:
        if dialect != self._dialect:
            self._language = describe(dialect).language
            self._dialect = dialect
            self._lexed = ""
            self._pause.start()

    def use_language(self, language: str) -> None:
        """For the next text. `language` is a name that pygments knows."""
        self._language = language

    def lex(self) -> None:
        """A short text is coloured on return, a long one a moment later."""
        text = self._document.toPlainText()
        if text != self._lexed:
            self._lexed, self._lexing = text, self._lex_in_turns(text[:MAX_HIGHLIGHTED])
            self._take_turn()

    def _take_turn(self) -> None:
        if next(self._lexing, False):
            QTimer.singleShot(0, self, self._take_turn)

    def _lex_in_turns(self, text: str) -> Iterator[bool]:
        from pygments.lexers import get_lexer_by_name  # slow, and a window may open with no code in it

        spans: list[list[_Span]] = [[]]
        column = 0
        previous = ""
        for count, (_, token, value) in enumerate(get_lexer_by_name(self._language).get_tokens_unprocessed(text), 1):
            color = _color(token, value, previous, self._dialect)
            previous = value
            for number, piece in enumerate(value.split("\n")):
                if number:
                    spans.append([])
                    column = 0
                length = len(utf16(piece)) // 2
                if color and len(spans[-1]) < _SPANS_A_LINE:
                    spans[-1].append((column, length, color))
                column += length
            if not count % _TOKENS_A_TURN:
                yield True
        self._spans = spans
        self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        line = self.currentBlock().blockNumber()
        for start, length, color in self._spans[line] if line < len(self._spans) else ():
            self.setFormat(start, length, self._theme.color(color))
