"""The end of a cell whose log has its whole output, and no header or budget."""

from collections.abc import Iterator

from inspector.importers.json_lines import items_text
from inspector.timeline.answers import ERROR_PREFIX
from inspector.timeline.events import Answered, CellEnded, Event, OutputAdded
from inspector.timeline.values import Item, Status, items_size


def closing_events(ending: CellEnded, texts: list[str]) -> Iterator[Event]:
    cell, items = ending.cell, [Item("text", text) for text in texts if text]
    for index, item in enumerate(items, 1):
        yield OutputAdded(cell, index, "text", item.value)
    if ending.status == Status.FAILED and ending.error is not None:
        items.append(Item("text", ERROR_PREFIX + ending.error))
    yield Answered(cell, cell, "exec", ending.status, "", items_text(items), items_size(items))
    yield ending
