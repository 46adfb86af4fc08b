import random

import pytest

from inspector.timeline.answers import Budget, compose, header_for
from inspector.timeline.text import byte_size
from inspector.timeline.truncation import MARKER, UNUSABLE_IMAGE, fit_each, fit_output, tokens, was_cut
from inspector.timeline.values import Item, Status

IMAGE = Item("image", "data:image/png;base64,AAAA")


def samples(seed):
    draw = random.Random(seed)
    for _ in range(300):
        texts = ["".join(draw.choices("a\né한😀", k=draw.randrange(12))) for _ in range(draw.randrange(6))]
        yield [Item("text", text) for text in texts], draw.randrange(25), draw


@pytest.mark.parametrize("seed", range(3))
def test_what_is_kept_and_what_is_cut_make_up_the_text(seed):
    for items, budget, _ in samples(seed):
        whole = ""
        for item in items:
            whole += ("\n" if whole else "") + item.value
        fitted = fit_output(items, budget)
        if byte_size(whole) <= 4 * budget:
            assert (fitted.items, fitted.removed) == ([item for item in items if item.value], [])
            continue
        [kept], [removed] = fitted.items, fitted.removed
        head, tail = MARKER.split(kept.value.partition("\n\n")[2])
        assert head + removed + tail == whole
        assert all(2 * budget - 4 < byte_size(half) <= 2 * budget for half in (head, tail))
        assert was_cut(fitted.items, budget)


@pytest.mark.parametrize("seed", range(3))
def test_with_images_they_all_stay_and_the_text_keeps_to_the_budget(seed):
    for items, budget, draw in samples(seed):
        items.insert(draw.randint(0, len(items)), IMAGE)
        fitted = fit_output(items, budget)
        kept = [MARKER.sub("", item.value) for item in fitted.items if item.kind == "text"]
        assert fitted.items.count(IMAGE) == 1
        assert sum(tokens(byte_size(text)) for text in kept) <= budget
        assert sorted("".join(kept + fitted.removed)) == sorted("".join(item.value for item in items if item != IMAGE))


def test_a_clip_that_does_not_fit_goes_whole_and_costs_nothing():
    clip, text = Item("audio", "data:audio/ogg;base64," + "A" * 40), Item("text", "kept")
    assert fit_each([clip, text], 2).items == [text, Item("text", "[omitted 1 audio items ...]")]


def test_the_notice_for_a_bad_image_takes_the_images_place_in_the_budget():
    items = [UNUSABLE_IMAGE, Item("text", "kept")]
    assert fit_output(items, 1).items == items


def test_a_marker_in_a_tools_own_output_is_no_cut():
    assert not was_cut([Item("text", "a…5 tokens truncated…b")], 100)


def test_the_header_counts_only_against_the_conversation():
    header, output = header_for(Status.COMPLETED, "1", 0), [Item("text", "x" * 40)]
    needed = tokens(len(header)) + 10
    assert compose(Status.COMPLETED, header, output, None, Budget(10, needed)).items == output
    assert compose(Status.COMPLETED, header, output, None, Budget(10, needed - 1)).removed == ["xxxx"]
