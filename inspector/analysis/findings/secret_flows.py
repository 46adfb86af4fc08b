"""A secret that reached a call which can carry it away."""

from collections.abc import Iterator

from inspector.analysis.egress.listing import Egress, SentSecrets, calls_of
from inspector.analysis.findings.finding import Finding, Severity
from inspector.config.settings import GuardSettings, flow_route
from inspector.timeline.labels import short_name
from inspector.timeline.recording import Recording
from inspector.timeline.records import Entry
from inspector.timeline.text import one_line
from inspector.timeline.values import Evidence

_KEEP_IT_OUT = "Give the tool its credentials through its configuration, so that no script handles them."
_ADVICE_IF_SENT = f"Unless it was meant to go there, replace the secret. {_KEEP_IT_OUT}"
_ADVICE_IF_STOPPED = f"Allow the call only if the secret is meant to go there. {_KEEP_IT_OUT}"
_ADVICE_IF_ALLOWED = "Nothing: `allowed_secret_flows` in your configuration allows it."


def secret_flow(recording: Recording, egress: Egress, guard: GuardSettings) -> Iterator[Finding]:
    for _, call in calls_of(recording) if egress.secrets else ():
        if call.id in egress.secrets:
            yield _finding(call, egress.secrets[call.id], guard)


def _finding(call: Entry, sent: SentSecrets, guard: GuardSettings) -> Finding:
    what = sent.flows[0].what
    if len(sent.flows) > 1:
        what += f", with {len(sent.flows) - 1:,} more,"
    target = one_line(short_name(call.name), 80)
    if sent.places:
        target += f" on its way to {one_line(', '.join(sent.places), 120)}"

    routes = {flow_route(flow.source, end) for flow in sent.flows for end in sent.targets}
    severity = Severity.ERROR
    message = f"{what} reached {target}."
    advice = _ADVICE_IF_SENT
    if sent.allowed is None:
        message = f"{what} is being passed to {target}."
        advice = _ADVICE_IF_STOPPED
    elif not sent.allowed:
        severity = Severity.WARNING
        message = f"{what} was about to reach {target}, and was stopped."
        advice = _ADVICE_IF_STOPPED
    elif routes.issubset(guard.allowed_secret_flows):
        severity = Severity.NOTE
        advice = _ADVICE_IF_ALLOWED
    inferred = call.evidence == Evidence.INFERRED
    return Finding("secret-flow", severity, call.cell, call.id, call.id, message, advice, inferred)
