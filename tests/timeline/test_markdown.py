import re

import pytest

from inspector.timeline.markdown import LONGEST_FORMATTED, to_html


def test_it_formats_what_agents_write():
    page = to_html("## Cause\r\n\r\n- **bold** `a<b`\n\n```rust\nlet x;\n```\n\n| a |\n| - |\n| 1 |\n\none\ntwo")
    for part in ("<h2>Cause</h2>", "<li><strong>bold</strong> <code>a&lt;b</code>", "let x;", "<td>1</td>", "one<br"):
        assert part in page


@pytest.mark.parametrize(
    "text",
    [
        '<script>alert(1)</script><img src="pixel.png">',
        "![pixel](https://example.com/pixel.png)",
        "[go](javascript:alert(1)) <https://example.com> [go][1]\n\n[1]: https://example.com",
        '[go](<a"><img src=x>)',
        '```"><img src=x>\ncode\n```',
    ],
)
def test_nothing_can_be_fetched_or_run(text):
    assert set(re.findall(r"<(\w+)", to_html(text))) <= {"p", "u", "pre", "code"}


def test_a_link_keeps_its_address():
    assert "docs</u> (https://example.com/한글)" in to_html("[docs](https://example.com/한글)")
    assert to_html("[a.rs](/project/a.rs:12)") == '<p><u title="/project/a.rs:12">a.rs</u></p>\n'


@pytest.mark.parametrize("text", ["a\x1b[2Jb", "a&#x202e;b", "a\ud83db"])
def test_control_characters_are_made_visible(text):
    assert to_html(text).strip().isprintable()


@pytest.mark.parametrize("start", [">" * 50, "- " * 30, "*" * LONGEST_FORMATTED])
def test_what_cannot_be_formatted_is_kept_as_written(start):
    page = to_html(f"{start} <last> words")
    assert page.startswith("<pre>")
    assert "&lt;last&gt; words" in page
