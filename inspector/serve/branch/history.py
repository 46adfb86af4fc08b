"""Puts the edited cell into its turn's items, which are then injected into the fork."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from inspector.importers.codex.shapes import content_items
from inspector.importers.codex.turn_history import HistoryItem, TurnHistory
from inspector.timeline.answers import Budget, compose, status_of
from inspector.timeline.events import Answered
from inspector.timeline.json_text import parse_object
from inspector.timeline.text import well_formed
from inspector.timeline.values import Item, Status, load_items

_MEDIA = {"image": ("input_image", "image_url"), "audio": ("input_audio", "audio_url")}


class EditedHistory:
    """The turn up to the cell's last answer.

    The model's waits are kept for as long as it did nothing but wait. No running cell can be carried into a fork,
    so whatever the cell gave later goes into the last answer that is kept.
    """

    def __init__(self, history: TurnHistory) -> None:
        assert history.cell_index is not None
        self._items = list(history.items)
        self._cell_index = history.cell_index
        self._call_id = self._items[self._cell_index]["call_id"]
        if self._output_of(self._call_id) is None:  # Codex ended before the cell did
            del self._items[self._cell_index + 1 :]
            self._items.append({"type": "custom_tool_call_output", "call_id": self._call_id, "output": []})
        self._outputs = list(self._find_outputs())

    def fit(self, answers: list[Answered]) -> list[Answered]:
        """A run's answers, with those merged that the history has no place for."""
        kept = answers[: len(self._outputs) - 1]
        rest = answers[len(kept) :]
        if len(rest) < 2:
            return answers
        first = rest[0]
        last = rest[-1]
        items = [item for answered in rest for item in load_items(answered.items)]
        budget = Budget(sum(one.max_tokens or 0 for one in rest), first.conversation_tokens or 0)
        merged = compose(last.status, last.header or "", items, None, budget)
        event = merged.event(first.cell, first.key, first.tool, budget, sum(one.taken or 0 for one in rest))
        return [*kept, replace(event, truncated=event.truncated or any(one.truncated for one in rest))]

    def items(self, source: str, answers: list[Answered], notifications: list[str]) -> list[HistoryItem]:
        """`answers` have been fitted."""
        items = self._items[: self._next_response(self._outputs[len(answers) - 1])]
        items[self._cell_index] = items[self._cell_index] | {"input": well_formed(source)}
        for index, answered in zip(self._outputs, answers, strict=False):
            items[index] = items[index] | {"output": _output(answered, items[index].get("output"))}
        unsent = [well_formed(text) for text in notifications]
        edited = items[: self._cell_index]
        for item in items[self._cell_index :]:
            if self._is_notification(item):
                edited += [item | {"output": unsent.pop(0)}] if unsent else []
            elif not _is_interrupt(item):
                edited.append(item)
        notification = {"type": "custom_tool_call_output", "call_id": self._call_id, "name": "exec"}
        return edited + [notification | {"output": text} for text in unsent]

    def _find_outputs(self) -> Iterator[int]:
        """The indexes of the `exec` call's output, and of those of the waits that follow it."""
        output = self._output_of(self._call_id)
        assert output is not None
        yield output
        header = _header(self._items[output].get("output"))
        while status_of(header) == Status.RUNNING:
            calls = (item for item in self._items[self._next_response(output) :] if _is_call(item))
            wait = next(calls, {})
            awaited = parse_object(wait.get("arguments")).get("cell_id") if wait.get("name") == "wait" else None
            output = self._output_of(wait.get("call_id"))
            if output is None or not header.partition("\n")[0].endswith(f" {awaited}"):
                return
            yield output
            header = _header(self._items[output].get("output"))

    def _output_of(self, call_id: str | None) -> int | None:
        for index, item in enumerate(self._items[self._cell_index :], self._cell_index):
            if _is_output(item) and item.get("call_id") == call_id and item.get("name") != "exec":
                return index
        return None

    def _next_response(self, start: int) -> int:
        """Where the model's next response begins. All outputs of the last one lie before it."""
        for index, item in enumerate(self._items[start:], start):
            if _is_call(item) or item.get("type") == "reasoning" or item.get("role") == "assistant":
                return index
        return len(self._items)

    def _is_notification(self, item: HistoryItem) -> bool:
        return _is_output(item) and (item.get("call_id"), item.get("name")) == (self._call_id, "exec")


def fallbacks(items: list[HistoryItem], call_id: str) -> Iterator[tuple[str, list[HistoryItem]]]:
    """What to try, in order, if the model service refuses the edited history. Each says what it leaves out."""
    renamed = [_without_id(item) if item.get("call_id") == call_id else item for item in items]
    if renamed != items:
        yield "the edited call's id", renamed
    if any(item.get("type") == "reasoning" for item in items):
        # An item's id ties it to the reasoning before it.
        plain = [_without_id(item) for item in items if item.get("type") != "reasoning"]
        yield "the model's reasoning in this turn", plain


def _without_id(item: HistoryItem) -> HistoryItem:
    return {name: value for name, value in item.items() if name != "id"}


def _is_call(item: HistoryItem) -> bool:
    return str(item.get("type")).endswith("_call")


def _is_output(item: HistoryItem) -> bool:
    return str(item.get("type")).endswith("_call_output")


def _is_interrupt(item: HistoryItem) -> bool:
    """The message that says that the user ended the original turn."""
    return item.get("type") == "message" and _first_text(item.get("content")).startswith("<turn_aborted>")


def _first_text(content: object) -> str:
    return next((item.value for item in content_items(content)), "")


def _header(output: object) -> str:
    head, end, _ = _first_text(output).partition("\nOutput:\n")
    return head + end if end else ""


def _output(answered: Answered, original: object) -> object:
    """An answer in the form of the Responses API. What the edit has not changed stays as it was, wall time too."""
    items = load_items(answered.items)
    if answered.header is None:
        return well_formed("\n".join(item.value for item in items))
    header = _header(original)
    if status_of(header) != answered.status:
        header = answered.header
    items.insert(0, Item("text", header))
    if items == content_items(original):
        return original
    return [_content(item) for item in items] if items[1:] else header


def _content(item: Item) -> dict[str, Any]:
    kind, name = _MEDIA.get(item.kind, ("input_text", "text"))
    return {"type": kind, name: well_formed(item.value)}
