"""What to change for a re-run on recorded results: the script, some results, or nothing."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QListWidget, QWidget

from inspector.errors import InspectorError
from inspector.timeline.debugging import Choice, Decision, check_json
from inspector.timeline.labels import short_name
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import one_line
from inspector.timeline.values import Evidence
from inspector.ui.context import WindowContext
from inspector.ui.debugger.json_editor import JsonEditor, example_result
from inspector.ui.scripts.code_view import CodeView
from inspector.ui.widgets.basic import HORIZONTAL, Label, column, row, splitter, stack_in
from inspector.ui.widgets.dialogs import dialog_buttons
from inspector.workbench.control.debugging import Rerun

_MOST_LISTED = 500


class RerunDialog(QDialog):
    def __init__(self, parent: QWidget, context: WindowContext) -> None:
        super().__init__(parent)
        selection, self._reader = context.selection, context.reader
        self._session, self._cell = selection.need_session().id, selection.need_cell()
        number, calls = (
            selection.cell_numbers[self._cell.id],
            context.reader.entries(self._session, [Kind.CALL], self._cell.id),
        )
        self._calls = [call for call in calls if call.evidence != Evidence.INFERRED or call.is_recovered]
        del self._calls[_MOST_LISTED:]
        self._edits: dict[str, str] = {}
        self._editing: Entry | None = None
        self.setWindowTitle("Re-run")
        self.script, self.value = (
            CodeView(context.theme, "The script to run"),
            JsonEditor(context.theme, "The call's result"),
        )
        self.script.highlighter.use(self._cell.dialect)
        self.script.set_code(context.reader.text(self._cell.body) or "")
        self._source = self.script.code()
        self.calls = QListWidget()
        self.calls.setAccessibleName("Recorded calls")
        self.calls.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.calls.addItems([self._title(call) for call in self._calls])
        self.calls.setFixedHeight(min(len(self._calls), 4) * (self.fontMetrics().height() + 12) + 4)
        later = len(selection.cell_numbers) - number
        self.onward = QCheckBox(
            "Go on with the cell after it" if later == 1 else f"Go on with the {later:,} cells after it"
        )
        self.problem = Label(role="failure", wrap=True)
        results = (
            [self.calls, self.value]
            if self._calls
            else [Label("No call of this cell has a record.", "empty", wrap=True)]
        )
        parts = (
            column(Label("Script", "heading"), self.script, spacing=4),
            column(Label("Results: what if a call had returned something else?", "heading"), *results, spacing=4),
        )
        sides = splitter("", HORIZONTAL, (parts[0], 550), (parts[1], 450))
        sides.setHandleWidth(12)
        sides.setStyleSheet("QSplitter::handle { background: transparent; }")
        about = (
            "It runs in a new session, with the store as it was then, on the recorded results. "
            "At a call that has none, it stops and asks."
        )
        bottom = row(self.onward, dialog_buttons(self, "Re-run"), margins=(0, 0, 0, 0))
        layout = stack_in(
            self,
            Label(f"Re-run cell {number}", "title"),
            Label(about, wrap=True),
            sides,
            self.problem,
            bottom,
            margin=18,
            spacing=10,
        )
        layout.setStretchFactor(sides, 1)
        self.problem.hide()
        self.onward.setVisible(later > 0)
        self.resize(960, 580)
        self.calls.currentRowChanged.connect(self._show_call)
        selected = (
            [call.id for call in self._calls].index(selection.entry.id)
            if selection.entry in self._calls and selection.entry
            else 0
        )
        self.calls.setCurrentRow(selected)

    def command(self) -> Rerun:
        self._keep_edit()
        source = None if self.script.code() == self._source else self.script.code()
        results = {call: Decision(Choice.ANSWER, text) for call, text in self._edits.items()}
        return Rerun(self._session, self._cell.key, self.onward.isChecked(), source, results)

    def accept(self) -> None:
        """A mistake must not cost the edits, so it is caught while the dialog is still open."""
        self._keep_edit()
        for place, call in enumerate(self._calls):
            try:
                check_json(self._edits.get(call.key, "0"), "result")
            except InspectorError as error:
                self.calls.setCurrentRow(place)
                return self.problem.show_text(str(error))
        return super().accept()

    def _title(self, call: Entry) -> str:
        mark = "(recovered) " * call.is_recovered
        if call.key in self._edits:
            mark = "(edited) "
        return one_line(f"{mark}{short_name(call.name)}  {call.label}", 70)

    def _keep_edit(self) -> None:
        if self._editing and (edited := self.value.edited()) is not None:
            self._edits[self._editing.key] = edited
            self.calls.item(self._calls.index(self._editing)).setText(self._title(self._editing))

    def _show_call(self, place: int) -> None:
        self._keep_edit()
        call = self._editing = self._calls[place]
        self.value.show_json(self._edits.get(call.key) or self._reader.text(call.result) or example_result(call.name))
