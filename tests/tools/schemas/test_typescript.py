"""The rules that the recorded schemas do not reach."""

import pytest

from inspector.tools.schemas.cleaning import UnsupportedSchema, cleaned, compacted
from inspector.tools.schemas.typescript import render_type

NUMBER = {"type": "number"}


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        (False, "never"),
        ({"type": "array"}, "unknown[]"),
        ({"type": "array", "prefixItems": [NUMBER, {"const": None}]}, "[number, null]"),
        ({"type": "object", "additionalProperties": False}, "{}"),
        ({"properties": {"a": True}, "additionalProperties": NUMBER}, "{ a?: unknown; [key: string]: number; }"),
        ({"$ref": "#/$defs/a%20b/0", "$defs": {"a b": [NUMBER]}}, "number"),
        ({"$ref": "#/absent", "type": "string"}, "string"),
        ({"$ref": "#"}, "unknown"),
        ({"type": "object", "properties": 5, "required": "a", "enum": {}}, "{ [key: string]: unknown; }"),
    ],
)
def test_rendering(schema, text):
    assert render_type(schema) == text


def test_references_stop_after_32_expansions():
    schema = {"anyOf": [{"$ref": "#/$defs/n"}] * 33, "$defs": {"n": NUMBER}}
    assert render_type(schema) == "number | " * 32 + "unknown"


def test_cleaning_fills_in_and_drops():
    properties = {"list": {"prefixItems": [NUMBER]}, "vague": {"description": "lost"}, "odd": {"type": {}}}
    assert cleaned({"properties": properties, "title": "T", "$defs": {"unused": NUMBER}}) == {
        "type": "object",
        "properties": {"list": {"type": "array", "items": {"type": "string"}}, "vague": {}, "odd": {}},
    }


def test_a_list_of_items_is_unsupported():
    with pytest.raises(UnsupportedSchema):
        cleaned({"properties": {"pair": {"type": "array", "items": [NUMBER, NUMBER]}}})


def test_definitions_go_before_depth_and_a_property_may_be_named_description():
    wide = {"properties": {f"field_{number}": NUMBER for number in range(300)}}
    properties = {"wide": {"$ref": "#/$defs/wide"}, "description": {"items": {"items": {"items": NUMBER}}}}
    schema = compacted(cleaned({"properties": properties, "$defs": {"wide": wide}}))
    assert render_type(schema) == "{ description?: Array<Array<Array<number>>>; wide?: unknown; }"
