"""What was cut or changed on its way to the script or the model."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from inspector.analysis.findings.cuts import AnswerCuts, CallCut, answer_cuts, printed_cuts, result_cut, totals_in
from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.subject import ReviewedCell, named
from inspector.timeline.json_text import parse_json
from inspector.timeline.records import Entry
from inspector.timeline.text import count, one_line
from inspector.timeline.tool_names import EXEC_TOOLS

_DIGITS = bytes.maketrans(b"123456789", b"000000000")
_IN_NESTED_JSON = re.compile(r'(?:\\":|[\[,])(?:\s|\\n)*(-?\d{16,400})(?=(?:\s|\\n)*[,\]}])')
_PRINT_LESS = "Filter or summarise in the script, or print it over several cells."


def output_truncated(subject: ReviewedCell) -> Iterator[Finding]:
    """One finding for each answer that was cut, with the cuts of the calls in it, and one for each other call's cut."""
    commands = [call for call in subject.calls if call.name in EXEC_TOOLS]
    recorded = _recorded_cuts(subject, commands)
    for answer, text in subject.answers:
        if "truncated" not in text and not answer.truncated:
            continue
        outer = answer_cuts(answer, text)
        inner = _unrecorded_cuts(subject, commands, text, outer)
        inner = [cut for cut in inner if all(cut.total != known.total for known in recorded)]
        if any(outer):
            printed = totals_in(text)
            inner += [cut for cut in recorded if cut.total in printed]
            recorded = [cut for cut in recorded if cut.total not in printed]
            yield _cut_answer(subject, answer, outer, inner)
        else:
            yield from (_cut_call(subject, cut) for cut in inner)
    yield from (_cut_call(subject, cut) for cut in recorded)


def _output_is_recorded(subject: ReviewedCell, call: Entry) -> bool:
    """A recovered output holds the answer's own marker, which is no evidence of a second cut."""
    return "output" not in call.recovered and "output" in subject.result(call)


def _recorded_cuts(subject: ReviewedCell, commands: list[Entry]) -> list[CallCut]:
    recorded = [call for call in commands if _output_is_recorded(subject, call)]
    marked = [call for call in recorded if "truncated…" in (subject.cell.text(call.result) or "")]
    cuts = [result_cut(call, str(subject.result(call).get("output"))) for call in marked]
    return [cut for cut in cuts if cut]


def _unrecorded_cuts(subject: ReviewedCell, commands: list[Entry], text: str, outer: AnswerCuts) -> list[CallCut]:
    """Those of commands whose result is known only from what the script printed."""
    unrecorded = [call for call in commands if not _output_is_recorded(subject, call)]
    limits = defaultdict(list)
    for call in unrecorded:
        limit = subject.number_argument(call, "max_output_tokens")
        if limit is not None:
            limits[int(limit)].append(call)
    cuts = list(printed_cuts(text, outer, limits)) if unrecorded else []
    if len(unrecorded) == 1:
        return [cut._replace(call=unrecorded[0]) for cut in cuts]
    return cuts


def _cut_answer(subject: ReviewedCell, answer: Entry, outer: AnswerCuts, inner: list[CallCut]) -> Finding:
    budget = "the cell's `max_output_tokens`" if answer.name == "exec" else "the wait's `max_tokens`"
    cuts = [(f"the `max_output_tokens` of {_command(one)}", one.cut) for one in inner]
    if outer.by_cell:
        cuts.append((budget, outer.by_cell))
    if outer.by_conversation:
        cuts.append(("`tool_output_token_limit`", outer.by_conversation))

    causes = []
    for name, cut in cuts:
        cause = f"{name} caps each answer" if cut.limit is None else f"{name} allows {cut.limit:,}"
        causes.append(f"{cause} and cut {cut.lost:,}" if len(cuts) > 1 and cut.lost else cause)
    lost = sum(cut.lost for _, cut in cuts)
    amount = count(lost, "token") if lost else "Some items"
    message = f"{amount} of output never reached the model: {'; then '.join(causes)}."

    if outer.by_conversation:
        raising = "A larger `max_output_tokens` cannot pass `tool_output_token_limit`."
    elif inner:
        raising = f"Or raise both the call's `max_output_tokens` and {budget}: one alone does not help."
    else:
        raising = "Or raise that limit."
    reducing = "Make the command print less, or read its output in parts." if inner else _PRINT_LESS
    finding = subject.finding("output-truncated", Severity.WARNING, answer, message, f"{reducing} {raising}")
    return replace(finding, lost_tokens=lost)


def _cut_call(subject: ReviewedCell, of_call: CallCut) -> Finding:
    message = (
        f"{count(of_call.cut.lost, 'token')} of the output of {_command(of_call)} never reached the script:"
        f" the call's `max_output_tokens` allows {of_call.cut.limit:,}."
    )
    advice = "Raise `max_output_tokens` in the call, or make the command print less."
    finding = subject.finding("output-truncated", Severity.WARNING, of_call.call, message, advice)
    return replace(finding, lost_tokens=of_call.cut.lost)


def _command(cut: CallCut) -> str:
    return named(cut.call) if cut.call else "a command"


def number_rounded(subject: ReviewedCell) -> Iterator[Finding]:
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
