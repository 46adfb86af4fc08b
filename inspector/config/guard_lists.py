"""Saves what the user has allowed for good."""

import tempfile
from pathlib import Path

from inspector.config.codex import check_own
from inspector.config.editing import Values, edited, put
from inspector.config.settings import read_configuration
from inspector.errors import InspectorError


def add_to_guard_list(path: Path, key: str, items: list[str]) -> None:
    """Adds to a list under [inspector.guard] in a file, which is written whole or not at all."""

    def add(values: Values) -> None:
        listed = values.get("inspector", {}).get("guard", {}).get(key, [])
        put(values, "inspector", "guard", key, value=list(dict.fromkeys([*listed, *items])))

    check_own(path)
    text = edited(read_configuration(path) if path.exists() else "", path, add)
    real = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=real.parent) as folder:
            draft = Path(folder, real.name)
            draft.write_bytes(text.encode(errors="replace"))
            draft.chmod(real.stat().st_mode if real.exists() else 0o600)
            draft.replace(real)
    except OSError as error:
        raise InspectorError(f"{path} could not be written: {error.strerror}.") from None
