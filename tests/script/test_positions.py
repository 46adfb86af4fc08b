import random
import re

import pytest

from inspector.script.positions import Positions, error_site
from inspector.timeline.values import Site


def units(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


@pytest.mark.parametrize("seed", range(5))
def test_positions_agree_with_counting(seed):
    pieces = random.Random(seed).choices(["a", "\t", "한", "😀", "\ud800", "\n", "\r\n", "\ra", "\u2028"], k=200)
    positions = Positions("".join(pieces))
    for count in range(len(pieces) + 1):
        before = "".join(pieces[:count])
        lines = re.split("\r\n|\r|\n|\u2028", before)
        offset, site = units(before), Site(len(lines), units(lines[-1]) + 1)
        assert positions.offset_of_index(len(before)) == positions.offset_of_site(site) == offset
        assert positions.index_of_offset(offset) == len(before)
        assert positions.site_of_offset(offset) == site


@pytest.mark.parametrize(("site", "offset"), [(Site(0, 0), 0), (Site(2, 99), 5), (Site(99, 1), 5)])
def test_a_site_outside_the_text_is_brought_inside(site, offset):
    assert Positions("ab\n😀").offset_of_site(site) == offset


def test_an_error_is_placed_at_its_innermost_frame_in_the_script():
    frames = ["JSON.parse (<anonymous>)", "f (exec_main.mjs:2:5)", "exec_main.mjs:3:1"]
    error = "\n    at ".join(["Error: exec_main.mjs:9:9", *frames])
    assert error_site("f()", error) == Site(2, 5)
    assert error_site("// @exec: {}\nf()", error) == Site(3, 5)
    assert error_site("f()", "thrown text") is None
