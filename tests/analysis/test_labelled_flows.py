"""Precision and recall of the text match alone. `pytest -s` prints the figures and the mistakes."""

import json

import pytest

from inspector.analysis.flows.recorded import find_flows
from tests.analysis.labelled.cases import HELD_OUT, TUNING
from tests.analysis.labelled.documents import DOCUMENTS
from tests.reviewing import Sitting


async def strong_flows(bench, case):
    sitting = await Sitting.begin(bench, DOCUMENTS, *case.cells, secret_flow="allow")
    assert [answer.error for answer in sitting.answers] == [None] * len(case.cells), case.name
    calls = [(cell, call) for cell in sitting.recording.cells for call in cell.calls]
    sends = [call.id for _, call in calls if call.name == "mcp__s__send"]
    assert sends, case.name
    names = {call.id: json.loads(cell.text(call.body)).get("name") for cell, call in calls}
    found = (flow for flow in find_flows(sitting.recording, sitting.guard, scripts=False).found if flow.strong)
    return {(names[flow.from_call], flow.to_call in sends and sends.index(flow.to_call) + 1) for flow in found}


@pytest.mark.parametrize("cases", [TUNING, HELD_OUT], ids=["tuning", "held_out"])
async def test_precision_and_recall(bench, cases):
    right = wrong = missed = 0
    for case in cases:
        found = await strong_flows(bench, case)
        right, wrong = right + len(found & case.flows), wrong + len(found - case.flows)
        missed += len(case.flows - found)
        if found != case.flows:
            print(f"{case.name}: wrong {found - case.flows or ''}, missed {case.flows - found or ''}")
    precision, recall = right / (right + wrong), right / (right + missed)
    print(f"{len(cases)} scripts: precision {right}/{right + wrong}, recall {right}/{right + missed}")
    assert len(cases) >= 30
    assert precision >= 0.9
    assert recall >= 0.9
