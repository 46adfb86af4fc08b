import pytest

from inspector.script.call_sites import find_call_sites


def only(source):
    (site,) = find_call_sites(source).sites
    return site


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        ("tools.x()", {}),
        (
            "tools.x({a: 1, 'b': -2.5, c: [true, null, 0x10, 1_000], /* d */ e: undefined,})",
            {"a": 1, "b": -2.5, "c": [True, None, 16, 1000]},
        ),
        (r"""tools.x('a\'\n\x41\u{1F422}\ud83d\udc22\q"')""", "a'\nA🐢🐢q\""),
        ('tools.x("a\\\nb")', "ab"),
        ("tools.x(`a\r\n\\`b`)", "a\n`b"),
        ("const n = 3, d = '/한'; tools.x(`ls ${d} -${n}`)", "ls /한 -3"),
        (r"const d = 'x'; tools.x(String.raw`\d+${d}\n`)", r"\d+x\n"),
        ("const cmd = 'ls', o = {a: 1, b: 2}; tools.x({cmd, ...o, b: 3})", {"cmd": "ls", "a": 1, "b": 3}),
        ("const l = ['a', 'b']; tools.x([...l, 'c'].join('\\n') + '!' + 2 * 30)", "a\nb\nc!60"),
        ("const o = {d: 'x y'}; tools.x('cd ' + JSON.stringify(o.d))", 'cd "x y"'),
        ("const a = 1; try { const a = 2; await tools.x({a}) } catch {}", {"a": 2}),
        ("const a = 1; [2].map(a => a); tools['x']({a})", {"a": 1}),
    ],
)
def test_arguments_that_the_text_settles(source, arguments):
    site = only(source)
    assert (site.tool, site.arguments, site.whole) == ("x", arguments, True)


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        ("tools.x({a: 1, b: load('b')})", {"a": 1}),
        ("tools.x({a: 1, ...load('o'), b: 2})", {"b": 2}),
        ("tools.x({a: 1, [load('k')]: 2})", None),
        ("let a = 1; a++; tools.x({a})", None),
        ("const a = 1; [2].map(a => tools.x({a}))", None),
        ("const a = 1; for (const {a} of load('l')) tools.x({a})", None),
        ("const o = {a: 1}; o.a = 2; tools.x(o)", None),
        ("const o = {a: 1}; change(o); tools.x(o)", None),
        ("const o = {a: 1}, p = o; p.a++; tools.x(o)", None),
        ("const l = ['a']; l.push('b'); tools.x(l.join())", None),
        ("tools.x(a); const a = 'late'", None),
        ("tools.x([1, , 2])", None),
        ("tools.x(`${0.1 + 0.2}`)", None),
        ("tools.x(...load('all'))", None),
    ],
)
def test_what_only_a_run_could_tell_stays_unknown(source, arguments):
    site = only(source)
    assert (site.arguments, site.whole) == (arguments, False)


@pytest.mark.parametrize(
    "source",
    [
        "// tools.x()\n/* tools.x() */ text('tools.x()' + `tools.x()` + /tools.x()/)",
        "mytools.x(); other.tools.x(); tools2.x()",
        "const tools = ALL_TOOLS.slice(); tools.map(text)",
        "await tools.x({cmd: `a`b`}); const = ;",
    ],
)
def test_no_call(source):
    assert find_call_sites(source).sites == []


@pytest.mark.parametrize(
    ("source", "conditional"),
    [
        ("await Promise.all([tools.x()])", False),
        ("try { tools.x() } catch {}", False),
        ("if (await tools.x()) text(1)", False),
        ("for (const a of await tools.x()) text(a)", False),
        ("(await tools.x()) ?? 1", False),
        ("try {} catch { tools.x() }", True),
        ("if (a) tools.x()", True),
        ("while (await tools.x());", True),
        ("a && tools.x()", True),
        ("a ? 1 : tools.x()", True),
        ("function f() { tools.x() }", True),
    ],
)
def test_conditional(source, conditional):
    assert only(source).conditional == conditional


def test_order_and_positions():
    found = find_call_sites('// @exec: {}\n"🐢"; tools.outer(await tools.inner())')
    assert [(site.tool, site.site) for site in found.sites] == [("inner", (2, 31)), ("outer", (2, 13))]
    assert not found.others
    assert find_call_sites("tools[load('name')]()").others


def test_huge_and_deep_scripts_are_read_within_limits():
    doubling = "const a0 = 'ab';" + "".join(f"const a{n + 1} = a{n} + a{n};" for n in range(60)) + "tools.x(a60)"
    assert only(doubling).arguments is None
    assert only("tools.x(" + "[" * 5000 + "]" * 5000 + ")").arguments is None
    assert find_call_sites("(" * 5000 + "tools.x()" + ")" * 5000).others
    assert len(find_call_sites("tools.x({a: 1});\n" * 3000).sites) == 3000
