"""Puts a session's own panes in the window: Details and Store below, and the pages beside the timeline."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from inspector.timeline.records import Kind
from inspector.ui.coalesced import Coalesced
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import REVIEW, VIEW, ActionSpec
from inspector.ui.shell.slots import WindowSlots

if TYPE_CHECKING:
    from inspector.ui.panes.details import DetailsPane
    from inspector.ui.panes.files import FilesPane
    from inspector.ui.panes.received import ReceivedPane
    from inspector.ui.panes.store import StorePane
    from inspector.ui.panes.summary import SummaryPane


class SessionPanes:
    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._context = context
        self._slots = slots
        selection = self._selection = context.selection
        self._session_with_store: str | None = None
        self.received = slots.parts.add("Model received", self._make_received, lambda: selection.cell)
        self.details = slots.tabs.add("Details", self._make_details, lambda: selection.entry)
        self.store = slots.tabs.add("Store", self._make_store, self._has_store)
        pages = slots.session.tabs
        self.files = pages.add("Files", self._make_files, self._changed_files)
        self.summary = pages.add("Summary", self._make_summary, lambda: selection.cell_numbers)
        self.files.stands_alone = True
        self.summary.stands_alone = True
        context.digest.changed.connect(lambda: self.files.set_count(self._changed_files()))
        self._store_check = Coalesced(context.start, self._look_for_store)
        selection.session_changed.connect(self._store_check.ask)
        selection.session_revised.connect(self._store_check.ask)
        selection.entry_changed.connect(slots.parts.entry_changed)
        slots.parts.wanted.connect(self.details.select)

    def add_actions(self) -> None:
        actions = self._slots.actions
        strip = self._slots.session.header.strip
        self._context.digest.changed.connect(actions.enable)
        actions.add(
            VIEW,
            ActionSpec("show_details", "&Details", self._show_details, "Ctrl+4"),
            ActionSpec("show_received", "&Model received", self._show_received, "Ctrl+5"),
            ActionSpec("show_store", "St&ore", self.store.bring_up, "Ctrl+6"),
            ActionSpec("show_summary", "S&ummary", self.summary.bring_up, "Ctrl+7"),
            ActionSpec("show_files", "&Files", self.files.bring_up, "Ctrl+Shift+G"),
            ActionSpec("show_context", "Co&ntext strip", strip.setFocus, "Ctrl+Shift+K", when=lambda: strip.points),
        )
        actions.add(
            REVIEW,
            ActionSpec("show_returned", "&Returned beside received", self._show_received),
            self._step("previous_cell", "&Previous cell", "Alt+PgUp", -1),
            self._step("next_cell", "&Next cell", "Alt+PgDown", 1),
        )

    def _make_received(self) -> "ReceivedPane":
        from inspector.ui.panes.received import ReceivedPane

        return ReceivedPane(self._context)

    def _make_details(self) -> "DetailsPane":
        from inspector.ui.panes.details import DetailsPane

        return DetailsPane(self._context, self._slots.parts, self.received)

    def _make_store(self) -> "StorePane":
        from inspector.ui.panes.store import StorePane

        return StorePane(self._context)

    def _make_files(self) -> "FilesPane":
        from inspector.ui.panes.files import FilesPane

        return FilesPane(self._context)

    def _make_summary(self) -> "SummaryPane":
        from inspector.ui.panes.summary import SummaryPane

        return SummaryPane(self._context)

    def _show_details(self) -> None:
        self._slots.parts.forget_choice()
        self.details.bring_up()

    def _show_received(self) -> None:
        self._slots.parts.open(self.received)
        self.received.pane.setFocus()

    def _step(self, name: str, text: str, keys: str, by: int) -> ActionSpec:
        return ActionSpec(name, text, partial(self._select_neighbour, by), keys, when=partial(self._neighbour, by))

    def _neighbour(self, by: int) -> int | None:
        """The number of the cell that is so far from the selected one."""
        cells = self._selection.cell_numbers
        cell = self._selection.cell
        number = cells.get(cell.id, 0) + by if cell else 1
        return number if 1 <= number <= len(cells) else None

    def _select_neighbour(self, by: int) -> None:
        number = self._neighbour(by)
        if number:
            self._selection.select(list(self._selection.cell_numbers)[number - 1])

    def _changed_files(self) -> int:
        digest = self._context.digest.current
        return len(digest.changes) if digest else 0

    def _has_store(self) -> bool:
        session = self._selection.session
        return bool(session and session.id == self._session_with_store)

    async def _look_for_store(self) -> None:
        session = self._selection.session
        if not session or self._has_store():
            return
        kinds = [Kind.STORE_READ, Kind.STORE_WRITE]
        if await asyncio.to_thread(self._context.reader.first_entries, session.id, kinds, 1):
            self._session_with_store = session.id
            self._slots.tabs.refresh()
