"""Moves the focus in reading order.

Qt's own order is that in which widgets were made, so it jumps about among panes that are made when first shown,
and it passes over the other controls of a pane that has a focus proxy.
"""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget


def move_focus(window: QWidget, forward: bool) -> bool:
    """For a window's `focusNextPrevChild`."""
    current = window.focusWidget()
    stops = [widget for widget in _in_reading_order(window, current) if widget is current or _takes_tab(widget)]
    if not stops:
        return False
    if not forward:
        stops.reverse()
    following = stops.index(current) + 1 if current in stops else 0
    window.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    reason = Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason
    stops[following % len(stops)].setFocus(reason)
    return True


def _in_reading_order(parent: QWidget, current: QWidget | None) -> Iterator[QWidget]:
    """`current` keeps its place though it has just been hidden, so that the focus goes to its neighbour."""
    children = parent.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    shown = [child for child in children if not child.isWindow() and (child.isVisible() or _holds(child, current))]
    for child in sorted(shown, key=lambda child: (_top_of_row(child, shown), child.x())):
        yield child
        yield from _in_reading_order(child, current)


def _holds(widget: QWidget, other: QWidget | None) -> bool:
    return other is not None and widget.isAncestorOf(other)


def _top_of_row(widget: QWidget, siblings: list[QWidget]) -> int:
    """Widgets in one row differ in height."""
    middle = widget.geometry().center().y()
    return min(one.y() for one in siblings if one is widget or one.y() <= middle <= one.geometry().bottom())


def _takes_tab(widget: QWidget) -> bool:
    has_room = not widget.size().isEmpty()
    wants_it = bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and not widget.focusProxy()
    return has_room and wants_it and widget.isEnabled() and widget.isVisible()
