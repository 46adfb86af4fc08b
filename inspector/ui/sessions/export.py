"""Exporting a session from the window."""

import re

from PySide6.QtWidgets import QCheckBox, QDialog, QRadioButton, QWidget

from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import FILE, ActionSpec
from inspector.ui.shell.bars import MessageBar
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.widgets.basic import Label, answer_of, column, row, stack_in
from inspector.ui.widgets.dialogs import choose_save_path, dialog_buttons
from inspector.workbench.control.sharing import Export, ExportFormat

_FORMATS = {
    ExportFormat.INSPECTOR: ("Session file", "Opens in the inspector on another machine, to replay and step through."),
    ExportFormat.HTML: ("HTML report", "One page for a ticket: scripts, calls, outputs, findings and the flow graph."),
}
_MASKING = (
    "Keys, tokens and passwords that are recognised become placeholders, so a replay may differ."
    " Prompts, code and paths stay as they are."
)


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export session")
        self.formats = {kind: QRadioButton(f"&{name}") for kind, (name, _) in _FORMATS.items()}
        self.formats[ExportFormat.INSPECTOR].setChecked(True)
        self.masking = QCheckBox("&Mask secrets")
        self.masking.setChecked(True)
        choices = [part for kind, button in self.formats.items() for part in (button, _remark(_FORMATS[kind][1]))]
        heading = Label(f"Export “{title}”", "title", wrap=True)
        parts = column(*choices, spacing=2), column(self.masking, _remark(_MASKING), spacing=2)
        stack_in(self, heading, *parts, dialog_buttons(self, "Export…", harmless=True), margin=18, spacing=12)
        self.setFixedSize(560, self.heightForWidth(560))

    @property
    def choice(self) -> tuple[ExportFormat, bool]:
        return next(kind for kind, button in self.formats.items() if button.isChecked()), self.masking.isChecked()


def _remark(text: str) -> QWidget:
    return row(Label(text, "muted", wrap=True), margins=(23, 0, 0, 6))


class ExportFeature:
    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context = context
        self._window = slots.window
        self.done = MessageBar(context, "success")
        slots.bars.insertWidget(0, self.done)
        context.began.connect(self.done.hide)
        export = ActionSpec(
            "export", "Expor&t session…", self._export, "Ctrl+Alt+E", when=lambda: context.selection.session
        )
        slots.sessions_menu.addActions(slots.actions.add(FILE, export))

    async def _export(self) -> None:
        session = self._context.selection.need_session()
        dialog = ExportDialog(self._window, session.title)
        chosen = []
        dialog.accepted.connect(lambda: chosen.append(dialog.choice))
        if not await answer_of(dialog):
            return
        [(kind, mask)] = chosen
        # Not from the title, which may hold a secret.
        name = f"session-{re.sub(r'[^A-Za-z0-9]', '', session.id)[:12]}.{kind}"
        if path := await choose_save_path(self._window, name, {kind: _FORMATS[kind][0]}):
            exported = await self._context.control.send(Export(session.id, str(path), kind, mask, apart=True))
            self.done.say(exported.summary)
