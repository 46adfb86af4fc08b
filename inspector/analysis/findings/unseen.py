"""Untrusted text that reached a sensitive argument behind the model's back."""

from collections.abc import Iterator

from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.subject import Subject
from inspector.analysis.flows.flow import Flow, Flows
from inspector.timeline.labels import short_name
from inspector.timeline.records import Kind
from inspector.timeline.text import one_line
from inspector.timeline.values import Approval, Decider, Outcome

_ADVICE = "Print the text, and let the model decide in a later cell whether to pass it on."


def unseen_flow(subjects: list[Subject], flows: Flows) -> Iterator[Finding]:
    into: dict[int, list[Flow]] = {}
    for flow in flows.found:
        if flow.alarming:
            into.setdefault(flow.to_call, []).append(flow)
    for subject in subjects:
        decisions = {
            decision.call_key: decision
            for decision in subject.cell.of(Kind.DECISION)
            if decision.decided_by == Decider.GUARD
        }
        declined = {one.call_key for one in subject.cell.of(Kind.DECISION) if one.status == Approval.DECLINED}
        for call in subject.calls:
            decision = decisions.get(call.key)
            refused = call.key in declined
            if found := into.get(call.id):
                message = _told(found, refused, undecided=call.status == Outcome.PENDING and not decision)
            elif decision:  # the text came from the session that this one was forked from, or the settings differed
                verb = "refused" if decision.status == Approval.DECLINED else "held"
                message = f"The guard {verb} {short_name(call.name)}. {decision.label}"
            else:
                continue
            yield subject.finding(
                "unseen-flow", Severity.WARNING if refused else Severity.ERROR, call, message, _ADVICE
            )


def _told(found: list[Flow], refused: bool, undecided: bool) -> str:
    flow = max(found, key=lambda one: len(one.text))
    keys = ", ".join(f'"{one_line(key, 40)}"' for key in flow.store_keys)
    others = f" and {len(found) - 1:,} more" if len(found) > 1 else ""
    verb = "was about to reach" if refused else "is being passed to" if undecided else "reached"
    return (
        f"Text from {short_name(flow.from_tool)}{others} that the model never saw"
        f" {verb} {one_line(flow.argument_path, 60)} of {short_name(flow.to_tool)}"
        f"{f' through the store ({keys})' if keys else ''}{', and the call was refused' if refused else ''}:"
        f" “{one_line(flow.text, 120)}”"
    )
