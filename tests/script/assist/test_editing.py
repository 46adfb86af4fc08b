import random

import pytest

from inspector.errors import InspectorError
from inspector.script.assist.completion import complete, explain
from inspector.script.assist.line_edits import comment_toggled, formatted, outdented
from inspector.script.assist.vocabulary import KnownTool, Vocabulary
from inspector.script.files import editable, written_like
from inspector.script.tokens import matching_bracket, tokenize


@pytest.mark.parametrize(
    ("original", "edited", "expected"),
    [
        ("\ufeffa\r\nb\r\n", "a\nnew\nb\n", "\ufeffa\r\nnew\r\nb\r\n"),
        ("a\rb", "a\nb\nc", "a\rb\rc"),
        ("a\r\nb\nc\r\nd", "new\na\nb\nc\nd!", "new\r\na\r\nb\nc\r\nd!"),
        ("'a\u2029b'\n1\n", "'a\nb'\n2\n", "'a\u2029b'\n2\n"),
        ("", "a\n\u00a0", "a\n\u00a0"),
    ],
)
def test_an_edit_keeps_the_mark_and_the_line_ends(original, edited, expected):
    assert written_like(original, editable(original)) == original
    assert written_like(original, edited) == expected


def test_comments_toggle_at_the_shallowest_indent():
    lines = ["  if (a) {", "", "    b; // why", "  }"]
    assert comment_toggled(lines) == ["  // if (a) {", "", "  //   b; // why", "  // }"]
    assert comment_toggled(comment_toggled(lines)) == lines
    assert outdented(["\ta", "   b", " c", "d"]) == ["a", " b", "c", "d"]


def test_formatting_keeps_the_pragma_and_the_meaning():
    pragma = '// @exec: {"yield_time_ms":5}\n'
    assert formatted(pragma + "if(a){text(`x  ${b}`)}\n") == pragma + "if (a) {\n  text(`x  ${b}`)\n}\n"
    with pytest.raises(InspectorError, match="syntax"):
        formatted("if (a {")


def test_brackets_in_literals_do_not_count():
    source = 'f(")", /[)]/, `)${g(1 / 2)}`, /* ) */ [0])'
    assert [token.start for token in matching_bracket(source, 1)] == [1, len(source) - 1]
    assert [token.text for token in matching_bracket(source, source.index("${"))] == ["${", "}"]
    assert matching_bracket("f((1)", 1)[1] is None


def test_any_text_can_be_read_at_any_place():
    pieces = [*"(){}[]`'\"/\\,:.$ \n😀1", "${", "tools.t(", "/*", "*/", "//", "a", "load(", "true", "²"]
    vocabulary = Vocabulary({"t": KnownTool("t", input_schema='{"properties": {"a": {"$ref": "#"}}}')})
    chance = random.Random(5)
    for _ in range(400):
        source = "".join(chance.choices(pieces, k=12))
        assert "".join("".join(token.text for token in tokenize(source)).split()) == "".join(source.split())
        for index in range(len(source) + 1):
            found = complete(source, index, vocabulary)
            assert not found or found.start <= index <= found.end
            assert isinstance(explain(source, index, vocabulary), str)
