"""The questions that the window asks. None of them blocks the event loop."""

from pathlib import Path

from PySide6.QtCore import QIODevice, QSaveFile, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QMessageBox, QTreeWidget, QTreeWidgetItem, QWidget

from inspector.errors import InspectorError
from inspector.timeline.text import count, one_line, visible
from inspector.ui.widgets import Label, answer_of, push_button, row, stack_in
from inspector.workbench.control import DEMO_CONFIG, PlannedTool, RerunPlan

_Button = QMessageBox.StandardButton


async def confirm(parent: QWidget, question: str, consequence: str, verb: str) -> bool:
    # The informative text has no plain-text switch, so both parts go in the main one.
    box = QMessageBox(
        QMessageBox.Icon.NoIcon, verb, visible(f"{question}\n\n{consequence}"), _Button.Ok | _Button.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.button(_Button.Ok).setText(verb)
    box.setDefaultButton(_Button.Cancel)
    return await answer_of(box) == _Button.Ok


async def ask_text(parent: QWidget, title: str, prompt: str, text: str) -> str | None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(prompt)
    dialog.setTextValue(text)
    dialog.resize(440, 0)
    return dialog.textValue() if await answer_of(dialog) else None


async def ask_number(parent: QWidget, title: str, prompt: str, number: int) -> int | None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(prompt)
    dialog.setIntRange(1, 36_500)
    dialog.setIntValue(number)
    return dialog.intValue() if await answer_of(dialog) else None


async def choose_files(parent: QWidget, title: str, name_filter: str | None) -> list[str]:
    """Without a filter, one folder."""
    dialog = QFileDialog(parent, title, filter=name_filter or "")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if name_filter else QFileDialog.FileMode.Directory)
    return dialog.selectedFiles() if await answer_of(dialog) else []


async def choose_save_path(parent: QWidget, suggestion: str) -> Path | None:
    dialog = QFileDialog(parent, "Save as")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(suggestion)
    return Path(dialog.selectedFiles()[0]) if await answer_of(dialog) else None


def save_file(path: Path, data: bytes, *, private: bool = False) -> None:
    """All of it or nothing."""
    file = QSaveFile(str(path))
    opened = file.open(QIODevice.OpenModeFlag.WriteOnly)
    if opened and private:
        file.setPermissions(QSaveFile.Permission.ReadOwner | QSaveFile.Permission.WriteOwner)
    if not (opened and file.write(data) == len(data) and file.commit()):
        raise InspectorError(f"{path} could not be saved: {file.errorString()}")


def dialog_buttons(dialog: QDialog, verb: str) -> QWidget:
    cancel = push_button("Cancel", dialog.reject)
    cancel.setDefault(True)
    return row(None, cancel, push_button(verb, dialog.accept, "primary"), margins=(0, 4, 0, 0))


class RerunDialog(QDialog):
    """What a live re-run may touch, before it does."""

    def __init__(self, parent: QWidget, number: int, plan: RerunPlan) -> None:
        super().__init__(parent)
        self.setWindowTitle("Re-run with real tools")
        self.tools = QTreeWidget()
        self.tools.setAccessibleName("Tools that the script may call")
        self.tools.setHeaderLabels(["Tool", "What it can do", "Recorded run"])
        self.tools.setRootIsDecorated(False)
        for tool in plan.tools:
            QTreeWidgetItem(self.tools, [one_line(tool.name), _effect(tool), count(tool.sent_before, "call")])
        self.tools.resizeColumnToContents(0)
        self.tools.resizeColumnToContents(1)
        config = "the demo's sample servers" if plan.config == DEMO_CONFIG else plan.config
        self.place = Label(f"Runs in {plan.cwd}\nTools from {config}", "muted", wrap=True)
        notes = ["The script can pick tools by a computed name, so every tool is listed."] * plan.any_tool
        if plan.unknown_keys:
            notes.append(
                f"These store values are unknown and will be missing: {one_line(', '.join(plan.unknown_keys))}"
            )
        note = Label(role="note", wrap=True)
        summary = "It may call:" if plan.tools else "It names no tool."
        stack_in(
            self,
            Label(f"Run cell {number} again, live?", "title"),
            Label(f"It runs in a new session, with the store as it was then. {summary}", wrap=True),
            self.tools,
            note,
            self.place,
            dialog_buttons(self, "Run live"),
            margin=18,
            spacing=10,
        )
        note.show_text("\n".join(notes))
        self.tools.setVisible(bool(plan.tools))
        self.resize(640, 360 if plan.tools else 0)


def _effect(tool: PlannedTool) -> str:
    if not tool.offered:
        return "Not available here; calling it fails"
    if tool.read_only:
        return "Only reads, says its server"
    return "May change things; asks first" if tool.asks else "May change things, without asking"
