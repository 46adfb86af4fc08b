"""How long a step takes, in each direction, and what the hooks cost."""

import asyncio
import statistics
import time

from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Options, Runtime
from tests.debugger.stepping import Hooking, Stepper, Tools, breakpoint_on
from tests.support import Events

# Two statements a round, and a call after every 500 rounds.
LONG = """let total = 0;
for (let call = 0; call < 100; call++) {
  for (let i = 0; i < 500; i++) {
    total += i;
    total %= 9973;
  }
  await tools.echo({call});
}
text(total);
for (let i = 0; i < 200; i++) total++;
"""
SCRIPTS = {
    "a typical script": """
const rows = Array.from({length: 200}, (_, i) => ({id: i, title: "issue " + i, open: i % 3 > 0}));
const pages = await Promise.all([1, 2, 3, 4, 5].map(page => tools.echo({page, rows})));
const open = pages.flatMap(page => page.rows).filter(row => row.open);
store("open", open.length);
text(open.slice(0, 20).map(row => row.title).join("\\n"));""",
    "an arithmetic loop": "let n = 0; for (let i = 0; i < 5e6; i++) { n = (n + i) % 9973; } text(n);",
}


async def median_ms(work, times):
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        await work()
        taken.append((time.perf_counter() - began) * 1000)
        await asyncio.sleep(0.15)  # as between two key presses
    return statistics.median(taken), max(taken)


async def steps(pool):
    stepper = Stepper(pool)
    await stepper.start(LONG, breakpoint_on(LONG, "text(total)"))
    pool.warm()
    print(f"At step {stepper.state.step:,}, after {len(stepper.tools.called)} calls, with the variables read:")

    async def move(motion):
        await stepper.go(motion)
        await stepper.variables()

    for name, motion, target in (("forward", "into", 16), ("back", "back", 100)):
        median, worst = await median_ms(lambda motion=motion: move(motion), 20)
        print(f"  a step {name}: {median:.1f} ms, at worst {worst:.1f} (target {target})")
    stepper.close()


async def hooks(pool):
    plain = Runtime(pool, Tools(), Events(), Options())
    hooked = Runtime(pool, Tools(), Events(), Options(), overseer=Hooking())
    for name, source in SCRIPTS.items():
        without, with_hooks = [(await median_ms(lambda r=one, s=source: r.exec(s), 15))[0] for one in (plain, hooked)]
        target = " (target 1.5)" * ("typical" in name)
        print(f"Hooks slow {name} {with_hooks / without:.2f} times: {with_hooks:.1f} ms over {without:.1f}{target}")


async def measure():
    pool = WorkerPool()
    try:
        await steps(pool)
        await hooks(pool)
    finally:
        await pool.close()


def main():
    asyncio.run(measure())


if __name__ == "__main__":
    main()
