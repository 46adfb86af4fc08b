"""What the model loses of a schema, and where arguments break one."""

import json
from functools import partial

import pytest

from inspector.tools.mcp.names import script_names
from inspector.tools.schemas.argument_faults import check_calls, faults
from inspector.tools.schemas.losses import letter_loss, name_loss, schema_losses
from inspector.workbench import background
from tests.tools.search_server import SearchServer

TEXT = {"type": "string"}


def of(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


FILE, LINK = of(kind={"const": "file"}, path=TEXT, size={"type": "integer"}), of(kind={"enum": ["link"]})
TARGETS = of(targets={"type": "array", "items": {"oneOf": [TEXT, {"$ref": "#/$defs/Link"}, FILE]}}) | {
    "$defs": {"Link": LINK}
}
NEAREST = " (the nearest variant of args.targets[0] is number "


@pytest.mark.parametrize(
    ("schema", "arguments", "expected"),
    [
        (TARGETS, {"targets": ["a", {"kind": "link"}]}, []),
        (TARGETS, {"a b": 1}, ['args lacks "targets"', 'args may not have "a b"']),
        (TARGETS, {"targets": [{"kind": "link", "x": 1}]}, [f'args.targets[0] may not have "x"{NEAREST}2, Link)']),
        (
            TARGETS,
            {"targets": [{"kind": "file", "path": 1, "size": "2"}]},
            [
                f'args.targets[0].path must be of type string, not integer{NEAREST}3, kind: "file")',
                f'args.targets[0].size must be of type integer, not string{NEAREST}3, kind: "file")',
            ],
        ),
        (of(n={"maximum": 3}), {"n": 4}, ["args.n breaks maximum: 3"]),
        (of(n={"oneOf": [{}, {}]}), {"n": 4}, ["args.n fits more than one variant of a oneOf"]),
        ({"$ref": "#"}, {}, []),
        ({"type": 7}, {}, []),
    ],
)
def test_faults(schema, arguments, expected):
    assert faults(json.dumps(schema), json.dumps(arguments)) == expected


def test_a_remote_reference_is_never_fetched():
    with SearchServer() as server:
        reached = []
        server.verify_request = lambda *request: reached.append(request)
        assert faults(json.dumps(of(a={"$ref": server.url})), '{"a": 1}') == []
    assert reached == []


async def test_an_endless_pattern_costs_only_its_own_check():
    schema = json.dumps(of(a={"pattern": "^(a+)+$"}))
    calls = [(schema, json.dumps({"a": "a" * 60 + "!"})), (schema, "{}")]
    results = []
    await background.run(partial(check_calls, calls), progress=results.append)
    assert results == [None, ['args lacks "a"']]


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (TARGETS, []),
        (of(a=TEXT | {"description": "x" * 5000}), ["lost all descriptions"]),
        (of(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": {"enum": list(range(2000))}}}, ["lost all definitions"]),
        (of(a=of(b=TEXT) | {"anyOf": [TEXT]}), ["args.a has anyOf, so its own properties are not shown: b"]),
        (of(a={"$ref": "#"}), ["Not expanded: #"]),
        (of(a={"enum": list(range(5000))}), ["Too long"]),
    ],
)
def test_losses(schema, expected):
    losses = schema_losses(json.dumps(schema), None)
    assert len(losses) == len(expected)
    assert all(part in loss for part, loss in zip(expected, losses, strict=True))


def test_clashing_names_are_marked():
    names = script_names([("s", "a-b"), ("s", "a_b"), ("s", "c")])
    assert [bool(name_loss(names["s", tool], None)) for tool in ("a-b", "a_b", "c")] == [True, True, False]


def test_a_name_that_loses_letters_is_marked():
    assert letter_loss("검색")[0].endswith("Its server calls it 검색.")
    assert letter_loss("get-issue") == letter_loss(None) == ()
