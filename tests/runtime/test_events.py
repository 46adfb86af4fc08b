"""What a cell records: where each event came from, and in which order answers arrived."""

import pytest

from inspector.timeline.events import (
    CallStarted,
    CellEnded,
    Notified,
    OutputAdded,
    ProblemNoted,
    StoreRead,
    StoreWritten,
)
from inspector.timeline.values import Site

PRAGMA = '// @exec: {"max_output_tokens": 100}'


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("head", [[], [PRAGMA]], ids=["plain", "pragma"])
async def test_positions_are_in_the_source_as_written(rig, head, line_end):
    lines = ['text("😀"); store("k", 1);', '"😀😀"; await tools.echo(load("k"), notify("한")).catch(() => {});']
    lines += ["  await tools.echo(this);", "/* 😀 */ null.x;"]
    await rig.runtime.exec(line_end.join(head + lines))

    kinds = (OutputAdded, StoreWritten, StoreRead, Notified, ProblemNoted, CallStarted, CellEnded)
    places = [(1, 1), (1, 13), (2, 26), (2, 37), (2, 21), (3, 15), (4, 15)]
    assert [event.site for event in rig.events.of(kinds)] == [Site(line + len(head), at) for line, at in places]


@pytest.mark.parametrize(
    ("code", "line", "column"),
    [
        ('"😀"; let let;', 1, 11),
        ("1;\r\n  return;", 2, 3),
        ("1;\n\t}", 2, 2),
        ('1;\nimport a from "b";', 2, 1),
        ("text(", 1, 6),
    ],
)
async def test_a_compile_error_has_a_position(rig, code, line, column):
    await rig.runtime.exec(f"{PRAGMA}\n{code}")
    assert rig.events.of(CellEnded)[0].site == Site(line + 1, column)


@pytest.mark.parametrize(
    "patch",
    [
        "Object.freeze(Error)",
        'Error.prepareStackTrace = () => "mine"',
        "delete Error.prepareStackTrace",
        'Object.defineProperty(Error, "prepareStackTrace", { value: () => "[9,9]" })',
        "Error.stackTraceLimit = 0",
        "globalThis.Error = null",
    ],
)
async def test_positions_survive_changes_to_error(rig, patch):
    await rig.texts(f"{patch};\n  text(1);")
    assert rig.events.of(OutputAdded)[0].site == Site(2, 3)


async def test_a_refusal_arrives_before_any_answer_but_after_the_microtasks(rig):
    source = """
        const echoed = tools.echo().then(() => text("answer"));
        tools.echo(1).catch(() => text("refusal"));
        for (let i = 0; i < 9; i++) await 0;
        text("microtasks");
        await echoed;"""
    assert await rig.texts(source) == ["microtasks", "refusal", "answer"]


async def test_output_larger_than_the_channel_arrives_whole(rig):
    await rig.texts('text("a" + "😀".repeat(1e6));')
    assert rig.events.of(OutputAdded)[0].value == "a" + "😀" * 10**6
