"""The order of the gate's stages. Every way to a real tool is built here."""

from typing import NamedTuple

from inspector.gate.approvals import Approvals
from inspector.gate.gate import Gate, SessionContext, Stage
from inspector.gate.guard import Guard
from inspector.runtime.tool_source import ToolSource


class OptionalStages(NamedTuple):
    """The stages that a session's features supply, as `build_gate` takes them."""

    breakpoints: Stage | None = None
    mocks: Stage | None = None
    guard: Stage | None = None


def build_gate(
    context: SessionContext,
    tools: ToolSource,
    breakpoints: Stage | None = None,
    mocks: Stage | None = None,
    guard: Stage | None = None,
) -> Gate:
    """Put `tools` behind the given stages and the approvals."""
    # An agent that performs the calls itself asks for its own approvals.
    approvals = None if context.hosted else Approvals(context, tools)
    if isinstance(guard, Guard):
        guard.approvals = approvals
    stages = [
        breakpoints,  # first, so that the others judge the arguments as the user has edited them
        mocks,  # a mocked call reaches no tool, so it needs neither guard nor approval
        guard,
        approvals,
    ]
    return Gate([stage for stage in stages if stage], tools)
