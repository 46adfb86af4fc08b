"""Keeps what the user allows for good in the configuration file: flows for the guard, and hosts for the sandbox."""

import tempfile
from pathlib import Path

from inspector.config.codex import check_own
from inspector.config.editing import Edit, Values, edited, put
from inspector.config.mcp.server_json import is_json
from inspector.config.settings import read_configuration
from inspector.errors import InspectorError


def add_to_guard_list(path: Path, key: str, items: list[str]) -> None:
    """Adds to a list under [inspector.guard] in a file."""

    def add(values: Values) -> None:
        listed = values.get("inspector", {}).get("guard", {}).get(key, [])
        put(values, "inspector", "guard", key, value=list(dict.fromkeys([*listed, *items])))

    _edit_file(path, add)


def allow_host(path: Path, host: str) -> None:
    """Adds to the network allow-list in a file."""

    def add(values: Values) -> None:
        features = values.setdefault("features", {})
        if not isinstance(features.get("network_proxy"), dict):
            features["network_proxy"] = {}
        put(features, "network_proxy", "enabled", value=True)
        put(features, "network_proxy", "domains", host, value="allow")

    _edit_file(path, add)


def _edit_file(path: Path, edit: Edit) -> None:
    """It is written whole or not at all."""
    check_own(path)
    text = read_configuration(path) if path.exists() else ""
    if is_json(text, path):
        raise InspectorError(f"{path} is JSON, which holds only servers. Use a config.toml to keep this.")
    text = edited(text, path, edit)
    real = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=real.parent) as folder:
            draft = Path(folder, real.name)
            draft.write_bytes(text.encode(errors="replace"))
            draft.chmod(real.stat().st_mode if real.exists() else 0o600)
            draft.replace(real)
    except OSError as error:
        raise InspectorError(f"{path} could not be written: {error.strerror}.") from None
