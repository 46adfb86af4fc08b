"""Codex's rules for fitting output into a budget. The markers are part of its format."""

import re
from dataclasses import dataclass, field

from inspector.timeline.text import byte_size, to_bytes
from inspector.timeline.values import Item

DEFAULT_MAX_TOKENS = 10_000
BYTES_PER_TOKEN = 4

MARKER = re.compile(r"…\d+ tokens truncated…|\[omitted \d+ text items \.\.\.\]")


@dataclass(slots=True)
class Fitted:
    items: list[Item]
    removed: list[str] = field(default_factory=list)


def tokens(size: int) -> int:
    return -(-size // BYTES_PER_TOKEN)


def was_cut(items: list[Item], budget: int) -> bool:
    """Whether a budget cut these items. A marker alone does not say so: a tool's own output may hold one."""
    texts = [item.value for item in items if item.kind == "text"]
    return sum(tokens(byte_size(text)) for text in texts) >= budget - 2 and any(map(MARKER.search, texts))


def fit_output(items: list[Item], budget: int) -> Fitted:
    """Apply the budget of one `exec` or `wait`."""
    if any(item.kind != "text" for item in items):
        return fit_each(items, budget)
    texts = [item.value for item in items]
    first = next((index for index, text in enumerate(texts) if text), len(texts))
    joined = "\n".join(texts[first:])
    size = byte_size(joined)
    if size <= budget * BYTES_PER_TOKEN:
        return Fitted([item for item in items if item.value])
    lines = joined.count("\n") + (not joined.endswith("\n"))
    kept, removed = _cut_middle(joined, budget)
    notice = f"Warning: truncated output (original token count: {tokens(size)})\nTotal output lines: {lines}\n\n"
    return Fitted([Item("text", notice + kept)], [removed])


def fit_each(items: list[Item], budget: int) -> Fitted:
    """Spend a budget item by item. Media always stay."""
    fitted, omitted = Fitted([]), 0
    for item in items:
        if item.kind != "text":
            fitted.items.append(item)
        elif not item.value:
            continue
        elif (cost := tokens(byte_size(item.value))) <= budget:
            fitted.items.append(item)
            budget -= cost
        elif budget:
            kept, removed = _cut_middle(item.value, budget)
            fitted.items.append(Item("text", kept))
            fitted.removed.append(removed)
            budget = 0
        else:
            fitted.removed.append(item.value)
            omitted += 1
    if omitted:
        fitted.items.append(Item("text", f"[omitted {omitted} text items ...]"))
    return fitted


def _cut_middle(text: str, budget: int) -> tuple[str, str]:
    data = to_bytes(text)
    half = budget * BYTES_PER_TOKEN // 2
    head = data[:half].decode(errors="ignore")
    tail = data[len(data) - half :].decode(errors="ignore")
    marker = f"…{tokens(len(data) - 2 * half)} tokens truncated…"
    return head + marker + tail, text[len(head) : len(text) - len(tail)]
