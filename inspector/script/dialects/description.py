"""What is said about each dialect, wherever one is chosen or shown."""

import re
from typing import NamedTuple

from inspector.errors import InspectorError
from inspector.timeline.records import Entry
from inspector.timeline.values import Dialect


class Description(NamedTuple):
    title: str
    summary: str
    language: str  # as pygments names it
    suffix: str
    obstacle: str | None = None  # why its cells cannot run


_DESCRIPTIONS = {
    Dialect.CODEX: Description("Codex", "A module that calls tools.name() and text()", "javascript", ".js"),
    Dialect.CLOUDFLARE: Description(
        "Cloudflare", "An async function that calls codemode.name() and returns its result", "javascript", ".js"
    ),
    Dialect.ANTHROPIC: Description(
        "Anthropic", "TypeScript that imports tools from ./servers/ and logs to the console", "typescript", ".ts"
    ),
    Dialect.PI: Description("pi", "A function's body that calls tools.name() and text()", "javascript", ".js"),
    Dialect.PYTHON: Description(
        "Python",
        "Anthropic's programmatic tool calling",
        "python",
        ".py",
        "Python cells cannot be re-run here: the inspector's runtime is JavaScript.",
    ),
}
RUNNABLE = [dialect for dialect, description in _DESCRIPTIONS.items() if not description.obstacle]


def describe(dialect: Dialect) -> Description:
    return _DESCRIPTIONS[dialect]


def require_runnable(dialect: Dialect) -> None:
    if obstacle := describe(dialect).obstacle:
        raise InspectorError(obstacle)


def can_run(cell: Entry | None) -> bool:
    return cell is not None and cell.dialect in RUNNABLE


def likely_dialect(name: str, source: str) -> Dialect:
    """Of a file that is opened. The user can choose another."""
    if name.lower().endswith((".ts", ".mts")) or re.search(r"""\bfrom\s*["']\./servers/""", source):
        return Dialect.ANTHROPIC
    return Dialect.CLOUDFLARE if re.search(r"\bcodemode\.\w+\(", source) else Dialect.CODEX
