"""Whether a command's output reads as a failure."""

import re

_SIGNS = re.compile(
    r"^(?:error(?:\[E\d+\])?: |fatal: |FAIL\b|test result: FAILED|\S{1,40}: .{0,80}command not found)",
    re.MULTILINE,
)
_TAIL = 4000  # characters


def looks_failed(cmd: str | None, output: str) -> bool:
    return bool(_SIGNS.search(output[-_TAIL:]))
