"""What a worker loads, and what it adds to its engine."""

import json
import math
import random
import subprocess
import sys

import pytest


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


@pytest.mark.parametrize(
    "source",
    [
        "let n = 0; const next = () => n++\n[await 7].forEach((v) => text(v))",
        "let n = 0; const next = () => n-- // down\n(text)(await 7)",
        "export default class {} if (true) { text(7) }",
        "export default async function* () {} let n = 7; text(n)",
    ],
)
async def test_a_valid_script_that_our_parser_misreads_runs(rig, source):
    assert await rig.texts(source) == ["7"]


async def test_an_unfinished_script_gets_the_message_of_v8(rig):
    """As Codex's own host answers."""
    for source in (
        'tools.echo({cmd: "ls", "workdir"',
        "tools.echo({a: 1, 2",
        "text(`${0`;\nreturn;",
        "text(`${a`;\nreturn 1",
    ):
        assert (await rig.runtime.exec(source)).error == "SyntaxError: Unexpected end of input"
    assert (await rig.runtime.exec("return; text(")).error == "SyntaxError: Illegal return statement"
