"""Offers completions while a script is typed."""

from PySide6.QtCore import QEvent, QObject, QRect, Qt, QTimer
from PySide6.QtGui import QKeyEvent

from inspector.script.assist.completion import Completion, complete
from inspector.ui.editor.edit_view import EditView
from inspector.ui.editor.key_handler import KeyHandler, is_plain
from inspector.ui.editor.suggestion_list import SuggestionList
from inspector.ui.editor.target import RunTarget

_Key = Qt.Key
_STEPS: dict[int, int] = {_Key.Key_Down: 1, _Key.Key_Up: -1}
_MODIFIERS = (_Key.Key_Shift, _Key.Key_Control, _Key.Key_Alt, _Key.Key_AltGr, _Key.Key_Meta)
_LONG, _PAUSE_MS = 15_000, 200  # a script of more characters is read when the typing pauses
_DISMISSING = (QEvent.Type.FocusOut, QEvent.Type.Hide, QEvent.Type.Resize)


class Completer(QObject):
    def __init__(self, view: EditView, key_handler: KeyHandler, target: RunTarget) -> None:
        super().__init__(view)
        self._view = view
        self._key_handler = key_handler
        self._target = target
        self.popup = SuggestionList(view.theme)
        self.popup.setParent(view)
        self.popup.hide()
        self._completion: Completion | None = None
        self._active = self._asked = self._started = False
        self._soon = QTimer(self, singleShot=True, interval=0)  # once the key has had its effect
        self._soon.timeout.connect(self._update)
        view.installEventFilter(self)
        view.cursorPositionChanged.connect(lambda: None if self._soon.isActive() else self.dismiss())
        view.verticalScrollBar().valueChanged.connect(self._follow)
        target.changed.connect(self._follow)
        self.popup.rows.clicked.connect(self._accept)

    @property
    def is_open(self) -> bool:
        return self.popup.isVisible()

    def ask(self) -> None:
        self._active = self._asked = True
        self._update()

    def offer_if_expected(self) -> None:
        self._active = True
        self._soon.start(_PAUSE_MS if len(self._view.text) > _LONG else 0)

    def dismiss(self) -> None:
        self._active = self._asked = self._started = False
        self._soon.stop()
        self.popup.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _DISMISSING:
            (self._follow if event.type() == QEvent.Type.Resize else self.dismiss)()
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent) or event.key() in _MODIFIERS:
            return False
        typed = event.text().isprintable() and event.text()
        if self._soon.isActive() and not typed:
            self._update()
        if self.popup.isVisible() and is_plain(event) and self._steer(event.key()):
            return True
        if typed or (event.key() == _Key.Key_Backspace and self._active):
            self._asked &= not typed or typed.isalnum() or typed == "_"
            self.offer_if_expected()
        else:
            self.dismiss()
        return False

    def _steer(self, key: int) -> bool:
        popup = self.popup
        if key == _Key.Key_Escape:
            self.dismiss()
        elif key in _STEPS and popup.suggestions:
            popup.step(_STEPS[key])
        elif key in (_Key.Key_Tab, _Key.Key_Return, _Key.Key_Enter) and popup.chosen:
            self._accept()
        else:
            return False
        return True

    def _follow(self) -> None:
        if self._active:
            self._soon.start()

    def _update(self) -> None:
        self._soon.stop()
        view = self._view
        target = self._target
        found = self._completion = complete(view.text, view.index, target.vocabulary) if view.assisted else None
        if found and found.needs_servers and not self._started:
            self._started = True
            target.start_servers()
        note = ""
        if found and found.needs_servers and not target.vocabulary.servers_known:
            note = "Starting the servers…" if target.starting else target.trouble
        if not (found and self._is_worth_showing(found, note)):
            self.popup.hide()
            return
        window = view.window()
        if self.popup.parentWidget() is not window:  # so that it can reach beyond the editor
            self.popup.setParent(window)
        line = view.cursorRect(view.span_of_indexes(found.start, found.start))
        anchor = QRect(view.viewport().mapTo(window, line.topLeft()), line.size())
        # Until a letter is typed, Enter after a bracket or a comma still means a new line.
        kinds = {one.kind for one in found.suggestions}
        is_needed = kinds in ({"tool"}, {"store"})  # nothing else can stand there
        self.popup.offer(found.suggestions, note, anchor, bool(found.typed) or self._asked or is_needed)

    def _is_worth_showing(self, found: Completion, note: str) -> bool:
        if not found.suggestions:
            return bool(note) and found.expected
        first = found.suggestions[0]
        is_done = first.label == found.typed and first.kind != "tool" and first.kind != "key"
        return self._asked or (not is_done and (found.expected or len(found.typed) >= 2))

    def _accept(self) -> None:
        if self._completion and (chosen := self.popup.chosen):
            self._key_handler.insert(
                chosen.template, self._view.span_of_indexes(self._completion.start, self._completion.end)
            )
            self.dismiss()
            if chosen.kind in ("tool", "key", "helper"):
                self.offer_if_expected()
