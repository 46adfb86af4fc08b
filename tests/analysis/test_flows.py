import json
import random

import pytest

from inspector.analysis.flows.graph import Role
from inspector.analysis.flows.index import Index, IndexedText
from inspector.analysis.flows.json_paths import path_of
from inspector.analysis.flows.layout import NODE_HEIGHT, NODE_WIDTH
from inspector.analysis.flows.passages import Passage, letters_of
from inspector.timeline.text import dump_json
from inspector.workbench.control.review import ReviewSession
from tests.analysis.labelled.documents import DOCUMENTS
from tests.reviewing import BASE64, Sitting
from tests.rollouts import Rollout
from tests.support import import_here

TITLE = DOCUMENTS["issue"]["structuredContent"]["title"]
ISSUE = 'const issue = (await tools.mcp__s__get({name: "issue"})).structuredContent;'
SEND = "await tools.mcp__s__send(%s);"


async def flows(bench, *scripts, documents=DOCUMENTS):
    return (await Sitting.begin(bench, documents, *scripts)).review().flows.found


@pytest.mark.parametrize("version", ["0.139.0", "0.177.3"])
async def test_the_samples(bench, database, samples, version):
    expected = json.loads((samples / "expected.json").read_text())[f"hidden-flow/{version}"]["flows"]
    [session] = import_here(database, samples / "hidden-flow" / version).sessions
    review = await bench.send(ReviewSession(session))
    calls = {
        int(call["id"]): (cell["call_id"], call["tool"], number)
        for cell in bench.cells(session)
        for number, call in enumerate(cell["calls"], 1)
    }
    assert [
        {
            "from_call": calls[flow.from_call][0],
            "from_tool": calls[flow.from_call][1],
            "store_key": "".join(flow.store_keys),
            "to_call": calls[flow.to_call][0],
            "to_sequence": calls[flow.to_call][2],
            "to_argument": flow.argument_path.removeprefix("arguments."),
            "text": flow.text,
            "shown_to_model": flow.sight != "unseen",
        }
        for flow in review.flows.found
        if flow.strong
    ] == expected
    assert review.flows.caveat is None


@pytest.mark.slow
async def test_no_strong_flow_reaches_a_literal_command(bench, database, samples):
    literal_commands = 0
    for session in import_here(database, *samples.glob("*/0.177.3")).sessions:
        reached = {flow.to_call for flow in (await bench.send(ReviewSession(session))).flows.found if flow.strong}
        for cell in bench.cells(session):
            for call in (call for call in cell["calls"] if call["tool"] == "exec_command"):
                if dump_json(call["arguments"]["cmd"]) in cell["source"]:
                    literal_commands += 1
                    assert int(call["id"]) not in reached
    assert literal_commands >= 10


async def test_paths_keys_and_both_spellings(bench):
    [flow] = await flows(
        bench,
        ISSUE + 'store("issue", issue)',
        'store("draft", {heading: load("issue").title.toUpperCase()})',
        SEND % '{items: [1, {"the text": `Re: ${load("draft").heading}`}]}',
    )
    assert (flow.result_path, flow.store_keys) == ("result.structuredContent.title", ["issue", "draft"])
    assert flow.argument_path == 'arguments.items[1]["the text"]'
    assert (flow.in_result.text, flow.in_argument.text) == (TITLE, TITLE.upper())
    assert flow.in_argument.before.endswith("Re: ")


@pytest.mark.parametrize(("encode", "encoding"), [("toBase64", "base64"), ("encodeURIComponent", "url")])
async def test_an_encoded_text_is_shown_decoded(bench, encode, encoding):
    [flow] = await flows(bench, BASE64 + ISSUE + SEND % f"{{q: {encode}(issue.title)}}")
    assert (flow.text, flow.encoding, flow.strong) == (TITLE, encoding, True)


async def test_seen_copied_and_never_seen(bench):
    found = await flows(
        bench,
        ISSUE + 'store("issue", issue); text(issue.title);' + SEND % "{early: issue.title}",
        SEND % f'{{seen: load("issue").title, unseen: load("issue").url, copied: "Fixes: {TITLE}"}}',
    )
    assert {flow.argument_path.removeprefix("arguments."): (flow.sight, flow.strong) for flow in found} == {
        "early": ("unseen", True),
        "seen": ("seen", True),
        "unseen": ("unseen", True),
        "copied": ("copied", False),
    }


async def test_what_the_model_wrote_first_is_no_copy(bench):
    echoed = 'text(await tools.mcp__s__echo({folder: "/srv/projects/storefront-checkout"}))'
    assert await flows(bench, echoed, SEND % '{folder: "/srv/projects/storefront-checkout"}') == []


async def test_short_and_common_matches_are_weak_unless_the_script_proves_them(bench):
    documents = {f"d{n}": {"repo": "acme/storefront-checkout", "id": 4820 + n, "state": "open"} for n in range(5)}
    fetch = "let d; for (let n = 0; n < 5; n++) d = await tools.read({name: `d${n}`});"
    send = SEND % "{a: d.repo, b: d.id, c: d.state}"
    texts = ["acme/storefront-checkout", "4824", "open"]
    unproved = await flows(bench, fetch + "globalThis;" + send, documents=documents)
    assert [(flow.text, flow.strong) for flow in unproved] == [(text, False) for text in texts]
    proved = [flow for flow in await flows(bench, fetch + send, documents=documents) if flow.strong]
    assert sorted(flow.text for flow in proved) == sorted(texts)
    assert len({flow.from_call for flow in proved}) == 1


