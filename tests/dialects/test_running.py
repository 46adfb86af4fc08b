"""Each dialect against the conformance fixture server."""

from tests.dialects.cells import outcome, texts

FX = "import * as fx from './servers/fx';\n"


async def test_cloudflare_calls_are_recorded_as_the_script_saw_them(run, real_calls):
    source = """async () => {
  const { sum } = await codemode.add({ a: 1, b: 2 });
  console.log(await fx.echo({ sum }), (await codemode.mixed()).content.length);
  await codemode.fail().catch((error) => console.warn(error.message));
  return { sum };
};"""
    [cell] = await run("cloudflare", source)
    assert outcome(cell) == ["[object Object] 4", "[warn] fixture failure", '{"sum":3}']
    assert cell["dialect"] == "cloudflare"
    assert real_calls() == ["add", "echo", "mixed", "fail"]
    add, echo, _, fail = cell["calls"]
    assert (add["tool"], add["result"], echo["result"]) == ("mcp__fx__add", {"sum": 3}, {"sum": 3})
    assert (fail["outcome"], fail["error"]) == ("rejected", "fixture failure")
    assert (add["position"], echo["position"]) == ({"line": 2, "column": 34}, {"line": 3, "column": 24})


async def test_cloudflare_names_and_globals(run):
    names, clash, bare, step = await run(
        "cloudflare",
        'Promise.all(["get_issue", "repo_list", "_9lives", "with_space", "ab", "_"].map((name) => codemode[name]()))',
        "fx.dup_x()",
        "[typeof tools, typeof text, typeof store, typeof setTimeout].join()",
        "codemode.step('once', () => 6)",
    )
    assert outcome(names) == ['["get-issue","repo.list","9lives","with space","a/b","검색"]']
    assert clash["error"].startswith("Error: fx.dup_x could be mcp__fx__dup_x_")
    assert not clash["calls"]
    assert outcome(bare) == ["undefined,undefined,undefined,function"]
    assert outcome(step) == ["6"]


async def test_json_that_could_not_be_shown_stays_a_text(run):
    texts_ = ['"1".repeat(5000)', '"1e999"', '"[".repeat(970) + "]".repeat(970)', '"9007199254740993"']
    cells = await run("cloudflare", *(f"typeof await fx.sleep({{ tag: {text} }})" for text in texts_))
    assert [outcome(cell) for cell in cells] == [["string"]] * 3 + [["number"]]
    assert cells[-1]["calls"][0]["result"] == 9007199254740993


async def test_places_are_those_of_the_source_as_written(run):
    returned, fenced = await run(
        "cloudflare", "const a = '😀'; codemode.fail()", "// @exec: {}\n```js\nasync () => {\n  null.x;\n}\n```"
    )
    assert returned["calls"][0]["position"] == {"line": 1, "column": 26}
    assert returned["error"] == "Error: fixture failure\n    at exec_main.mjs:1:26"
    assert fenced["error"].endswith("at exec_main.mjs:3:8")
    [typed] = await run("anthropic", FX + "type A = '😀'; const a: A | null = await fx.echo<A>({ a: 1 as number });")
    assert typed["calls"][0]["position"] == {"line": 2, "column": 45}


async def test_anthropic_imports(run):
    source = """
const early = await getIssue();
import * as fx from "./servers/fx";
import { getIssue, repoList as list, type Input, Output } from './servers/fx/index.js';
import { add } from "./servers/fx/add.ts";
import { callMCPTool } from "./client.js";
import type { Stats } from "node:fs";
interface Sum { sum: number }
const total: Sum = await add({ a: 1, b: 2 });
console.log(early, await list(), total, await fx.camelCase(), await fx._9lives(), await fx.withSpace());
const { rpcError } = await import("./servers/fx/rpcError");
console.error(await callMCPTool("fx__dup-x", {}), await rpcError().catch(String));
"""
    [cell] = await run("anthropic", source)
    first, second = outcome(cell)
    assert first == 'get-issue repo.list {"sum":3} CamelCase 9lives with space'
    assert second.startswith("dup-x Error: ")
    assert "fixture protocol error" in second


async def test_anthropic_console(run):
    source = """const loop: any = { set: new Set([1n]) }; loop.self = loop; const twice = [1];
console.log(loop, new Map([["k", twice]]), [twice, twice], undefined, null);
console.info("%s has %d%%", "it", "5", "more");"""
    [cell] = await run("anthropic", source)
    assert outcome(cell) == ['{"set":["1"],"self":"[Circular]"} [["k",[1]]] [[1],[1]] undefined null', "it has 5% more"]


async def test_an_anthropic_script_lasts_as_long_as_its_work(run):
    main = FX + "async function main(): Promise<void> { await fx.sleep({ ms: 20 }); console.log('done'); null.x }\n"
    dropped, caught, timer = await run(
        "anthropic",
        main + "main();",
        main + "main().catch(() => console.log('caught')); const last = 1;",
        "setTimeout(() => console.log('late'), 20); console.log('early'); 'no output'",
    )
    assert outcome(dropped) == ["done", "TypeError: Cannot read properties of null (reading 'x')"]
    assert outcome(caught) == ["done", "caught"]
    assert outcome(timer) == ["early", "late"]


CANNOT_WORK = {
    "import fs from 'node:fs';": "Node's modules and packages are not available",
    "import { readFile } from 'fs/promises'; readFile;": "Node's modules and packages are not available",
    "await import('path');": "Node's modules and packages are not available",
    "const fs = require('fs');": "Node's modules and packages are not available",
    "import { save } from './skills/save';": "There are no files here",
    "import * as drive from './servers/google-drive';": "There are: ./servers/builtin, ./servers/fx.",
    "import { sub } from './servers/fx/sub';": "The tools of ./servers/fx are: ",
    "import { sub } from './servers/fx'; sub();": "./servers/fx has no export sub",
    "import fx from './servers/fx'; fx.add();": "Use import * as",
    "import { dupX } from './servers/fx'; dupX();": "Use callMCPTool",
    "enum Colour { Red }": "An enum cannot run here",
    "export const enum Colour { Red }": "An enum cannot run here",
    "namespace A { export const a = 1 }": "A namespace with values cannot run here",
    "class A { constructor(private a: number) {} }": "A parameter property cannot run here",
    "import fs = require('fs');": "`import … =` cannot run here",
    "const a = b as C\n[1].map(f)": "End the statement with a semicolon",
    "const a: = 1;": "SyntaxError",
}


async def test_what_cannot_work_says_so(run, bench):
    cells = await run("anthropic", *(f"\n{source}" for source in CANNOT_WORK))
    for cell, (source, message) in zip(cells, CANNOT_WORK.items(), strict=True):
        assert (cell["status"], texts(cell), cell["calls"]) == ("failed", [], []), source
        assert message in cell["error"], source
    places = [cell.entry.site for cell in bench.reader.recording(run.session).cells]
    assert {place and place.line for place in places} == {2}
