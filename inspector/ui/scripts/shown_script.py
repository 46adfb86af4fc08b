"""A script as a widget shows it, perhaps formatted, and the way between places in the two."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from tree_sitter import Node

from inspector.script.assist.formatting import Formatted, format_script
from inspector.script.positions import Positions
from inspector.script.syntax import call_span, parse
from inspector.timeline.breakpoints import script_digest
from inspector.timeline.text import visible
from inspector.timeline.values import Dialect, Site

if TYPE_CHECKING:
    from inspector.script.statements import Program

MAX_SHOWN = 200_000
_LINE_END = re.compile("\r\n|[\r\u2028\u2029]")
_TOKEN = re.compile(r"[\w$]+|\S")


class ShownScript:
    """A *position* is one in the widget, an *offset* one in `code`. Both count UTF-16 units."""

    def __init__(self, source: str, formatted: bool = False, dialect: Dialect = Dialect.CODEX) -> None:
        self.dialect = dialect
        # One line end for each that V8 counts, so that its lines and columns hold in the widget.
        self.source = source
        self.code = visible(_LINE_END.sub("\n", source[:MAX_SHOWN]))
        self._script = format_script(self.code) if formatted else Formatted(self.code, self.code)
        self.text = self._script.text
        self._original, self._displayed = Positions(self.code), Positions(self.text)

    @cached_property
    def tree(self) -> Node:
        from inspector.script.dialects.preparing import plain_javascript

        return parse(plain_javascript(self.code, self.dialect))

    @cached_property
    def program(self) -> "Program":
        from inspector.script.statements import Program

        return Program(self.source, self.dialect)

    @cached_property
    def digest(self) -> str:
        return script_digest(self.source)

    def offset_at(self, position: int) -> int:
        return self._original.offset_of_index(self._script.index_in_original(self._displayed.index_of_offset(position)))

    def site_at(self, position: int) -> Site:
        return self._original.site_of_offset(self.offset_at(position))

    def shown_site(self, site: Site) -> Site:
        """The line and column at which a place of the original is shown."""
        return self._displayed.site_of_offset(self.token_at(site)[0])

    def between(self, start: Site, end: Site) -> tuple[int, int]:
        return self._positions(self._original.offset_of_site(start), self._original.offset_of_site(end))

    def call_at(self, site: Site) -> tuple[int, int]:
        call = call_span(self.tree, self._original.offset_of_site(site))
        return self._positions(*call) if call else self.token_at(site)

    def token_at(self, site: Site) -> tuple[int, int]:
        index = self._original.index_of_offset(self._original.offset_of_site(site))
        token = _TOKEN.search(self.code, min(index, max(len(self.code.rstrip()) - 1, 0)))
        return self._positions(*map(self._original.offset_of_index, token.span() if token else (0, 0)))

    def _positions(self, start: int, end: int) -> tuple[int, int]:
        first = self._original.index_of_offset(start)
        last = max(self._original.index_of_offset(end) - 1, 0)
        moved = self._script.index_in_text(first), self._script.index_in_text(last) + 1
        start, end = (min(self._displayed.offset_of_index(index), self._displayed.length) for index in moved)
        return start, end
