"""Precision and recall of value and control flows, and of the text match alone. `pytest -s` prints them."""

import json

import pytest

from inspector.analysis.flows.recorded import find_flows
from tests.analysis.labelled.documents import DOCUMENTS
from tests.analysis.labelled.held_out_scripts import HELD_OUT
from tests.analysis.labelled.scripts import TUNING
from tests.reviewing import Sitting


def strong_flows(sitting, scripts):
    recording = sitting.recording
    calls = [(cell, call) for cell in recording.cells for call in cell.calls]
    sends = [call.id for _, call in calls if call.name == "mcp__s__send"]
    assert sends
    names = {call.id: json.loads(cell.text(call.body)).get("name") for cell, call in calls}
    found = find_flows(recording, sitting.guard, scripts=scripts).found
    return {
        (flow.kind.value, names[flow.from_call], sends.index(flow.to_call) + 1)
        for flow in found
        if flow.strong and flow.to_call in sends
    }


def score(found, labels, kind):
    found = {flow for flow in found if flow[1] == kind}
    labels = {flow for flow in labels if flow[1] == kind}
    right = len(found & labels)
    print(f"  {kind}: precision {right}/{len(found)}, recall {right}/{len(labels)}")
    return right / max(len(found), 1), right / len(labels)


@pytest.mark.slow
@pytest.mark.parametrize("cases", [TUNING, HELD_OUT], ids=["tuning", "held_out"])
async def test_precision_and_recall(bench, cases):
    labels, joined, by_text = set(), set(), set()
    for case in cases:
        sitting = await Sitting.begin(bench, DOCUMENTS, *case.cells, secret_flow="allow")
        assert [answer.error for answer in sitting.answers] == [None] * len(case.cells), case.name
        found = strong_flows(sitting, scripts=True)
        if found != case.flows:
            print(f"{case.name}: wrong {found - case.flows or ''}, missed {case.flows - found or ''}")
        labels |= {(case.name, *flow) for flow in case.flows}
        joined |= {(case.name, *flow) for flow in found}
        by_text |= {(case.name, *flow) for flow in strong_flows(sitting, scripts=False)}
    print("The text match alone:")
    for kind in ("value", "control"):
        score(by_text, labels, kind)
    print(f"With the script, on {len(cases)} scripts:")
    figures = [figure for kind in ("value", "control") for figure in score(joined, labels, kind)]
    assert len(cases) >= 60
    assert 3 * sum(not case.flows for case in cases) >= len(cases)
    assert min(figures) >= 0.95
