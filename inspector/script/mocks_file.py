"""A mocks file: `[{tool, arguments?, result | error, once?}]`."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from inspector.errors import InspectorError
from inspector.timeline.mocks import TOOL_NAME, Mock
from inspector.timeline.text import JsonText, dump_json, one_line
from inspector.timeline.typed_json import checked_json

MAX_FILE_BYTES = 64 << 20

_KEYS = ("tool", "arguments", "result", "error", "once", "loose")
_EXAMPLE = '{"tool": "mcp__tracker__get_issue", "result": …}'


def read_mocks_file(path: Path) -> tuple[Mock, ...]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InspectorError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB for mocks.")
        listed = json.loads(data)
    except OSError as error:
        raise InspectorError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise InspectorError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise InspectorError(f"{path}, line {error.lineno}, column {error.colno}: {_syntax_advice(error)}.") from None
    except (RecursionError, ValueError):
        raise InspectorError(f"{path} is nested too deeply, or has a number that is too long.") from None
    return mocks_from(listed, str(path))


def mocks_from(listed: object, name: str) -> tuple[Mock, ...]:
    """`name` is what an error calls the list."""
    if not isinstance(listed, list | tuple):
        raise InspectorError(f"{name} must be a list of mocks. Write it as [{_EXAMPLE}].")
    mocks = []
    for number, fields in enumerate(listed, 1):
        try:
            mocks.append(_mock(fields))
        except ValueError as error:
            raise InspectorError(f"{name}, mock {number}: {error}.") from None
    return tuple(mocks)


def mocks_file_of(mocks: Iterable[Mock]) -> bytes:
    """Each must have a result or an error."""
    text = json.dumps(list(map(_fields, mocks)), indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")  # which is JSON's escape for half a surrogate pair


def _syntax_advice(error: json.JSONDecodeError) -> str:
    before = error.doc[: error.pos].rstrip()
    after = error.doc[error.pos :]
    if not error.doc.strip():
        return f"the file is empty. Write it as [{_EXAMPLE}]"
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments. Remove this one"
    if "trailing comma" in error.msg or (before.endswith(",") and after.startswith(("]", "}"))):
        return "JSON allows no comma after the last item. Remove it"
    if after.startswith(tuple("'“”‘’")) or "property name" in error.msg:
        return "names and texts need straight double quotes"
    if error.msg == "Extra data":
        return "there is more after the end. Put all the mocks in one list, [ … ]"
    return f"this is not JSON: {error.msg.removesuffix(' at').lower()}. Correct it there"


def _mock(fields: object) -> Mock:
    if not isinstance(fields, dict):
        raise ValueError(f"it must be an object. Write it as {_EXAMPLE}")
    for key in fields:
        if key not in _KEYS:
            similar = get_close_matches(str(key).lower(), _KEYS, 1, 0.5)
            fix = f'Write "{similar[0]}"' if similar else f"The keys are {', '.join(_KEYS)}"
            raise ValueError(f'"{one_line(str(key), 40)}" is no key of a mock. {fix}')
    tool = fields.get("tool")
    if not isinstance(tool, str) or not TOOL_NAME.fullmatch(tool):
        raise ValueError('"tool" must be the name that follows `tools.` in a script, such as "mcp__tracker__get_issue"')
    error = fields.get("error")
    if error is not None and not isinstance(error, str):
        raise ValueError('"error" must be a text in double quotes')
    if error is not None and fields.get("result") is not None:
        raise ValueError('it has both "result" and "error". Remove one')
    if error is None and "result" not in fields:
        raise ValueError('it has no answer. Add "result" or "error"')
    for key in ("once", "loose"):
        if not isinstance(fields.get(key), bool | None):
            raise ValueError(f'"{key}" must be true or false, without quotes')
    result = _json(fields, "result") if error is None else None
    arguments = None if fields.get("arguments") is None else _json(fields, "arguments")
    return Mock(tool, result, error, arguments, bool(fields.get("loose")), bool(fields.get("once")))


def _json(fields: dict[str, Any], key: str) -> JsonText:
    try:
        return checked_json(dump_json(fields[key]))
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f'"{key}" must be a JSON value: {error}') from None


def _fields(mock: Mock) -> dict[str, object]:
    fields: dict[str, object] = {"tool": mock.tool}
    if mock.arguments is not None:
        fields["arguments"] = json.loads(mock.arguments)
    if mock.result is None:
        fields["error"] = mock.error
    else:
        fields["result"] = json.loads(mock.result)
    flags = {"once": mock.once, "loose": mock.loose}
    return fields | {name: True for name, is_set in flags.items() if is_set}
