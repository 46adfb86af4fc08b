"""The map of a session's flows."""

import random
from itertools import combinations

import pytest

from inspector.analysis.egress.destinations import Channel
from inspector.analysis.egress.listing import Transfer
from inspector.analysis.flows.flow import Excerpt, Flow, Flows, StoreStop, Visibility
from inspector.analysis.flows.map.building import build_map
from inspector.analysis.flows.map.placing import lay_out_map
from inspector.exporters.svg import svg_of

UNSEEN, SEEN, COPIED = Visibility


def flow(source, target, sight=UNSEEN, key=None, to_call=2, strong=True, risky=False):
    stops = (StoreStop(key, 9),) if key else ()
    shared = "text", Excerpt("", "text", ""), Excerpt("", "text", ""), (0, 4)
    return Flow(
        1, to_call, source, target, "result", "arguments", stops, *shared, sight, None, strong, None, 1, risky, risky
    )


def sent(tool, call, host, allowed=True):
    return Transfer(host, True, Channel.URL, tool, "", None, call, allowed, None, (), False)


def map_of(flows, transfers=()):
    return lay_out_map(build_map(Flows(flows, [], 0, [], 0), transfers))


def test_flows_add_up_by_server_and_by_whether_they_were_seen():
    flows = [
        flow("mcp__web__fetch", "exec_command", key="page", risky=True),
        flow("mcp__web__search", "exec_command", to_call=3),
        flow("mcp__web__fetch", "exec_command", to_call=4),
        flow("mcp__web__fetch", "exec_command", SEEN, to_call=5),
        flow("exec_command", "apply_patch", COPIED, to_call=6),
        flow("view_image", "apply_patch", strong=False),
    ]
    transfers = [sent("exec_command", 3, "a.test"), sent("exec_command", 7, "b.test", allowed=False)]
    graph = map_of(flows, transfers)
    assert {node.title: node.members for node in graph.nodes} == {
        "web": ("fetch", "search"),
        "exec_command": (),
        "apply_patch": (),
        "Store": ("page",),
        "Model": (),
        "Outside": ("a.test", "⊘ b.test"),
    }
    assert sorted(graph.describe(edge).replace("\n", ": ") for edge in graph.edges) == [
        "Model → apply_patch: 1 flow, seen by the model",
        "Store → exec_command: 1 flow, unseen, untrusted to sensitive",
        "exec_command → Model: 1 flow, seen by the model",
        "exec_command → Outside: 1 call, never seen by the model",
        "exec_command → Outside: 1 call, stopped",
        "web → Model: 1 flow, seen by the model",
        "web → Store: 1 flow, unseen, untrusted to sensitive",
        "web → exec_command: 1 flow, seen by the model",
        "web → exec_command: 2 flows, never seen by the model",
    ]
    assert not map_of([]).nodes


@pytest.mark.parametrize("seed", range(12))
def test_any_map_has_its_nodes_apart_its_edges_attached_and_its_words_whole(seed):
    choose = random.Random(seed).choice
    tools = [f"mcp__{'wide_M' * (n % 4)}server{n}__tool" for n in range(1 + seed + 10 * (seed == 11))]
    flows = [flow(choose(tools), choose(tools), choose(list(Visibility)), choose([None, None, "k"])) for _ in range(15)]
    graph = map_of(flows, [sent(tools[0], 2, "a.test")])
    boxes = {node.id: (node.x, node.y, node.x + node.width, node.y + node.height) for node in graph.nodes}
    for one, other in combinations(boxes.values(), 2):
        assert one[2] < other[0] or other[2] < one[0] or one[3] < other[1] or other[3] < one[1]
    for edge in graph.edges:
        for node, (x, y) in ((edge.source, edge.points[0]), (edge.target, edge.points[-1])):
            left, top, right, bottom = boxes[node]
            assert left <= x <= right
            assert top <= y <= bottom
        assert 0 < edge.label_at[0] < graph.width
        assert 0 < edge.label_at[1] < graph.height
    assert "…" not in svg_of(graph, str)
