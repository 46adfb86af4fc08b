"""What a branch will cost and touch, before it starts; and the command that takes it up in a terminal."""

from PySide6.QtWidgets import QDialog, QLineEdit, QRadioButton, QWidget

from inspector.timeline.text import count, one_line
from inspector.ui.shell.agents_dialog import CopyableCommand
from inspector.ui.widgets.basic import Label, column, push_button, row, stack_in
from inspector.ui.widgets.dialogs import dialog_buttons
from inspector.workbench.control.branching import READ_ONLY, WRITING, Branch, BranchPlan

_WIDTH = 600


class BranchDialog(QDialog):
    """Shows the notice, and asks for a message and whether the branch may write."""

    def __init__(self, parent: QWidget, command: Branch, plan: BranchPlan) -> None:
        super().__init__(parent)
        self.setWindowTitle("Continue in Codex")
        self.setMinimumWidth(_WIDTH)
        self.say: str | None = None
        self.write = False
        self.message = QLineEdit()
        self.message.setAccessibleName("A message for the model")
        self.message.setPlaceholderText("A message for the model (optional)")
        self.read_only = QRadioButton("&Read-only")
        self.read_only.setChecked(True)
        self.writing = QRadioButton("Allow &writing")
        self.notice = Label("\n\n".join(plan.notice()), "note", wrap=True)
        model = one_line(plan.model or "the model", 40)
        stack_in(
            self,
            Label(f"Continue in Codex from cell {plan.cell_number}?", "title"),
            Label(f"The cell runs again {_edits(command)}. Then {model} goes on in a new thread.", wrap=True),
            self.message,
            column(self.read_only, _explanation(READ_ONLY), self.writing, _explanation(WRITING), spacing=2),
            self.notice,
            None,
            dialog_buttons(self, "Continue"),
            margin=18,
            spacing=12,
        )
        self.resize(_WIDTH, self.heightForWidth(_WIDTH))

    def accept(self) -> None:
        self.say = self.message.text().strip() or None
        self.write = self.writing.isChecked()
        super().accept()


class ResumeDialog(QDialog):
    """The command to copy, where no terminal could be started."""

    def __init__(self, parent: QWidget, command: list[str], cwd: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Hand over to Codex")
        self.setMinimumWidth(_WIDTH)
        self.command = CopyableCommand("The command that resumes the branch", command)
        stack_in(
            self,
            Label("Hand over to Codex", "title"),
            Label(f"No terminal could be started from here. Run this in {cwd}:", wrap=True),
            self.command,
            row(None, push_button("Close", self.reject), margins=(0, 8, 0, 0)),
            margin=18,
            spacing=8,
        )
        self.command.copy.setFocus()


def _explanation(text: str) -> Label:
    label = Label(text, "muted", wrap=True)
    label.setContentsMargins(22, 0, 0, 6)
    return label


def _edits(command: Branch) -> str:
    edits = []
    if command.source is not None:
        edits.append("your script")
    if command.results:
        edits.append(count(len(command.results), "edited result"))
    return f"with {' and '.join(edits)}" if edits else "as it was"
