import random

import pytest

from inspector.database.filtering import filter_timeline
from inspector.errors import InspectorError
from inspector.timeline.filters import parse_filter
from inspector.timeline.rows import row_of
from inspector.workbench.control.replays import Rebuild
from tests.bundles import Bundle
from tests.fuzzing import damaged, rounds


@pytest.fixture
async def found(bench, tmp_path):
    """What a filter leaves of a small session: for each top-level row shown, its children shown."""
    bundle = Bundle(tmp_path / "trace")
    bundle.user("Fix the build")
    cell = bundle.exec('const r = await tools.exec_command({cmd: "make"}); store("log", r.output); text("built")')
    make = cell.call("exec_command", {"cmd": "make"})
    bundle.pause(3000)
    make.resolve({"output": "x" * 20_000 + ' said "오류"', "exit_code": 2})
    cell.complete("built")
    cell = bundle.exec('await tools.mcp__tracker__search({q: "flaky"}); text("searched")')
    cell.call("mcp__tracker__search", {"q": "flaky"}).resolve({"content": []})
    cell.complete("searched")
    session = bench.load(bundle)
    await bench.send(Rebuild(session))
    reader = bench.reader

    def run(text):
        outline = [row for row in reader.outline(session) if row.kind != "turn"]
        matches = filter_timeline(reader, session, outline, parse_filter(text), lambda: False)
        names = dict(zip((row.id for row in outline), ["prompt", "make", "search"], strict=True))
        return {names[top]: [row_of(child).tag for child in reader.entries_by_id(ids)] for top, ids in matches.items()}

    return run


async def test_each_kind_of_term(found):
    the_make_call = {"make": ["call"]}
    for text in ("tool:exec", "TOOL:exec_*", "status:failed", "slower than 2s", "slower:2500ms", "tool:exec failed"):
        assert found(text) == the_make_call, text
    assert found("tool:tracker.search") == {"search": ["call"]}
    assert found("store:log") == found("store:*") == {"make": ["store"]}
    assert found("larger than 10 kB") == found("오류") == found("said 오류") == {"make": ["call", "store"]}
    assert found('"THE BUILD"') == {"prompt": []}
    assert found("slower than 1min") == found("http://nowhere") == {}


async def test_negation_hides_a_cell_with_its_rows(found):
    assert found("-tool:exec") == found("not tool:exec") == {"prompt": [], "search": ["call", "text"]}
    assert found("tool:* -status:failed") == {"make": [], "search": ["call"]}


@pytest.mark.parametrize(
    ("text", "advice"),
    [("status:broken", "completed, failed"), ("slower than 5", "500ms"), ("larger than", "10kB"), ("tool:", "value")],
)
def test_a_wrong_filter_says_what_to_type(text, advice):
    with pytest.raises(InspectorError, match=advice):
        parse_filter(text)


async def test_any_text_is_a_filter_or_is_refused_with_advice(found):
    words = b'tool: status: store: slower than larger: not - " * [ 2s 1.5kB failed make exec_command'.split()
    refusals = []
    for seed in rounds(200):
        chance = random.Random(seed)
        typed = b"".join(word + b" " * chance.randrange(2) for word in chance.choices(words, k=chance.randint(1, 5)))
        try:
            assert found(damaged(typed, chance).decode(errors="surrogateescape")).keys() <= {"prompt", "make", "search"}
        except InspectorError as advice:
            refusals.append(str(advice))
    assert all("such as" in advice or "takes one of" in advice for advice in refusals)
    assert 0 < len(refusals) < len(rounds(200))
