"""Blanking types keeps every position, and the meaning."""

import pytest

from inspector.script.dialects.names import camel_case
from inspector.script.dialects.typescript import blank_types
from inspector.script.positions import Positions
from tests.dialects.cells import outcome

# Each logs 1.
TYPED = [
    "let a!: number, b: Array<{ c?: '😀' }> = []; a = 1; console.log(a!)",
    "function f<T extends object = {}>(this: void, a?: T, ...r: T[]): a is T { return arguments.length }"
    "console.log(f<1>(0))",
    "function f(a: string): void;\nfunction f(a: any): asserts a {}\nconsole.log(f.length)",
    "const f = async <\nT,\n>(a: T):\n Promise<\nT\n> => a; console.log(await f(1))",
    "function f() { return <\nT,>(a: T) => a }\nconsole.log(f()(1))",
    "const a = 1 as unknown as number\n(console.log)(a)",
    "const a = { b: 1 } satisfies object as { b: 1 } // why\n;[a.b].forEach((b: number) => console.log(b))",
    "let a = 1\ntype A = 2\n(console.log)(a)",
    "let a = 1\ninterface A {}\n[a].map((b) => console.log(b))",
    "declare const a: 2; declare global { var b: 3 } declare enum E {} namespace N { export type A = 1 }console.log(1)",
    "export type A = 1; export interface B {} const a = 1; export { type A as C, a }; export type { B };console.log(a)",
    "abstract class A<T> { abstract m(): T; abstract a: T; declare b: T; [key: string]: any; protected c?: T }\n"
    "class B extends A<1> implements C, D { public static readonly d: 1 = 1; override m?<U>(): 1 { return 1 } }\n"
    "console.log(Object.keys(new B()).length * B.d)",
    "class A { a = 1\n private ['b']() { return this.a } }\nconsole.log(new A().b())",
    "try { throw 1 } catch (error: unknown) { for (const a of [error] as any[]) console.log(<number>a) }",
    "const m = new Map<string, number[]>([['a', [1]]]); console.log(m.get('a')![0]!)",
    "const [a, b, c] = [1, 2, 0]; console.log(a < b ? (c ? 0 : 1) : 0)",
    "const type = 1, as = 0, module = { type }; console.log(`${module.type as number}`)",
    "const a = { b: 1 } as one.two.$Three; console.log((a as one.two.Three).b)",
    "if (false) type A = 1\nconsole.log(1)",
]


async def test_typed_scripts_run(run):
    for source, cell in zip(TYPED, await run("anthropic", *TYPED), strict=True):
        assert outcome(cell) == ["1"], source


@pytest.mark.parametrize("source", TYPED)
def test_positions_hold(source):
    blanked, fault = blank_types(source)
    assert not fault
    assert [Positions(line).length for line in blanked.split("\n")] == [
        Positions(line).length for line in source.split("\n")
    ]


def test_function_names():
    names = ["get_document", "get-issue", "repo.list", "getURL", "GET_USER", "CamelCase", "9lives", "web__run", "검색"]
    expected = ["getDocument", "getIssue", "repoList", "getURL", "getUser", "camelCase", "_9lives", "webRun", "_"]
    assert [camel_case(name) for name in names] == expected
