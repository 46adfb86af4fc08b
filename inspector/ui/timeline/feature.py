"""The timeline's actions: going from turn to turn and from failure to failure, and folding turns."""

from collections.abc import Callable, Iterable
from functools import partial

from inspector.database.reader import TopRow
from inspector.timeline.records import Kind
from inspector.timeline.values import Notice, Status
from inspector.ui.context import WindowContext
from inspector.ui.shell.actions import VIEW, ActionSpec
from inspector.ui.shell.slots import WindowSlots
from inspector.ui.timeline.decisions import DecisionBadges
from inspector.ui.timeline.grouping import Grouping

_NEXT = 1
_PREVIOUS = -1


def turn_starts(grouping: Grouping) -> Iterable[int]:
    return grouping.turns


def failures(grouping: Grouping) -> Iterable[int]:
    """The top-level entries that failed or look so. A command counts once, however many of its polls tell of it."""
    failed = {top for top, commands in grouping.commands.items() if any(command.has_failed for command in commands)}
    others = (row.id for row in grouping.outline if _has_failed(row))
    return failed | {top for top in others if grouping.head_of.get(top) not in failed}


def _has_failed(row: TopRow) -> bool:
    if row.kind == Kind.NOTICE:
        return row.name == Notice.ERROR
    if row.kind in (Kind.CELL, Kind.CALL):
        return bool(row.status in (Status.FAILED, Status.REJECTED) or row.failure or row.failed_calls)
    return row.kind == Kind.PROBLEM


class TimelineFeature:
    def __init__(self, context: WindowContext, slots: WindowSlots) -> None:
        self._selection = context.selection
        self._view = slots.session
        self._timeline = slots.session.timeline
        self._status = slots.window.statusBar()
        self._decisions = DecisionBadges(context)
        slots.session.filter.overdue.connect(self._timeline.await_matches)
        context.digest.changed.connect(slots.actions.enable)
        turn = partial(self._go, turn_starts, "turn")
        failure = partial(self._go, failures, "failure")
        has_turns = self._has_turns
        has_rows = self._has_rows
        slots.actions.add(
            VIEW,
            ActionSpec("next_turn", "Next turn", partial(turn, _NEXT), "Ctrl+Down", when=has_turns),
            ActionSpec("previous_turn", "Previous turn", partial(turn, _PREVIOUS), "Ctrl+Up", when=has_turns),
            ActionSpec("next_failure", "Next failure", partial(failure, _NEXT), "F4", when=has_rows),
            ActionSpec("previous_failure", "Previous failure", partial(failure, _PREVIOUS), "Shift+F4", when=has_rows),
            ActionSpec(
                "unfold_turns", "Unfold all turns", partial(self._timeline.set_turns_open, True), when=has_turns
            ),
        )

    def _has_rows(self) -> bool:
        return bool(self._selection.outline)

    def _has_turns(self) -> bool:
        """The timeline may not have heard of a new outline yet."""
        recorded = any(row.kind == Kind.TURN for row in self._selection.outline[:100])
        return recorded or bool(self._timeline.rows.layout.grouping.turns)

    def _go(self, stops_in: Callable[[Grouping], Iterable[int]], noun: str, step: int) -> None:
        """To the nearest stop that the filter, if any, shows."""
        layout = self._timeline.rows.layout
        grouping = layout.grouping
        places = {row.id: place for place, row in enumerate(grouping.outline)}
        entry = self._selection.entry
        top = (entry.cell or entry.id) if entry else 0
        if grouping.is_in_heading(top):
            top = grouping.turn_of[top]
        here = places.get(top, -1 if step == _NEXT else len(places))
        ahead = [stop for stop in stops_in(grouping) if (places.get(stop, here) - here) * step > 0]
        shown = [stop for stop in ahead if layout.row_of(stop) is not None]
        if not shown:
            self._status.showMessage(f"No {'later' if step == _NEXT else 'earlier'} {noun}", 3000)
            return
        stop = min(shown, key=lambda one: places[one] * step)
        self._view.show_timeline()
        self._selection.select(grouping.prompts.get(stop, stop))
        self._timeline.setFocus()
