import random

import pytest

from inspector.script.module import Fault, prepare_module
from inspector.script.positions import Positions

PIECES = [
    *("export ", "default ", "import", ".meta", '("😀")', ' from "x"', "this", "await ", "return ", "async ", "var "),
    *("function ", "class ", "const a = 1", "a", "{a}", "{", "}", "()", "=>", "*", ";", "\n", "\r\n", "/* 한\n*/"),
]


def shape(text):
    positions = Positions(text)
    return [positions.site_of_offset(offset) for offset in range(positions.length + 1)]


@pytest.mark.parametrize("seed", range(3))
def test_a_rewrite_moves_no_position(seed):
    draw = random.Random(seed)
    for _ in range(500):
        code = "".join(draw.choices(PIECES, k=draw.randint(1, 12)))
        assert shape(prepare_module(code).body) == shape(code), code


@pytest.mark.parametrize(
    "code",
    [
        "function f() { return this; }",
        "class A { a = this; static { this; } b() { return () => this; } }",
        'text("this import.meta export"); // return this',
        "a.import(b.this, { export: 1, await: 2 });",
    ],
)
def test_what_means_the_same_in_a_function_is_left_alone(code):
    module = prepare_module(code)
    assert (module.body, module.syntax_fault, module.link_fault) == (code, None, None)


def test_the_first_fault_is_reported():
    assert prepare_module('"😀"; return; export { a };').syntax_fault == Fault(
        6, "SyntaxError: Illegal return statement"
    )


def test_deep_nesting_needs_no_recursion():
    depth = 20_000
    assert prepare_module("[this," * depth + "]" * depth).body == "[$ths," * depth + "]" * depth
