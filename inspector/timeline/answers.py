"""An answer to `exec` or `wait`, in the form that Codex's model reads."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from inspector.timeline.truncation import DEFAULT_MAX_TOKENS, fit_each, fit_output
from inspector.timeline.values import Item, Status, dump_items, items_size

if TYPE_CHECKING:
    from inspector.timeline.events import Answered

ERROR_PREFIX = "Script error:\n"
_STATUS_LINES = {
    Status.COMPLETED: "Script completed",
    Status.FAILED: "Script failed",
    Status.TERMINATED: "Script terminated",
    Status.RUNNING: "Script running with cell ID ",
}


def conversation_cap(tool_output_token_limit: int | None) -> int:
    """The most that any one answer may take of the conversation, whatever budget it asked for."""
    limit = DEFAULT_MAX_TOKENS if tool_output_token_limit is None else tool_output_token_limit
    return -(-limit * 6 // 5)


@dataclass(frozen=True, slots=True)
class Budget:
    max_tokens: int = DEFAULT_MAX_TOKENS
    conversation_tokens: int = conversation_cap(None)


@dataclass(frozen=True, slots=True)
class Answer:
    status: Status
    header: str | None
    items: list[Item]
    cell_id: str | None = None
    removed: list[str] = field(default_factory=list)

    @property
    def output(self) -> list[Item]:
        """The items without the error."""
        return self.items[:-1] if self.error is not None else self.items

    @property
    def error(self) -> str | None:
        """The error as the model got it; none if truncation merged it into the output."""
        last = self.items[-1].value if self.items else ""
        if self.header is None and self.items:
            return last
        return (
            last.removeprefix(ERROR_PREFIX) if self.status == Status.FAILED and last.startswith(ERROR_PREFIX) else None
        )

    def event(self, cell: str, key: str, tool: str, budget: Budget, taken: int) -> "Answered":
        from inspector.timeline.events import Answered  # reading needs no events, and they are slow to load

        return Answered(
            cell,
            key,
            tool,
            self.status,
            self.header,
            dump_items(self.items),
            items_size(self.items),
            budget.max_tokens,
            budget.conversation_tokens,
            taken,
            truncated=bool(self.removed),
            cut="\n".join(self.removed) if self.removed else None,
        )


def refusal(reason: str) -> Answer:
    return Answer(Status.REJECTED, None, [Item("text", reason)])


def header_for(status: Status, cell_id: str, seconds: float) -> str:
    line = _STATUS_LINES[status] + (cell_id if status == Status.RUNNING else "")
    return f"{line}\nWall time {seconds:.1f} seconds\nOutput:\n"


def status_of(header: str) -> Status | None:
    """What a header says, or nothing if the text is no header."""
    if not header.endswith("\nOutput:\n"):
        return None
    return next((status for status, line in _STATUS_LINES.items() if header.startswith(line)), None)


def compose(
    status: Status, header: str, output: list[Item], error: str | None, budget: Budget, cell_id: str | None = None
) -> Answer:
    """Truncate unread output and its error, first to the call's budget and then to the conversation's."""
    fitted = fit_output(output if error is None else [*output, Item("text", ERROR_PREFIX + error)], budget.max_tokens)
    capped = fit_each([Item("text", header), *fitted.items], budget.conversation_tokens)
    first, *items = capped.items if header else [Item("text", ""), *capped.items]  # other vendors have no header
    return Answer(status, first.value, items, cell_id, fitted.removed + capped.removed)
