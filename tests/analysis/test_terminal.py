import random

import pytest

from inspector.analysis.shell import printed_run
from inspector.analysis.terminal import on_screen
from inspector.timeline.text import one_line


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ("10%\r55%\r100%\ndone\r\n", "100%\ndone\n"),
        ("a long line\rshort", "shortg line"),
        ("a long line\r\x1b[Kshort", "short"),
        ("a long line\x1b[2K\x1b[1Gshort", "short"),
        ("last\r", "last"),
        ("-\b\\\b|\b", "|"),
        ("\x1b]0;title\x07\x1b[?25l\x1b[2Ja\n\x1b[1Ab\x1b(B", "a\nb"),
        ("\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1b]never ends\nnext", "\x1b]never ends\nnext"),
        ("\x1b[999999999999Gx", "x"),
    ],
)
def test_what_stays_on_the_screen(output, shown):
    assert "".join(run.text for run in on_screen(output)) == shown


def test_colours_are_reduced_to_readable_hues():
    output = "\x1b[1;31mA\x1b[22mB\x1b[0mC\x1b[38;5;46mD\x1b[48;2;1;31;0mE\x1b[38;2;0;0;90mF\x1b[8;39mG"
    assert [(run.text, *run.style) for run in on_screen(output)] == [
        ("A", "red", True),
        ("B", "red", False),
        ("C", None, False),
        ("DE", "green", False),
        ("F", "blue", False),
        ("G", None, False),
    ]


def test_long_output_is_only_coloured_at_its_start():
    runs = on_screen("1%\r\x1b[31mred\x1b[0m\r\n" * 20_000)
    assert "".join(run.text for run in runs) == "red\n" * 20_000
    assert (runs[0].style.hue, runs[-1].style.hue) == ("red", None)


def test_any_output_keeps_its_lines():
    chance = random.Random(1)
    pieces = [*"\x1b[];\r\n\b\x07mKGD?x:", "\x1b[", "38;", "5;", "2;", "300", "1"]
    for _ in range(2000):
        output = "".join(chance.choices(pieces, k=chance.randrange(14)))
        assert "".join(run.text for run in on_screen(output)).count("\n") == output.count("\n"), repr(output)


def test_a_row_drops_colours_and_shows_other_escapes():
    assert one_line("\x1b[1;31merror\x1b[0m\x1b[K \x1b]0;x") == "error ␛]0;x"


def test_only_a_shell_result_or_coloured_text_is_taken_for_a_terminals():
    assert printed_run('{"output":"ok","exit_code":0}').ending == "exit 0"
    assert printed_run("\x1b[32mok").output == "\x1b[32mok"
    assert printed_run('{"output":"dist","mode":"dev"}') is printed_run("ok") is None
