"""An editor for a call's arguments or result."""

from inspector.timeline.json_text import indented, parse_json, printable_json
from inspector.timeline.text import dump_json, visible
from inspector.timeline.tool_names import EXEC_TOOLS
from inspector.timeline.typed_json import checked_json
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.theme import Theme

MAX_EDITED = 200_000


def _compact(text: str) -> str:
    """Without the editor's indentation, which would count as bytes of the value."""
    try:
        return checked_json(text)
    except ValueError:
        return text  # whoever refuses it names the line and column


def example_result(tool: str) -> str:
    """The shape that a script expects of a tool."""
    if tool in EXEC_TOOLS:
        return '{"output": "", "exit_code": 0}'
    if tool.startswith("mcp__"):
        return '{"content": [{"type": "text", "text": ""}]}'
    return '""' if tool == "web__run" else "{}"


class JsonEditor(CodeView):
    """A string, such as a patch or a search result, is edited as the text that it is."""

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(theme, name, "json")
        self._shown = ""
        self._plain = False

    def show_json(self, text: str) -> None:
        self._plain = False
        if len(text) > MAX_EDITED:
            self._shown = f"This is over {MAX_EDITED:,} characters, too long to edit. Type JSON here to take its place."
        else:
            value = parse_json(text)
            self._plain = isinstance(value, str) and visible(value) == value
            self._shown = value if self._plain else printable_json(indented(text))
        self.set_code(self._shown)

    def json(self) -> str:
        return dump_json(self.code()) if self._plain else _compact(self.code())

    def edited(self) -> str | None:
        return None if self.code() == self._shown else self.json()
