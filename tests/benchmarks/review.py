"""How long flows and findings take as the window asks for them, what the guard adds to a call, and exporting."""

import asyncio
import gc
import json
import random
import statistics
import string
import sys
import tempfile
import time
from contextlib import closing, nullcontext
from itertools import accumulate
from pathlib import Path
from unittest.mock import patch

from inspector.analysis.egress.listing import Egress
from inspector.analysis.findings.rules import find_findings
from inspector.analysis.flows.recorded import find_flows
from inspector.config.settings import GuardSettings
from inspector.database.connection import Database
from inspector.script.dataflow.summary import summarise
from inspector.timeline import events as e
from inspector.timeline.values import Item, Outcome, Site, Status, dump_items
from inspector.workbench.control.review import ReviewSession
from inspector.workbench.control.sharing import Export, ExportFormat
from tests.benchmarks.large_sessions import write
from tests.reviewing import Sitting
from tests.support import Bench, import_here

SEEDED = random.Random(1)
WORDS = ["".join(SEEDED.choices(string.ascii_lowercase, k=SEEDED.randint(2, 9))) for _ in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
SCRIPT = """const page = await tools.mcp__s__get({name: "%d"});
const done = await tools.exec_command({cmd: `echo ${load("page").slice(500, 560)}`});
store("page", page.content[0].text.slice(0, 2000));
text(page.content[0].text.slice(9000, 10000));"""

NO_SECRETS = {
    "egress_of": lambda *_: Egress(),
    "secret_hider": lambda *_: lambda flow: flow,
    "_without_secrets": lambda found, *_: found,
}


def prose(size):
    return " ".join(SEEDED.choices(WORDS, cum_weights=ZIPF, k=size // 4))[:size]


def page(size):
    return {"content": [{"type": "text", "text": prose(size)}]}


def events(cells):
    """Each has 40 kB of results, and passes unseen text of the cell before to a command. One in ten fails."""
    stored = prose(2000)
    for number in range(cells):
        key, fetched = f"cell{number}", page(34_000)
        text, done = fetched["content"][0]["text"], {"exit_code": int(number % 10 == 0), "output": prose(6000)}
        yield e.CellStarted(key, SCRIPT % number, seed=1)
        yield e.StoreRead(key, 0, "page", True)
        yield e.CallStarted(key, f"{key}/1", 1, "mcp__s__get", f'{{"name":"{number}"}}', Site(1, 26))
        yield e.CallEnded(f"{key}/1", Outcome.RESOLVED, json.dumps(fetched))
        yield e.CallStarted(key, f"{key}/2", 2, "exec_command", f'{{"cmd":"echo {stored[500:560]}"}}', Site(2, 26))
        yield e.CallEnded(f"{key}/2", Outcome.RESOLVED, json.dumps(done))
        yield e.StoreWritten(key, 0, "page", json.dumps(stored := text[:2000]))
        yield e.OutputAdded(key, 0, "text", told := text[9000:10_000])
        yield e.CellEnded(key, Status.COMPLETED)
        yield e.Answered(key, key, "exec", Status.COMPLETED, None, dump_items([Item("text", told)]), len(told))


async def timed(work):
    """Its result, its seconds, and the longest time in which the event loop did not turn."""
    task, began, stall = asyncio.ensure_future(work), time.perf_counter(), 0
    while not task.done():
        before = time.perf_counter()
        await asyncio.sleep(0.001)
        stall = max(stall, time.perf_counter() - before)
    return task.result(), time.perf_counter() - began, stall


async def reviewing(bench, cells, target):
    write(bench.database, f"{cells} cells", events(cells))
    session = next(one.id for one in bench.reader.sessions() if one.cell_count == cells)
    await bench._reviewing.background.close()
    review, seconds, stall = await timed(bench.send(ReviewSession(session, drawn=True)))
    alarming = sum(flow.alarming and flow.store_keys == ["page"] for flow in review.flows.found)
    print(
        f"{cells:,} cells, {bench.reader.text_bytes([session]) / 1e6:.0f} MB: reviewed and laid out in {seconds:.2f} s"
        f" with its process's start (target {target} s), longest stall {stall * 1000:.0f} ms;"
        f" {alarming:,} of {cells - 1:,} planted flows, {len(review.findings):,} findings"
    )
    if cells <= 500:
        _, seconds, _ = await timed(bench.send(ReviewSession(session, drawn=True)))
        print(f"  again, in the process that is kept: {seconds:.2f} s")
    return session


def cost_of_scripts(bench, session, title, pairs=11):
    """CPU time of reading and reviewing a session, with and without its scripts, egress and secrets: the median."""
    seconds = {False: [], True: []}
    for scripts in [False, True] * pairs:
        summarise.cache_clear()
        gc.collect()
        gc.disable()  # as in the process that reviews
        with nullcontext() if scripts else patch.multiple("inspector.analysis.findings.rules", **NO_SECRETS):
            began = time.process_time()
            recording = bench.reader.recording(session)
            find_findings(recording, find_flows(recording, GuardSettings(), scripts=scripts))
            seconds[scripts].append(time.process_time() - began)
        gc.enable()
    ratio = statistics.median(on / off for off, on in zip(seconds[False], seconds[True], strict=True))
    print(f"{title}: scripts, egress and secrets make a review {ratio:.2f} times as slow (target 1.3)")


async def guarding(bench, title, command):
    documents = {str(number): page(20_000) for number in range(200)}
    script = """const text = (await tools.mcp__s__get({name: "%d"})).content[0].text;\n"""
    script += f"await tools.exec_command({{cmd: `{command}`}});"
    sittings = [await Sitting.begin(bench, documents, policy=mode, secret_flow=mode) for mode in ("allow", "deny")]
    cpu = [[], []]
    for number in range(200):
        for sitting, seconds in zip(sittings, cpu, strict=True):
            began = time.process_time()
            await sitting.run(script % number)
            seconds.append(time.process_time() - began)
    calls = ([cell.calls[1].duration / 1000 for cell in sitting.recording.cells] for sitting in sittings)
    (off, off_slow), (on, on_slow) = ((statistics.median(ms), statistics.quantiles(ms, n=20)[-1]) for ms in calls)
    print(
        f"The guard adds {on - off:.2f} ms to {title} after a new 20 kB untrusted result (target 5 ms);"
        f" {on_slow - off_slow:.2f} ms at the 95th percentile;"
        f" {(statistics.median(cpu[1]) - statistics.median(cpu[0])) * 1000:.2f} ms of CPU time"
    )


async def sharing(bench, session, folder):
    for kind in ExportFormat:
        exported, seconds, _ = await timed(bench.send(Export(session, str(folder / f"out.{kind}"), kind, apart=True)))
        print(f"500 cells, masked, as {kind}: {seconds:.2f} s, {exported.size / 1e6:.1f} MB")
    with closing(Database(folder / "elsewhere")) as database:
        began = time.perf_counter()
        assert import_here(database, folder / "out.inspector").sessions
        print(f"Importing that file: {time.perf_counter() - began:.2f} s")


async def measure(folder, rollouts):
    with closing(Database(folder)) as database:
        bench = Bench(database)
        try:
            await guarding(bench, "a command", 'grep -rn "needle number ${text.length}" src tests | sort | head -n 40')
            await guarding(bench, "a request", "curl -s https://api.example/items?size=${text.length} | head -n 40")
            session = await reviewing(bench, 500, 2)
            cost_of_scripts(bench, session, "500 cells")
            for rollout in rollouts:
                cost_of_scripts(bench, *import_here(bench.database, Path(rollout)).sessions, Path(rollout).name)
            await sharing(bench, session, folder)
            await reviewing(bench, 5000, 25)
        finally:
            await bench.close()


def main(rollouts=()):
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), rollouts))


if __name__ == "__main__":
    main(sys.argv[1:])
