"""The Returned page: what a cell's tools returned, beside what the model received from it."""

import asyncio
from functools import partial

from PySide6.QtWidgets import QComboBox

from inspector.timeline.labels import short_name
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import format_size, one_line
from inspector.timeline.values import Evidence, Outcome, Status
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.shell.actions import REVIEW, Actions, ActionSpec
from inspector.ui.values.content import items_content, json_content, text_content
from inspector.ui.values.value_view import ValueView
from inspector.ui.widgets.basic import HORIZONTAL, ElidedLabel, action_button, column, splitter, strip

_MOST_LISTED = 1000
_NO_RESULT: dict[str | None, str] = {
    Outcome.PENDING: "Waiting for the tool…",
    Outcome.CANCELLED: "Nothing: the cell ended while this call was in flight.",
}


class ReturnedPane(Pane):
    """Shows one call's result beside one answer to the model."""

    follows_entry = True

    def __init__(self, context: WindowContext, actions: Actions) -> None:
        self.calls = _chooser("The call whose result is shown")
        self.answers = _chooser("The answer that is shown")
        self.returned = ValueView(context)
        self.received = ValueView(context)
        for view in (self.returned, self.received):
            view.show_nothing("", "")  # or it would ask for the room of all its buttons
        self.tally = ElidedLabel(role="muted")
        steps = [
            ActionSpec(name, text, partial(self._step, by), keys, icon, when=partial(self._neighbour, by))
            for name, text, by, keys, icon in (
                ("previous_cell", "&Previous cell", -1, "Alt+PgUp", "chevron-left"),
                ("next_cell", "&Next cell", 1, "Alt+PgDown", "chevron-right"),
            )
        ]
        buttons = [action_button(action, labelled=False) for action in actions.add(REVIEW, *steps)]
        top = strip(*buttons, self.tally, None, self.calls, self.answers)
        top.setFixedHeight(self.calls.sizeHint().height() + 12)
        sides = splitter("returned", HORIZONTAL, (self.returned, 500), (self.received, 500))
        super().__init__(context, column(top, sides))
        for chooser in (self.calls, self.answers):
            chooser.activated.connect(lambda _, one=chooser: self.selection.select(one.currentData()))

    async def load(self) -> str | None:
        session = self.selection.session
        cell = self.selection.cell
        if not (session and cell):
            return "Select a cell to see what its tools returned, beside what the model received."
        kinds = [Kind.CALL, Kind.ANSWER, Kind.NOTIFICATION]
        entries = await asyncio.to_thread(self.reader.entries, session.id, kinds, cell.id)
        entries = [entry for entry in entries if entry.evidence != Evidence.REBUILT and not entry.stray]
        self.tally.setText(f"Cell {self.selection.cell_numbers.get(cell.id, '')}: {_sizes(cell)}")
        call = self._choose(self.calls, [entry for entry in entries if entry.kind == Kind.CALL])
        answer = self._choose(self.answers, [entry for entry in entries if entry.kind != Kind.CALL])
        title = f"{one_line(short_name(call.name), 60)} returned" if call else "Tools returned"
        if not call:
            self.returned.show_nothing(title, "No call of this cell is on record.")
        elif payload := call.result or call.error:
            if call.result_is_partial:
                title += ", in part"
            await self.returned.show_payload(title, payload, json_content if call.result else text_content)
        else:
            self.returned.show_nothing(title, _NO_RESULT.get(call.status, "Unknown: the recording does not hold it."))
        if answer and answer.body and (answer.size or answer.kind != Kind.ANSWER):
            read = items_content if answer.kind == Kind.ANSWER else text_content
            await self.received.show_payload("The model received", answer.body, read)
        elif cell.status == Status.RUNNING:
            self.received.show_nothing("The model received", "Nothing yet.")
        else:
            self.received.show_nothing("The model received", "No output." if answer else "Unknown.")
        return None

    def _choose(self, chooser: QComboBox, entries: list[Entry]) -> Entry | None:
        """The selected entry, else the last one chosen, else the largest."""
        if not entries:
            chooser.hide()
            return None
        by_id = {entry.id: entry for entry in entries}
        selected = self.selection.entry
        chosen = (
            by_id.get(selected.id if selected else 0) or by_id.get(chooser.currentData()) or max(entries, key=_size)
        )
        chooser.clear()
        for number, entry in enumerate(entries, 1):
            if number <= _MOST_LISTED or entry is chosen:
                name = one_line(f"{short_name(entry.name)} {entry.label}", 60) or "notify"
                chooser.addItem(f"{number} of {len(entries):,}: {name}", entry.id)
        chooser.setCurrentIndex(chooser.findData(chosen.id))
        chooser.setVisible(len(entries) > 1)
        return chosen

    def _neighbour(self, by: int) -> int | None:
        cells = self.selection.cell_numbers
        cell = self.selection.cell
        number = cells.get(cell.id, 0) + by if cell else 1
        return number if 1 <= number <= len(cells) else None

    def _step(self, by: int) -> None:
        number = self._neighbour(by)
        if number:
            self.selection.select(list(self.selection.cell_numbers)[number - 1])


def _chooser(name: str) -> QComboBox:
    chooser = QComboBox()
    chooser.setAccessibleName(name)
    chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    chooser.setMinimumContentsLength(18)
    return chooser


def _size(entry: Entry) -> int:
    payload = (entry.result or entry.error) if entry.kind == Kind.CALL else entry.body
    return payload.size if payload else 0


def _sizes(cell: Entry) -> str:
    returned = cell.returned_bytes or 0
    size = format_size(returned)
    if cell.unanswered_calls:
        size = f"at least {size}" if returned else "an unknown amount"
    return f"tools returned {size}, the model received {format_size(cell.received_bytes or 0)}"
