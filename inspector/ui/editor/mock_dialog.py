"""The form for one mock."""

import json
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from inspector.errors import InspectorError
from inspector.script.tokens import MAX_ASSISTED
from inspector.timeline.mocks import TOOL_NAME, Mock
from inspector.timeline.text import dump_json
from inspector.ui.editor.value_field import ValidatingDialog, ValueField
from inspector.ui.theme import Theme
from inspector.ui.widgets.basic import Label, row

JSON, TEXT, MCP_TEXT, REJECTION = "JSON", "a string", "an MCP result with this text", "a rejection with this message"


class MockDialog(ValidatingDialog):
    def __init__(self, parent: QWidget, theme: Theme, tools: list[str], mock: Mock, title: str) -> None:
        super().__init__(parent)
        self.mock = mock
        self.tool = QComboBox(editable=True)
        self.kind = QComboBox()
        self.tool.setAccessibleName("Tool")
        self.tool.addItems(tools)
        self.tool.setCurrentText(mock.tool)
        if field := self.tool.lineEdit():
            field.setPlaceholderText("Its name on tools. No server need offer it")
        self.kind.setAccessibleName("Kind of answer")
        self.kind.addItems([JSON, TEXT, MCP_TEXT, REJECTION])
        self.arguments = ValueField(theme, "The arguments", "Empty, for any arguments. Else JSON")
        self.arguments.set_json(mock.arguments)
        self.arguments.setMaximumHeight(110)
        self._arguments_given = self.arguments.text()
        self.answer = ValueField(theme, "The answer", "What the script gets")
        self.once = QCheckBox("Answer only one call in each cell")
        self.once.setChecked(mock.once)
        self._show_answer(mock)
        self.lay_out(
            title,
            Label("A tool that has a mock is never really called in this session.", "muted"),
            self.tool,
            Label("When its arguments are"),
            self.arguments,
            row(Label("Answer with"), self.kind, None, margins=(0, 0, 0, 0)),
            self.answer,
            self.once,
        )
        (self.answer if mock.tool else self.tool).setFocus()
        self.resize(620, 560)

    def read(self) -> None:
        tool = self.tool.currentText().strip().removeprefix("tools.")
        kind = self.kind.currentText()
        if not TOOL_NAME.fullmatch(tool):
            raise InspectorError("Name the tool as a script does, such as exec_command or mcp__tracker__get_issue.")
        arguments = self.arguments.json() if self.arguments.text().strip() else None
        loose = self.mock.loose and self.arguments.text() == self._arguments_given
        text = self.answer.text()
        if kind == JSON:
            result = self.answer.json()
        else:
            result = dump_json({"content": [{"type": "text", "text": text}]} if kind == MCP_TEXT else text)
        mock = Mock(tool, result, None, arguments, loose, self.once.isChecked())
        self.mock = replace(mock, result=None, error=text) if kind == REJECTION else mock

    def _show_answer(self, mock: Mock) -> None:
        if mock.result is None and mock.error is not None:
            self.kind.setCurrentText(REJECTION)
            self.answer.set_text(mock.error)
        elif mock.result and mock.result.startswith('"') and len(mock.result) <= MAX_ASSISTED:
            self.kind.setCurrentText(TEXT)
            self.answer.set_text(json.loads(mock.result))
        else:
            self.answer.set_json(mock.result)
