import json

import pytest

from inspector.script.assist.completion import complete, explain
from inspector.script.assist.diagnostics import diagnose
from inspector.script.assist.templates import Snippet, call_template
from inspector.script.assist.vocabulary import KnownTool, Vocabulary

SHAPES = {
    "oneOf": [
        {"properties": {"kind": {"const": "circle"}, "radius": {"type": "number"}}, "required": ["kind", "radius"]},
        {"properties": {"kind": {"const": "box"}, "sides": {"type": "array"}}, "required": ["kind"]},
    ]
}
DRAW = {
    "type": "object",
    "properties": {
        "title": {"type": "string", "description": "Shown above."},
        "mode": {"anyOf": [{"enum": ["fast", "exact"]}, {"type": "null"}]},
        "shapes": {"type": "array", "items": {"$ref": "#/$defs/shape"}},
        "tree": {"$ref": "#/$defs/tree"},
        "style": {"allOf": [{"properties": {"bold": {"type": "boolean"}}}, {"properties": {"font-size": {}}}]},
        "pair": {"prefixItems": [{"enum": ["x"]}, {"enum": [1, 2]}]},
        "by_name": {"additionalProperties": {"enum": ["on", "off"]}},
    },
    "required": ["shapes", "title"],
    "$defs": {"shape": SHAPES, "tree": {"properties": {"leaf": {}, "branch": {"$ref": "#/$defs/tree"}}}},
}
DRAWN = {"properties": {"parts": {"items": {"$ref": "#/$defs/part"}}}, "$defs": {"part": {"properties": {"area": {}}}}}
TOOLS = [
    KnownTool("mcp__art__draw", "Draws.", "declare draw", json.dumps(DRAW), output_schema=json.dumps(DRAWN)),
    KnownTool("apply_patch", freeform=True),
    KnownTool("mocked_only", mocked=True),
]
VOCABULARY = Vocabulary({tool.name: tool for tool in TOOLS}, {"page": '"text"', "issues": "[1]"})
CALL = "const 😀 = await tools.mcp__art__draw("


def at_bar(function, marked, vocabulary=VOCABULARY):
    return function(marked.replace("|", ""), marked.index("|"), vocabulary)


def labels(marked, vocabulary=VOCABULARY):
    found = at_bar(complete, marked, vocabulary)
    return [one.label for one in found.suggestions if one.kind != "word"] if found else None


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("await tools.|", ["apply_patch", "mcp__art__draw", "mocked_only"]),
        ("tools.draw|", ["mcp__art__draw"]),
        ('tools["mo|"]', ["mocked_only"]),
        ("`${await tools.app|}`", ["apply_patch"]),
        ("my.tools.|", []),
        ("// tools.|", None),
        ("`tools.|`", None),
        ("/tools.|/", None),
        (CALL + "{|", ["title", "shapes", "mode", "tree", "style", "pair", "by_name"]),
        (CALL + '{title: "}", /* { */ |, mode: f({a: 1}), tree, style: {}, pair: []})', ["shapes", "by_name"]),
        (CALL + "{mode: |})", ["fast", "exact"]),
        (CALL + '{"mode": "e|', ["exact"]),
        (CALL + "{shapes: [{}, {|}]})", ["kind", "radius", "sides"]),
        (CALL + '{shapes: [{kind: "box", |}]})', ["sides"]),
        (CALL + '{shapes: [{|, kind: "circle"}]})', ["radius"]),
        (CALL + '{shapes: [{kind: "typo", |}]})', ["radius", "sides"]),
        (CALL + '{shapes: [{kind: "|"}]})', ["circle", "box"]),
        (CALL + "{tree: {branch: {branch: {l|", ["leaf"]),
        (CALL + "{style: {|", ["bold", "font-size"]),
        (CALL + "{style: {bold: |", ["true", "false"]),
        (CALL + '{pair: ["x", |', ["1", "2"]),
        (CALL + "{by_name: {anything: '|'", ["on", "off"]),
        (CALL + "{shapes: items.map(x => ({ki|", []),
        (CALL + "{}, {tit|", []),
        ('store("mine", 1); load("|")', ["page", "issues", "mine"]),
        ("load(|)", ["page", "issues"]),
        ('store("page", "|")', []),
        ("yie|", ["yield_control"]),
        ("const te|", []),
        ("result.te|", []),
    ],
)
def test_suggestions(marked, expected):
    assert labels(marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("tools.dr|", 'tools.mcp__art__draw({ shapes: [{ kind: "circle", radius: 0 }], title: "" })'),
        ("tools.dr|ew({})", "tools.mcp__art__draw({})"),
        (CALL + "{style: {font|}})", CALL + '{style: {"font-size": null}})'),
        (CALL + "{mode: 'ex|'})", CALL + '{mode: "exact"})'),
        (CALL + "{tit|: 1})", CALL + "{title: 1})"),
    ],
)
def test_what_accepting_the_first_gives(marked, expected):
    found, source = at_bar(complete, marked), marked.replace("|", "")
    snippet = Snippet.of(found.suggestions[0].template).text
    written = source[: found.start] + snippet + source[found.end :]
    assert "".join(written.split()).replace(",}", "}") == "".join(expected.split())


