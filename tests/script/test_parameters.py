"""A script's first JSDoc comment gives its description and its parameters."""

import pytest

from inspector.errors import InspectorError
from inspector.script.parameters.signature import loaded_keys, read_signature, with_signature
from inspector.script.parameters.types import schema_of

COUNT = """// @exec: {"max_output_tokens": 100}
/**
 * Counts the open issues
 * that carry a label. Ask me@example.com.
 * @param {string} label - The label, which
 *   isn't empty
 * @param {number} [limit=10] At most this many
 * @param {"open"|'closed'=} state
 * @param {object} [page]
 * @param {integer} page.size
 * @returns nothing
 */
text(load("label"));
"""
STRINGS = {"type": "array", "items": {"type": "string"}}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_comment_becomes_a_schema(line_end):
    signature = read_signature(COUNT.partition("\n")[2].replace("\n", line_end), "count.js")
    assert signature.description == "Counts the open issues\nthat carry a label. Ask me@example.com."
    assert signature.schema == {
        "type": "object",
        "properties": {
            "label": {"type": "string", "description": "The label, which isn't empty"},
            "limit": {"type": "number", "description": "At most this many", "default": 10},
            "state": {"type": "string", "enum": ["open", "closed"]},
            "page": {"type": "object", "properties": {"size": {"type": "integer"}}, "required": ["size"]},
        },
        "required": ["label"],
        "additionalProperties": False,
    }
    assert [parameter.line for parameter in signature.parameters] == [4, 6, 7, 8]


@pytest.mark.parametrize(
    ("written", "schema"),
    [
        ("string[]", STRINGS),
        ("Array<String>", STRINGS),
        ("Array.<string>", STRINGS),
        ("*", {}),
        ("?number", {"type": ["number", "null"]}),
        ("(string|string[])", {"anyOf": [{"type": "string"}, STRINGS]}),
        ('"*"|1', {"enum": ["*", 1]}),
        ("Object.<string, boolean>", {"type": "object", "additionalProperties": {"type": "boolean"}}),
        ("{a: string[], b?: any}", {"type": "object", "properties": {"a": STRINGS, "b": {}}, "required": ["a"]}),
    ],
)
def test_types(written, schema):
    assert schema_of(written) == schema


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("@param {strng} a", "strng is no type of JSON. Use string,"),
        ("@param {string a", "the { of this @param is not closed. Write it as"),
        ("@param {string} [a", "the [ of this @param is not closed"),
        ("@param {string}", "this @param has no name"),
        ("@param a {string}", "the type of a must stand before its name"),
        ("@params {string} a", "@params is no JSDoc tag. Write @param"),
        ("@param {number} [a=ten]", "the default of a, ten, does not fit its type"),
        ("@param {string} first", "first is declared on line 2 too"),
        ("@param {string} first.x", "first.x is a property of something that is no object"),
        ("@param {" + "(" * 900 + "string" + ")" * 900 + "} a", "the type is nested more than 20 deep"),
    ],
)
def test_a_wrong_comment_names_its_line_and_the_fix(line, fault):
    with pytest.raises(InspectorError) as raised:
        read_signature(f"/**\n * @param {{string}} first\n * {line}\n */\ntext(1)", "a.js")
    assert str(raised.value).startswith(f"a.js, line 3: {fault}")


def test_the_comment_of_a_helper_function_is_not_the_scripts():
    helper = "/** Doubles. @param {Thing} n */\nconst twice = (n) => n * 2;\ntext(twice(2));"
    assert read_signature(helper, "a.js").parameters == ()
    own = "/** Doubles. @param {number} n */\nfunction twice(x) { return x * 2 }\ntext(twice(load('n')));"
    assert [parameter.name for parameter in read_signature(own, "a.js").parameters] == ["n"]


def test_a_written_comment_reads_back_and_stays_below_the_pragma():
    source = '// @exec: {}\ntext([load("a"), load(`b`), load(c), "load(\'d\')"])'
    assert loaded_keys(source) == ["a", "b"]
    written = with_signature(source, "Ends */ early", {"a": ["x"], "b": None})
    signature = read_signature(written, "a.js")
    assert written.startswith("// @exec: {}\n/**")
    assert (signature.schema["properties"], signature.schema["required"]) == ({"a": STRINGS, "b": {}}, ["a"])
    assert with_signature(COUNT, "Another", {}) == COUNT
