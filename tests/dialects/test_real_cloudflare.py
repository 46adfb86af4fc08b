"""Source shapes, names and results, beside the real @cloudflare/codemode."""

import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from inspector.runtime.dialects import as_seen_in
from inspector.runtime.tool_source import Reply
from inspector.script.dialects.names import sanitised
from inspector.timeline.values import Dialect
from tests.agents.rig import UNSHARE
from tests.dialects.cells import texts
from tests.peers import peer

SHAPES = [
    "",
    "async () => { const { sum } = await codemode.add({ a: 1, b: 2 }); return { sum }; }",
    "async () => codemode.get_issue()",
    "() => 7",
    "(async () => 'in brackets')",
    "(async () => 'called')()",
    "// first\nasync (...given) => given.length // last",
    "export default async () => 1",
    "export default async function () { return 2 }",
    "export default async function main() { return main.name }",
    "export default 1 + 2;",
    "async function main() { return codemode.echo({ n: 4 }) }",
    "async function main() { return 5 }\nmain()",
    "function one() { return 1 }\nfunction two() { return 2 }",
    "const a = await codemode.add({ a: 3, b: 3 }); a.sum;",
    "const a = '😀'; [a, a.length] /* after */",
    "let a = 1\n++a, a + 1",
    "1; const a = 2",
    "1;;",
    "if (true) { 1 }",
    "return 8",
    "if (false) return 1;\n2",
    "const f = () => { return 1 }; f()",
    "const f = 1; async () => 9",
    "class A {}",
    "console.log('a', 1, {}, [1, [2]], null, Symbol('s')); console.warn('w'); console.error('e', new Error('x'))",
    "async () => { console.log('before'); throw new Error('boom') }",
    "async () => { try { await codemode.nothing() } catch (error) { return [error instanceof Error, error.message] } }",
    "typeof codemode.nothing",
    "const back = await codemode.echo({ b: new Uint8Array([1, 2]) }); [back.b.constructor.name, ...back.b]",
    "async () => null",
    "async () => { undeclared = 1 }",
    "async (): Promise<number> => 1",
    "const = 1",
    "import a from 'a'; a",
    "export const a = 1; a",
]
FENCES = ["{}", "\n ```js\n{}\n```\n", "```typescript \r\n\n{}```", "```\n{}\n```", "```python\n{}\n```"]
SCRIPTS = [*SHAPES, *(fence.format(shape) for fence in FENCES[1:] for shape in (SHAPES[0], SHAPES[1], SHAPES[15]))]


def say(*values):
    return [{"type": "text", "text": value} for value in values]


RESULTS = [
    *({"content": say(text)} for text in ("plain", "", '{"a": [1]}', " 12 ", "NaN", "null", '"quoted"', "01", "{'a'}")),
    {"content": say("[1,", "2]")},
    {"content": say("a", "b")},
    {"content": []},
    {"content": say("a"), "structuredContent": {"b": 1}},
    {"content": say("a"), "structuredContent": None},
    {"content": say("a", "b"), "structuredContent": {}, "isError": True},
    {"content": [], "isError": True},
    {"content": say("a"), "isError": False},
    {"content": [], "isError": True, "toolResult": 0},
    {"content": [*say("a"), {"type": "image", "data": "AA==", "mimeType": "image/png"}]},
]


@pytest.fixture(scope="module")
def real():
    modules, draw = peer("cloudflare"), random.Random(1)
    source = "".join(path.read_text() for path in (modules / "@cloudflare/codemode/dist").glob("*.js"))
    names = sorted(set(re.findall(r'"([a-z]+)"', source)))  # its reserved words are among these
    names += [
        "".join(draw.choices("aZ09_$-. /\t\x1c\x85\xa0\u2028\ufeffé검٣😀", k=draw.randrange(5))) for _ in range(2000)
    ]
    asked = json.dumps({"names": names, "scripts": SCRIPTS, "results": RESULTS})
    command = [*UNSHARE, "node", Path(__file__).with_name("real_cloudflare.mjs"), modules]
    answer = json.loads(subprocess.run(command, input=asked, stdout=subprocess.PIPE, text=True, check=True).stdout)
    return answer | {"names": dict(zip(names, answer["names"], strict=True))}


def test_names(real):
    assert real["names"]["byte"] == "byte_"
    assert {name: sanitised(name) for name in real["names"]} == real["names"]


@pytest.mark.slow
async def test_source_shapes(real, run):
    for source, cell, theirs in zip(SCRIPTS, await run("cloudflare", *SCRIPTS), real["ran"], strict=True):
        assert (texts(cell), bool(cell["error"])) == (theirs["output"], bool(theirs["error"])), source
        if theirs["error"] not in (None, "SyntaxError") and "python" not in source:
            assert theirs["error"] in cell["error"]


def test_results(real):
    replies = [as_seen_in(Dialect.CLOUDFLARE, Reply(json.dumps(result))) for result in RESULTS]
    ours = [{"message": reply.error} if reply.error else {"value": json.loads(reply.result)} for reply in replies]
    assert ours == real["unwrapped"]
