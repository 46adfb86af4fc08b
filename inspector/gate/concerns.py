"""Why the guard holds a call, in the words of its prompt and of its refusal."""

from typing import NamedTuple

from inspector.analysis.egress.secret_flows import SecretFlow
from inspector.analysis.flows.flow import Flow
from inspector.config.settings import GuardSettings, flow_route
from inspector.timeline.text import one_line

UNSEEN_FLOW = "unseen_flow"
SECRET_FLOW = "secret_flow"
_MOST_SHOWN = 600


class Concern(NamedTuple):
    """What one of the guard's rules has against a call."""

    rule: str  # its key in the configuration
    routes: frozenset[str]  # each a source and a target, which the user can allow
    path: str  # for the record
    warning: str  # for the prompt
    refusal: str  # for the script's error, which the model reads, so it quotes nothing
    optional: bool  # the call goes on where nobody can be asked
    excerpt: str | None = None


def unseen_concern(flows: list[Flow], guard: GuardSettings, by_hand: bool) -> Concern:
    flow = max(flows, key=lambda one: (one.strong_match, len(one.text)))
    unseen = "was never printed" if by_hand else "the model never saw"
    warning = f"Untrusted text that {unseen} is about to reach a sensitive argument: {flow.route}"
    if len(flows) > 1:
        warning += f", and {len(flows) - 1:,} more"
    text = flow.text or flow.in_argument.text
    way = "".join(f' through store "{one_line(key, 60)}"' for key in flow.store_keys[-1:])
    which = "was never printed" if by_hand else "the model has never seen"
    return Concern(
        rule=UNSEEN_FLOW,
        routes=frozenset(flow_route(one.from_tool, one.to_tool) for one in flows),
        path=flow.route,
        warning=warning,
        refusal=f"it would get untrusted text from {flow.from_tool}{way}, which {which}",
        # Unattended, a flow that only the script shows stops a run only if the user has set a policy.
        optional=not flow.strong_match and guard.unseen_flow is None,
        excerpt=text[:_MOST_SHOWN] + "…" * (len(text) > _MOST_SHOWN),
    )


def secret_concern(flows: list[SecretFlow], targets: list[str], guard: GuardSettings) -> Concern:
    what = flows[0].what
    if len(flows) > 1:
        what += f", with {len(flows) - 1:,} more,"
    where = one_line(", ".join(targets), 200)
    return Concern(
        rule=SECRET_FLOW,
        routes=frozenset(flow_route(flow.source, target) for flow in flows for target in targets),
        path=f"{what} → {where}",
        warning=f"{what} is about to reach {where}, which can carry it away",
        refusal=f"it could carry away {what[0].lower()}{what[1:].removesuffix(',')}",
        optional=guard.secret_flow is None,
    )
