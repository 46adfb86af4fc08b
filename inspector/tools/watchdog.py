"""Makes sure that a process group ends with this process, even if this one is killed."""

import subprocess
import sys
from typing import TypeAlias

if sys.platform == "win32":
    from inspector.tools.windows_job import Job as Watchdog
else:
    Watchdog: TypeAlias = subprocess.Popen[bytes]
# Waits for the end of a pipe that only we hold.
_SCRIPT = 'read _; [ "$1" = 0 ] || sleep "$1"; kill -s KILL -- "-$0"'


def watch_group(group: int, grace_seconds: float = 0) -> Watchdog:
    """Closing its stdin also sets it off. On Windows the group is a process with all that it starts. Raises OSError."""
    if sys.platform == "win32":
        return Watchdog(group)
    return subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, str(group), f"{grace_seconds:g}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={},
        start_new_session=True,
    )
