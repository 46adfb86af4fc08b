"""A read-only view of formatted text that fetches nothing and opens nothing."""

from PySide6.QtCore import QByteArray, QUrl
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextBrowser

from inspector.ui.theme import Theme, code_font

_STYLE = """
p, ul, ol, pre, table, blockquote, h1, h2, h3, h4, h5, h6 {{ margin-top: 0; margin-bottom: 6px; }}
h1, h2, h3, h4, h5, h6 {{ font-size: medium; font-weight: 600; }}
strong, th {{ font-weight: 600; }}
code, pre {{ font-family: "{code}"; background-color: {window}; }}
pre {{ white-space: pre-wrap; }}
blockquote {{ color: {muted}; margin-left: 12px; }}
table {{ border-collapse: collapse; margin-top: 6px; }}
th, td {{ border: 1px solid {border}; padding: 2px 8px; }}
th {{ text-align: left; }}
"""


def set_message(document: QTextDocument, html: str, theme: Theme) -> None:
    """`html` comes from `timeline.markdown`."""
    colors = {name: theme.color(name).name() for name in ("window", "muted", "border")}
    document.setDefaultStyleSheet(_STYLE.format(code=code_font().family(), **colors))
    document.setIndentWidth(20)
    document.setHtml(html.replace("\n</code></pre>", "</code></pre>"))  # Qt would add an empty line


class DocumentView(QTextBrowser):
    def __init__(self, name: str) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(name)
        self.document().setDocumentMargin(10)

    def loadResource(self, kind: int, name: QUrl | str) -> QByteArray:
        return QByteArray()

    def show_message(self, html: str, theme: Theme) -> None:
        set_message(self.document(), html, theme)
        self.moveCursor(QTextCursor.MoveOperation.Start)
