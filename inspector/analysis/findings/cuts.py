"""Works out which limits cut an output, and by how much, from the notices and markers that Codex leaves in it.

Up to three limits cut in turn: the call's, the cell's and the conversation's. Each removes the middle, and with it
the marker of the cut before. The notice at the start, which gives the original size, survives.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from inspector.timeline.answers import Budget
from inspector.timeline.records import Entry
from inspector.timeline.text import byte_size
from inspector.timeline.truncation import DEFAULT_MAX_TOKENS, tokens

_MARKER = re.compile(r"…(\d{1,12}) tokens truncated…")
_NOTICE = re.compile(r"Warning: truncated output \(original token count: (\d{1,12})\)")
_OVERHEAD = 60  # tokens, at most, that a header, a notice and a marker add to what a limit keeps
_MOST_READ = 200  # notices or markers of one text


class Cut(NamedTuple):
    limit: int | None  # in tokens; none if it is not on record
    lost: int  # tokens; 0 if that is not known


class CallCut(NamedTuple):
    """A cut that a call's `max_output_tokens` made, before the script got the output."""

    call: Entry | None
    total: int  # tokens, before the cut
    cut: Cut


class AnswerCuts(NamedTuple):
    by_cell: Cut | None  # the budget of the `exec` or `wait`
    by_conversation: Cut | None


def result_cut(call: Entry, output: str) -> CallCut | None:
    """The cut in a command's recorded output."""
    notice = _NOTICE.match(output)
    lost = _own_marker(output, notice) if notice else None
    if not notice or not lost:
        return None
    total = int(notice[1])
    return CallCut(call, total, Cut(total - lost, lost))


def answer_cuts(answer: Entry, text: str) -> AnswerCuts:
    """The cuts that were made on the way from the script to the model."""
    budget = DEFAULT_MAX_TOKENS if answer.max_tokens is None else answer.max_tokens
    notice = _NOTICE.match(text)
    over_budget = int(notice[1]) - budget if notice else 0
    markers = [int(lost) for lost in _MARKER.findall(text)]
    cap = answer.conversation_tokens or Budget().conversation_tokens
    if over_budget > 0 and any(abs(lost - over_budget) <= 1 for lost in markers):
        return AnswerCuts(Cut(budget, over_budget), None)
    if not answer.truncated:
        return AnswerCuts(None, None)

    removed = tokens(answer.cut.size) if answer.cut else _outermost_marker(text)
    if cap > budget + _OVERHEAD:  # an answer with images is cut item by item, with no notice
        return AnswerCuts(Cut(budget, removed), None)
    # The cell's limit cut first if what the conversation's limit was given has just that size.
    second = removed - over_budget if answer.cut else removed
    if over_budget > 0 and abs(tokens(byte_size(text)) + second - budget) <= _OVERHEAD:
        return AnswerCuts(Cut(budget, over_budget), Cut(answer.conversation_tokens, second))
    return AnswerCuts(None, Cut(answer.conversation_tokens, removed))


def printed_cuts(text: str, outer: AnswerCuts, limits: Mapping[int, list[Entry]]) -> Iterator[CallCut]:
    """The cuts of calls whose output the script printed. `limits` has the calls by their `max_output_tokens`."""
    notices = list(_NOTICE.finditer(text))[:_MOST_READ]
    if outer.by_cell and notices and notices[0].start() == 0:
        notices.pop(0)
    of_answer = {cut.lost for cut in outer if cut}
    for notice in notices:
        total = int(notice[1])
        exceeded = [limit for limit in limits if limit < total]
        lost = _own_marker(text, notice, of_answer)
        if not lost and any(outer) and exceeded:  # its marker was cut out. The largest limit gives the least loss
            lost = total - max(exceeded)
        if lost:
            calls = limits.get(total - lost, [])
            yield CallCut(calls[0] if len(calls) == 1 else None, total, Cut(total - lost, lost))


def totals_in(text: str) -> set[int]:
    """The original sizes that the notices in a text give."""
    return set(map(int, _NOTICE.findall(text)))


def _own_marker(text: str, notice: re.Match[str], others: set[int] | None = None) -> int | None:
    """What the marker that belongs to a notice says. It stands in the middle of what was kept."""
    total = int(notice[1])
    misses: dict[int, float] = {}
    for _, marker in zip(range(_MOST_READ), _MARKER.finditer(text, notice.end()), strict=False):
        lost = int(marker[1])
        if lost < total and lost not in (others or ()):
            half = 2 * (total - lost)  # in bytes
            misses.setdefault(lost, abs((marker.start() - notice.end()) / half - 1))
    best = min(misses, key=misses.__getitem__, default=None)
    return best if best is not None and misses[best] < 3 else None


def _outermost_marker(text: str) -> int:
    """What the marker nearest to the middle says, since the last cut was made there."""
    nearest = min(_MARKER.finditer(text), key=lambda marker: abs(marker.start() - len(text) // 2), default=None)
    return int(nearest[1]) if nearest else 0