def test_a_patch_is_never_indented():
    snippet = Snippet.of(f"text(await tools.{call_template(TOOLS[1])});", "    ")
    assert "\n " not in snippet.text
    assert [snippet.text[start:end] for start, end in snippet.stops] == ["path", ""]


def test_only_tools_need_the_servers():
    needs = [
        at_bar(complete, marked).needs_servers for marked in ("tools.|", CALL + "{|", "te|", "tools.apply_patch(|")
    ]
    assert needs == [True, True, False, False]


@pytest.mark.parametrize(
    "schema",
    [
        True,
        {"properties": [], "required": 3, "type": {}, "enum": "x", "$ref": 1},
        {"$ref": "#"},
        {"anyOf": [{"$ref": "#"}] * 30, "properties": {"a": {"$ref": "#/nowhere/1"}}, "required": ["a", {}]},
        {"properties": {"a": {"$ref": "#"}}, "required": ["a"]},
    ],
)
def test_odd_schemas_still_give_a_call(schema):
    tool = KnownTool("t", input_schema=json.dumps(schema))
    assert Snippet.of(call_template(tool)).text.startswith("t({")
    assert labels('tools.t({a: "b", c: {x|', Vocabulary({"t": tool})) == []


def test_explanations():
    assert at_bar(explain, "tools.mcp__a|rt__draw()") == "Draws.\n\ndeclare draw"
    assert at_bar(explain, CALL + "{ti|tle: 1})") == "title: string\n\nShown above."
    assert at_bar(explain, 'load("pa|ge")') == 'In the store: "text"'
    assert at_bar(explain, "|text(1)").startswith("text(value)")
    assert at_bar(explain, "block.te|xt") == at_bar(explain, "({te|xt: 1})") == ""


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("r.|", ["content", "structuredContent", "isError"]),
        ("text(r?.content[0].te|)", ["text", "type", "mimeType"]),
        ("const s = r.structuredContent\ns.parts?.[1].|", ["area"]),
        ("for (const part of r.structuredContent.parts) part.|", ["area"]),
        ("r.structuredContent.parts.map((part) => part.|", ["area"]),
        ("(await tools.mcp__art__draw({})).structuredContent.|", ["parts"]),
        ("await tools.mcp__art__draw({title: r.isE|})", ["isError"]),
        ("f(await tools.mcp__art__draw({})).|", []),
        ("await tools.mcp__art__draw({}).|", []),
        ("const p = tools.mcp__art__draw({}); p.|", []),
        ("r = 1; r.|", []),
        ("[1].map(r => r.|", []),
        ("other.r.|", []),
        ("let a = a; a.|", []),
    ],
)
def test_the_fields_of_a_result(marked, expected):
    assert labels("const r = await tools.mcp__art__draw({});\n" + marked) == expected


def test_a_name_typed_without_its_underscores_comes_first():
    tools = {name: KnownTool(name) for name in ("list_allowed_directories", "list_directory")}
    assert labels("tools.listdir|", Vocabulary(tools)) == ["list_directory", "list_allowed_directories"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("{title: 1, shapes: []}", ["args.title must be of type string, not number."]),
        ('{titel: "", shapes}', ["args has no key titel. Did you mean title?"]),
        ("{title}", ["args needs shapes."]),
        ('{...rest, pair: ["y"]}', ['args.pair[0] must be one of "x".']),
        ('{[key]: 1, style: {"bold": "yes"}}', ["args.style.bold must be of type boolean, not string."]),
        ('"text"', ["args must be of type object, not string."]),
        ('{title: f(1), shapes: [{kind: "box"}], mode: null, extra: 1}', []),
    ],
)
def test_literal_arguments_are_checked_against_the_schema(arguments, expected):
    source = f"let shapes, title, rest, key, f; await tools.mcp__art__draw({arguments})"
    assert [problem.message for problem in diagnose(source, None, VOCABULARY)] == expected
