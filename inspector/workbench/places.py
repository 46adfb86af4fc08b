"""Where a live run happens: its configuration and its directory."""

from pathlib import Path

from inspector.errors import InspectorError
from inspector.timeline.records import Session


def working_directory() -> str:
    try:
        return str(Path.cwd())
    except OSError:
        raise InspectorError("The current directory no longer exists. Start the inspector in another.") from None


def place_for_live_run(session: Session) -> tuple[str | None, str]:
    """The configuration and directory for running a session's cell live. A file never chooses either."""
    if session.takes_scripts and session.cwd and Path(session.cwd).is_dir():
        return session.config, session.cwd
    return session.config, working_directory()
