import pytest

from inspector.script.statements import Program
from tests.debugger.stepping import site_of


def heads(source):
    program = Program(source)
    return [program.code[one.start : one.head_end] for one in program.statements]


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("if (a) b // why\nelse if (c) d; else { e }", ["if (a)", "b", "if (c)", "d;", "e"]),
        ("out: for (const x of y) continue out;", ["out:", "continue out;"]),
        ("switch (a) { case 1: b; default: c }", ["switch (a)", "b;", "c"]),
        ("try { a } catch { b } finally { c }", ["try", "a", "b", "c"]),
        ("function f() {} class A { m() { a } }", ["class A { m() { a } }", "a"]),
        ("export const a = () => b;", ["export const a = () => b;", "b"]),
    ],
)
def test_what_counts_as_a_statement(source, wanted):
    assert heads(source) == wanted


@pytest.mark.parametrize(
    ("cursor", "wanted"),
    [("list", "list.forEach"), ("first", "first"), ("/*gap*/", "second"), ("/*out*/", "last"), ("// @exec", "list")],
)
def test_the_statement_that_a_cursor_means(cursor, wanted):
    source = "// @exec: {}\nlist.forEach(x => { first(); /*gap*/ second(); }); /*out*/ last();"
    program = Program(source)
    assert program.code[program.statements[program.statement_for(site_of(source, cursor))].start :].startswith(wanted)


def test_a_script_that_the_parser_would_misread_gets_no_hooks():
    assert "line 1, column 1" in Program("x++\n[1].map(f)").obstacle
