"""A cell as the rules look at it."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Any

from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.markup import as_code
from inspector.timeline.json_text import parse_object
from inspector.timeline.labels import short_name
from inspector.timeline.recording import RecordedCell
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import one_line
from inspector.timeline.values import COMMITTING, load_items


class ReviewedCell:
    """One recorded cell, with what several rules need to know of it."""

    def __init__(self, cell: RecordedCell) -> None:
        self.cell = cell
        self.entry = cell.entry
        self.source = cell.source
        self.calls = cell.calls

    @property
    def ran_to_its_end(self) -> bool:
        return self.entry.status in COMMITTING

    @cached_property
    def answers(self) -> list[tuple[Entry, str]]:
        """Each with its text, the error included."""
        items = ((answer, load_items(self.cell.text(answer.body) or "[]")) for answer in self.cell.answers)
        return [(answer, "\n".join(item.value for item in some if item.kind == "text")) for answer, some in items]

    @cached_property
    def shown(self) -> str:
        """All that the model received; while the last answer is still to come, all that it is going to."""
        texts = [text for _, text in self.answers]
        if not self.answers or self.answers[-1][0].status != self.entry.status:
            outputs = (output for output in self.cell.of(Kind.OUTPUT) if output.name == "text")
            texts += [*(self.cell.text(output.body) or "" for output in outputs), self.cell.error or ""]
        return "\n".join([*texts, *self.cell.notifications])

    def arguments(self, call: Entry) -> dict[str, Any]:
        return parse_object(self.cell.text(call.body))

    def number_argument(self, call: Entry, name: str) -> float | None:
        """A record keeps only a call's command, so the one number that the script gives this name counts too."""
        value = self.arguments(call).get(name)
        if isinstance(value, int | float):
            return value
        code = re.sub(r"\A\s*// @exec:.*", "", self.source)  # the pragma has the same names
        written = set(re.findall(rf"{name}\W{{1,4}}(\d{{1,9}})\b", code))
        return int(written.pop()) if len(written) == 1 else None

    def decisions(self, call: Entry) -> list[Entry]:
        """What the gate decided about a call."""
        return self._decisions.get(call.key, [])

    @cached_property
    def _decisions(self) -> dict[str | None, list[Entry]]:
        by_call = defaultdict(list)
        for decision in self.cell.of(Kind.DECISION):
            by_call[decision.call_key].append(decision)
        return by_call

    def result(self, call: Entry) -> dict[str, Any]:
        """The fields that the script is known to have got."""
        if call.result_is_partial and not call.is_recovered:
            return {}
        fields = parse_object(self.cell.text(call.result))
        return {name: value for name, value in fields.items() if name not in call.unknown_fields}

    def finding(
        self, kind: str, severity: Severity, about: Entry | None, message: str, advice: str, inferred: bool = False
    ) -> Finding:
        call = about.id if about and about.kind == Kind.CALL else None
        return Finding(kind, severity, self.entry.id, call, (about or self.entry).id, message, advice, inferred)


def named(call: Entry) -> str:
    """A call in a sentence."""
    if call.label.startswith("$ "):
        return as_code(one_line(call.label[2:], 60))
    return one_line(short_name(call.name), 80)


def sentence(text: str, limit: int = 160) -> str:
    """One line that ends in a full stop. A long text loses its middle, since an error's reason often comes last."""
    line = one_line(text, limit)
    if line.endswith("…") and len(text) > limit:
        line = one_line(text, limit // 2) + one_line(text[-limit // 2 :], limit)
    return line if line.endswith((".", "…", "!", "?")) else line.rstrip(":") + "."
