"""A recorded message's Markdown as HTML, for the window and the report.

The result has no link, image or markup of the message's own, so showing it fetches and runs nothing.
"""

import html
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from inspector.timeline.text import visible

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LONGEST_FORMATTED = 50_000  # characters


def to_html(text: str) -> str:
    """A text that is too long or too deeply nested to format is shown as it was written."""
    text = visible(text.replace("\r\n", "\n"))
    if len(text) > LONGEST_FORMATTED:
        return _as_written(text)
    parser = _parser()
    tokens = parser.parse(text)
    if any(token.level + 1 >= parser.options["maxNesting"] for token in tokens):
        return _as_written(text)  # the parser drops what lies deeper
    # A character reference, such as &#x202e;, may have become a control character.
    return visible(parser.renderer.render(tokens, parser.options, {}))


def _as_written(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>\n"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import, and not needed at start

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable(["table", "strikethrough"])
    parser.disable(["image", "autolink", "reference"])
    parser.add_render_rule("link_open", _open_link)
    parser.add_render_rule("link_close", _close_link)
    return parser


def _open_link(renderer: object, tokens: Sequence["Token"], index: int, *_: Any) -> str:
    return f'<u title="{html.escape(_address(tokens[index]))}">'


def _close_link(renderer: object, tokens: Sequence["Token"], index: int, *_: Any) -> str:
    """A web address is spelt out after its label. A file's path, which is long, stays in the tooltip."""
    start = index
    while tokens[start].type != "link_open":
        start -= 1
    address = _address(tokens[start])
    label = "".join(token.content for token in tokens[start:index])
    if "://" not in address or address == label:
        return "</u>"
    return f"</u> ({html.escape(address)})"


def _address(link: "Token") -> str:
    return _parser().normalizeLinkText(str(link.attrs["href"]))
