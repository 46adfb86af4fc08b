"""The questions that the window asks. None of them blocks the event loop."""

from pathlib import Path

from PySide6.QtCore import QIODevice, QSaveFile, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QMessageBox, QPushButton, QWidget

from inspector.errors import InspectorError
from inspector.timeline.text import visible
from inspector.ui.widgets.basic import answer_of, push_button, restyle, row

_Button = QMessageBox.StandardButton


async def confirm(parent: QWidget, question: str, consequence: str, verb: str) -> bool:
    # The informative text has no plain-text switch, so both parts go in the main one.
    box = QMessageBox(
        QMessageBox.Icon.NoIcon, verb, visible(f"{question}\n\n{consequence}"), _Button.Ok | _Button.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.button(_Button.Ok).setText(verb)
    restyle(box.button(_Button.Ok), "primary")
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


async def choose_save_path(parent: QWidget, suggestion: str, kinds: dict[str, str] | None = None) -> Path | None:
    """`kinds` names the formats by their suffixes. Choosing one changes the name's suffix."""
    dialog = QFileDialog(parent, "Save as")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    if suffixes := {f"{name} (*.{suffix})": suffix for suffix, name in (kinds or {}).items()}:
        dialog.setNameFilters(list(suffixes))
        dialog.setDefaultSuffix(next(iter(suffixes.values())))
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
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


def answer_enter_with(dialog: QDialog, button: QPushButton) -> None:
    button.setParent(dialog)  # a dialog does not hear of a default that was set outside it
    button.setDefault(True)


def dialog_buttons(dialog: QDialog, verb: str, *, harmless: bool = False) -> QWidget:
    """Enter cancels, unless accepting is harmless."""
    cancel = push_button("Cancel", dialog.reject)
    accept = push_button(verb, dialog.accept, "primary")
    answer_enter_with(dialog, accept if harmless else cancel)
    return row(None, cancel, accept, margins=(0, 4, 0, 0))
