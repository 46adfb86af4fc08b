"""A read-only view of formatted text that fetches nothing and opens nothing."""

from PySide6.QtCore import QByteArray, QUrl
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QTextBrowser

from inspector.ui.theme import Theme, code_font


class DocumentView(QTextBrowser):
    def __init__(self, name: str) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(name)
        self.document().setDocumentMargin(10)

    def loadResource(self, kind: int, name: QUrl | str) -> QByteArray:
        return QByteArray()

    def show_message(self, html: str, theme: Theme) -> None:
        """`html` comes from `timeline.markdown`."""
        shade = theme.color("hover").name()
        self.document().setDefaultStyleSheet(
            f"""
            code, pre {{ font-family: '{code_font().family()}'; background: {shade}; }}
            pre {{ white-space: pre-wrap; margin: 6px 0; }}
            p, ul, ol, table {{ margin-top: 0; margin-bottom: 8px; }}
            h1, h2, h3, h4, h5, h6 {{ font-size: medium; margin: 10px 0 4px; }}
            blockquote {{ color: {theme.color("muted").name()}; margin-left: 14px; }}
            table {{ border-collapse: collapse; }}
            th, td {{ border: 1px solid {theme.color("border").name()}; padding: 3px 8px; }}
            """
        )
        self.document().setIndentWidth(22)
        self.setHtml(html.replace("\n</code></pre>", "</code></pre>"))  # Qt would show an empty last line
        self.moveCursor(QTextCursor.MoveOperation.Start)
