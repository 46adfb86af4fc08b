"""One tool: what the model sees of it, beside the schemas that its server sent."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QButtonGroup, QFrame, QStackedWidget

from inspector.timeline.json_text import indented
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.theme import Theme
from inspector.ui.values.text_view import TextView, displayable
from inspector.ui.widgets.basic import (
    VERTICAL,
    ElidedLabel,
    Label,
    action_button,
    column,
    row,
    splitter,
    stack_in,
    strip,
    tool_button,
)
from inspector.workbench.control.tools import ToolState

_MOST_SHOWN = 40_000  # characters


class ToolView(QFrame):
    def __init__(self, theme: Theme, insert: QAction) -> None:
        super().__init__()
        self._tool: ToolState | None = None
        self.title, self.traits = ElidedLabel(role="strong"), ElidedLabel(role="muted")
        self.losses = Label(role="note", wrap=True)
        self.declaration, self.schema = CodeView(theme, "Declaration", "typescript"), CodeView(theme, "Schema", "json")
        self.no_schema, self.report = Label(role="empty", wrap=True), TextView("About the selection")
        for view in (self.declaration, self.schema):
            view.setReadOnly(True)
        self._arguments = tool_button("Arguments", self._show_schema)
        self.result = tool_button("Result", self._show_schema)
        choices = QButtonGroup(self)
        for button in (self._arguments, self.result):
            button.setCheckable(True)
            choices.addButton(button)
        self._arguments.setChecked(True)
        self._schemas, self._pages = QStackedWidget(), QStackedWidget()
        self._schemas.addWidget(self.schema)
        self._schemas.addWidget(self.no_schema)
        seen = column(strip(ElidedLabel("As the model sees it", "muted"), None), self.declaration)
        sent = column(strip(ElidedLabel("Original", "muted"), None, self._arguments, self.result), self._schemas)
        self._pages.addWidget(splitter("tool-parts", VERTICAL, (seen, 1100), (sent, 900)))
        self._pages.addWidget(self.report)
        self.nothing = Label(role="empty", wrap=True)
        self._pages.addWidget(self.nothing)
        self._insert = action_button(insert)
        heading = self._heading = row(self.title, self.traits, None, self._insert, role="ruled", margins=(10, 0, 4, 0))
        heading.setFixedHeight(self._insert.sizeHint().height() + 10)
        stack_in(self, heading, self.losses, self._pages).setStretch(2, 1)
        self.losses.hide()

    def show_tool(self, tool: ToolState) -> None:
        self._head(f"tools.{tool.name}", "read-only" if tool.read_only else "", page=0)
        more = f"\n…and {len(tool.losses) - 4} more, listed by `inspector tools`." if len(tool.losses) > 4 else ""
        self.losses.show_text("\n".join(loss[:400] for loss in tool.losses[:4]) + more)
        if tool != self._tool:
            self._tool = tool
            comment = "".join(f"// {line}".rstrip() + "\n" for line in tool.own_text.splitlines())
            _show(self.declaration, comment + (tool.declaration or "// Its declaration is unknown."))
            self._show_schema()

    def show_report(self, title: str, traits: str, text: str) -> None:
        self._head(title, traits, page=1)
        self.losses.hide()
        self.report.show_text(text)

    def show_nothing(self, why: str) -> None:
        self._head("", "", page=2)
        self.losses.hide()
        self.nothing.setText(why)

    def _head(self, title: str, traits: str, page: int) -> None:
        self._heading.setVisible(bool(title))
        self.title.setText(title)
        self.traits.setText(traits)
        self._pages.setCurrentIndex(page)
        self._insert.setVisible(not page)

    def _show_schema(self) -> None:
        if not (tool := self._tool):
            return
        schema = tool.output_schema if self.result.isChecked() else tool.input_schema
        self._schemas.setCurrentIndex(0 if schema else 1)
        if schema:
            _show(self.schema, indented(schema) if len(schema) < 200_000 else schema)
        elif tool.freeform and not self.result.isChecked():
            self.no_schema.setText("It takes one string, so it has no schema.")
        elif tool.input_schema or tool.freeform:
            self.no_schema.setText("It declares no schema for its result.")
        else:
            self.no_schema.setText("Unknown. Codex's files and host requests carry no schemas.")


def _show(view: CodeView, text: str) -> None:
    rest = f"\n… {len(text) - _MOST_SHOWN:,} more characters; `inspector tools --json` has them all."
    view.set_code(displayable(text[:_MOST_SHOWN]) + (rest if len(text) > _MOST_SHOWN else ""))
