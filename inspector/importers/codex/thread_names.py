"""The names that Codex shows for its threads. It appends each new one to `session_index.jsonl` in its home."""

from pathlib import Path

from inspector.importers.json_lines import read_records
from inspector.importers.lines import Lines
from inspector.timeline.text import well_formed

_INDEX = "session_index.jsonl"
_ROLLOUT_FOLDERS = ("sessions", "archived_sessions")


def index_for(rollout: Path) -> Path | None:
    """Where the index would be, if the rollout is in a Codex home."""
    parts = rollout.absolute().parts
    for place in reversed(range(len(parts) - 1)):
        if parts[place] in _ROLLOUT_FOLDERS:
            return Path(*parts[:place], _INDEX)
    return None


def read_names(index: Path) -> dict[str, str]:
    """The latest name of each thread. An index is optional, so one that is missing or damaged gives what it can."""
    names = {}
    try:
        for record in read_records(Lines(index, lambda warning: None)):
            match record:
                case {"id": str(thread), "thread_name": str(name)} if name.strip():
                    names[well_formed(thread)] = name
    except OSError:
        pass
    return names
