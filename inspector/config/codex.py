"""Codex's own config.toml, which only `inspector record` changes."""

from dataclasses import dataclass
from pathlib import Path

from inspector.config.editing import Values, server_tables
from inspector.config.locations import codex_home
from inspector.config.settings import parse_table, read_configuration
from inspector.errors import InspectorError


@dataclass(frozen=True, slots=True)
class CodexConfiguration:
    path: Path
    servers: dict[str, Values]
    code_mode: bool
    code_mode_only: bool


def codex_configuration() -> CodexConfiguration | None:
    path = codex_home() / "config.toml"
    if not path.exists():
        return None
    root = parse_table(read_configuration(path), path)
    features = root.table("features")
    only = features.switch("code_mode_only")
    return CodexConfiguration(path, server_tables(root), only or features.switch("code_mode"), only)


def check_own(path: Path) -> None:
    real = path.resolve()
    if real.parent == codex_home().resolve() or real == (codex_home() / "config.toml").resolve():
        raise InspectorError(f"{path} is Codex's own file, which the inspector never changes. Replace it by a copy.")
