"""Builds what the model would receive from a cell that ran on its recording."""

import re
from collections.abc import Iterator
from dataclasses import replace

from inspector.debugger.playback import Played
from inspector.runtime.media import checked_media
from inspector.script.pragma import MAX_SAFE_INTEGER
from inspector.timeline.answers import Answer, Budget, compose, header_for
from inspector.timeline.events import Answered, CellEnded, OutputAdded
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry
from inspector.timeline.values import Item, Status

_NEWER_NOTICE = re.compile(r"Warning: truncated output \(original token count: \d+\)\n")
_SEARCH_LIMIT = 2000


def repeat_answers(
    cell: RecordedCell, played: Played, error: str | None, exec_tokens: int | None = None
) -> Iterator[tuple[Entry, Answer, Answered]]:
    """Shares the output out among the recorded `exec` and waits, with their budgets.

    `exec_tokens` takes the place of the budget that the `exec` had.
    """
    unread = _outputs(played)
    for entry in cell.answers:
        recorded = cell.answer(entry)
        budget = _budget(entry, exec_tokens)
        if recorded.header is None:
            taken = 0
            answer = recorded
        elif recorded.status == Status.RUNNING:
            taken = _share(entry, recorded, unread, budget)
            answer = compose(recorded.status, recorded.header, unread[:taken], None, budget)
        else:
            taken = len(unread)
            answer = compose(recorded.status, recorded.header, unread, error, budget)
        unread = unread[taken:]
        yield entry, answer, answer.event(cell.entry.key, entry.key, entry.name, budget, taken)


def answers_as_changed(
    cell: RecordedCell, played: Played, ending: CellEnded, ended_at: int, exec_tokens: int | None
) -> Iterator[tuple[Answered, int]]:
    """For a run that went its own way: it yields as recorded while it is still running, and then answers once."""
    unread = _outputs(played)
    last: Entry | None = None
    for number, (entry, answer, answered) in enumerate(repeat_answers(cell, played, ending.error, exec_tokens)):
        was_running = entry.at <= played.ended_at or number < played.yields
        if answer.status != Status.RUNNING or not was_running:
            last = entry
            break
        unread = unread[answered.taken :]
        yield answered, entry.at

    key = cell.entry.key
    if last:
        call = last.key
        tool = last.name
        budget = _budget(last, exec_tokens)
    elif cell.answers:  # the model never came back for the rest
        call = f"{key}/last"
        tool = "wait"
        budget = replace(_budget(cell.answers[-1], None), max_tokens=Budget().max_tokens)
    else:
        call = key
        tool = "exec"
        budget = Budget() if exec_tokens is None else Budget(exec_tokens)
    header = header_for(ending.status, "", (ended_at - cell.entry.at) / 1e6)
    answer = compose(ending.status, header, unread, ending.error, budget)
    yield answer.event(key, call, tool, budget, len(unread)), ended_at


def comparable(item: Item) -> str:
    """An output's value, with media labelled by their true type. A source records them before or after that."""
    return item.value if item.kind == "text" else checked_media(item).value


def alike(ours: list[Item], theirs: list[Item]) -> bool:
    """Equal, but for what Codex 0.139.0 did to the same output: it kept empty items, and had a shorter notice."""

    def essence(items: list[Item]) -> list[str]:
        return [_NEWER_NOTICE.sub("", comparable(item), 1) for item in items if item.value]

    return essence(ours) == essence(theirs)


def is_recorded_joined(cell: RecordedCell, played: Played) -> bool:
    """Whether a log has as one text what the script printed as several, as an OpenAI program's result does."""
    texts = [item.value for item in _outputs(played)]
    if len(texts) < 2 or cell.ran_here or any(answer.header for answer in cell.answers):
        return False
    return [item.value for item in cell.received] in (["\n".join(texts)], ["".join(texts)])


def recorded_output(cell: RecordedCell, entry: Entry) -> str:
    """The `comparable` value of an output on record."""
    value = cell.text(entry.body) or ""
    if entry.name == "image":
        return comparable(Item("image", value))
    if entry.name == "audio":
        return comparable(Item("audio", value))
    return value


def _outputs(played: Played) -> list[Item]:
    return [event.item for event, _ in played.events if isinstance(event, OutputAdded)]


def _budget(entry: Entry, exec_tokens: int | None) -> Budget:
    max_tokens = entry.max_tokens
    if entry.name == "exec" and exec_tokens is not None:
        max_tokens = exec_tokens
    elif max_tokens is None:
        max_tokens = MAX_SAFE_INTEGER  # other vendors' logs hold the whole output
    if entry.conversation_tokens is not None:
        return Budget(max_tokens, entry.conversation_tokens)
    usual = Budget().conversation_tokens
    if entry.truncated:
        return Budget(max_tokens, usual)
    return Budget(max_tokens, max(usual, entry.size))  # a larger answer shows that the limit had been raised


def _share(entry: Entry, recorded: Answer, unread: list[Item], budget: Budget) -> int:
    """How many outputs went into an answer that was not the last."""
    if entry.taken is not None:
        return min(entry.taken, len(unread))
    if entry.truncated:
        for taken in range(1, min(len(unread), _SEARCH_LIMIT)):
            answer = compose(recorded.status, recorded.header or "", unread[:taken], None, budget)
            if alike(answer.items, recorded.items):
                return taken
        return len(unread)
    wanted = sum(bool(item.value) for item in recorded.items)
    places = [0, *(place for place, item in enumerate(unread, 1) if item.value)]
    return places[min(wanted, len(places) - 1)]
