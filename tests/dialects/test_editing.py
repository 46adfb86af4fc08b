"""What the editor offers and warns of in each dialect."""

import json

import pytest

from inspector.script.assist.completion import complete, explain
from inspector.script.assist.diagnostics import diagnose
from inspector.script.assist.templates import Snippet
from inspector.script.assist.vocabulary import KnownTool, Vocabulary
from inspector.script.callees import call_of
from inspector.timeline.values import Dialect

TAKES = json.dumps({"type": "object", "properties": {"id": {"type": "number"}}, "required": ["id"]})
GIVES = json.dumps({"type": "object", "properties": {"title": {"type": "string"}}})
NAMES = [("bug-tracker", "get-issue"), ("bug-tracker", "search"), ("wiki", "search")]
TOOLS = [
    KnownTool(f"mcp__{number}__tool", "Finds it.", "", TAKES, output_schema=GIVES, server=server, own_name=name)
    for number, (server, name) in enumerate(NAMES)
]
WHOLE, BY_NAME = (
    'import * as bugs from "./servers/bug-tracker";\n',
    'import { getIssue } from "./servers/bug-tracker";\n',
)


def vocabulary(dialect, servers_known=True):
    return Vocabulary({tool.name: tool for tool in TOOLS}, {}, True, servers_known, dialect=Dialect(dialect))


@pytest.mark.parametrize(
    ("dialect", "source", "labels"),
    [
        ("cloudflare", "async () => { await codemode.| }", ["get_issue"]),
        ("cloudflare", "await bug_tracker.|", ["get_issue", "search"]),
        ("cloudflare", "codemode.get_issue({ | })", ["id"]),
        ("cloudflare", "const r = await wiki.search({ id: 1 }); r.|", ["title"]),
        ("cloudflare", "tools.|", []),
        ("cloudflare", "code|", ["codemode"]),
        ("anthropic", 'import * as a from "|"', ["./servers/bug-tracker", "./servers/wiki"]),
        ("anthropic", 'import { | } from "./servers/bug-tracker"', ["getIssue", "search"]),
        ("anthropic", WHOLE + "const a: number = 1;\nawait bugs.|", ["getIssue", "search"]),
        ("anthropic", BY_NAME + "await getI|", ["getIssue"]),
        ("anthropic", BY_NAME + "await getIssue({ | })", ["id"]),
        ("anthropic", BY_NAME + "const r = await getIssue({ id: 1 }); r.|", ["title"]),
    ],
)
def test_completion(dialect, source, labels):
    found = complete(source.replace("|", ""), source.index("|"), vocabulary(dialect))
    assert [one.label for one in found.suggestions] == labels


def test_help():
    assert explain(BY_NAME + "getIssue()", len(BY_NAME) + 2, vocabulary("anthropic")) == "Finds it."
    assert explain("text(1)", 2, vocabulary("cloudflare")) == ""


@pytest.mark.parametrize(
    ("dialect", "source", "marked", "message"),
    [
        ("cloudflare", "```js\nasync () => { console.log(await wiki.search({ id: 1 })); return 1 }\n```", None, None),
        ("cloudflare", "codemode.get_isue({})", "get_isue", "Did you mean get_issue?"),
        ("cloudflare", "codemode.search({})", "search", "or several of that name"),
        ("cloudflare", "wiki.search({ id: 'a' })", "'a'", "number"),
        ("cloudflare", "text(1)", "text", "Use console.log()"),
        ("codex", "codemode.search({})", "codemode", "Choose the Cloudflare dialect"),
        ("anthropic", BY_NAME + "interface A { a: B }\nconst a: A = await getIssue({ id: 1 });", None, None),
        ("anthropic", 'import fs from "fs";', '"fs"', "Node's modules"),
        ("anthropic", 'import * as w from "./servers/wikki";', '"./servers/wikki"', "Did you mean ./servers/wiki?"),
        ("anthropic", 'import { find } from "./servers/wiki"; find();', "find", "has no tool find"),
        ("anthropic", WHOLE + "bugs.get_issue({})", "get_issue", "Did you mean getIssue?"),
        ("anthropic", BY_NAME + "getIssue({ id: 'a' })", "'a'", "number"),
    ],
)
def test_warnings(dialect, source, marked, message):
    problems = diagnose(source, None, vocabulary(dialect))
    assert [source[one.start : one.end] for one in problems] == [marked] * bool(marked)
    assert all(message in one.message for one in problems)


def test_a_server_that_has_not_started_is_not_missed():
    assert not diagnose("slack.post({}); codemode.post({})", None, vocabulary("cloudflare", False))
    assert not diagnose('import * as s from "./servers/slack"; s.post({})', None, vocabulary("anthropic", False))


def test_a_call_from_the_catalog():
    def inserted(dialect, number, source=""):
        call, needed = call_of(TOOLS[number].name, source, vocabulary(dialect))
        return needed + Snippet.of(call).text

    assert inserted("cloudflare", 0) == "await codemode.get_issue({ id: 0 })"
    assert inserted("cloudflare", 2) == "await wiki.search({ id: 0 })"
    assert inserted("anthropic", 0, BY_NAME) == "await getIssue({ id: 0 })"
    assert inserted("anthropic", 2, BY_NAME) == 'import * as wiki from "./servers/wiki";\nawait wiki.search({ id: 0 })'
