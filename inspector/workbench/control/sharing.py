"""The command that exports a session."""

from dataclasses import dataclass
from enum import StrEnum

from inspector.timeline.text import count, format_size
from inspector.workbench.control.command import Command


class ExportFormat(StrEnum):
    """Each is also its file's suffix."""

    INSPECTOR = "inspector"
    HTML = "html"


@dataclass(frozen=True)
class Exported:
    """The file that an export wrote."""

    path: str
    size: int
    secrets: int | None  # how many different ones were masked, if they were looked for

    @property
    def summary(self) -> str:
        masking = (
            f"{count(self.secrets, 'secret')} masked" if self.secrets else "0 secrets masked, as none was recognised"
        )
        return f"Wrote {self.path} ({format_size(self.size)}): {'not masked' if self.secrets is None else masking}."


@dataclass(frozen=True)
class Export(Command[Exported]):
    """The file appears whole or not at all."""

    session: str
    path: str
    format: ExportFormat
    mask: bool = True
    apart: bool = False  # in another process, so that a window does not stall
