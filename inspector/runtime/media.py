"""Checks the images and clips that a script outputs. One that the model could not use becomes a notice."""

import base64
import io
import wave

from inspector.timeline.values import Item

_SHORTEST_CLIP_SECONDS = 0.025
_IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def checked_media(item: Item) -> Item:
    head, _, encoded = item.value.partition(",")
    try:
        if not head.lower().endswith(";base64"):
            raise ValueError(head)
        data = base64.b64decode(encoded, validate=True)
    except ValueError:
        return _notice(item, "its data is not base64")
    return _checked_image(item, data, encoded) if item.kind == "image" else _checked_audio(item, data)


def _checked_image(item: Item, data: bytes, encoded: str) -> Item:
    from PIL import Image  # slow to import, and most sessions have no image

    try:
        with Image.open(io.BytesIO(data), formats=_IMAGE_FORMATS) as image:
            image.verify()
            return Item("image", f"data:{image.get_format_mimetype()};base64,{encoded}")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return _notice(item, "it could not be decoded")


def _checked_audio(item: Item, data: bytes) -> Item:
    try:
        with wave.open(io.BytesIO(data)) as clip:
            too_short = clip.getnframes() < clip.getframerate() * _SHORTEST_CLIP_SECONDS
    except (wave.Error, EOFError):
        return item  # only a WAV's length is checked
    return _notice(item, "it is shorter than 25 ms") if too_short else item


def _notice(item: Item, reason: str) -> Item:
    return Item("text", f"[{item.kind} omitted: {reason}]")
