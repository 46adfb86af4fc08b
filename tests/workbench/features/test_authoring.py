"""Mocks, edits to the store, and recorded cells opened on their own results."""

import json

import pytest

from inspector.errors import InspectorError
from inspector.script.assist.diagnostics import diagnose
from inspector.script.assist.examples import examples
from inspector.script.assist.vocabulary import Vocabulary
from inspector.timeline.mocks import Mock, Mocks
from inspector.timeline.records import Kind
from inspector.workbench.control import NewSession
from inspector.workbench.control.authoring import EditStore, ForkOnMocks, ListMocks, SetMocks
from inspector.workbench.control.files import Delete
from tests.support import Bench, configure_fixture_server, import_here

TRY = "const t = (call) => call.then(text, (reason) => text(`rejected: ${reason}`));"


async def outputs(bench, session, source):
    await bench.run(source, session=session)
    cell = bench.cells(session)[-1]
    assert cell["error"] is None
    return [item["text"] for item in cell["output"]]


async def with_mocks(bench, *mocks, offline=False):
    session = await bench.send(NewSession("Test"))
    await bench.send(SetMocks(session, Mocks(mocks, offline)))
    return session


async def test_mocks_match_by_arguments_and_occurrence_in_each_cell(bench):
    session = await with_mocks(
        bench,
        Mock("poll", '"otherwise"'),
        Mock("poll", "1", arguments='{"a": 1.0, "b": 2}', once=True),
        Mock("poll", error="gone", arguments='{"a":1,"b":2}', once=True),
        Mock("poll", '"fixed"', arguments="{}"),
    )
    script = TRY + "for (const a of [{b: 2, a: 1}, {}, {a: 1, b: 2}, {a: 1, b: 2}, {}]) await t(tools.poll(a))"
    for _ in range(2):
        assert await outputs(bench, session, script) == ["1", "fixed", "rejected: gone", "otherwise", "fixed"]
    assert {one.details["by"] for one in bench.reader.entries(session, [Kind.DECISION])} == {"mock"}


async def test_a_mocked_tool_is_never_called_and_never_asks(bench, home):
    real_calls = configure_fixture_server(home)
    mock = Mock("mcp__fx__sleep_write", '"mocked"', arguments='{"ms":1}')
    session = await with_mocks(bench, mock)
    script = (
        TRY + "for (const ms of [1, 2]) await t(tools.mcp__fx__sleep_write({ms})); await t(tools.mcp__fx__echo({}))"
    )
    hit, missed, _ = await outputs(bench, session, script)
    assert hit == "mocked"
    assert 'was not called. It is mocked, but not for the arguments {"ms":2}' in missed
    assert real_calls() == ["echo"]

    await bench.send(SetMocks(session, Mocks((mock,), offline=True)))
    assert "runs on mocks only" in (await outputs(bench, session, script))[2]
    assert real_calls() == ["echo"]


async def test_a_run_on_mocks_only_needs_no_server(bench, home):
    (home / "config.toml").write_text('mcp_servers.down = {command = "false", required = true}')
    session = await with_mocks(bench, Mock("mcp__down__get", '"mocked"'), offline=True)
    assert await outputs(bench, session, "text(await tools.mcp__down__get({}))") == ["mocked"]
    assert [server.state for server in bench.state().servers] == ["stopped"]


async def test_mocks_and_store_edits_outlive_the_owner_but_not_the_session(bench, database):
    session = await with_mocks(bench, Mock("made_up", '"a secret result"'))
    await bench.run("store('gone', 1); store('changed', 1)", session=session)
    for name, value in (("changed", '{\n "n": 2}'), ("gone", None), ("new", "null")):
        await bench.send(EditStore(session, name, value))
    script = "text([await tools.made_up(), load('changed'), typeof load('gone'), load('new')])"
    expected = ['["a secret result",{"n":2},"undefined",null]']
    assert await outputs(bench, session, script) == expected
    assert [cell["replay"] for cell in await bench.replayed(session)] == ["same", "same"]
    await bench.close()

    later = Bench(database)
    try:
        assert await outputs(later, session, script) == expected
        await later.send(Delete(session))
        assert await later.send(ListMocks(session)) == Mocks()
    finally:
        await later.close()


