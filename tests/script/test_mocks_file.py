"""A mocks file, as people save it and as they get it wrong."""

import pytest

from inspector.errors import InspectorError
from inspector.script.mocks_file import mocks_file_of, read_mocks_file
from inspector.timeline.mocks import Mock

MOCKS = (
    Mock("a", result='{"é":"\\ud800"}', arguments='{"n":1}', once=True),
    Mock("b", error="down"),
    Mock("c", result="null", arguments='{"cmd":"ls"}', loose=True),
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_is_saved_opens_again(tmp_path, encoding):
    (tmp_path / "m.json").write_text(mocks_file_of(MOCKS).decode(), encoding, newline="\r\n")
    assert read_mocks_file(tmp_path / "m.json") == MOCKS


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", ", line 1, column 1: the file is empty"),
        ('[\n{"tool": "a", "result": 1},\n]', "JSON allows no comma after the last item"),
        ("[\n// why\n]", ", line 2, column 1: JSON has no comments"),
        ("[{tool: 1}]", ", line 1, column 3: names and texts need straight double quotes"),
        ('{"tool": "a"}', " must be a list of mocks"),
        ('[{"tool": "a", "result": 1}, {"tool": "a"}]', ', mock 2: it has no answer. Add "result" or "error"'),
        ('[{"tool": "a", "args": {}}]', ', mock 1: "args" is no key of a mock. Write "arguments"'),
        ('[{"tool": "a.b", "result": 1}]', ', mock 1: "tool" must be the name that follows'),
        ('[{"tool": "a", "result": 1, "error": "x"}]', "Remove one"),
        ('[{"tool": "a", "result": 1, "once": "yes"}]', '"once" must be true or false'),
        ('[{"tool": "a", "result": NaN}]', '"result" must be a JSON value'),
        pytest.param("[" * 100_000, " is nested too deeply", id="deep"),
    ],
)
def test_a_wrong_file_names_the_place_and_the_fix(tmp_path, text, fault):
    (tmp_path / "m.json").write_text(text)
    with pytest.raises(InspectorError) as raised:
        read_mocks_file(tmp_path / "m.json")
    assert str(raised.value).startswith(str(tmp_path / "m.json"))
    assert fault in str(raised.value)
