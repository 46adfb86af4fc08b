"""Matches all that a probe run printed, and how it ended, against the recording."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TypeAlias

from inspector.debugger.answers import comparable
from inspector.debugger.playback import Played, joined_outputs
from inspector.debugger.recovery.markers import Markers
from inspector.debugger.recovery.template import Filling, Hole, HoleForm, Piece, can_be_empty, match
from inspector.debugger.verdicts import is_same_error
from inspector.timeline.events import OutputAdded
from inspector.timeline.labels import without_stack
from inspector.timeline.recording import RecordedCell
from inspector.timeline.truncation import MARKER

_CUT_NOTICE = re.compile(r"(?:Warning: truncated output [^\n]*\n)?Total output lines: \d+\n\n")
_BROKEN_ESCAPE = re.compile(rf'(?:\\{{1,4}}(?:u[0-9a-f]{{0,3}})?)?({MARKER.pattern})(?:\\{{0,4}}")?')
_MOST_ALIGNMENTS = 64
_MOST_EMPTY = 32

_Steps: TypeAlias = dict[int, list[tuple[int, list[Filling]]]]
"""For each count of texts that the templates so far can stand for: the count before the last one, and its fillings."""


class Undecidable(Exception):
    """There are too many ways in which the output could have come about."""


class OutputMatch(NamedTuple):
    """How far a run's output fits the recording."""

    outputs: int  # so many of its first outputs do
    readings: list[list[Filling]]  # each way in which all of it does


class RecordedOutput:
    """What the model received from a cell, through `exec` and all its waits."""

    def __init__(self, cell: RecordedCell) -> None:
        self.is_cut = any(answer.truncated for answer in cell.answers)
        self.texts = [comparable(item) for item in cell.received if item.value]
        if self.is_cut:  # truncation joins the items
            self.texts = [_as_cut("\n".join(self.texts))]
        self._cell = cell
        self._joined_outputs = joined_outputs(cell)
        self._status = cell.entry.status
        self._error = cell.error

    def match(self, played: Played, markers: Markers) -> OutputMatch:
        outputs = outputs_of(played)
        if self.is_cut:
            found = OutputMatch(len(outputs), self._match_cut(markers.template("\n".join(outputs))))
        else:
            templates = [markers.template(output) for output in outputs]
            joined = self._joined_outputs
            found = self._match_items([*map(_with_open_end, templates[:joined]), *templates[joined:]])
        ending = self._match_ending(played, markers) if found.readings else None
        if ending is None:
            return OutputMatch(found.outputs, [])
        return OutputMatch(found.outputs, [reading + ending for reading in found.readings])

    def is_cut_of(self, played: Played) -> bool:
        """Whether a run on what survived the cut prints that again."""
        return played.ending is not None and _as_cut("\n".join(outputs_of(played))) == self.texts[0]

    def _match_cut(self, pieces: list[Piece]) -> list[list[Filling]]:
        """The cut may have taken a separator with it. That shows only where every text ends at its quote."""
        texts = [piece for piece in pieces if isinstance(piece, Hole) and piece.form == HoleForm.TEXT]
        if len(texts) > 1 and not all(hole.escapes for hole in texts):
            return []
        fillings = match(pieces, self.texts[0])
        if fillings is None:
            return []
        if self._cell.from_pi:  # it may have added line breaks
            return [[_as_part(one) if one.hole.form == HoleForm.TEXT else one for one in fillings]]
        return [[_as_part(filling) if MARKER.search(str(filling.value)) else filling for filling in fillings]]

    def _match_items(self, templates: list[list[Piece]]) -> OutputMatch:
        """Codex drops an empty item, so a template may stand for none."""
        steps: list[_Steps] = [{0: []}]
        for pieces in templates:
            reached: _Steps = {}
            for taken in steps[-1]:
                fillings = match(pieces, self.texts[taken]) if taken < len(self.texts) else None
                if fillings is not None:
                    reached.setdefault(taken + 1, []).append((taken, fillings))
                if can_be_empty(pieces):
                    reached.setdefault(taken, []).append((taken, match(pieces, "") or []))
            if not reached:
                return OutputMatch(len(steps) - 1, [])
            if len(reached) > _MOST_EMPTY:
                reached = _near_the_end(reached, len(self.texts) - (len(templates) - len(steps)))
            steps.append(reached)
        readings = list(islice(_paths(steps, len(self.texts)), _MOST_ALIGNMENTS + 1))
        if len(readings) > _MOST_ALIGNMENTS:
            raise Undecidable
        return OutputMatch(len(templates), readings)

    def _match_ending(self, played: Played, markers: Markers) -> list[Filling] | None:
        if not played.ending or played.ending.status != self._status or played.unmade:
            return None
        if played.ending.error is None or self._error is None:
            return []
        ours = played.ending.error
        if self._cell.from_pi:
            if is_same_error(self._cell, ours, self._error):
                return []
        elif (without_stack(ours) == ours) != (without_stack(self._error) == self._error):
            return None  # a tool rejects with a plain text, and only the script's own errors have a stack
        fillings = match(markers.template(without_stack(ours)), without_stack(self._error))
        if fillings and without_stack(ours) != ours:  # the stack may begin within a text
            return [_as_part(one) if one.hole.form == HoleForm.TEXT else one for one in fillings]
        return fillings


def outputs_of(played: Played) -> list[str]:
    return [comparable(event.item) for event, _ in played.events if isinstance(event, OutputAdded)]


def _as_cut(text: str) -> str:
    """Without the notice, and without half an escape on either side of a cut."""
    notice = _CUT_NOTICE.match(text)
    return _BROKEN_ESCAPE.sub(r"\1", text[notice.end() if notice else 0 :])


def _with_open_end(pieces: list[Piece]) -> list[Piece]:
    """A text at the end of this output may have lost a line break."""
    last = pieces[-1] if pieces else None
    if isinstance(last, Hole) and last.form == HoleForm.TEXT:
        return [*pieces[:-1], last._replace(is_whole=False)]
    return pieces


def _as_part(filling: Filling) -> Filling:
    return filling._replace(hole=filling.hole._replace(is_whole=False))


def _near_the_end(reached: _Steps, least: int) -> _Steps:
    """Keeps the work linear. With fewer than `least` texts taken, the remaining templates are too few."""
    kept = {taken: steps for taken, steps in reached.items() if taken >= least}
    if not kept or len(kept) > _MOST_EMPTY:
        raise Undecidable
    return kept


def _paths(steps: list[_Steps], taken: int) -> Iterator[list[Filling]]:
    """Each way back from the last template and the last text to the first."""
    pending: list[tuple[int, int, list[Filling]]] = [(len(steps) - 1, taken, [])]
    while pending:
        count, taken, later = pending.pop()
        if count == 0 and taken == 0:
            yield later
        for before, fillings in steps[count].get(taken, []):
            pending.append((count - 1, before, fillings + later))
