import base64
import io
import wave

import pytest
from PIL import Image

from inspector.runtime.media import checked_media
from inspector.timeline.truncation import UNUSABLE_AUDIO, UNUSABLE_IMAGE
from inspector.timeline.values import Item


def picture(kind):
    buffer = io.BytesIO()
    Image.new("RGB", (2, 2)).save(buffer, kind)
    return buffer.getvalue()


def clip(milliseconds):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as sound:
        sound.setparams((1, 1, 1000, 0, "NONE", ""))
        sound.writeframes(bytes(milliseconds))
    return buffer.getvalue()


def item(kind, media_type, data):
    return Item(kind, f"data:{media_type};base64,{base64.b64encode(data).decode()}")


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_an_image_gets_its_true_type(kind):
    assert checked_media(item("image", "text/plain", picture(kind))) == item("image", f"image/{kind}", picture(kind))


def test_a_wrong_checksum_counts_only_in_a_chunk_that_the_picture_needs():
    png = picture("png")
    in_a_comment = item("image", "image/png", png[:33] + b"\0\0\0\3tEXta\0b\0\0\0\0" + png[33:])
    assert checked_media(in_a_comment) == in_a_comment
    assert checked_media(item("image", "image/png", png[:29] + bytes(4) + png[33:])) == UNUSABLE_IMAGE


@pytest.mark.parametrize(
    ("given", "notice"),
    [
        (item("image", "image/bmp", picture("bmp")), UNUSABLE_IMAGE),
        (Item("image", "data:image/png;base64,한"), UNUSABLE_IMAGE),
        (item("audio", "audio/flac", b"abc"), UNUSABLE_AUDIO),
        (item("audio", "audio/wav", b""), UNUSABLE_AUDIO),
        (Item("audio", "data:audio/wav,abcd"), UNUSABLE_AUDIO),
        (item("audio", "audio/wav", clip(24)), Item("text", "[audio omitted: it is shorter than 25 ms]")),
    ],
)
def test_unusable_media_become_a_notice(given, notice):
    assert checked_media(given) == notice


@pytest.mark.parametrize(
    ("kind", "media_type", "data"),
    [("image", "image/png", picture("png")), ("audio", "audio/wav", clip(25))],
    ids=["png", "wav"],
)
def test_damaged_media_stay_as_they_are_or_become_a_notice(kind, media_type, data):
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + b"\0" + data[at + 1 :], data[:at] + b"\xff" + data[at + 1 :]):
            given = item(kind, media_type, damaged)
            checked = checked_media(given)
            assert checked == given or checked.value.startswith(f"[{kind} omitted")
