"""The turns' answers, laid out as formatted text."""

from collections import OrderedDict
from math import ceil

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QAbstractTextDocumentLayout, QFontMetrics, QPainter, QPalette, QTextDocument, QTextOption
from PySide6.QtWidgets import QApplication

from inspector.timeline.markdown import to_html
from inspector.timeline.records import Entry, Payload
from inspector.ui.context import WindowContext
from inspector.ui.values.document_view import set_message

_KEPT = 32  # documents
_LONGEST = 6000  # characters
_WIDEST = 110  # digits; a longer line is hard to read
_MARGIN = 4
_CUT = "… Details has the rest."


class Answers:
    """Keeps the documents that were shown last. Their HTML has no link or image, so nothing is fetched."""

    def __init__(self, context: WindowContext) -> None:
        self._reader = context.reader
        self._theme = context.theme
        self._documents: OrderedDict[Payload | None, QTextDocument] = OrderedDict()
        self._widest = QFontMetrics(QApplication.font()).horizontalAdvance("0") * _WIDEST
        context.theme.changed.connect(self._documents.clear)
        context.selection.session_changed.connect(self._documents.clear)

    def lines(self, answer: Entry, width: int, line_height: int) -> int:
        """How many rows of the timeline it fills."""
        height = self.document(answer, width).size().height()
        return max(ceil((height + _MARGIN) / line_height), 1)

    def paint(self, painter: QPainter, answer: Entry, box: QRect, part: int) -> None:
        """Draw the slice of it that falls in one row."""
        above = part * box.height() - _MARGIN
        settings = QAbstractTextDocumentLayout.PaintContext()
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Text, self._theme.color("text"))
        settings.palette = palette
        settings.clip = QRectF(0, above, box.width(), box.height())
        painter.save()
        painter.setClipRect(box)
        painter.translate(box.left(), box.top() - above)
        self.document(answer, box.width()).documentLayout().draw(painter, settings)
        painter.restore()

    def document(self, answer: Entry, width: int) -> QTextDocument:
        if answer.body not in self._documents:
            self._documents[answer.body] = self._format(self._reader.text(answer.body) or "")
            if len(self._documents) > _KEPT:
                self._documents.popitem(last=False)
        self._documents.move_to_end(answer.body)
        document = self._documents[answer.body]
        width = min(width, self._widest)
        if document.textWidth() != width:
            document.setTextWidth(width)
        return document

    def _format(self, text: str) -> QTextDocument:
        document = QTextDocument()
        document.setDefaultFont(QApplication.font())
        document.setDocumentMargin(0)
        wrapping = QTextOption()
        wrapping.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        document.setDefaultTextOption(wrapping)
        rest = f"<p><i>{_CUT}</i></p>" if len(text) > _LONGEST else ""
        set_message(document, to_html(text[:_LONGEST]) + rest, self._theme)
        return document