@pytest.mark.parametrize(
    ("value", "cause"),
    [("hello", "double quotes"), ("[NaN]", "finite"), ("1e999", "finite"), ("[" * 128 + "]" * 128, "nested")],
)
async def test_bad_values_are_refused(bench, value, cause):
    session = await with_mocks(bench)
    for command in (EditStore(session, "key", value), SetMocks(session, Mocks((Mock("tool", value),)))):
        with pytest.raises(InspectorError, match=cause):
            await bench.send(command)


async def test_every_recorded_cell_repeats_on_its_mocks(bench, samples):
    files = json.loads((samples / "expected.json").read_bytes())["tour/0.177.3"]["files"]
    (session,) = import_here(bench.database, samples / files["traces"][0]).sessions
    for entry, recorded in zip(bench.reader.entries(session, [Kind.CELL]), bench.cells(session), strict=True):
        if recorded["calls"] or "load(" in recorded["source"]:
            fork = await bench.send(ForkOnMocks(session, entry.key))
            (again,) = bench.cells(await bench.run(recorded["source"], session=fork))
            assert (again["status"], again["output"]) == (recorded["status"], recorded["output"])
    with pytest.raises(InspectorError, match="your own scripts"):
        await bench.send(EditStore(session, "key", "1"))


async def test_a_call_without_a_recorded_result_reaches_no_tool(bench, home):
    real_calls = configure_fixture_server(home)
    session = await bench.run("if (load('now')) await tools.mcp__fx__echo({})")
    (cell,) = bench.reader.entries(session, [Kind.CELL])
    fork = await bench.send(ForkOnMocks(session, cell.key))
    (said,) = await outputs(bench, fork, TRY + "await t(tools.mcp__fx__echo({}))")
    assert "No result of this call was recorded" in said
    assert real_calls() == []


async def test_only_a_cells_own_mocks_fall_back_by_tool_and_order(bench):
    mocks = [Mock("save", f'"{word}"', arguments=f'{{"n":{n}}}', once=True) for n, word in enumerate(["one", "two"])]
    script = TRY + "for (const n of [0, 7, 8]) await t(tools.save({n}))"
    session = await with_mocks(bench, *mocks)
    assert "not for the arguments" in (await outputs(bench, session, script))[1]
    await bench.run("for (const n of [0, 1]) await tools.save({n})", session=session)
    fork = await bench.send(ForkOnMocks(session, bench.reader.entries(session, [Kind.CELL])[-1].key))
    same, changed, added = await outputs(bench, fork, script)
    assert (same, changed, "not for the arguments" in added) == ("one", "two", True)


async def test_a_rollouts_record_fits_the_scripts_fuller_arguments(bench):
    session = await with_mocks(bench, Mock("exec_command", "1", arguments='{"cmd":"true"}', loose=True, once=True))
    script = TRY + "for (const cmd of ['false', 'true', 'true']) await t(tools.exec_command({cmd, tty: true}))"
    other, same, again = await outputs(bench, session, script)
    assert ("not for the arguments" in other, same, "already answered" in again) == (True, "1", True)


EXAMPLES = {
    "Merge several searches": [
        "4 pages from 3 searches:",
        "- Write-ahead logging <https://docs.example.org/wal> (3×) A checkpoint copies",
        "- Why is my WAL file huge? <https://forum.example.com/t/wal-file-huge> (2×) A reader",
    ],
    "Keep state between runs": ["Run number 1"],
    "Survive failing calls": ["#1 The nightly", "#2 failed: No such issue", "#3 was not fetched"],
    "Wait for a slow command": ["Exit code 0", "started", "finished"],
}


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.name)
@pytest.mark.slow
async def test_examples(bench, home, example):
    (home / "config.toml").write_text('sandbox_mode = "danger-full-access"\napproval_policy = "never"')
    session = await bench.send(NewSession("Test"))
    await bench.send(SetMocks(session, example.mocks or Mocks()))
    (said,) = await outputs(bench, session, example.source)
    starts = EXAMPLES[example.title]
    assert [line[: len(start)] for line, start in zip(said.split("\n"), starts, strict=False)] == starts
    assert diagnose(example.source, None, Vocabulary()) == []
