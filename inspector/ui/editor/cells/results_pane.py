"""The Results pane: what each call of the edited cell returns in its next run."""

from typing import NamedTuple

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QFrame, QSizePolicy

from inspector.database.reader import Reader
from inspector.timeline.json_text import parse_object
from inspector.timeline.labels import short_name
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import JsonText, dump_json, one_line
from inspector.timeline.values import Evidence
from inspector.ui.context import WindowContext
from inspector.ui.debugger.json_editor import example_result
from inspector.ui.editor.cells.result_field import ResultField
from inspector.ui.editor.editor import Editor
from inspector.ui.widgets.basic import ElidedLabel, action_button, row, stack_in, strip

_MOST_LISTED = 500
_BOOKKEEPING = {"chunk_id", "wall_time_seconds", "original_token_count", "session_id"}  # of a command's result


class KnownResult(NamedTuple):
    """A call's result as far as it is known, and how it is known."""

    result: JsonText
    note: str


def editable_calls(reader: Reader, session: str, cell: str) -> list[Entry]:
    """A call that is only inferred from the script may never have been made, so no result can be tied to it."""
    entry = reader.entry_by_key(session, Kind.CELL, cell)
    calls = reader.entries(session, [Kind.CALL], entry.id) if entry else []
    return [call for call in calls if call.evidence != Evidence.INFERRED or call.is_recovered][:_MOST_LISTED]


def known_result(reader: Reader, call: Entry) -> KnownResult:
    result = reader.text(call.result)
    error = reader.text(call.error)
    example = example_result(call.name)
    if error is not None:
        return KnownResult(example, f"It rejects, unless you give it a result: {one_line(error)}")
    fragments = parse_object(reader.text(call.fragments))
    unknown = ", ".join(name or "the text" for name in call.unknown_fields if name not in _BOOKKEEPING)
    if "" in fragments:
        result = dump_json(fragments[""])
    elif result is None and not fragments:
        return KnownResult(example, "No result is known. A run asks for one, unless you type it here.")
    elif call.result_is_partial or call.unknown_fields:
        fields = parse_object(result) | fragments
        result = dump_json({"output": ""} | fields if "output" in parse_object(example) else fields)
    assert result is not None
    if call.is_recovered:
        return KnownResult(result, "Recovered from the cell's output." + f" Not known: {unknown}." * bool(unknown))
    if call.result_is_partial:
        return KnownResult(result, "Only this part is on record. A run asks for the rest, unless you edit it here.")
    return KnownResult(result, "As recorded.")


class ResultsPane(QFrame):
    """Edits the results that an editor keeps with its script."""

    def __init__(self, context: WindowContext, actions: list[QAction]) -> None:
        super().__init__()
        self.setProperty("role", "surface")
        self._reader = context.reader
        self._editor: Editor | None = None
        self._calls: list[Entry] = []
        self._known = KnownResult("{}", "")
        self.calls = QComboBox()
        self.calls.setAccessibleName("The cell's calls")
        self.calls.setStyleSheet("QComboBox { padding: 1px 6px; }")
        self.calls.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.calls.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.field = ResultField(context.theme, *map(action_button, actions))
        self.note = ElidedLabel(role="muted")
        stack_in(self, strip(self.calls), self.field, row(self.note, margins=(10, 3, 4, 3)))
        self.setFocusProxy(self.field)
        self.calls.currentIndexChanged.connect(self._show_call)
        self.field.edited.connect(self._keep_edit)

    @property
    def call(self) -> Entry | None:
        return self._calls[self.calls.currentIndex()] if self._calls else None

    def show_calls(self, editor: Editor | None, calls: list[Entry]) -> None:
        if editor is self._editor and calls == self._calls:
            return
        current = self.call if editor is self._editor else None
        self._editor = editor
        self._calls = calls
        self.calls.blockSignals(True)
        self.calls.clear()
        self.calls.addItems([self._title(place) for place in range(len(calls))])
        self.choose(current.key if current else "")
        self.calls.blockSignals(False)
        self._show_call()

    def choose(self, key: str) -> None:
        for place, call in enumerate(self._calls):
            if call.key == key:
                self.calls.setCurrentIndex(place)

    def restore(self) -> None:
        """Takes back the edit to the result that is shown."""
        self.field.show_result(self._known.result)
        self._keep_edit()

    def _edit_of(self, call: Entry) -> str | None:
        return self._editor.draft.results.get(call.key) if self._editor else None

    def _title(self, place: int) -> str:
        call = self._calls[place]
        mark = "" if self._edit_of(call) is None else "(edited) "
        return one_line(f"Call {place + 1} of {len(self._calls)}:  {mark}{short_name(call.name)}  {call.label}", 110)

    def _show_call(self) -> None:
        call = self.call
        if call:
            self._known = known_result(self._reader, call)
            edit = self._edit_of(call)
            is_whole = call.result and not (call.result_is_partial or call.unknown_fields)
            has_output = "output" in parse_object(self._reader.text(call.result))
            self.field.text.set_hint("Empty" if is_whole or has_output or edit else "Not known. Type it here")
            self.field.show_result(self._known.result if edit is None else edit)
            self._describe(call)

    def _keep_edit(self) -> None:
        call = self.call
        if call and self._editor:
            result = self.field.result()
            self._editor.set_result(call.key, None if result == self._known.result else result)
            self._describe(call)

    def _describe(self, call: Entry) -> None:
        place = self.calls.currentIndex()
        self.calls.setItemText(place, self._title(place))
        self.note.setText(self._known.note if self._edit_of(call) is None else "Edited. The next run gets this result.")
