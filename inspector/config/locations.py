"""Where the user's data, our bundled files and our own helper programs are."""

import os
import sys
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent.parent
IN_BUNDLE = hasattr(sys, "frozen")
"""There `sys.executable` is the inspector itself, and no Python."""


def inspector_home() -> Path:
    """The folder of the database and config.toml."""
    named = os.environ.get("INSPECTOR_HOME")
    return Path(named).expanduser().absolute() if named else platformdirs.user_data_path("code-mode-inspector", False)


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()


def pi_sessions_folder() -> Path:
    agent = os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"
    return Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or f"{agent}/sessions").expanduser()


def resource(*parts: str) -> Path:
    """A file under resources/, which a wheel holds inside the package and a checkout beside it."""
    packaged = _PACKAGE / "resources"
    return (packaged if packaged.is_dir() else _PACKAGE.parent / "resources").joinpath(*parts)


def helper_command(module: str) -> list[str]:
    """The command that calls `main()` of one of our modules in a new process."""
    if IN_BUNDLE:
        return [sys.executable, "--helper", module]  # see packaging/bundle_main.py
    # -P keeps the working directory, which may hold anyone's files, off the import path.
    start = f"import sys; sys.path.append(sys.argv.pop(1)); from {module} import main; main()"
    return [sys.executable, "-P", "-c", start, str(_PACKAGE.parent)]
