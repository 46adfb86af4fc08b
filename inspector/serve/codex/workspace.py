"""What Codex's files say about the folder that it will work in: repository, trust, settings and threads."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inspector.config.locations import codex_home
from inspector.config.settings import parse_table, read_configuration

SYSTEM_FOLDER = Path("/etc/codex")
_THREAD_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SETTINGS_RECORD = re.compile(rb'"type": ?"(session_meta|turn_context)"')
_RECORD_HEAD_BYTES = 200  # a record's type comes before its payload


class Workspace:
    """A working folder, with the configuration files that Codex reads there."""

    def __init__(self, folder: Path) -> None:
        """Raises InspectorError if one of the files cannot be read."""
        self.folder = folder
        self._project_folders = _up_to_repository(folder)
        self._user_settings = _read_settings(codex_home() / "config.toml")
        self.settings = self._merge_settings()

    @property
    def in_repository(self) -> bool:
        git = self._project_folders[-1] / ".git"
        return git.is_file() or (git / "HEAD").is_file()

    @property
    def is_trusted(self) -> bool:
        """True only if Codex is sure to trust it: the user trusts the folder itself, or its repository."""
        if self.is_listed_as_trusted:
            return True
        *below, root = self._project_folders
        if "project_root_markers" in self.settings or not (root / ".git" / "HEAD").is_file():
            return False
        return self._trust_level(root) == "trusted" and not any(map(self._trust_level, below))

    @property
    def is_listed_as_trusted(self) -> bool:
        return self._trust_level(self.folder) == "trusted"

    def _trust_level(self, folder: Path) -> str | None:
        match self._user_settings.get("projects"):
            case dict(projects) if isinstance(projects.get(str(folder)), dict):
                level: str | None = projects[str(folder)].get("trust_level")
                return level
        return None

    def _merge_settings(self) -> dict[str, Any]:
        """The top-level keys of all the files, with Codex's order of precedence."""
        settings = _read_settings(SYSTEM_FOLDER / "config.toml") | self._user_settings
        for folder in reversed(self._project_folders):
            settings |= _read_settings(folder / ".codex" / "config.toml")
        for name in ("managed_config.toml", "requirements.toml"):
            settings |= _read_settings(SYSTEM_FOLDER / name)
        return settings


@dataclass(frozen=True, slots=True)
class SavedThread:
    """Where a thread last ran, and with which model."""

    folder: Path
    settings: dict[str, Any]  # under the names that config.toml gives them


def find_thread(thread_id: str) -> SavedThread | None:
    """None for a thread's name, and for a thread without a readable rollout."""
    if not _THREAD_ID.fullmatch(thread_id):
        return None
    rollouts = list(codex_home().glob(f"sessions/*/*/*/rollout-*{thread_id}*.jsonl"))
    if len(rollouts) != 1:
        return None
    try:
        return _read_thread(rollouts[0])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _read_thread(rollout: Path) -> SavedThread:
    latest = {}
    with rollout.open("rb") as lines:
        for line in lines:
            found = _SETTINGS_RECORD.search(line, 0, _RECORD_HEAD_BYTES)
            if found:
                latest[found[1]] = line
    thread = json.loads(latest[b"session_meta"])["payload"]
    turn = json.loads(latest[b"turn_context"])["payload"]
    settings = {
        "model_provider": thread["model_provider"],
        "model": turn["model"],
        "model_reasoning_effort": turn.get("effort"),
    }
    return SavedThread(Path(turn["cwd"]), settings)


def _up_to_repository(folder: Path) -> list[Path]:
    """The folder and its parents, up to the root of its repository. Outside a repository, the folder alone."""
    folders = [folder, *folder.parents]
    for count, candidate in enumerate(folders, 1):
        if (candidate / ".git").exists():
            return folders[:count]
    return [folder]


def _read_settings(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    return parse_table(read_configuration(path), path).values
