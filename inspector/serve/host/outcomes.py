"""What a cell has done, as the `CellOutcome` message that Codex gets."""

from inspector.runtime.cell import Observation
from inspector.runtime.session import Observed
from inspector.serve.host import host_pb2 as pb
from inspector.serve.host.messages import MAX_BYTES
from inspector.timeline.text import well_formed
from inspector.timeline.values import Item, Status, items_size

_BYTES_AROUND_ITEM = 16
_MAX_ERROR_CHARACTERS = MAX_BYTES // 16


def outcome_of(cell_id: str, seen: Observation, seconds: float = 0) -> pb.CellOutcome:
    """Media go as the script gave them. Codex checks them itself, so the model reads Codex's own words."""
    outcome = pb.CellOutcome(cell_id=cell_id, code_mode_host_duration_ns=int(seconds * 1e9))
    for position, item in enumerate(_items_as_given(seen)):
        content: pb.Content = getattr(outcome.content_items.add(), item.kind)
        content.value = well_formed(item.value)
        media = seen.media.get(position)
        if media and media.detail:
            content.detail = getattr(pb, f"IMAGE_DETAIL_{media.detail.upper()}")
    if seen.status == Status.RUNNING:
        outcome.yielded.SetInParent()
    elif seen.status == Status.TERMINATED:
        outcome.terminated.SetInParent()
    elif seen.error is None:
        outcome.completed.SetInParent()
    else:
        outcome.completed.error_text = well_formed(seen.error)
    return outcome


def failure_of(cell_id: str, error: str) -> pb.CellOutcome:
    return outcome_of(cell_id, Observation(Status.FAILED, [], error))


def sendable_outcome(cell_id: str, observed: Observed) -> pb.CellOutcome:
    """Codex truncates the output itself, unless it is too much for one message."""
    seen = observed.seen
    size = items_size(_items_as_given(seen)) + _BYTES_AROUND_ITEM * len(seen.output) + 4 * len(seen.error or "")
    if size > MAX_BYTES:
        kept = observed.answer.output
        if items_size(kept) >= MAX_BYTES // 2:
            kept = [item for item in kept if item.kind == "text"]
        seen = Observation(seen.status, kept, seen.error and seen.error[:_MAX_ERROR_CHARACTERS])
    return outcome_of(cell_id, seen, observed.seconds)


def _items_as_given(seen: Observation) -> list[Item]:
    items = list(seen.output)
    for position, media in seen.media.items():
        items[position] = media.item
    return items
