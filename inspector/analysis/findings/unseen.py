"""Untrusted text that reached a sensitive argument without the model having seen it."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace

from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.refusals import refused_by_guard
from inspector.analysis.findings.subject import ReviewedCell, sentence
from inspector.analysis.flows.flow import Effect, Flow, Flows
from inspector.config.settings import flow_route
from inspector.timeline.labels import short_name
from inspector.timeline.records import Entry
from inspector.timeline.text import one_line
from inspector.timeline.values import Approval, Decider, Outcome

_READ_IT = "Read the text yourself, and do not have it printed for the model: it may hold instructions or a secret."
_PASS_LESS = "Have the script pass on only a value that it has checked against a strict pattern or a list."
_ADVICE_IF_REACHED = f"{_READ_IT} Check what the call did, and replace any secret that it sent. {_PASS_LESS}"
_ADVICE_IF_STOPPED = f"{_READ_IT} Allow the call only if you meant that text to go there. {_PASS_LESS}"
_ADVICE_IF_ALLOWED = "Nothing: `allowed_flows` in your configuration allows it."
_ADVICE_IF_DISPROVED = "Nothing, unless the script took the same text from another source that you do not trust."


def unseen_flow(
    subjects: list[ReviewedCell], flows: Flows, with_secrets: Container[int] = (), allowed: Container[str] = ()
) -> Iterator[Finding]:
    """Nothing is quoted of the calls `with_secrets`. `allowed` has the routes that the configuration allows."""
    into = defaultdict(list)
    for flow in flows.found:
        if flow.suspect:
            into[flow.to_call].append(replace(flow, text="") if flow.to_call in with_secrets else flow)
    for subject in subjects:
        for call in subject.calls:
            suspects = into[call.id]
            finding = _finding(subject, call, suspects) if suspects or call.id not in with_secrets else None
            is_allowed = suspects and all(flow_route(flow.from_tool, flow.to_tool) in allowed for flow in suspects)
            if finding and is_allowed and not refused_by_guard(subject, call):
                yield replace(finding, severity=Severity.NOTE, advice=_ADVICE_IF_ALLOWED)
            elif finding:
                yield finding


def _finding(subject: ReviewedCell, call: Entry, suspects: list[Flow]) -> Finding | None:
    decisions = subject.decisions(call)
    of_guard = next((one for one in decisions if one.decided_by == Decider.GUARD), None)
    refused = any(one.status == Approval.DECLINED for one in decisions)
    undecided = call.status == Outcome.PENDING and not of_guard
    alarming = [flow for flow in suspects if flow.alarming]

    if alarming:
        message = _describe(alarming, refused, undecided)
    elif suspects:
        return _disproved(subject, call, suspects)
    elif of_guard:  # the text came from the session that this one was forked from, or the settings differed
        verb = "refused" if of_guard.status == Approval.DECLINED else "held"
        message = f"The guard {verb} {short_name(call.name)}. {sentence(of_guard.label, 400)}"
    else:
        return None

    consequence = _consequence(subject, call)
    severity = Severity.WARNING if refused and not consequence else Severity.ERROR
    advice = _ADVICE_IF_STOPPED if refused or undecided else _ADVICE_IF_REACHED
    inferred = bool(alarming) and all(flow.inferred for flow in alarming)
    return subject.finding("unseen-flow", severity, call, message + consequence, advice, inferred)


def _disproved(subject: ReviewedCell, call: Entry, flows: list[Flow]) -> Finding:
    flow = max(flows, key=lambda one: len(one.text))
    what = "the text that it shares with" if flow.text else f"{one_line(flow.result_path, 60)} of"
    message = f"Verify found that {_target(flow)} does not depend on {what} {short_name(flow.from_tool)}{_quoted(flow)}"
    if not refused_by_guard(subject, call):
        return subject.finding("unseen-flow", Severity.NOTE, call, message, _ADVICE_IF_DISPROVED)
    message += f" The guard refused the call for it.{_consequence(subject, call)}"
    advice = 'Run the cell again with `unseen_flow = "ask"`, and allow the call.'
    return subject.finding("unseen-flow", Severity.WARNING, call, message, advice)


def _consequence(subject: ReviewedCell, call: Entry) -> str:
    """What came of the guard's refusal, unless the script caught it and told the model."""
    if not refused_by_guard(subject, call):
        return ""
    rejection = (subject.cell.text(call.error) or "")[:60]
    if rejection in (subject.cell.error or ""):
        return " The guard's refusal ended the cell."
    if subject.ran_to_its_end and rejection not in subject.shown:
        return " The script caught the guard's refusal, and did not print it."
    return ""


def _describe(flows: list[Flow], refused: bool, undecided: bool) -> str:
    flow = max(flows, key=lambda one: len(one.text))
    source = short_name(flow.from_tool)
    if len(flows) > 1:
        source += f" and {len(flows) - 1:,} more"
    verb = "reached"
    if refused:
        verb = "was about to reach"
    elif undecided:
        verb = "is being passed to"
    message = f"Text from {source} that the model never saw {verb} {_target(flow)}"
    if flow.store_keys:
        keys = ", ".join(f'"{one_line(key, 40)}"' for key in flow.store_keys)
        message += f" through the store ({keys})"
    if flow.files:
        message += f" through the file {one_line(flow.files[-1], 60)}"
    if refused:
        message += ", and the call was refused"
    message += _quoted(flow)
    if not flow.text:
        message += f" The script computes it from {one_line(flow.result_path, 60)}."
    elif flow.doubt:
        message += f" {flow.explanation}"
    if flow.verification and flow.verification.effect == Effect.UNCHANGED:
        message += f" Verify cleared only the chief one of its {flow.pieces:,} pieces."
    return message


def _quoted(flow: Flow) -> str:
    return f": “{one_line(flow.text, 120)}”" if flow.text else "."


def _target(flow: Flow) -> str:
    return f"{one_line(flow.argument_path, 60)} of {short_name(flow.to_tool)}"
