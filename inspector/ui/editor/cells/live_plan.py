"""What a run with live tools may touch, in words, to be read before it starts."""

from collections import defaultdict

from inspector.timeline.text import count, one_line
from inspector.workbench.control import DEMO_CONFIG
from inspector.workbench.control.replays import PlannedTool, RerunPlan

_MOST_NAMED = 30  # tools with one effect; more would push the buttons off the screen


def describe_plan(plan: RerunPlan) -> str:
    by_effect = defaultdict(list)
    for tool in sorted(plan.tools, key=lambda tool: (not tool.offered, tool.read_only, tool.asks)):
        recorded = f" ({count(tool.sent_before, 'recorded call')})" if tool.sent_before else ""
        by_effect[_effect(tool)].append(one_line(tool.name) + recorded)
    summary = "It may call:" if plan.tools else "It names no tool."
    parts = [f"It runs in a new session, with the store as it was then. {summary}"]
    for effect, names in by_effect.items():
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        parts.append(f"{effect}:\n{', '.join(names[:_MOST_NAMED])}{more}")
    if plan.any_tool:
        parts.append("The script can pick tools by a computed name, so it may call any.")
    if plan.unknown_keys:
        parts.append(f"These store values are unknown and will be missing: {one_line(', '.join(plan.unknown_keys))}")
    config = "the demo's sample servers" if plan.config == DEMO_CONFIG else plan.config
    parts.append(f"Runs in {plan.cwd}\nTools from {config}")
    return "\n\n".join(parts)


def _effect(tool: PlannedTool) -> str:
    if not tool.offered:
        return "Not available here; calling it fails"
    if tool.name == "web__run":
        return "Sends its queries to the search provider"
    if tool.read_only:
        return "Only reads, says its server" if tool.name.startswith("mcp__") else "Only reads"
    return "May change things; asks first" if tool.asks else "May change things, without asking"
