"""Seeded fuzzing of what reads scripts. FUZZ_ROUNDS=50 runs fifty times as much."""

import json
import os
import random
import re
from itertools import zip_longest

import pytest

from inspector.runtime.session import Options, Runtime
from inspector.script.dialects.description import RUNNABLE
from inspector.script.dialects.preparing import module_of
from inspector.script.hooks import add_hooks
from inspector.script.positions import Positions
from inspector.script.pragma import PragmaError, code_of, read_pragma
from inspector.script.statements import Program
from inspector.timeline.values import Dialect
from tests.debugger.stepping import Hooking, Tools
from tests.dialects.test_real_cloudflare import SCRIPTS
from tests.dialects.test_typescript import TYPED
from tests.runtime.conftest import rig  # noqa: F401
from tests.support import Events

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))
SCRAPS = [*"{}[]()<>:;,.=?!'\"`\\/*-0 \n\r\t\0\u2028\ufeff😀\ud800", "${", "=>", "/*", "//", "```", "e9", "null"]
SCRAPS += [" as ", "type ", "import ", "export ", "default ", "async ", "await ", "return ", "this", "else "]


def mutated(draw, text):
    for _ in range(draw.randint(1, 4)):
        start = draw.randrange(len(text) + 1)
        end = min(start + draw.choice([0, 0, 1, 5]), len(text))
        text = text[:start] + draw.choice([*SCRAPS, "", text[draw.randrange(start + 1) : end]]) + text[end:]
    return text


def test_a_pragma_is_read_as_its_json_says_or_refused_in_few_words():
    draw, read = random.Random(1), 0
    for _ in range(3000 * ROUNDS):
        source = mutated(draw, '// @exec: {"yield_time_ms": 500, "max_output_tokens": 20}\ntext(1)')
        try:
            pragma, refusal = read_pragma(source), ""
        except PragmaError as error:
            pragma, refusal = None, str(error)
        assert len(refusal) < 400
        if pragma and code_of(source) != source:
            fields = json.loads(source.partition("\n")[0].partition(":")[2].strip())
            assert (pragma.yield_time_ms, pragma.max_output_tokens) == (
                fields.get("yield_time_ms"),
                fields.get("max_output_tokens"),
            )
            read += 1
    assert read > 50


def line_lengths(text):
    return [Positions(line).length for line in re.split("[\n\r\u2028\u2029]", text)]


@pytest.mark.parametrize("dialect", RUNNABLE)
def test_rewrites_and_hooks_keep_every_position_of_any_text(dialect):
    draw, seeds = (
        random.Random(2),
        [*TYPED, *SCRIPTS, "import a, * as b from './servers/a'; import { c as d } from 'e'; d(a)"],
    )
    for _ in range(400 * ROUNDS):
        code = mutated(draw, draw.choice(seeds))
        body = module_of(code, dialect).body
        assert not body or line_lengths(body) == line_lengths(code), code
        if hooked := add_hooks(Program(code, dialect)):
            assert re.sub(r" /\*\$hook<\*/.*?/\*\$hook>\*/", "", hooked.body) == body, code


STATEMENTS = [
    "text(E)§",
    "n = E§",
    "n++§",
    "{ S S }",
    "if (E) S",
    "if (E) S else S",
    "for (let i = 0; i < 2; i++) S",
    "for (const k of [1, 2]) { S if (E) continue§ S }",
    "do S while (0)§",
    "while (n++ < 0);",
    "L: { S if (E) break L§ S }",
    "switch (E) { case 1: S case 2: S break§ default: S }",
    "try { S throw E§ } catch (e) { text(e)§ S } finally { S }",
    "{ const n = 'shadow😀'§ text(n)§ }",
    "{ function f() { g()§ function g() { text(n)§ } } f()§ }",
    "{ class C { x = n; static { text(n) } get y() { return this.x } } text(new C().y)§ }",
    "for (const v of (function* () { yield 1§ yield n§ })()) text(v)§",
    "text(/[/]\\//.source + 4 / 2)§",
    "text(new Error().stack)§",
]
EXPRESSIONS = [
    "n",
    "n % 2",
    "1",
    "`${E}`",
    "(E, E)",
    "(E) ? E : E",
    "await (async () => E)()",
    "await (async () => { S return E })()",
]
EXPRESSIONS += ["((x) => ({ x }))(E).x", "(await tools.echo({ v: E })).v", "String((x) => x /* c */ + 1)"]


def written(draw, pattern, depth=0):
    """S stands for a statement, E for an expression, and § for the end of a statement."""

    def fill(found):
        if found[0] == "§":
            return draw.choice([";", ";\n", "\n", " // note\n", " /* note */;", "\r\n"])
        choices = STATEMENTS if found[0] == "S" else EXPRESSIONS
        choice = draw.choice(choices[:3] if depth > 2 else choices)
        return written(draw, re.sub(r"\bL\b", f"label{depth}", choice), depth + 1)

    return re.sub(r"\b[SE]\b|§", fill, pattern)


@pytest.mark.parametrize("dialect", RUNNABLE)
@pytest.mark.slow
async def test_hooks_change_nothing_that_a_script_does(rig, dialect):  # noqa: F811
    draw, hooking, completed = random.Random(dialect), Hooking(), 0
    plain, hooked = (Runtime(rig.pool, Tools(), Events(), Options(), overseer=one) for one in (None, hooking))
    for _ in range(25 * ROUNDS):
        source = written(draw, "let n = 0§ S S S text(E)")
        if dialect != Dialect.CODEX:
            source = source.replace("text(", "console.log(").replace("await tools.echo", "await Promise.resolve")
        answers = [await runtime.exec(source, dialect=dialect) for runtime in (plain, hooked)]
        assert [pair for pair in zip_longest(*(one.items for one in answers)) if pair[0] != pair[1]] == [], source
        completed += answers[0].status == "completed" and source not in hooking.unhooked
    assert completed > 15 * ROUNDS
