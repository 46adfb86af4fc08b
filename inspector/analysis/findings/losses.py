"""What was cut or changed on its way to the script or the model."""

import re
from collections.abc import Iterator

from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.subject import Subject, named
from inspector.analysis.shell import SHELL_TOOLS
from inspector.timeline.json_text import parse_json
from inspector.timeline.records import Entry
from inspector.timeline.text import count, one_line
from inspector.timeline.truncation import DEFAULT_MAX_TOKENS, tokens

_CUT = re.compile(r"…(\d{1,12}) tokens truncated…")
_NOTICE = re.compile(r"Warning: truncated output \(original token count: (\d{1,12})\)")
_DIGITS = bytes.maketrans(b"123456789", b"000000000")
_IN_NESTED_JSON = re.compile(r'(?:\\":|[\[,])(?:\s|\\n)*(-?\d{16,400})(?=(?:\s|\\n)*[,\]}])')
_PRINT_LESS = "Filter or summarise in the script, or print it over several cells."


def output_truncated(subject: Subject) -> Iterator[Finding]:
    for answer, text in subject.answers:
        if "truncated" in text or answer.truncated:
            yield from _cut_answer(subject, answer, text)
    for call in subject.calls:
        if call.name in SHELL_TOOLS and "truncated…" in (subject.cell.text(call.result) or ""):
            for limit, cut in _cuts(str(subject.result(call).get("output")), at_start=True):
                yield _cut_call(subject, call, limit, cut)


def _cuts(text: str, at_start: bool = False) -> Iterator[tuple[int, int]]:
    """The limit and the amount of each cut that a text owns up to."""
    for notice in _NOTICE.finditer(text, 0, 70 if at_start else len(text)):
        total = int(notice[1])
        # The cut is in the middle of what was kept, and an inner one may lie anywhere.
        cuts = [cut for cut in _CUT.finditer(text, notice.end()) if int(cut[1]) < total]
        off = {cut: abs((cut.start() - notice.end()) / (2 * (total - int(cut[1]))) - 1) for cut in cuts[:20]}
        if off and off[best := min(off, key=off.__getitem__)] < 3:
            yield total - int(best[1]), int(best[1])


def _cut_answer(subject: Subject, answer: Entry, text: str) -> Iterator[Finding]:
    budget = DEFAULT_MAX_TOKENS if answer.max_tokens is None else answer.max_tokens
    own = [cut for limit, cut in _cuts(text, at_start=True) if abs(limit - budget) <= 1]
    if own or answer.truncated:
        removed = answer.cut
        amount = own[0] if own else tokens(removed.size) if removed else sum(map(int, _CUT.findall(text)))
        conversation = answer.conversation_tokens
        if conversation and conversation < budget:
            limit, amount = "`tool_output_token_limit`", tokens(removed.size) if removed else amount
            size, advice = conversation, f"{_PRINT_LESS} A larger `max_output_tokens` cannot pass that setting."
        else:
            limit = "the cell's `max_output_tokens`" if answer.name == "exec" else "the wait's `max_tokens`"
            size, advice = budget, f"{_PRINT_LESS} Or raise that limit."
        lost = count(amount, "token") if amount else "Some items"
        message = f"{lost} of output never reached the model: {limit} allows {size:,}."
        yield subject.finding("output-truncated", Severity.WARNING, answer, message, advice)
    elif unrecorded := [call for call in subject.calls if call.name in SHELL_TOOLS and not subject.result(call)]:
        for size, cut in _cuts(text):
            calls = [call for call in unrecorded if subject.arguments(call).get("max_output_tokens") == size]
            yield _cut_call(subject, (calls or unrecorded)[0] if len(calls or unrecorded) == 1 else None, size, cut)


def _cut_call(subject: Subject, call: Entry | None, limit: int, cut: int) -> Finding:
    message = (
        f"{count(cut, 'token')} of the output of {named(call) if call else 'a command'} never reached the script:"
        f" the call's `max_output_tokens` allows {limit:,}."
    )
    advice = "Raise `max_output_tokens` in the call, or make the command print less."
    return subject.finding("output-truncated", Severity.WARNING, call, message, advice)


def number_rounded(subject: Subject) -> Iterator[Finding]:
    for call in subject.calls:
        result = subject.cell.text(call.result) or ""
        if b"0" * 16 not in result.encode("ascii", "replace").translate(_DIGITS):
            continue
        numbers: list[str] = []
        if parse_json(result, default=..., parse_int=numbers.append) is ...:
            continue
        if "JSON.parse" in subject.source:
            numbers += _IN_NESTED_JSON.findall(result)
        if rounded := list(dict.fromkeys(filter(_is_rounded, numbers))):
            more = f", and so are {len(rounded) - 1:,} more" if len(rounded) > 1 else ""
            message = (
                f"The result of {named(call)} holds {one_line(rounded[0], 40)}, which JavaScript cannot represent."
                f" It is rounded on its way into the script{more}."
            )
            advice = "Have the tool send it as a string, or cut it out of the result's text without parsing that."
            yield subject.finding("number-rounded", Severity.WARNING, call, message, advice)


def _is_rounded(digits: str) -> bool:
    return len(digits) >= 16 and (len(digits) > 310 or float(digits) != int(digits))
