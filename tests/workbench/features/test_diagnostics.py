"""Errors as you type, with the real V8's opinion."""

import json
from pathlib import Path

import pytest

from inspector.script.assist.diagnostics import diagnose
from inspector.script.assist.helpers import HELPERS, LANGUAGE_GLOBALS, MISSING_GLOBALS
from inspector.script.assist.vocabulary import KnownTool, Vocabulary
from inspector.script.syntax import utf16
from inspector.workbench.control.authoring import Compile
from tests.support import import_here, shown

VOCABULARY = Vocabulary({name: KnownTool(name) for name in ("exec_command", "mcp__a__get")}, {}, True, True)
TRAPS = [
    ('text("😀"); console.log(1)', "console", "Use text(value)"),
    ('await fetch("x")', "fetch", "no network"),
    ('const fs = require("fs")', "require", "no modules"),
    ('import fs from "fs"', "import", "no modules"),
    ("txt(1)", "txt", "Did you mean text?"),
    ("if (1) return 2", "return", "exit() to stop"),
    ("function f() { await 1 }", "await", "async functions"),
    ("// @exec: {}\nconst a = 1;\nconst a = 2", "a", "already been declared"),
    ('// @exec: {"x": 1}', '// @exec: {"x": 1}', "takes only"),
    ("```js\ntext(1)\n```", "```js", "Markdown fence"),
    ("tools.exec_command({})", "tools.exec_command", "not awaited"),
    ("text(tools.exec_command({}))", "tools.exec_command", "a promise"),
    ("const r = tools.exec_command({}); text(r.output)", "tools.exec_command", "a promise"),
    ("const {output} = tools.exec_command({})", "tools.exec_command", "a promise"),
    ("tools.exec_command({}).then(text)", "tools.exec_command", "not awaited"),
    ("async function main() { await tools.exec_command({}) }\nmain()", "main", "not awaited"),
    ("(async () => { await tools.exec_command({}) })()", "async", "not awaited"),
    ("[1].forEach(async () => { await tools.exec_command({}) })", "forEach", "does not wait"),
    ("await tools.exec_comand({})", "exec_comand", "Did you mean exec_command?"),
    ("await tools.get({})", "get", "Did you mean mcp__a__get?"),
]
SOUND = [
    "const console = {log: text}; console.log(1)",
    'if (typeof fetch !== "undefined") fetch("x")',
    "globalThis.mine = 1; text(mine)",
    "text(`\n```js\n`.length)".replace("```", "\\`\\`\\`"),
    "/*\n```js\n*/",
    "const all = [tools.exec_command({})]; await Promise.all(all)",
    "const later = tools.exec_command({}); text((await later).output)",
    "void tools.exec_command({})",
    "if (tools.other) await tools.other({})",
    "const f = ({a, b: [c = 1, ...d]}, e) => a + c + d + e; for (const g of []) try {} catch (h) { f(g, h) }",
    "{ using held = null; text(held) }",
    "for (;;);",
    "tools.mine = () => 1; text(tools.mine())",
    "(async () => { await null; text(1) })()",
    "function exit() {}\nawait tools.exec_command({cmd: 'never runs'})",
]


async def problems(bench, source, vocabulary=VOCABULARY):
    fault = await bench.send(Compile(source))
    found = diagnose(source, fault and (fault.message, fault.site), vocabulary)
    return [(utf16(source)[one.start * 2 : one.end * 2].decode("utf-16-le"), one) for one in found]


async def test_traps_are_underlined_and_explained(bench):
    for source, underlined, words in TRAPS:
        text, problem = (await problems(bench, source))[0]
        assert (text, words in problem.message) == (underlined, True), (source, problem)


async def test_sound_scripts_pass_and_none_of_them_runs(bench):
    assert [source for source in SOUND if await problems(bench, source)] == []
    assert await problems(bench, "await tools.mcp__later__x({})", Vocabulary(built_ins_known=True)) == []
    assert bench.reader.sessions() == []


async def test_the_lists_of_globals_are_the_runtimes(bench):
    (cell,) = bench.cells(await bench.run("text(Object.getOwnPropertyNames(globalThis))"))
    present = set(json.loads(cell["output"][0]["text"]))
    assert present == LANGUAGE_GLOBALS | HELPERS.keys()
    assert not present & MISSING_GLOBALS.keys()


@pytest.mark.slow
@pytest.mark.parametrize("mistake", ["const n = ;", "return n;const n = 1", "```\nconst n = 1"])
async def test_an_error_leaves_the_warnings_of_other_statements(bench, mistake):
    source = f"await tools.exec_comand({{}});\n{mistake}\nconsole.log(n);"
    fault = await bench.send(Compile(source))
    found = diagnose(source, (fault.message, fault.site), VOCABULARY)
    assert found[0].severity == "error"
    assert [source[one.start : one.end] for one in found[1:]] == ["exec_comand", "console"]


def test_a_failed_server_leaves_only_its_own_tools_in_doubt():
    vocabulary = Vocabulary(VOCABULARY.tools, {}, True, False, silent_servers=("my-wiki",))
    (found,) = diagnose("await tools.mcp__my_wiki__find({}); await tools.mcp__a__gte({})", None, vocabulary)
    assert "no tool mcp__a__gte" in found.message


async def test_only_scripts_that_codex_refused_get_an_error(bench):
    wrong = []
    for file in (Path(__file__).parents[2] / "conformance").glob("cases*.jsonl"):
        for case in map(json.loads, file.read_text("utf-8").split("\n")[:-1]):
            for step in case["steps"]:
                if "exec" in step and step["expect"].get("status") in ("completed", "running", "terminated"):
                    found = await problems(bench, step["exec"], Vocabulary())
                    wrong += [(case["id"], one) for _, one in found if one.severity == "error"]
    assert wrong == []


def test_real_scripts_that_completed_get_no_warning(real, database):
    (session,) = import_here(database, real / "parallel-review.jsonl.zst").sessions
    sources = [cell["source"] for cell in shown(database, session)["cells"] if cell["status"] == "completed"]
    assert len(sources) == 240
    assert [problem for source in sources for problem in diagnose(source, None, Vocabulary())] == []
