"""A session's title, made from the first request: without the wrappers that Codex adds, and without Markdown."""

import re

_LONGEST_REQUEST = 1000  # characters, far more than a title shows
_IDE_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_AGENT_ENVELOPE = re.compile(r"\s*Message Type: \w+\n(?:[\w ]{1,40}: [^\n]*\n){0,8}Payload:")
_IMAGE_TAG = re.compile(r"<image(?: name=[^\n]{0,1000})?>\r?$|</image>\r?$", re.MULTILINE)
_LEADING_CONTEXT = re.compile(r"\s*+<([a-z]++[_-][\w-]++)[^<>]*+>.*?</\1>", re.DOTALL)
_FENCE = re.compile(r"^ {0,3}(?:```|~~~)[\w+-]*[ \t\r]*$", re.MULTILINE)
_LINE_MARK = re.compile(r"^ {0,3}(?:(?:#{1,6}|>|[-*+]|\d{1,3}[.)])[ \t]+)+(?:\[[ xX]\] )?", re.MULTILINE)
# Double underscores are left alone, since a request more often means `__init__` than bold text.
_INLINE = re.compile(
    r"(?P<ticks>`{1,3})(?P<code>[^`]+)(?P=ticks)"
    r"|(?<!\w)!?\[(?P<link>[^\[\]\n]+)\]\([^()\n]*\)"
    r"|(?<![\w*/\\.])(?P<marks>\*{1,3}|~~|_)(?P<stressed>[^\s*_/.,](?:[^*\n]*?[^\s*_])?)(?P=marks)(?![\w*/\\])"
)


def title_of(request: str) -> str | None:
    """None if the request has no words of its own, as when it is only an image."""
    text = _unwrapped(request)[:_LONGEST_REQUEST]
    text = _LINE_MARK.sub("", _FENCE.sub("", text))
    return _without_inline_marks(text).strip() or None


def _unwrapped(request: str) -> str:
    heading = _IDE_REQUEST.search(request)
    wrapper = heading or _AGENT_ENVELOPE.match(request)
    start = wrapper.end() if wrapper else 0
    while context := _LEADING_CONTEXT.match(request, start):
        start = context.end()
    return _IMAGE_TAG.sub("", request[start : start + 20 * _LONGEST_REQUEST]).lstrip()


def _without_inline_marks(text: str) -> str:
    return _INLINE.sub(lambda found: found["code"] or _without_inline_marks(found["link"] or found["stressed"]), text)
