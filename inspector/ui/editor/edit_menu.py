"""The Edit menu. Its keys work inside an editor only, so that Ctrl+F and Ctrl+C keep their meaning elsewhere."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence

from inspector.errors import InspectorError
from inspector.script.assist.line_edits import comment_toggled, formatted, indented, outdented
from inspector.timeline.values import Dialect
from inspector.ui.editor.script_tabs import ScriptTabs
from inspector.ui.shell.actions import EDIT, Actions, ActionSpec, system_keys
from inspector.ui.widgets.dialogs import ask_text

if TYPE_CHECKING:
    from inspector.ui.editor.editor import Editor


class _EditAction(NamedTuple):
    name: str
    text: str
    keys: str
    act: "Callable[[Editor], object]"


async def _format(editor: "Editor") -> None:
    view = editor.view
    if editor.dialect == Dialect.ANTHROPIC:
        raise InspectorError("TypeScript cannot be formatted here.")
    source = view.text
    marks_before = len("".join(view.text[: view.index].split()))
    text = await asyncio.to_thread(formatted, source)
    if view.text == source != text:
        view.replace_code(text)
        marks = [index + 1 for index, character in enumerate(text) if not character.isspace()]
        view.go_to(view.positions.offset_of_index([0, *marks][marks_before]))


async def _go_to_line(editor: "Editor") -> None:
    view = editor.view
    answer = await ask_text(editor, "Go to line", f"Line (1 to {view.blockCount():,})", "") or ""
    if answer.strip().isdecimal():
        view.go_to(view.document().findBlockByNumber(min(max(int(answer[:9]), 1), view.blockCount()) - 1).position())


# The text widget handles these keys itself, as does every field.
_STANDARD = [
    _EditAction("undo", "&Undo", "Ctrl+Z", lambda editor: editor.view.undo()),
    _EditAction("redo", "&Redo", "Ctrl+Shift+Z", lambda editor: editor.view.redo()),
    _EditAction("cut_text", "Cu&t", "Ctrl+X", lambda editor: editor.view.cut()),
    _EditAction("copy_text", "&Copy", "Ctrl+C", lambda editor: editor.view.copy()),
    _EditAction("paste_text", "&Paste", "Ctrl+V", lambda editor: editor.view.paste()),
]
_FINDING = [
    _EditAction("find", "&Find…", "Ctrl+F", lambda editor: editor.finder.begin()),
    _EditAction("replace", "R&eplace…", "Ctrl+H", lambda editor: editor.finder.begin(replacing=True)),
    _EditAction("find_next", "Find &next", "F3", lambda editor: editor.finder.step(1)),
    _EditAction("find_previous", "Find pre&vious", "Shift+F3", lambda editor: editor.finder.step(-1)),
    _EditAction("go_to_line", "&Go to line…", "Ctrl+G", _go_to_line),
    _EditAction(
        "go_to_bracket", "Go to matching &bracket", "Ctrl+M", lambda editor: editor.view.go_to_matching_bracket()
    ),
    _EditAction("next_problem", "Go to ne&xt problem", "F8", lambda editor: editor.problems.go_to_next()),
]
_SHAPING = [
    _EditAction("indent", "&Indent", "Ctrl+]", lambda editor: editor.view.change_lines(indented)),
    _EditAction("outdent", "&Outdent", "Ctrl+[", lambda editor: editor.view.change_lines(outdented)),
    _EditAction(
        "toggle_comment", "Toggle co&mment", "Ctrl+/", lambda editor: editor.view.change_lines(comment_toggled)
    ),
    _EditAction("format_script", "Form&at script", "Ctrl+Shift+I", _format),
]
_HELPING = [
    _EditAction("complete", "&Suggest", "Ctrl+Space", lambda editor: editor.completer.ask()),
    _EditAction("explain", "Show &declaration", "Ctrl+I", lambda editor: editor.explain_at_cursor()),
]


class EditMenu(QObject):
    def __init__(self, actions: Actions, scripts: ScriptTabs) -> None:
        super().__init__(scripts)
        self._actions = actions
        self._scripts = scripts
        self._names = {system_keys(command.keys): command.name for command in (*_FINDING, *_SHAPING, *_HELPING)}
        self._names["Ctrl+Enter"] = "run"  # on the keypad
        for group in (_STANDARD, _FINDING, _SHAPING, _HELPING):
            actions.add(EDIT, *map(self._spec, group))
        scripts.editor_opened.connect(self._listen)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress) or not isinstance(event, QKeyEvent):
            return False
        keys = QKeySequence(event.keyCombination()).toString().replace("Num+", "")
        # Where / needs Shift, as on a German keyboard, that is no part of the shortcut.
        name = self._names.get(keys) or (self._names.get(keys.replace("Shift+", "")) if keys.endswith("/") else None)
        if name:
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                self._actions[name].trigger()
        return name is not None

    def _spec(self, command: _EditAction) -> ActionSpec:
        keys = QKeySequence(system_keys(command.keys)).toString(QKeySequence.SequenceFormat.NativeText)
        return ActionSpec(
            command.name,
            f"{command.text}\t{keys}",
            partial(self._perform, command),
            short=command.text.replace("&", ""),
            when=lambda: self._scripts.front_editor,
        )

    def _perform(self, command: _EditAction) -> object:
        editor = self._scripts.editor
        if editor and not editor.finder.isAncestorOf(editor.window().focusWidget()):
            editor.setFocus()
        return editor and command.act(editor)

    def _listen(self, editor: "Editor") -> None:
        for widget in (editor.view, editor.finder.wanted, editor.finder.replacement):
            widget.installEventFilter(self)
