"""Rollouts that the real Codex wrote, against their ground truth: alone, and together with their bundles."""

import json
import shutil
from contextlib import closing

import pytest

from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.timeline.records import Kind
from inspector.workbench.control.replays import Rebuild
from tests.importers.snapshots import snapshot, without_ids
from tests.importers.test_samples import NAMES, cells_of, like, received
from tests.support import import_here, shown


@pytest.fixture(params=NAMES)
def truth(request, samples):
    return json.loads((samples / "expected.json").read_text("utf-8"))[request.param]


def bring_in(database, samples, truth, *kinds):
    imported = import_here(database, *(samples / name for kind in kinds for name in truth["files"][kind]))
    assert (imported.warnings, imported.errors) == ([], [])
    assert len(imported.sessions) == len(truth["threads"])


def check_call(call, nested):
    known = nested["recoverable"]["rollout"]
    assert call["tool"] == nested["tool"]
    assert call["evidence"] == ("recorded" if known["record"] else "inferred")
    assert call["outcome"] in (nested["outcome"], "unknown")
    assert call["position"]
    arguments = like(call["arguments"], nested["input"])
    if "arguments" not in call["partial"] and (arguments is not None or known["input"] == "full"):
        assert arguments == nested["input"]
    elif arguments and "changes" not in arguments:
        assert arguments.items() <= nested["input"].items()
    if known["result"] == "full":
        assert (like(call["result"], nested["result"]), call["outcome"]) == (nested["result"], "resolved")
        assert "result" not in call["partial"]
    elif known["result"] == "none":
        assert call["result"] is None
    elif known.get("output_identical"):
        assert call["result"] == {name: nested["result"][name] for name in ("output", "exit_code")}
        assert "result" not in call["partial"]
    else:
        assert call["result"] is None or "result" in call["partial"]


def test_import(truth, samples, database):
    bring_in(database, samples, truth, "rollouts")
    for thread in truth["threads"]:
        session = shown(database, thread["id"])
        parent = thread["parent_thread_id"] or thread["forked_from_id"]
        assert session["parent"] == (parent and shown(database, parent)["id"])
        assert session["origin"] == "codex-rollout"
        assert not any(session[name] for name in ("unknown_records", "unattributed_calls", "direct_calls"))
        inherited = sum(one["last_total_tokens"] for one in truth["threads"] if one["id"] == thread["forked_from_id"])
        tokens = session["tokens"]
        assert tokens["input_tokens"] + tokens["output_tokens"] == thread["last_total_tokens"] - inherited
        for cell, wanted in zip(session["cells"], cells_of(truth, thread), strict=True):
            assert (cell["call_id"], cell["source"]) == (wanted["call_id"], wanted["source"])
            assert (cell["status"], cell["error"]) == (wanted["status_in"]["rollout"], wanted["error"])
            assert (cell["output"], cell["waits"]) == (received(wanted), len(wanted["waits"]))
            assert cell["notifications"] == wanted.get("notifications_in_rollout_order", wanted["notifications"])
            assert cell["store_writes"] is None
            calls, truths = cell["calls"], wanted["nested_calls"]
            if calls and all(call["position"] == calls[0]["position"] for call in calls):
                # One site began them within a millisecond, so a rollout cannot tell their order.
                calls.sort(key=lambda call: [nested["input"] == call["arguments"] for nested in truths], reverse=True)
            for call, nested in zip(calls, truths, strict=True):
                check_call(call, nested)


@pytest.mark.slow
def test_a_rollout_and_a_bundle_are_one_session_in_either_order(truth, samples, tmp_path):
    seen = {}
    for kinds in (("traces",), ("rollouts", "traces"), ("traces", "rollouts")):
        with closing(Database(tmp_path / "-".join(kinds))) as database:
            bring_in(database, samples, truth, *kinds)
            seen[kinds] = [snapshot(database, thread["id"]) for thread in truth["threads"]]
            seen[kinds].append([without_ids(shown(database, thread["id"])) for thread in truth["threads"]])
    alone, one_way, other_way = seen.values()
    assert one_way == other_way
    for merged, bundled in zip(one_way[:-1], alone[:-1], strict=True):
        assert merged.keys() == bundled.keys()
    for merged, bundled in zip(one_way[-1], alone[-1], strict=True):
        for cell, same in zip(merged["cells"], bundled["cells"], strict=True):
            assert cell["status"] == same["status"] or (cell["status"], same["status"]) == ("aborted", "unfinished")
            for call in (*cell["calls"], *same["calls"]):
                del call["position"]
            assert [cell[name] for name in ("calls", "output", "tokens")] == [
                same[name] for name in ("calls", "output", "tokens")
            ]
        assert (merged["origin"], merged["tokens"]) == ("codex-trace", bundled["tokens"])


@pytest.mark.slow
async def test_replay_is_the_same_or_incomplete_and_invents_nothing(truth, samples, bench, reader):
    bring_in(bench.database, samples, truth, "rollouts")
    for thread in truth["threads"]:
        session, cells = reader.find_session(thread["id"]).id, cells_of(truth, thread)
        whole_so_far = True
        for cell, wanted in zip(await bench.replayed(session), cells, strict=True):
            known = [call["recoverable"]["rollout"] for call in wanted["nested_calls"]]
            whole_so_far &= all(call["result"] == "full" or call.get("output_identical") for call in known)
            assert cell["replay"] in (("same",) if whole_so_far else ("same", "incomplete")), cell["replay_reason"]
        await bench.send(Rebuild(session))
        for cell, wanted in zip(reader.entries(session, [Kind.CELL]), cells, strict=True):
            for write in reader.entries(session, [Kind.STORE_WRITE], cell.id):
                if write.body and write.name in wanted["store_writes"]:
                    value = wanted["store_writes"][write.name]
                    assert like(json.loads(reader.text(write.body)), value) == value


@pytest.mark.parametrize("version", ["0.139.0", "0.177.3"])
def test_an_archived_copy_adds_nothing_and_a_resume_shows(version, samples, database, reader):
    folder = samples / "resumed" / version
    (session,) = import_here(database, folder / "archived").sessions
    before = snapshot(database, session)
    assert import_here(database, *folder.glob("rollout-*")).sessions == [session]
    assert snapshot(database, session) == before
    assert [entry.kind for entry in reader.entries(session, [Kind.CELL, Kind.RESTART])] == ["cell", "restart", "cell"]


def test_a_file_that_codex_migrates_in_place_stays_one_session(samples, database, tmp_path):
    (legacy,) = (samples / "tour" / "0.139.0").glob("rollout-*")
    seen = []
    for version in (legacy, legacy.parent / "migrated" / legacy.name):
        (session,) = import_here(database, shutil.copyfile(version, tmp_path / legacy.name)).sessions
        seen.append(snapshot(database, session).keys())
    assert seen[0] == seen[1]
    assert len(Reader(database).sessions()) == 1


def test_a_fork_without_its_parent_lists_only_its_own(samples, database):
    fork = max((samples / "family" / "0.139.0").glob("rollout-*"))
    session = shown(database, import_here(database, fork).sessions[0])
    assert [cell["call_id"] for cell in session["cells"]] == ["call_4"]
    assert [message["text"] for message in session["messages"]] == ["Try again on a branch", "Forked."]
    assert (session["title"], session["parent"]) == ("Try again on a branch", None)
