"""Telemetry rounds a command's wall time to four places. A script that uses it may then replay a little otherwise."""

import re

from inspector.debugger.playback import Played
from inspector.timeline.events import CallEnded, StoreWritten
from inspector.timeline.recording import RecordedCell

ROUNDED = "It used a command's wall time, which Codex's telemetry rounds."
MAY_EXPLAIN = "Codex's telemetry rounds a command's wall time, which may explain that."

_FIELD = "wall_time_seconds"
_ROUNDED_RESULT = re.compile(r'\{"chunk_id":"\w+","wall_time_seconds":\d+\.\d{1,4},')


def got_rounded_time(cell: RecordedCell, played: Played) -> bool:
    results = (event.result or "" for event, _ in played.events if isinstance(event, CallEnded))
    return cell.from_rollout and any(map(_ROUNDED_RESULT.match, results))


def may_store_rounded_time(cell: RecordedCell, played: Played) -> bool:
    stored = [event.value or "" for event, _ in played.events if isinstance(event, StoreWritten)]
    return bool(stored) and any(_FIELD in text for text in (cell.source, *stored)) and got_rounded_time(cell, played)
