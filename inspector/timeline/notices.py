"""The one line by which a notice says what happened."""

from inspector.timeline.text import count, one_line
from inspector.timeline.values import Notice

_INTERRUPTS: dict[str | None, str] = {
    None: "The user interrupted the turn",
    "replaced": "A new task replaced the turn",
    "review_ended": "The turn was stopped, because its review ended",
    "budget_limited": "The turn was stopped, because its token budget ran out",
}


def notice_label(notice: Notice, text: str | None, status: str | None) -> str:
    match notice:
        case Notice.INTERRUPT:
            return _INTERRUPTS.get(status) or one_line(f"The turn was stopped: {status}")
        case Notice.COMPACTION:
            return "The context was compacted"
        case Notice.REASONING:  # a summary begins with a heading in bold
            first_line = (text or "").lstrip().partition("\n")[0]
            return one_line(first_line.strip().removeprefix("**").removesuffix("**"))
    return one_line(text or "")


def revert_label(turns: int) -> str:
    """`turns` is 0 if the source does not say how many there were."""
    if turns:
        return f"The user rolled back {count(turns, 'turn')}"
    return "The user reverted the conversation to an earlier point"
