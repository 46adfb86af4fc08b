"""The ways in which one recorded value can be looked at."""

import base64
import binascii
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from PySide6.QtGui import QImage

from inspector.analysis.commands import ShellCommand
from inspector.analysis.patches import diff_of
from inspector.analysis.shell import ShellRun, printed_run, shell_run
from inspector.analysis.terminal import Style, StyledText, on_screen
from inspector.timeline.markdown import LONGEST_FORMATTED, to_html
from inspector.timeline.records import Payload
from inspector.timeline.text import byte_size, count, format_duration
from inspector.timeline.values import items_size, load_items
from inspector.ui.values.json_tree import parse_for_display

_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8": "jpg", b"GIF8": "gif", b"RIFF": "webp"}


@dataclass(frozen=True, slots=True)
class Picture:
    data: bytes
    suffix: str
    image: QImage


@dataclass(frozen=True, slots=True)
class Content:
    exact: str  # as it is stored
    is_json: bool = False
    value: Any = None
    text: str | None = None  # the prose in it, if it is mostly that
    pictures: list[Picture] = field(default_factory=list)
    diff: str | None = None
    shell: ShellRun | None = None
    screen: list[StyledText] = field(default_factory=list)  # the shell's prompt and output
    size: int | None = None  # where that is not the size of what is stored
    html: str | None = None  # a message, formatted
    command: ShellCommand | None = None  # whose whole output `shell` has


def text_content(text: str) -> Content:
    return Content(text, text=text)


def message_content(text: str) -> Content:
    return Content(text, text=text, html=to_html(text) if len(text) <= LONGEST_FORMATTED else None)


def output_content(text: str) -> Content:
    return _with_shell(text_content(text), printed_run(text))


def image_content(url: str) -> Content:
    return Content(url, text=url, pictures=pictures_in([url]))


def items_content(exact: str) -> Content:
    items = load_items(exact)
    text = "\n".join(item.value if item.kind == "text" else f"[{item.kind}]" for item in items)
    pictures = pictures_in([item.value for item in items if item.kind == "image"])
    return _with_shell(Content(text, text=text, pictures=pictures, size=items_size(items)), printed_run(text))


def json_content(exact: str) -> Content:
    try:
        value = parse_for_display(exact)
    except (ValueError, RecursionError):
        return text_content(exact)
    text = None
    images = []
    match value:
        case str():
            text = value
        case {"content": list(blocks)}:
            blocks = [block for block in blocks if isinstance(block, dict)]
            text = "\n".join(block["text"] for block in blocks if isinstance(block.get("text"), str)) or None
            images = [block.get("data") for block in blocks if block.get("type") == "image"]
        case {"output": str(output)}:
            text = output
        case {"image_url": url}:
            images = [url]
    diff = diff_of(value)
    return Content(exact, True, value, None if diff else text, pictures_in(images), diff)


@dataclass(frozen=True, slots=True)
class AsTerminal:
    """Reads a shell call's result, or what its script printed of it."""

    read: Callable[[str], Content]
    text_of: Callable[[Payload | None], str | None]
    arguments: Payload | None
    result: Payload | None = None  # knows the exit code even if the script did not print it
    if_it_looks_so: bool = False

    def __call__(self, exact: str) -> Content:
        content = self.read(exact)
        if self.if_it_looks_so and not content.shell:
            return content
        arguments = self.text_of(self.arguments)
        run = shell_run(arguments, content.value if isinstance(content.value, str) else content.exact)
        if result := self.text_of(self.result):
            run = replace(shell_run(arguments, result), output=run.output)
        return _with_shell(content, run)

    @property
    def size(self) -> int:
        """What it reads besides the value."""
        return sum(payload.size for payload in (self.arguments, self.result) if payload)


@dataclass(frozen=True, slots=True)
class AsCommand:
    """Reads a shell call's result, which may be missing, as its command's output across all its polls."""

    command: ShellCommand

    def __call__(self, exact: str) -> Content:
        command = self.command
        content = json_content(exact) if exact else text_content(command.output)
        run = ShellRun(f"$ {command.cmd}" if command.cmd else "[command unknown]", command.output, command.exit_code)
        size = byte_size(command.output) if command.polls or not exact else None
        return replace(_with_shell(content, run), command=command, size=size)

    @property
    def size(self) -> int:
        """What it reads besides the value."""
        return len(self.command.output)


def ending_of(command: ShellCommand) -> str:
    """The line under a command's output."""
    parts = [command.ending]
    if command.polls:
        parts.append(count(command.polls, "poll"))
    if command.polls and command.duration is not None:
        parts.append(format_duration(command.duration))
    if not command.output_is_exact:
        parts.append("as the script printed it")
    return "  ·  ".join(parts)


def _with_shell(content: Content, run: ShellRun | None) -> Content:
    if not run:
        return content
    prompt = [StyledText(f"{run.prompt.rstrip()}\n", Style("green", bold=True))] if run.prompt else []
    return replace(content, shell=run, screen=prompt + on_screen(run.output))


def pictures_in(encoded_images: list[Any]) -> list[Picture]:
    """From base64 or data URLs. Only raster formats are tried: an SVG could refer to files."""
    pictures = []
    for encoded in (encoded for encoded in encoded_images if isinstance(encoded, str)):
        with contextlib.suppress(binascii.Error, ValueError):
            data = base64.b64decode(encoded.rpartition(",")[2])
            suffix = next((suffix for signature, suffix in _SIGNATURES.items() if data.startswith(signature)), None)
            if suffix and not (image := QImage.fromData(data)).isNull():
                pictures.append(Picture(data, suffix, image))
    return pictures
