"""The result of pi's `codemode` tool: its nested calls, and the outputs that pi joined into one text."""

import re
from collections.abc import Iterator
from typing import Any

from inspector.importers.codex.shapes import identifier, nested, optional, records, required
from inspector.importers.json_lines import items_text, json_text
from inspector.timeline import events as e
from inspector.timeline.answers import ERROR_PREFIX, status_of
from inspector.timeline.text import dump_json
from inspector.timeline.tool_names import property_name
from inspector.timeline.values import Item, Outcome, Status, items_size

_LONGEST_ERROR = 500  # pi cuts a call's error there
_EXIT_CODE = re.compile(r"Command exited with code (\d{1,9})\Z")
_TEXT_HEADING = re.compile(r"^==> text (\d{1,6})/(\d{1,6}) <==\n", re.MULTILINE)
_IMAGE_LABEL = re.compile(r"^\[Image (?:saved to|\()[^\n]*\]\Z", re.MULTILINE)
_CALL_SUMMARY = re.compile(r"\n\n(?:No tool calls were made\.|Tool calls made before the failure|The script did not)")
_CUT_NOTICE = "Warning: truncated output ("
_SAVED_OUTPUT = re.compile(r"\n\n\[(?:Full output|Could not save the full output): [^\n]*\]\n?\Z")
_BUDGET = re.compile(r'\s*// @options:.*"max_output_tokens"\s*:\s*(\d{1,15})\b')
_ABORTED = "Script aborted: "
_FAULTS = ("Script timed out: ", "Script sandbox failed: ", "No codemode worker ", "InternalError: ")


def content_of(message: dict[str, Any]) -> list[Item]:
    content = message.get("content")
    if isinstance(content, str):
        return [Item("text", content)]
    items = []
    for block in records(content):
        if block.get("type") == "text":
            items.append(Item("text", required(block, "text", str)))
        elif block.get("type") == "image":
            items.append(Item("image", f"data:{block.get('mimeType')};base64,{required(block, 'data', str)}"))
    return items


def nested_calls(cell: str, message: dict[str, Any]) -> Iterator[e.Event]:
    """Those that the script made itself. A tool can make calls too, whose ids have a further part."""
    listed = records(nested(message, "nestedCalls").get("calls"))
    own = [call for call in listed if "/" not in identifier(call, "id").removeprefix(f"{cell}/")]
    for sequence, call in enumerate(own, 1):
        key = identifier(call, "id")
        tool = property_name(None, identifier(call, "name"))
        arguments = json_text(call["arguments"]) if "arguments" in call else None
        yield e.CallStarted(cell, key, sequence, tool, arguments, partial=arguments is None, undated=True)
        yield _call_end(key, tool, call)
    made = len(records(nested(message, "details").get("calls")))
    if made > len(own) and nested(message, "nestedCalls").get("complete") is False:
        yield e.ProblemNoted(f"{cell}/calls", cell, f"The session file lists {len(own)} of its {made} calls.")


def _call_end(key: str, tool: str, call: dict[str, Any]) -> e.CallEnded:
    """pi records no result. It also counts as errors some results that the script got as values."""
    status = call.get("status")
    error = optional(call, "error", str) or ""
    if status not in ("ok", "error"):
        return e.CallEnded(key, Outcome.CANCELLED)
    is_cut = len(error.encode("utf-16-le", "surrogatepass")) >= 2 * _LONGEST_ERROR
    exited = None if is_cut else _EXIT_CODE.search(error)
    if tool == "bash" and (status == "ok" or exited):
        result = dump_json({"exit_code": int(exited[1]) if exited else 0})
        return e.CallEnded(key, Outcome.RESOLVED, result, reshaped=True)
    if status == "ok":
        return e.CallEnded(key, Outcome.RESOLVED, partial=True)
    return e.CallEnded(key, Outcome.REJECTED, error=error, partial=is_cut or not error or tool.startswith("mcp__"))


def cell_end(cell: str, source: str, message: dict[str, Any]) -> Iterator[e.Event]:
    items = content_of(message)
    status = status_of(items[0].value) if items else None
    if not status:  # it was refused before it ran
        yield e.Answered(cell, cell, "exec", Status.REJECTED, None, items_text(items), items_size(items))
        yield e.CellEnded(cell, Status.REJECTED, "\n".join(item.value for item in items if item.kind == "text"))
        return
    header = items.pop(0).value
    items = [_without_image_label(item) for item in items]
    is_cut = bool(items) and items[0].value.startswith(_CUT_NOTICE)
    if is_cut and (saved := _SAVED_OUTPUT.search(items[0].value)):
        items[0] = Item("text", items[0].value[: saved.start()])
        yield e.ProblemNoted(f"{cell}/cut", cell, f"pi cut its output. {saved[0].strip()}")
    error = _take_error(items) if status == Status.FAILED else None
    if is_cut:
        items[0] = Item("text", _TEXT_HEADING.sub("", items[0].value))
    else:
        items = _outputs(items, is_followed=error is not None)
        yield from (e.OutputAdded(cell, index, item.kind, item.value) for index, item in enumerate(items, 1))
    if error and error.startswith(_ABORTED):
        status = Status.TERMINATED
        error = None
    elif error is not None:
        items.append(Item("text", ERROR_PREFIX + error))
    items = [item for item in items if item.value]
    budget = _BUDGET.match(source)
    max_tokens = int(budget[1]) if budget and is_cut else None
    received = items_text(items)
    yield e.Answered(cell, cell, "exec", status, header, received, items_size(items), max_tokens, truncated=is_cut)
    yield e.CellEnded(cell, status, error, fault=bool(error and error.startswith(_FAULTS)))


def _without_image_label(item: Item) -> Item:
    return Item("text", _IMAGE_LABEL.sub("", item.value)) if item.kind == "text" else item


def _take_error(items: list[Item]) -> str | None:
    """Removes it from the end of the last text."""
    for place, item in reversed(list(enumerate(items))):
        before, prefix, error = item.value.rpartition(ERROR_PREFIX)
        if prefix:
            items[place] = Item("text", before)
            return _CALL_SUMMARY.split(error)[0]
    return None


def _outputs(items: list[Item], is_followed: bool) -> list[Item]:
    """pi adds a line break to a text that lacks one, if anything follows it. So each such text loses one here."""
    outputs = []
    texts = 0
    for item in items:
        if item.kind != "text":
            outputs.append(item)
            continue
        text, console = _split_console(item.value)
        pieces = _split_texts(text, texts)
        texts += len(pieces)
        outputs += [Item("text", piece) for piece in pieces + console]
    followed = len(outputs) if is_followed else len(outputs) - 1
    return [
        Item(item.kind, item.value.removesuffix("\n")) if place < followed else item
        for place, item in enumerate(outputs)
    ]


def _split_console(text: str) -> tuple[str, list[str]]:
    start = f"\n{text}".rfind("\n<console_output>\n")
    if start < 0 or not text.removesuffix("\n").endswith("\n</console_output>"):
        return text, []
    return text[:start], [text[start:]]


def _split_texts(text: str, earlier: int) -> list[str]:
    """A heading counts only with the number that is due, since a script can print another session's."""
    first = _TEXT_HEADING.match(text)
    if not first:
        return [text] if text else []
    pieces: list[str] = []
    start = first.end()
    for heading in _TEXT_HEADING.finditer(text, start):
        if int(heading[1]) == earlier + len(pieces) + 2 and heading[2] == first[2]:
            pieces.append(text[start : heading.start()])
            start = heading.end()
    return [*pieces, text[start:]]
