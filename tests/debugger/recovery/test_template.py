"""A hole is settled exactly when every way of dividing the text gives it the same part."""

import random

from inspector.debugger.recovery.template import Hole, HoleForm, match


def divisions(pieces, text, at=0):
    if not pieces:
        yield from [[]] * (at == len(text))
    elif isinstance(pieces[0], str):
        if text.startswith(pieces[0], at):
            yield from divisions(pieces[1:], text, at + len(pieces[0]))
    else:
        for end in range(at, len(text) + 1):
            if pieces[0].form == HoleForm.TEXT or text[at:end].isdigit():
                yield from ([(at, end), *rest] for rest in divisions(pieces[1:], text, end))


def test_against_trying_every_division():
    chance = random.Random(0)
    choices = [Hole("t", HoleForm.TEXT), Hole("t", HoleForm.TEXT), Hole("n", HoleForm.INTEGER), ",", "a,", "1"]
    matched = 0
    for _ in range(4000):
        pieces = chance.choices(choices, k=chance.randint(1, 5))
        text = "".join(chance.choices("a,,12", k=chance.randint(0, 7)))
        ways = list(divisions(pieces, text))
        fillings = match(pieces, text)
        assert (fillings is not None) == bool(ways), (pieces, text)
        for filling, spans in zip(fillings or [], zip(*ways, strict=True), strict=True):
            assert filling.is_settled == (len(set(spans)) == 1), (pieces, text)
            assert str(filling.value) in {text[start:end] for start, end in spans}
            matched += 1
    assert matched > 1000


def test_many_holes_that_almost_fit_a_long_text():
    """A matcher that backtracks would never finish this."""
    pieces = [piece for key in range(200) for piece in (Hole(key, HoleForm.TEXT), "\n")]
    assert match([*pieces, "end"], "\n" * 500_000) is None
    assert not any(filling.is_settled for filling in match(pieces, "\n" * 500_000))
