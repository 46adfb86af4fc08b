"""Whether 2,000 cells in a row leave memory, processes or descriptors behind. It reads /proc, so it needs Linux."""

import asyncio
import gc
import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from inspector.database import connection
from inspector.database.connection import Database
from inspector.timeline.values import Dialect
from inspector.workbench.control import NewSession, RunScript
from tests.support import Bench, configure_fixture_server

CELLS, WARM_UP = 2000, 500
MOST_KB = 2000  # the flow guard holds up to about this much, and then lets go of it
SCRIPTS = [
    (Dialect.CODEX, 'const r = await tools.mcp__fx__big({ n: 20000 }); store("r", r); text(r.content[0].text.length);'),
    (Dialect.CODEX, "tools.mcp__fx__echo({}); setTimeout(() => {}, 1e6); throw new Error('failed');"),
    (Dialect.CODEX, "text(load('r').content.length); exit();"),
    (Dialect.CODEX, "const = 1"),
    (Dialect.CLOUDFLARE, "async () => codemode.add({ a: 1, b: 2 })"),
    (
        Dialect.ANTHROPIC,
        "import { add } from './servers/fx'; const a: number = 1; console.log(await add({ a, b: 2 }));",
    ),
]


def family(pid):
    children = [
        int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]
    return [pid, *(member for child in children for member in family(child))]


def status(pid, field):
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"\n{field}:")[2].split()[0])


async def census():
    await asyncio.sleep(1)  # until the last worker is back
    gc.collect()
    owner, *children = everyone = family(os.getpid())
    return {
        "memory of the owner, kB": status(owner, "RssAnon"),
        "memory of its children, kB": sum(status(child, "RssAnon") for child in children),
        "processes": len(everyone),
        "descriptors": sum(len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in everyone),
        "Python objects of the owner": len(gc.get_objects()),
    }


async def measure(home):
    configure_fixture_server(home)
    with closing(Database(home)) as database:
        bench = Bench(database)
        session = await bench.send(NewSession("Leaks"))

        async def run(cells):
            for number in range(cells):
                dialect, source = SCRIPTS[number % len(SCRIPTS)]
                stopped = number % 50 == 49
                await bench.send(
                    RunScript(session, "for (;;);" if stopped else source, 0.01 if stopped else None, dialect)
                )
            return await census()

        try:
            return await run(WARM_UP), await run(CELLS)
        finally:
            await bench.close()


def main():
    # Filling SQLite's 16 MB cache of pages would look like a leak of 2.6 kB a cell.
    connection._SETTINGS += ";PRAGMA cache_size = -200"
    with tempfile.TemporaryDirectory() as home:
        before, after = asyncio.run(measure(Path(home)))
    print(f"{CELLS:,} cells, after {WARM_UP} to warm up")
    missed = False
    for name in before:
        allowed = MOST_KB if "kB" in name else CELLS // 2 if "objects" in name else 0
        growth = after[name] - before[name]
        missed |= growth > allowed
        print(f"{name:30} {before[name]:>9,} -> {after[name]:>9,}  {growth:+,} (target: at most {allowed:+,})")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
