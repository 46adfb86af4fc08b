"""The Python interface: one method for each command, which gives what the command's `--json` prints."""

from inspector.api import types
from inspector.api.inspector import Inspector
from inspector.errors import InspectorError

__all__ = ["Inspector", "InspectorError", "types"]
