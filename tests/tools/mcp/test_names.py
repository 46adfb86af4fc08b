import hashlib

import pytest

from inspector.tools.mcp.names import script_names


def suffix(server, tool):
    return "_" + hashlib.sha1(f"{server}\0{server}\0\0{tool}\0{tool}".encode()).hexdigest()[:12]


@pytest.mark.parametrize(
    ("server", "tool", "name"),
    [
        ("my-app", "Repo.list$", "mcp__my_app__Repo_list_"),
        ("fx", "9lives", "mcp__fx__9lives"),
        ("fx", "검색", "mcp__fx__"),
        ("fx", "_private", "mcp__fx_private"),
        ("fx_", "run", "mcp__fx_run"),
        ("fx", "x" * 119, "mcp__fx__" + "x" * 119),
        ("fx", "x" * 120, "mcp__fx__" + "x" * 106 + suffix("fx", "x" * 120)),
    ],
)
def test_one_name(server, tool, name):
    assert script_names([(server, tool)]) == {(server, tool): name}


def test_all_tools_that_collide_get_a_suffix():
    assert script_names([("fx", "a-b"), ("fx", "a_b"), ("other", "a-b")]) == {
        ("fx", "a-b"): "mcp__fx__a_b" + suffix("fx", "a-b"),
        ("fx", "a_b"): "mcp__fx__a_b" + suffix("fx", "a_b"),
        ("other", "a-b"): "mcp__other__a_b",
    }


def test_names_are_distinct_short_and_independent_of_order():
    tools = [("a-b", "x"), ("a.b", "x"), ("a", "b__c"), ("a__b", "c"), ("s" * 200, "x"), ("s" * 200, "y")]
    tools += [("fx", "a-b"), ("fx", "a_b"), ("fx", "a_b" + suffix("fx", "a-b"))]
    names = script_names(tools)
    assert len(set(names.values())) == len(tools)
    assert all(name.isidentifier() and len(name) <= 128 for name in names.values())
    assert script_names(reversed(tools)) == names
