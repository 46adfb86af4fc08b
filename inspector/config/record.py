"""The settings under [inspector.record]: which projects are left out, and how long recordings are kept."""

import os
from dataclasses import dataclass
from pathlib import Path

from inspector.config.settings import load_table

LONGEST_DAYS = 36_500


@dataclass(frozen=True, slots=True)
class RecordSettings:
    """What the receiver of Codex's telemetry keeps."""

    exclude: tuple[str, ...] = ()  # folders, as the user wrote them
    keep_days: int | None = None  # None keeps recordings until the user deletes them

    def leaves_out(self, cwd: str | None) -> bool:
        """A thread whose folder is unknown could be in any of them."""
        if cwd is None:
            return bool(self.exclude)
        return any(_real(cwd).is_relative_to(_real(folder)) for folder in self.exclude)


def load_record_settings(home: Path) -> RecordSettings:
    """From the config.toml in the inspector's home, whatever else is wrong in it."""
    path = home / "config.toml"
    if not path.exists():
        return RecordSettings()
    table = load_table(path).table("inspector").table("record")
    for key in table.values:
        if key not in ("exclude", "keep_days"):  # a misspelt `exclude` must not let its projects in
            raise table.error(key, "is unknown. The keys here are exclude and keep_days")
    exclude = table.texts("exclude") or ()
    if not all(_is_absolute(folder) for folder in exclude):
        raise table.error("exclude", 'must list whole paths of folders, such as ["~/work/client"]')
    keep_days = table.values.get("keep_days")
    if keep_days is not None and (type(keep_days) is not int or not 1 <= keep_days <= LONGEST_DAYS):
        raise table.error(
            "keep_days", f"must be a whole number from 1 to {LONGEST_DAYS}; leave it out to keep recordings"
        )
    return RecordSettings(exclude, keep_days)


def _is_absolute(folder: str) -> bool:
    return "\0" not in folder and Path(os.path.expanduser(folder)).is_absolute()  # noqa: PTH111 (`Path` may raise)


def _real(folder: str) -> Path:
    return Path(os.path.realpath(Path(folder).expanduser()))
