"""Bundles that the real Codex wrote, against their ground truth."""

import hashlib
import json

import pytest

from inspector.analysis.store_history import STORE_KINDS, StoreHistory
from inspector.timeline.records import Kind
from inspector.workbench.control.replays import Rebuild
from tests.support import import_here, shown

STORIES = ["tour", "lifecycle", "hidden-flow", "interrupted", "large", "resumed", "family"]
NAMES = [f"{story}/{version}" for story in STORIES for version in ("0.139.0", "0.177.3")]


@pytest.fixture(params=NAMES)
def expected(request, samples, database):
    expected = json.loads((samples / "expected.json").read_text("utf-8"))[request.param]
    imported = import_here(database, *(samples / trace for trace in expected["files"]["traces"]))
    assert (imported.warnings, imported.errors) == ([], [])
    assert len(imported.sessions) == len(expected["threads"])
    return expected


def cells_of(expected, thread):
    return [cell for cell in expected["cells"] if cell["thread_id"] == thread["id"]]


def like(value, wanted):
    """The value, shortened wherever the ground truth is."""
    if isinstance(wanted, dict) and "$elided" in wanted:
        text = json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
        return {"$elided": {"json_chars": len(text), "sha256": hashlib.sha256(text.encode()).hexdigest()}}
    if isinstance(wanted, dict) and isinstance(value, dict):
        return {key: like(inner, wanted.get(key)) for key, inner in value.items()}
    return value


def received(cell):
    closed = {wait["call_id"] for wait in cell["waits"] if wait["cell_already_closed"]}
    items = [item for answer in cell["returned"] if answer["call_id"] not in closed for item in answer["items"]]
    items = [item for item in items if item != f"Script error:\n{cell['error']}"]
    return [{"text": item} if isinstance(item, str) else {"image": item["image_url"]} for item in items]


def test_every_sample_with_a_bundle_is_listed(samples):
    everything = json.loads((samples / "expected.json").read_text("utf-8"))
    assert {name for name, entry in everything.items() if entry["files"].get("traces")} == set(NAMES)


def test_import(expected, database):
    for thread in expected["threads"]:
        session = shown(database, thread["id"])
        parent = thread["parent_thread_id"] or thread["forked_from_id"]
        assert session["parent"] == (parent and shown(database, parent)["id"])
        assert session["origin"] == "codex-trace"
        for cell, wanted in zip(session["cells"], cells_of(expected, thread), strict=True):
            assert (cell["call_id"], cell["source"]) == (wanted["call_id"], wanted["source"])
            assert (cell["status"], cell["error"]) == (wanted["status_in"]["trace"], wanted["error"])
            assert cell["output"] == received(wanted)
            assert cell["notifications"] == wanted.get("notifications_in_rollout_order", wanted["notifications"])
            for call, nested in zip(cell["calls"], wanted["nested_calls"], strict=True):
                assert (call["tool"], call["outcome"]) == (nested["tool"], nested["outcome"])
                assert like(call["arguments"], nested["input"]) == nested["input"]
                assert like(call["result"], nested.get("result")) == nested.get("result")
                assert (call["error"], call["evidence"]) == (nested.get("error"), "recorded")


@pytest.mark.slow
async def test_replay_and_rebuild_give_the_store(expected, bench, reader):
    for thread in expected["threads"]:
        session, cells = reader.find_session(thread["id"]).id, cells_of(expected, thread)
        before, listed = bench.cells(session), len(reader.sessions())
        await bench.send(Rebuild(session))
        assert len(reader.sessions()) == listed
        assert reader.session(session).rebuilt
        for cell, was in zip(bench.cells(session), before, strict=True):
            assert cell["store_writes"] is None
            assert cell | {"calls": len(cell["calls"])} == was | {"calls": len(was["calls"])}

        history = StoreHistory(reader.entries(session, STORE_KINDS))
        for cell, wanted in zip(history.cells.values(), cells, strict=True):
            writes = reader.entries(session, [Kind.STORE_WRITE], cell.id)
            assert {write.evidence for write in writes} <= {"rebuilt"}
            kept = {
                write.name: json.loads(reader.text(write.body)) for write in writes if not history.is_discarded(write)
            }
            assert like(kept, wanted["store_writes"]) == wanted["store_writes"]

        for cell, wanted in zip(await bench.replayed(session), cells, strict=True):
            assert (cell["call_id"], cell["status"]) == (wanted["call_id"], wanted["status_in"]["trace"])
            assert cell["replay"] == "same", cell["replay_reason"]
            assert like(cell["store_writes"], wanted["store_writes"]) == wanted["store_writes"]
