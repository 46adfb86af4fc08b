"""Code for the editor to insert: a call to a tool, with the arguments that it requires."""

import re
from typing import NamedTuple

from inspector.script.assist.schemas import Shape
from inspector.script.assist.vocabulary import KnownTool
from inspector.timeline.text import dump_json

# Around a placeholder. JSON escapes both, so a schema's own text cannot hold them.
OPEN, CLOSE = "\x02", "\x03"
HERE = OPEN + CLOSE

_PLAIN_KEY = re.compile(r"[A-Za-z_$][\w$]*", re.ASCII)
_MAX_DEPTH, _MAX_FIELDS, _ONE_LINE = 3, 12, 60
_PATCH = f"`*** Begin Patch\n*** Add File: {OPEN}path{CLOSE}\n+{HERE}\n*** End Patch`"
_SIMPLE = {"string": f'"{HERE}"', "number": f"{OPEN}0{CLOSE}", "integer": f"{OPEN}0{CLOSE}"}


class Snippet(NamedTuple):
    text: str
    stops: list[tuple[int, int]]  # the placeholders, which Tab goes through

    @staticmethod
    def of(marked: str, indent: str = "") -> "Snippet":
        """Later lines get the indent, unless they are a template's text."""
        marked = marked if marked.endswith(("`)", "`));")) else marked.replace("\n", "\n" + indent)
        text = ""
        stops = []
        for number, piece in enumerate(re.split(f"[{HERE}]", marked)):
            stops += [(len(text), len(text) + len(piece))] * (number % 2)
            text += piece
        return Snippet(text, stops)


def key_text(name: str) -> str:
    return name if _PLAIN_KEY.fullmatch(name) else dump_json(name)


def call_template(tool: KnownTool, name: str | None = None) -> str:
    """What follows `tools.`. A dialect may have another name for the tool."""
    name = name or tool.name
    if tool.freeform:
        return f"{name}({_PATCH if tool.name == 'apply_patch' else f'`{HERE}`'})"
    takes_nothing = tool.input_schema is not None and not tool.arguments.keys
    return f"{name}({'{}' if takes_nothing else _object(tool.arguments, 0)})"


def value_template(shape: Shape, depth: int = 0) -> str:
    if choices := shape.choices:
        first = dump_json(choices[0])
        if len(choices) == 1:
            return first
        return f'"{OPEN}{first[1:-1]}{CLOSE}"' if isinstance(choices[0], str) else OPEN + first + CLOSE
    kind = next((kind for kind in shape.types if kind != "null"), "")
    if kind == "object":
        return _object(shape, depth)
    if kind == "array":
        item = shape.item(0)
        return f"[{_object(item, depth + 1) if item.types[:1] == ['object'] else HERE}]"
    return _SIMPLE.get(kind, f"{OPEN}null{CLOSE}")


def _object(shape: Shape, depth: int) -> str:
    names = shape.required[:_MAX_FIELDS] if depth < _MAX_DEPTH else []
    fields = [f"{key_text(name)}: {value_template(shape.field(name), depth + 1)}" for name in names]
    line = ", ".join(fields) or HERE
    if len(line) <= _ONE_LINE:
        return f"{{ {line} }}"
    return "{\n" + "".join("  " + field.replace("\n", "\n  ") + ",\n" for field in fields) + "}"
