"""The WHEN of `--since`: a date, or a number of days."""

import re
from datetime import datetime

from inspector.errors import InspectorError
from inspector.timeline.events import now

_DAYS = re.compile(r"(\d{1,5})d", re.IGNORECASE)
_DAY = 86_400_000_000  # microseconds


def parse_when(when: str) -> int:
    """In microseconds since the epoch. A date or time without a zone is in the user's."""
    days = _DAYS.fullmatch(when.strip())
    if days:
        return now() - int(days[1]) * _DAY
    try:
        return round(datetime.fromisoformat(when.strip()).timestamp() * 1e6)
    except (ValueError, OverflowError, OSError):
        raise InspectorError(f'"{when}" is neither a date, such as 2026-07-14, nor days, such as 7d.') from None
