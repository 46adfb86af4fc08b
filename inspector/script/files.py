"""Script files."""

from pathlib import Path

from inspector.errors import InspectorError

SCRIPT_SUFFIXES = (".js", ".mjs")
MAX_SOURCE_BYTES = 4 * 1024 * 1024


def read_script(name: str) -> str:
    """The text of a file, or of stdin for `-`, with its line ends as they are."""
    try:
        # Stdin stays open: whether it is a terminal decides later who answers approvals.
        with open(0, "rb", closefd=False) if name == "-" else Path(name).open("rb") as file:
            data = file.read(MAX_SOURCE_BYTES + 1)
        if len(data) > MAX_SOURCE_BYTES:
            raise InspectorError(f"{name} is over the limit of {MAX_SOURCE_BYTES >> 20} MiB for a script.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InspectorError(f"{name}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise InspectorError(f"{name} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
