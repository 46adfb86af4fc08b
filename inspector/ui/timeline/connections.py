"""Shows a call's network connections: a badge on its row, and a table beside its values in Details."""

import asyncio
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from inspector.timeline.connections import connections_by_call, summarize_connections
from inspector.timeline.records import Connection, Entry, Kind
from inspector.timeline.text import count, one_line
from inspector.ui.badges import Badge
from inspector.ui.coalesced import Coalesced
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import VIEW, ActionSpec
from inspector.ui.shell.slots import WindowSlots

if TYPE_CHECKING:
    from inspector.ui.panes.connections import ConnectionsPane

_SOURCE = "connections"


class ConnectionsFeature(QObject):
    """Keeps the open session's connections, by their calls."""

    changed = Signal()

    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        super().__init__(context)
        self._context = context
        self._by_call: dict[int, list[Connection]] = {}
        self._read_from: list[Entry] = []
        self._loading = Coalesced(context.start, self._load)
        part = slots.parts.add("Connections", self._make_pane, self.selected)
        show = ActionSpec("show_connections", "Network connections", lambda: slots.parts.open(part), when=self.selected)
        slots.actions.add(VIEW, show)
        context.selection.session_changed.connect(self._session_opened)
        context.selection.session_revised.connect(self._loading.ask)
        self.changed.connect(slots.parts.refresh)
        self.changed.connect(slots.actions.enable)

    def selected(self) -> list[Connection]:
        """Those of the selected call. A block can also be known from its error alone."""
        entry = self._context.selection.entry
        if not entry:
            return []
        return self._by_call.get(entry.id) or connections_by_call([entry]).get(entry.id, [])

    def _make_pane(self) -> "ConnectionsPane":
        from inspector.ui.panes.connections import ConnectionsPane

        pane = ConnectionsPane(self._context, self.selected)
        self.changed.connect(pane.invalidate)
        return pane

    def _session_opened(self) -> None:
        self._take([], {})
        self._loading.ask()

    async def _load(self) -> None:
        session = self._context.selection.session
        known = self._read_from
        if not session:
            return
        read = self._context.reader.entries
        entries = await asyncio.to_thread(read, session.id, [Kind.CONNECTION])
        if entries == known and all(entry.call_key for entry in entries):  # else their calls may have come since
            return
        calls = await asyncio.to_thread(read, session.id, [Kind.CALL])
        by_call = await asyncio.to_thread(connections_by_call, [*calls, *entries])
        if self._read_from is known:  # else another session has been opened
            self._take(entries, by_call)

    def _take(self, entries: list[Entry], by_call: dict[int, list[Connection]]) -> None:
        self._read_from = entries
        if by_call != self._by_call:
            self._by_call = by_call
            self._context.badges.publish(_SOURCE, {call: _badges(made) for call, made in by_call.items()})
            self.changed.emit()


def _badges(connections: list[Connection]) -> list[Badge]:
    """A blocked connection has its badge from its finding."""
    allowed = [connection for connection in connections if connection.allowed]
    if not allowed:
        return []
    hosts = one_line(summarize_connections(allowed), 60)
    return [Badge("note", hosts, f"It made {count(len(allowed), 'connection')}, to {hosts}.")]
