from inspector.timeline.text import one_line, visible


def test_text_hidden_in_tag_characters_shows_and_keeps_its_positions():
    smuggled = "ls" + "".join(chr(0xE0000 + ord(letter)) for letter in "; rm")
    assert visible(smuggled) == one_line(smuggled) == "ls" + "\N{LABEL}" * 4
    assert len(visible(smuggled).encode("utf-16")) == len(smuggled.encode("utf-16"))
