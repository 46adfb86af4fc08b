"""The user's breakpoints and watches. They are kept in a file, and every owner is told of the breakpoints."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from PySide6.QtCore import QObject, Signal

from inspector.errors import InspectorError
from inspector.script.expressions import check_breakpoints
from inspector.timeline.breakpoints import Breakpoint, Breakpoints
from inspector.ui.context import WindowContext
from inspector.ui.widgets.dialogs import save_file
from inspector.workbench.control.debugging import SetBreakpoints


@dataclass(frozen=True, slots=True)
class _SavedBreakpoints:
    breakpoints: Breakpoints = Breakpoints(on_debugger=True)  # noqa: RUF009 - it is frozen
    watches: tuple[str, ...] = ()


class BreakpointStore(QObject):
    changed = Signal()
    watches_changed = Signal()

    def __init__(self, context: WindowContext, path: Path) -> None:
        super().__init__(context)
        self._context = context
        self._path = path
        self._kept = _SavedBreakpoints()
        context.start(self._begin())

    @property
    def breakpoints(self) -> Breakpoints:
        return self._kept.breakpoints

    @property
    def watches(self) -> tuple[str, ...]:
        return self._kept.watches

    def swap(self, old: Iterable[Breakpoint], new: Iterable[Breakpoint]) -> None:
        """The new take the place of the old in the list."""
        gone = set(old)
        added = list(new)
        check_breakpoints(Breakpoints(tuple(added)))

        def edit(kept: _SavedBreakpoints) -> _SavedBreakpoints:
            items = kept.breakpoints.items
            place = next((place for place, one in enumerate(items) if one in gone), len(items))
            merged = dict.fromkeys([*items[:place], *added, *(one for one in items[place:] if one not in gone)])
            return replace(kept, breakpoints=replace(kept.breakpoints, items=tuple(merged)))

        self._change(edit)

    def switch(self, on_debugger: bool, on_error: bool) -> None:
        self._change(lambda kept: replace(kept, breakpoints=Breakpoints(kept.breakpoints.items, on_debugger, on_error)))

    def watch(self, expression: str, wanted: bool = True) -> None:
        def edit(kept: _SavedBreakpoints) -> _SavedBreakpoints:
            return replace(kept, watches=(*(one for one in kept.watches if one != expression), *[expression] * wanted))

        self._change(edit)

    async def publish(self) -> None:
        await self._context.control.send(SetBreakpoints(self.breakpoints))

    async def _begin(self) -> None:
        self._take(self._read())
        await self.publish()

    def _read(self) -> _SavedBreakpoints:
        try:
            kept = (
                msgspec.json.decode(self._path.read_bytes(), type=_SavedBreakpoints)
                if self._path.exists()
                else _SavedBreakpoints()
            )
            check_breakpoints(kept.breakpoints)
        except (OSError, ValueError, InspectorError) as error:
            aside = self._path.replace(self._path.with_suffix(".unreadable"))
            self._context.failed.emit(f"The breakpoints could not be read ({error}). They are in {aside}.")
            return self._kept
        return kept

    def _change(self, edit: Callable[[_SavedBreakpoints], _SavedBreakpoints]) -> None:
        kept = edit(self._read())  # another window may have added its own
        self._take(kept)
        self._context.start(self.publish())
        save_file(self._path, msgspec.json.format(msgspec.json.encode(kept)), private=True)

    def _take(self, kept: _SavedBreakpoints) -> None:
        before = self._kept
        self._kept = kept
        if kept.breakpoints != before.breakpoints:
            self.changed.emit()
        if kept.watches != before.watches:
            self.watches_changed.emit()