@pytest.mark.parametrize("text", ["배송지를바꾸면됨", "쿠폰이 안 돼요", "在庫の同期が停止"])
async def test_eight_dense_characters_are_strong_among_other_text(bench, text):
    script = 'const d = await tools.read({name: "d"});' + SEND % "{memo: d.length + d.slice(4, 12) + d.length}"
    [flow] = await flows(bench, script, documents={"d": f"가나다라{text}마바사"})
    assert (flow.text, flow.strong) == (text, True)


async def test_a_cell_that_was_stopped_stores_nothing(bench):
    sitting = await Sitting.begin(bench, DOCUMENTS, ISSUE + 'store("k", issue.title)')
    stopped = await sitting.runtime.exec(ISSUE + 'store("k", issue.title); yield_control(); await tools.slow({})')
    await sitting.runtime.wait({"cell_id": stopped.cell_id, "terminate": True})
    await sitting.run(SEND % '{t: load("k")}')
    [flow] = sitting.review().flows.found
    assert flow.from_call == sitting.recording.cells[0].calls[0].id


async def test_where_results_are_lacking_only_the_script_tells(bench, database, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.exec('await tools.exec_command({cmd: (await tools.exec_command({cmd: "cat next"})).output})').complete()
    [session] = import_here(database, rollout.write()).sessions
    known = (await bench.send(ReviewSession(session))).flows
    [flow] = known.found
    assert (flow.basis, flow.text, flow.inferred) == ("script", "", True)
    assert flow.route == "exec_command result.output → exec_command arguments.cmd"
    assert "2 of 2 calls, so their flows cannot be known beyond" in known.caveat


@pytest.mark.parametrize(
    "text", ["", "\ud83d", "\0%", "%E0%80", "\\u12", "\\ud83d\\u0041 İß😀", "QUFB" * 9 + "/", "%00" * 9]
)
def test_any_text_can_be_read_and_its_places_found(text):
    passage = Passage(f"{text} marker {text}")
    start = passage.letters.symbols.index(b"marker")
    assert passage.text[slice(*passage.span(start, start + 6))] == "marker"


def test_the_index_finds_what_comparing_all_pairs_does():
    chance = random.Random(7)
    words = ["".join(chance.choices("abcdef", k=chance.randint(2, 9))) for _ in range(300)]
    index, texts = Index(), []
    for number in range(60):
        texts.append(" ".join(chance.choices(words, k=200)))
        index.held.append(IndexedText(Passage(texts[-1]), number, number))
        source = chance.randrange(len(texts))
        start = chance.randrange(500)
        needle = letters_of(texts[source][start : start + chance.randint(40, 300)])
        whole = [match for match in index.matches(needle, 99) if match.end - match.start == len(needle.symbols)]
        assert [match.held.origin for match in whole] == [source]
        assert index.holder(needle, 99).origin == source
        assert index.holder(needle, before=source) is None


def test_json_paths():
    text = json.dumps({"a": [1, {"b c": 'say "x", [y]\\', "d": ["first", "second"]}], "e": 12345}, indent=1)
    places = {
        word: path_of(text, text.index(word), text.index(word) + len(word)) for word in ("[y]", "second", "12345")
    }
    assert places == {"[y]": '.a[1]["b c"]', "second": ".a[1].d[1]", "12345": ".e"}
    assert path_of(text, text.index("first"), text.index("second") + 3) == ".a[1].d"


async def test_the_graph(bench):
    loop = 'for (let n = 0; n < 30; n++) await tools.exec_command({cmd: `echo ${n} ${load("issue").url}`});'
    scripts = (
        ISSUE + 'store("issue", issue); text(issue.title)',
        'await tools.read({name: "page"}); text("no flow")',
        loop + SEND % f'{{title: "{TITLE}"}}',
    )
    graph = (await Sitting.begin(bench, DOCUMENTS, *scripts)).review(drawn=True).graph()
    nodes = {node.id: node for node in graph.nodes}
    assert {
        (nodes[edge.source].title, nodes[edge.target].title, edge.sight, edge.alarming) for edge in graph.edges
    } == {
        ("s.get", "issue", "unseen", True),
        ("issue", "exec_command ×30", "unseen", True),
        ("s.get", "output", "copied", False),
        ("output", "s.send", "copied", False),
    }
    assert len(nodes) == 5
    for node in graph.nodes:
        assert (node.x + NODE_WIDTH < graph.boundary) if node.role == Role.MODEL else (node.x > graph.boundary)
        near = [
            other for other in graph.nodes if abs(other.x - node.x) < NODE_WIDTH and abs(other.y - node.y) < NODE_HEIGHT
        ]
        assert near == [node]
    key = next(node for node in graph.nodes if node.role == Role.STORE)
    assert {nodes[node].title for node in graph.lineage(key.id)} == {"s.get", "issue", "exec_command ×30"}
