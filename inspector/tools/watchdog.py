"""Makes sure that a process group ends with this process, even if this one is killed."""

import subprocess
import sys
from typing import TypeAlias

Watchdog: TypeAlias = subprocess.Popen[bytes]
# Waits for the end of a pipe that only we hold.
_SCRIPT = 'read _; [ "$1" = 0 ] || sleep "$1"; kill -s KILL -- "-$0"'


def watch_group(group: int, grace_seconds: float = 0) -> Watchdog | None:
    """Closing its stdin also sets it off. Windows has no groups, and gets none. Raises OSError."""
    if sys.platform == "win32":
        return None
    return subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, str(group), f"{grace_seconds:g}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={},
        start_new_session=True,
    )
