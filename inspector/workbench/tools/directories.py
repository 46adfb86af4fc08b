"""Where a live run happens: its configuration and its directory."""

import os
from pathlib import Path

from inspector.errors import InspectorError
from inspector.timeline.records import Session
from inspector.timeline.text import well_formed


def working_directory(chosen: str | None = None) -> str:
    """The directory that the user has chosen, or else the one in which this process started."""
    if chosen and not Path(chosen).is_dir():
        raise InspectorError(f"The working directory {chosen} no longer exists. Choose another.")
    try:
        return chosen or str(Path.cwd())
    except OSError:
        raise InspectorError("The current directory no longer exists. Start the inspector in another.") from None


def place_for_live_run(session: Session, chosen: str | None = None) -> tuple[str | None, str]:
    """The configuration and directory for running a session's cell live. A file never chooses either."""
    if session.takes_scripts and session.cwd and Path(session.cwd).is_dir():
        return session.config, session.cwd
    return session.config, working_directory(chosen)


def usable_directory(path: Path) -> str:
    """The real path of a directory in which commands can start."""
    if str(path) != well_formed(str(path)):
        raise InspectorError(f"{path} cannot be used, because its name is not UTF-8.")
    try:
        (path / "..").stat()  # fails, as entering it would, for a file or without permission
        return os.path.realpath(path)
    except OSError as error:
        raise InspectorError(f"{path} cannot be the working directory: {error.strerror}.") from None
