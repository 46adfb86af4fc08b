"""Replay of results that a source records in another form than the script's, or that are damaged."""

import json

import pytest

from inspector.database.writing.changes import append_events, ensure_session
from inspector.timeline import events as e
from inspector.timeline.records import Kind, SessionInfo
from inspector.timeline.values import Origin, Outcome, Status
from inspector.workbench.control.replays import Rebuild
from tests.bundles import Bundle
from tests.conformance.fixture_server import PNG


def bundle_with_image(folder, label, recorded_data=PNG):
    """Codex's bundle has the image as the script gave it, and then as the model got it."""
    bundle = Bundle(folder)
    cell = bundle.exec('image((await tools.view_image({path: "a.png"})).image_url)')
    cell.call("view_image", {"path": "a.png"}).resolve({"image_url": f"data:{label};base64,{PNG}"})
    cell.complete("placeholder")
    for number, body in bundle.bodies.items():
        media_type = label if "response" in body else "image/png"
        image = {"type": "input_image", "image_url": f"data:{media_type};base64,{recorded_data}"}
        text = json.dumps(body).replace(json.dumps({"type": "input_text", "text": "placeholder"}), json.dumps(image))
        bundle.bodies[number] = json.loads(text)
    return bundle


@pytest.mark.parametrize("label", ["application/octet-stream", "image/jpeg"])
async def test_an_image_is_the_same_under_its_true_type(bench, tmp_path, label):
    session = bench.load(bundle_with_image(tmp_path / "trace", label))
    (cell,) = await bench.replayed(session)
    assert (cell["replay"], cell["replay_reason"] or "") == ("same", "")
    await bench.send(Rebuild(session))
    (output,) = bench.reader.entries(session, [Kind.OUTPUT])
    assert output.site


async def test_another_image_is_different(bench, tmp_path):
    gif = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="
    (cell,) = await bench.replayed(bench.load(bundle_with_image(tmp_path / "trace", "image/png", gif)))
    assert cell["replay"] == "different"


@pytest.mark.parametrize("result", ['{"cut": ', "NaN"])
async def test_a_result_that_is_not_json_makes_its_cell_incomplete(bench, result):
    events = [
        e.CellStarted("c", "text(await tools.a({}))", seed=1),
        e.CallStarted("c", "c/1", 1, "a", "{}"),
        e.CallEnded("c/1", Outcome.RESOLVED, result),
        e.CellEnded("c", Status.FAILED, "SyntaxError"),
    ]

    def write(connection):
        session = ensure_session(connection, SessionInfo("s", Origin.MANUAL, 1))
        batch = [e.Stamped(event, place, place) for place, event in enumerate(events, 1)]
        append_events(connection, session, e.Source("live", e.Rank.HOSTED), batch)

    await bench.owner.writer.change(write)
    assert bench.cells("s")[0]["calls"][0]["result"] == result
    (cell,) = await bench.replayed("s")
    assert (cell["replay"], cell["replay_reason"]) == ("incomplete", "The recorded result of a is not JSON.")
