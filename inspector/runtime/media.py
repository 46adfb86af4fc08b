"""Checks the images and clips that a script outputs. One that the model could not use becomes a notice."""

import base64
import io
from typing import NamedTuple

from inspector.timeline.truncation import UNUSABLE_AUDIO, UNUSABLE_IMAGE, wav_seconds
from inspector.timeline.values import Item

_SHORTEST_CLIP_SECONDS = 0.025
_IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_AUDIO_SPELLINGS = {
    "wav": ("wav", "x-wav", "wave", "vnd.wave"),
    "mpeg": ("mpeg", "mp3"),
    "mp4": ("mp4", "m4a", "x-m4a"),
    "webm": ("webm",),
    "ogg": ("ogg",),
}
_AUDIO_TYPES = {f"audio/{name}": f"audio/{usual}" for usual, names in _AUDIO_SPELLINGS.items() for name in names}


class Media(NamedTuple):
    """An image or a clip exactly as the script gave it."""

    item: Item
    detail: str | None  # of an image: auto, low, high or original


def is_too_short(item: Item) -> bool:
    """Whether it is a clip that no model takes for its length."""
    seconds = wav_seconds(item.value) if item.kind == "audio" else None
    return seconds is not None and seconds < _SHORTEST_CLIP_SECONDS


def checked_media(item: Item) -> Item:
    """The item under its true media type, or the notice that the model gets in its place."""
    head, _, encoded = item.value.partition(",")
    media_type, *parameters = head.lower().removeprefix("data:").split(";")
    try:
        data = base64.b64decode(encoded, validate=True) if "base64" in parameters else b""
    except ValueError:
        data = b""
    if item.kind == "image":
        return _checked_image(data, encoded)
    if data and is_too_short(item):
        return Item("text", "[audio omitted: it is shorter than 25 ms]")
    if not data or media_type not in _AUDIO_TYPES:
        return UNUSABLE_AUDIO
    return Item("audio", f"data:{_AUDIO_TYPES[media_type]};base64,{encoded}")


def _checked_image(data: bytes, encoded: str) -> Item:
    from PIL import Image  # slow to import, and most sessions have no image

    try:
        with Image.open(io.BytesIO(_without_png_extras(data)), formats=_IMAGE_FORMATS) as image:
            image.verify()
            return Item("image", f"data:{image.get_format_mimetype()};base64,{encoded}")
    except (OSError, SyntaxError, ValueError, IndexError, Image.DecompressionBombError):
        return UNUSABLE_IMAGE


def _without_png_extras(data: bytes) -> bytes:
    """Codex, like a browser, overlooks damage in the chunks that a picture can do without. Pillow does not."""
    if not data.startswith(_PNG_SIGNATURE):
        return data
    kept = [_PNG_SIGNATURE]
    start = len(_PNG_SIGNATURE)
    while start < len(data):
        end = start + 12 + int.from_bytes(data[start : start + 4])
        if not data[start + 4 : start + 5].islower():
            kept.append(data[start:end])
        start = end
    return b"".join(kept)
