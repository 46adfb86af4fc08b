"""The Store pane: its contents as of the selected event, and each key's writers and readers."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from inspector.analysis.store_history import StoredValue, StoreHistory
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import format_size, one_line
from inspector.timeline.values import Evidence, Status
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.selection import StoreKey
from inspector.ui.shell.pane_actions import PaneButtons, PaneSlot
from inspector.ui.values.content import json_content
from inspector.ui.values.value_view import ValueView
from inspector.ui.widgets.basic import VERTICAL, ElidedLabel, splitter, strip

_MAX_ROWS = 500
_EMPTY = "Nothing is in this session's store. What scripts pass to store(key, value) appears here."
_UNKNOWN = "This value is unknown: Codex does not record the store, and replaying the script could not rebuild it."


class _StoreRow(QTreeWidgetItem):
    """A key, or one read or write of it."""

    def __init__(self, texts: list[str], name: str, entry: Entry | None) -> None:
        super().__init__(texts)
        self.name = name
        self.entry = entry


class StorePane(Pane):
    """Lists the store's keys with their history, and shows the chosen value."""

    follows_entry = True

    def __init__(self, context: WindowContext) -> None:
        self.summary = ElidedLabel(role="muted")
        self.keys = QTreeWidget()
        self.value = ValueView(context)
        self.keys.setAccessibleName("Store keys and their history")
        self.keys.setHeaderLabels(["Key", "Value", "Size", "From"])
        self.keys.setUniformRowHeights(True)
        self.keys.setIndentation(14)
        header = self.keys.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        header.setMaximumSectionSize(2000)
        self.keys.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._history = StoreHistory([])
        self._open_keys: set[str] = set()
        self._current: str | None = None
        self._shown: object = None
        self._session: str | None = None  # whose keys are listed
        top = strip(self.summary, None, PaneButtons(context.offers, PaneSlot.STORE))
        super().__init__(context, splitter("store", VERTICAL, (self.keys, 160), (self.value, 140)), top)
        self.setFocusProxy(self.keys)
        self.keys.itemExpanded.connect(self._expand)
        self.keys.itemCollapsed.connect(lambda row: self._open_keys.discard(row.name))
        self.keys.currentItemChanged.connect(self._picked)
        self.keys.itemActivated.connect(self._jump)
        context.state_changed.connect(self.invalidate)
        context.idle.connect(self.invalidate)

    async def load(self) -> str | None:
        instead = await self._load()
        if instead:
            self._shown = None
            self.summary.setText("")
            self.selection.select_key(None)
        return instead

    async def _load(self) -> str | None:
        session = self.selection.session
        if not session or session.id != self._session:
            self._session = None
        if session and session.imported and not session.rebuilt:
            if self._session:  # it has grown: what is listed stays until the desk has caught up
                self.context.rebuild_if_idle()
                if not self._history.accesses:
                    return _EMPTY
                self.summary.setText("The session has grown. Its store is rebuilt once it pauses.")
                self._shown = None
                await self._show_value()
                return None
            if self.context.rebuild():
                return "Rebuilding the store by replaying the scripts. No real tool is called."
            return (
                "Codex does not record store values, and they have not been rebuilt. Open the session again to retry."
            )
        history = self._history = await self.context.store_history()
        self._session = session.id if session else None
        if not history.accesses:
            return _EMPTY
        selected = self.selection.entry
        if (history, selected, self.context.theme.color("text")) != self._shown:
            self._shown = (history, selected, self.context.theme.color("text"))
            self._list(history.as_of(selected), selected)
        await self._show_value()
        return None

    def _list(self, held: dict[str, StoredValue], selected: Entry | None) -> None:
        moment = "At the end" if not selected else "At the selected event"
        if selected and selected.kind == Kind.CELL:
            moment = f"{'In' if selected.status == Status.RUNNING else 'After'} {self._cell(selected.id)}"
        parts = [moment]
        if self.selection.session and self.selection.session.imported:
            parts.append("rebuilt by replay; Codex does not record the store")
        names = [*held, *(name for name in self._history.accesses if name not in held)]
        if len(names) > _MAX_ROWS:
            parts.append(f"the first {_MAX_ROWS} of {len(names):,} keys")
        self.summary.setText("  ·  ".join(parts))
        touched = selected.name if selected and selected.kind in (Kind.STORE_READ, Kind.STORE_WRITE) else None
        wanted = touched if touched is not None else self._current
        self.keys.clear()
        rows = {name: self._key_row(name, held.get(name), selected) for name in names[:_MAX_ROWS]}
        self.keys.addTopLevelItems(list(rows.values()))
        for name in self._open_keys & rows.keys():
            rows[name].setExpanded(True)
        self.keys.setCurrentItem(rows[wanted if wanted in rows else names[0]])

    def _key_row(self, name: str, held: StoredValue | None, selected: Entry | None) -> _StoreRow:
        if held:
            state = "" if held.committed else self._uncommitted(held.write, "not committed yet")
            row = self._value_row(one_line(name, 40), name, held.write, state)
        else:
            removed = self._history.was_removed(name, selected)
            why = "removed by the user" if removed else "not in the store at this point"
            row = _StoreRow([one_line(name, 40), why], name, None)
            self._dim(row)
        row.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        return row

    def _value_row(self, title: str, name: str, write: Entry, state: str) -> _StoreRow:
        evidence = write.evidence if write.evidence != Evidence.RECORDED else ""
        doubt = "" if write.doubt is None else "may differ"
        origin = ", ".join(filter(None, [self._writer(write), state, evidence, doubt]))
        row = _StoreRow(
            [
                title,
                write.label if write.body else "unknown",
                format_size(write.body.size) if write.body else "",
                origin,
            ],
            name,
            write,
        )
        for place in (2, 3):
            row.setForeground(place, self.context.theme.color("muted"))
        return row

    def _uncommitted(self, write: Entry, otherwise: str) -> str:
        ended = write.cell and self._history.cells[write.cell].status != Status.RUNNING
        return "discarded" if ended and self._history.is_discarded(write) else otherwise

    def _expand(self, key: _StoreRow) -> None:
        self._open_keys.add(key.name)
        if key.childCount():
            return
        accesses = self._history.accesses[key.name]
        for access in accesses[:_MAX_ROWS]:
            if access.removed:
                key.addChild(_StoreRow(["removed", "", "", self._writer(access)], key.name, access))
            elif access.kind == Kind.STORE_WRITE:
                key.addChild(self._value_row("written", key.name, access, self._uncommitted(access, "")))
            else:
                row = _StoreRow(
                    ["read", "" if access.found else "not found", "", self._cell(access.cell)],
                    key.name,
                    access,
                )
                self._dim(row)
                key.addChild(row)
        if len(accesses) > _MAX_ROWS:
            key.addChild(_StoreRow(["", f"…and {len(accesses) - _MAX_ROWS:,} more in the timeline"], key.name, None))

    def _picked(self, row: _StoreRow | None) -> None:
        if row:
            self._current = row.name
            self.invalidate()

    def _jump(self, row: _StoreRow) -> None:
        if row.parent() and row.entry:
            self.selection.select(row.entry.id)

    async def _show_value(self) -> None:
        row = self.keys.currentItem()
        if not isinstance(row, _StoreRow):
            return
        write = row.entry
        if write and write.kind == Kind.STORE_READ:
            held = self._history.as_of(write).get(row.name)
            write = held.write if held else None
        if write and write.removed:
            write = None
        self.selection.select_key(StoreKey(row.name, write))
        if write and write.body:
            await self.value.show_payload(one_line(row.name), write.body, json_content)
        else:
            why = f"{_UNKNOWN}\n{write.doubt or ''}" if write else "No value at this point."
            self.value.show_nothing(one_line(row.name), why)

    def _writer(self, write: Entry) -> str:
        """A fork is given its store before its first cell, and after that only the user writes from outside."""
        if write.cell:
            return self._cell(write.cell)
        first = next(iter(self._history.cells.values()), None)
        seeded = self.selection.session and self.selection.session.parent and not (first and first.at < write.at)
        return "the start" if seeded else "the user"

    def _cell(self, cell: int | None) -> str:
        return f"cell {self.selection.cell_numbers.get(cell or 0, '')}"

    def _dim(self, row: _StoreRow) -> None:
        for place in range(self.keys.columnCount()):
            row.setForeground(place, self.context.theme.color("muted"))
