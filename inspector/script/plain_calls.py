"""Takes the literals out of the commonest scripts: those that begin by awaiting one tool with flat arguments.

What remains is one of a few forms, whose syntax tree need be read only once.
"""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"[^"\\\n\r]*+(?:\\.[^"\\\n\r]*+)*+"'
_SPACE = r"[ \t\n]*+"
_FIELD = rf'{_SPACE}(?:"(\w+)"|([A-Za-z_]\w*+)){_SPACE}:{_SPACE}({_STRING}|0|[1-9]\d{{0,14}}+|true|false){_SPACE}'
_NEXT_FIELD = re.compile(rf"{_FIELD}(?:,{_SPACE}|(?=\}}))", re.ASCII)
_OPENING = re.compile(
    rf"(?:// @exec:[ -~]*\n)?{_SPACE}(?:const (?P<name>\w+) ?= ?(?P<text>{_STRING});{_SPACE})?"
    r"(?:(?:const|let) \w+ ?= ?|text\()?await tools\.(?P<tool>\w+)\(",
    re.ASCII,
)
_LONGEST_FORM = 400


class PlainCall(NamedTuple):
    form: str  # the script with `{}` or `""` for the literal
    arguments: Any
    position: int  # of the tool's name in the script


def plain_call(source: str) -> PlainCall | None:
    if not (opening := _OPENING.match(source)):
        return None
    at = opening.end()
    if opening["text"]:
        if not source.startswith(f"{opening['name']})", at):
            return None
        (start, end), literal, blank = opening.span("text"), opening["text"], '""'
    elif source.startswith("{", at):
        start = at
        end = at + 1
        fields = []
        while field := _NEXT_FIELD.match(source, end):
            fields.append(f'"{field[1] or field[2]}":{field[3]}')
            end = field.end()
        if not source.startswith("})", end):
            return None
        end = end + 1
        literal = f"{{{','.join(fields)}}}"
        blank = "{}"
    else:
        return None
    if len(source) - (end - start) > _LONGEST_FORM:
        return None
    try:
        return PlainCall(source[:start] + blank + source[end:], json.loads(literal), opening.start("tool"))
    except ValueError:  # an escape that JSON lacks
        return None
