import re
from html.parser import HTMLParser
from xml.etree import ElementTree

from inspector.exporters.svg import svg_of
from inspector.workbench.control.files import Rename
from tests import release_session as release
from tests.reviewing import Sitting
from tests.rollouts import Rollout
from tests.support import import_here

MARKUP = '</pre></title></svg><script>alert(1)</script><img src="pixel.png" onerror=x>{{ 7 * 7 }}'
TOKEN = "ghp_" + "a1B2c3" * 6
PIXEL = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
DOCUMENTS = {"page": {MARKUP: f"{MARKUP} \x1b[2J\uffff 한글로 된 문장입니다 {TOKEN}"}, "long": "word " * 40_000}
SCRIPTS = (
    f'store(`{MARKUP}`, await tools.mcp__s__get({{name: "page"}})); image("{PIXEL}"); text("\\ud83d")',
    f"const cmd = Object.values(load(`{MARKUP}`))[0]; await tools.exec_command({{cmd}}); notify(cmd); throw cmd",
    'await tools.read({name: "long"})',
)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


async def test_it_has_everything_as_text_and_fetches_nothing(bench, export):
    session = (await Sitting.begin(bench, DOCUMENTS, *SCRIPTS)).session
    await bench.send(Rename(session, MARKUP))
    page = Page(path := await export(session, "report.html"))
    for part in (
        *SCRIPTS,
        "Unseen flow",
        "Cell failed",
        "한글로 된 문장입니다",
        "␛[2J",
        "1 secret masked",
        "leaves out 150,000",
    ):
        assert part in page.text
    assert {"svg", "mark", "img"} <= page.tags
    assert "script" not in page.tags
    assert not [name for name, _ in page.attributes if name.startswith("on")]
    targets = {value for name, value in page.attributes if name in ("src", "href")}
    anchors = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert targets - anchors == {PIXEL, "data:,"}
    assert ("content", "default-src 'none'; style-src 'unsafe-inline'; img-src data:") in page.attributes
    assert TOKEN[:10] not in path.read_text("utf-8")

    page = Page(await export(session, "report.html", mask=False))
    assert TOKEN in page.text
    assert "Secrets are not masked" in page.text


async def test_it_tells_the_story_by_turns(bench, export, tmp_path):
    [session] = import_here(bench.database, release.release_session(tmp_path).write()).sessions
    path = await export(session, "report.html")
    html = path.read_text("utf-8")
    turns = html.split('<section class="turn"')[1:]
    assert len(turns) == 5
    assert "Why did the release build fail last night?" in turns[0]
    assert "<strong><code>verify_checksum</code> exists only in debug builds</strong>" in turns[0]
    assert "<td>42 passed</td>" in turns[1]
    assert "The user interrupted the turn" in turns[2]
    assert release.USAGE_LIMIT in turns[4]
    headings = re.findall(r'<b>Cell (\d+)</b> <span class="pill (\w+)-text">([^<]+)', html)
    assert [int(number) for number, _, _ in headings] == list(range(1, 19))
    assert [heading[1:] for heading in headings[:4]] == [("unknown", "exit code unknown"), *[("error", "exit 101")] * 3]
    assert {("warning", "looks failed"), ("good", "exit 0"), ("unknown", "still running")} < {h[1:] for h in headings}
    assert '<span class="removed">-#[cfg(debug_assertions)]</span>' in html
    assert "Edits made by shell commands are not covered." in html
    page = Page(path)
    anchors = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert {value for name, value in page.attributes if name == "href"} - anchors == {"data:,"}


async def test_messages_and_diffs_stay_text_and_are_masked(bench, export, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.user(f"{MARKUP} [a link](page.html) ![a picture](pixel.png)")
    cell = rollout.exec('await tools.apply_patch("*** Begin Patch\\n*** Delete File: a\\n*** End Patch");')
    rollout.patch({"/project/a": {"type": "delete", "content": f"{MARKUP}\nkey = {TOKEN}\n"}})
    cell.complete()
    rollout.say(f"**{TOKEN}** {MARKUP}")
    [session] = import_here(bench.database, rollout.write()).sessions
    page = Page(await export(session, "report.html"))
    assert f"-{MARKUP}\n-key = MASKED_1" in page.text
    assert TOKEN[:10] not in page.text
    assert not page.tags & {"script", "img"}
    assert not [value for name, value in page.attributes if name in ("src", "href") and value[0] not in "#d"]


async def test_the_graph_is_well_formed_svg(bench):
    graph = (await Sitting.begin(bench, DOCUMENTS, *SCRIPTS[:2])).review(drawn=True).graph()
    root = ElementTree.fromstring(svg_of(graph, lambda name: "black").encode())
    assert {"untrusted", "sensitive", "exec_command", "Seen by the model"} <= set(root.itertext())
    assert {element.tag.partition("}")[2] for element in root.iter()} == {
        "svg",
        "rect",
        "path",
        "polygon",
        "text",
        "title",
    }
