"""What a worker loads, and what it adds to its engine."""

import json
import math
import random
import subprocess
import sys


def test_a_worker_imports_nothing_heavy():
    code = "import sys, inspector.runtime.v8.worker; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "py_mini_racer" in loaded
    assert not {"PySide6", "qasync", "sqlalchemy", "mcp", "PIL"} & set(loaded)


async def test_sum_precise_rounds_once(rig):
    draw = random.Random(1)
    lists = [[1.0, 2**-53, 2**-200], [1.0, 2**-53], [5e-324, 5e-324]]
    for scale in range(-1070, 1000, 20):
        lists.append([math.ldexp(draw.uniform(-1, 1), scale + draw.randrange(20)) for _ in range(6)])
    [sums] = await rig.texts(f"text({json.dumps(lists)}.map((list) => Math.sumPrecise(list)))")
    assert json.loads(sums, parse_int=float) == [math.fsum(numbers) for numbers in lists]


async def test_sum_precise_of_zeros_and_infinities(rig):
    lists = "[[], [-0], [-0, 0], [1, -1], [1, Infinity], [Infinity, -Infinity], [1e308, 1e308], [1e308, 1e308, -1e308]]"
    texts = await rig.texts(f"for (const sum of {lists}.map(Math.sumPrecise)) text(Object.is(sum, -0) ? '-0' : sum);")
    assert texts == ["-0", "-0", "0", "0", "Infinity", "NaN", "Infinity", "1e+308"]
