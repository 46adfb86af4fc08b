"""Codex's rules for fitting output into a budget. The markers are part of its format."""

import base64
import io
import math
import re
import wave
from dataclasses import dataclass, field

from inspector.timeline.text import byte_size, to_bytes
from inspector.timeline.values import Item

DEFAULT_MAX_TOKENS = 10_000
BYTES_PER_TOKEN = 4
AUDIO_TOKENS_PER_SECOND = 10

MARKER = re.compile(r"…\d+ tokens truncated…|\[omitted \d+ (?:text|audio) items \.\.\.\]")
_NOTICE = re.compile(r"Warning: truncated output \(original token count: (\d{1,12})\)")
_LEAST_AFTER_MASKING = 0.8  # of its budget. A shorter text is a part of a command's output, which that budget cut too
_OMISSION = re.compile(r"\n\.\.\. \d+ bytes omitted \.\.\.\n")
_SHORTEST_WITH_OMISSION = 1 << 17  # in a shorter output, such a line is the command's own

# Codex finds media unusable only after a call's budget is spent, so to that budget these notices are still media.
UNUSABLE_IMAGE = Item("text", "[image omitted: it is no base64 PNG, JPEG, GIF or WebP]")
UNUSABLE_AUDIO = Item("text", "[audio omitted: it is no base64 WAV, MP3, M4A, WebM or Ogg]")
_LATE_NOTICES = (UNUSABLE_IMAGE, UNUSABLE_AUDIO)


@dataclass(slots=True)
class Fitted:
    items: list[Item]
    removed: list[str] = field(default_factory=list)


def tokens(size: int) -> int:
    return -(-size // BYTES_PER_TOKEN)


def wav_seconds(url: str) -> float | None:
    """How long the clip in a data: URL plays, if it is a WAV."""
    try:
        with wave.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) as clip:
            return float(clip.getnframes() / clip.getframerate())
    except (wave.Error, EOFError, ValueError, ZeroDivisionError, RuntimeError):  # the last for a chunk's wrong size
        return None


def _cost(item: Item) -> int:
    if item.kind == "image":
        return 0
    if item.kind == "audio" and (seconds := wav_seconds(item.value)) is not None:
        return math.ceil(seconds * AUDIO_TOKENS_PER_SECOND)
    return tokens(byte_size(item.value))


def was_cut(items: list[Item], budget: int) -> bool:
    """Whether a budget cut these items. A marker alone does not say so: a tool's own output may hold one."""
    texts = [item.value for item in items if item.kind == "text"]
    cost = sum(map(_cost, items))
    if cost >= budget - 2:
        return any(map(MARKER.search, texts))
    # Masking a file shortens its texts, but leaves the figures of a cut as they were.
    return cost >= budget * _LEAST_AFTER_MASKING and any(_names_budget(text, budget) for text in texts)


def _names_budget(text: str, budget: int) -> bool:
    """Whether its notice and a marker differ by just that budget."""
    notice = _NOTICE.match(text)
    return notice is not None and f"…{int(notice[1]) - budget} tokens truncated…" in text


def fit_output(items: list[Item], budget: int) -> Fitted:
    """Apply the budget of one `exec` or `wait`."""
    if any(item.kind != "text" or item in _LATE_NOTICES for item in items):
        return fit_each(items, budget, free=_LATE_NOTICES)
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


def fit_each(items: list[Item], budget: int, free: tuple[Item, ...] = ()) -> Fitted:
    """Spend a budget item by item. Images always stay, and a clip stays or goes whole."""
    fitted = Fitted([])
    omitted = {"text": 0, "audio": 0}
    for item in items:
        if not item.value:
            continue
        if (cost := 0 if item in free else _cost(item)) <= budget:
            fitted.items.append(item)
            budget -= cost
        elif budget and item.kind == "text":
            kept, removed = _cut_middle(item.value, budget)
            fitted.items.append(Item("text", kept))
            fitted.removed.append(removed)
            budget = 0
        else:
            fitted.removed.append(item.value if item.kind == "text" else "[an audio clip]")
            omitted[item.kind] += 1
    fitted.items += [Item("text", f"[omitted {count} {kind} items ...]") for kind, count in omitted.items() if count]
    return fitted


def fit_command_output(text: str, original_tokens: int, budget: int) -> str:
    """Apply a command's `max_output_tokens` to its output, which may already lack its middle."""
    if byte_size(text) <= budget * BYTES_PER_TOKEN:
        return text
    omission = _OMISSION.search(text) if len(text) > _SHORTEST_WITH_OMISSION else None
    if not omission:
        return fit_output([Item("text", text)], budget).items[0].value
    kept = fit_each([Item("text", text)], budget).items[0].value if budget else ""
    note = "" if omission[0] in kept else omission[0].rstrip("\n")
    return f"Warning: truncated output (original token count: {original_tokens}){note}\n\n{kept}"


def _cut_middle(text: str, budget: int) -> tuple[str, str]:
    data = to_bytes(text)
    half = budget * BYTES_PER_TOKEN // 2
    head = data[:half].decode(errors="ignore")
    tail = data[len(data) - half :].decode(errors="ignore")
    marker = f"…{tokens(len(data) - 2 * half)} tokens truncated…"
    return head + marker + tail, text[len(head) : len(text) - len(tail)]
