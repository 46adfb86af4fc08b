"""Recovery never gives a field that differs from what the script really received."""

import hashlib
import json
import random
from collections import Counter

import pytest

from inspector.runtime.session import Options, Runtime
from inspector.timeline.events import CallEnded, CallStarted, StoreWritten
from inspector.timeline.json_text import parse_json
from inspector.timeline.records import Kind
from inspector.timeline.values import Status
from inspector.workbench.control.files import Delete
from inspector.workbench.control.replays import Rebuild
from tests.debugger.recovery.generated_scripts import Shell, script
from tests.rollouts import Rollout
from tests.support import Events, import_here


def wrong_claims(cell, truth):
    """`truth` has the tool, arguments, result and error of each call, by its number."""
    for call in cell.calls:
        if not call.is_recovered:
            continue
        tool, arguments, result, error = truth.get(call.sequence, (None,) * 4)
        ours = parse_json(cell.text(call.result))
        claims = {"tool": (call.name, tool)}
        if call.body and not call.body_is_partial:
            claims["arguments"] = (parse_json(cell.text(call.body)), arguments)
        if call.status != "unknown":
            claims["outcome"] = (call.status, "resolved" if error is None else "rejected")
        if call.error:
            claims["error"] = (cell.text(call.error), error)
        if call.result and not call.result_is_partial:
            claims["whole"] = (ours, result)
        for name in call.recovered:
            fields = result if isinstance(result, dict) else {}
            claims[name] = (ours[name], fields.get(name)) if name else (ours, result)
        yield from ((call.sequence, name, *pair) for name, pair in claims.items() if pair[0] != pair[1])


async def record(runtime, events, rollout, source):
    """Runs a script, and writes what a legacy rollout keeps of that. Returns what really happened."""
    events.clear()
    cell = rollout.exec(source)
    answer = await runtime.exec(source)
    while True:
        cell.tell([{"type": "input_text", "text": text} for text in [header(answer, cell), *texts(answer)]])
        if answer.status != Status.RUNNING:
            break
        answer = await runtime.wait({"cell_id": answer.cell_id})
    ends = {event.call: event for event in events if isinstance(event, CallEnded)}
    calls = {
        call.sequence: (
            call.tool,
            json.loads(call.arguments),
            parse_json(ends[call.call].result),
            ends[call.call].error,
        )
        for call in events
        if isinstance(call, CallStarted)
    }
    return calls, [(event.name, event.value) for event in events if isinstance(event, StoreWritten)]


def header(answer, cell):
    return answer.header.replace(f"cell ID {answer.cell_id}", f"cell ID {cell.id}")


def texts(answer):
    return [item.value for item in answer.items]


@pytest.mark.parametrize(("seed", "count"), [(0, 30), pytest.param(1, 120, marks=pytest.mark.slow)])
async def test_generated_scripts(seed, count, bench, pool, tmp_path):
    chance = random.Random(seed)
    events = Events()
    runtime = Runtime(pool, Shell(chance), events, Options())
    rollout = Rollout(tmp_path)
    rollout.user("Go")
    truths = [await record(runtime, events, rollout, script(chance, number)) for number in range(count)]
    session = import_here(bench.database, rollout.write()).sessions[0]
    await bench.send(Rebuild(session))

    cells = bench.reader.recording(session).cells
    wrong = []
    for cell, (calls, writes) in zip(cells, truths, strict=True):
        stored = [(one.name, cell.text(one.body)) for one in cell.children if one.kind == Kind.STORE_WRITE and one.body]
        claims = [*wrong_claims(cell, calls), *(write for write in stored if write not in writes)]
        last = {one.name: cell.text(one.body) for one in cell.children if one.kind == Kind.STORE_WRITE}
        claims += [(name, value) for name, value in last.items() if value not in (None, dict(writes).get(name))]
        wrong += [(cell.source, claim) for claim in claims]
    assert wrong == [], "\n".join(map(str, wrong))
    verdicts = Counter(cell.entry.verdict for cell in cells)
    assert verdicts["different"] == 0
    assert verdicts["same"] > count * 0.6
    assert sum(len(call.recovered) for cell in cells for call in cell.calls) > count


@pytest.mark.slow
async def test_samples_without_their_records(samples, bench, tmp_path):
    expected = json.loads((samples / "expected.json").read_text())
    recovered = 0
    for number, sample in enumerate(expected.values()):
        truths = {(cell["thread_id"], cell["call_id"]): cell["nested_calls"] for cell in sample["cells"]}
        for name in sample["files"].get("rollouts", []):
            path = tmp_path / str(number) / name.rpartition("/")[2]
            if path.suffix != ".jsonl":
                continue
            path.parent.mkdir(exist_ok=True)
            lines = (samples / name).read_text().splitlines(keepends=True)
            for kept in (lines, [line for line in lines if not is_record(line)]):
                path.write_text("".join(kept))
                (session,) = import_here(bench.database, path).sessions
                await bench.send(Rebuild(session))
                thread = bench.reader.session(session).thread_id
                for cell in bench.reader.recording(session).cells:
                    calls = truths.get((thread, cell.entry.call_id), [])
                    truth = {one["sequence"]: as_truth(one) for one in calls}
                    wrong = [claim for claim in wrong_claims(cell, truth) if not is_elided(claim[3], claim[2])]
                    assert not calls or wrong == [], (name, cell.source)
                    recovered += sum(len(call.recovered) for call in cell.calls) if calls else 0
                await bench.send(Delete(session))
    assert recovered > 10


def is_record(line):
    payload = json.loads(line)["payload"]
    return str(payload.get("call_id") or payload.get("item", {}).get("id")).startswith("exec-")


def as_truth(call):
    return call["tool"], call["input"], call.get("result"), call.get("error")


def is_elided(true, ours):
    """The samples give a long value by its hash."""
    text = json.dumps(ours, separators=(",", ":"), sort_keys=True, ensure_ascii=False)
    return isinstance(true, dict) and hashlib.sha256(text.encode()).hexdigest() in str(true.get("$elided"))
