"""Reads a script's description and parameters from its first JSDoc comment, and writes such a comment."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from tree_sitter import Node

from inspector.errors import InspectorError
from inspector.script.parameters.types import Schema, literal_value, schema_of, type_of
from inspector.script.pragma import code_of
from inspector.script.syntax import FUNCTIONS, find, parse, parts_of, text_of
from inspector.timeline.text import dump_json, one_line

_PARAMETER_TAGS = ("@param", "@arg", "@argument")
_DESCRIPTION_TAGS = ("@description", "@desc", "@summary", "@file", "@fileoverview")
_LINE_END = re.compile(r"\r\n|[\r\n]")
_TAG = re.compile(r"^(?=@\w)|(?<=\s)(?=@param\b)")
_BRACKETS = re.compile(r""""[^"]*"|(?<!\w)'[^']*'|[][{}]""")
_NAME = re.compile(r"[\w$][\w$.:/-]*(?:\[\]\.[\w$.-]+)?")
_FORM = "Write it as @param {string} name, or @param {number} [name=10] if it is optional"


@dataclass(frozen=True, slots=True)
class Parameter:
    """A key that the script loads. Its schema holds its description and its default."""

    name: str
    type: str  # as it was written
    schema: Schema
    required: bool
    line: int


@dataclass(frozen=True, slots=True)
class Signature:
    """What a script says of itself."""

    description: str = ""
    parameters: tuple[Parameter, ...] = ()

    @property
    def schema(self) -> Schema:
        return {
            "type": "object",
            "properties": {parameter.name: parameter.schema for parameter in self.parameters},
            "required": [parameter.name for parameter in self.parameters if parameter.required],
            "additionalProperties": False,
        }

    @property
    def defaults(self) -> dict[str, Any]:
        return {one.name: one.schema["default"] for one in self.parameters if "default" in one.schema}


def read_signature(source: str, name: str) -> Signature:
    """`name` is the script's, for an error."""
    comment = _own_comment(source)
    if not comment:
        return Signature()
    descriptions = []
    parameters: dict[str, Parameter] = {}
    for line, tag, text in _sections(comment, source):
        if not tag or tag in _DESCRIPTION_TAGS:
            descriptions.append(text)
            continue
        try:
            if tag in _PARAMETER_TAGS:
                _add(parameters, _parameter(text, line))
            elif tag.lower().startswith("@para"):
                raise ValueError(f"{one_line(tag, 40)} is no JSDoc tag. Write @param")
        except ValueError as error:
            raise InspectorError(f"{name}, line {line}: {error}.") from None
    return Signature("\n".join(descriptions).strip(), tuple(parameters.values()))


def loaded_keys(source: str) -> list[str]:
    """The keys that a script spells out in `load()`, in order."""
    keys = []
    for call in find(parse(source), "(call_expression)") if "load" in source else ():
        arguments = call.child_by_field_name("arguments")
        callee = call.child_by_field_name("function")
        if arguments and callee and callee.type == "identifier" and text_of(callee) == "load":
            keys += [text_of(key)[1:-1] for key in parts_of(arguments)[:1] if _is_plain_text(key)]
    return list(dict.fromkeys(keys))


def with_signature(source: str, description: str, examples: Mapping[str, object]) -> str:
    """The script with a JSDoc comment, unless it has one. Each example makes a parameter; None, an optional one."""
    if _own_comment(source):
        return source
    lines = _LINE_END.split(description.strip().replace("*/", "* /"))
    for key, value in examples.items():
        if not _NAME.fullmatch(key):
            raise InspectorError(f"The key {one_line(dump_json(key), 40)} cannot name a parameter. Use one word.")
        lines.append(f"@param {{{type_of(value)}}} {f'[{key}]' if value is None else key}")
    comment = "".join(f" * {line}".rstrip() + "\n" for line in lines)
    code = code_of(source)
    return f"{source.removesuffix(code)}/**\n{comment} */\n\n{code}"


def _is_plain_text(node: Node) -> bool:
    is_text = node.type in ("string", "template_string")
    return is_text and all(part.type == "string_fragment" for part in node.named_children)


def _own_comment(source: str) -> Node | None:
    """The first JSDoc comment, unless it is about a function in the script."""
    if "/**" not in source:
        return None
    for node in parse(source).children:
        text = text_of(node) if node.type == "comment" else ""
        if text.startswith("/**") and text != "/**/":
            names = set(_NAME.findall(text))
            is_about_function = _precedes_function(node) and names.isdisjoint(loaded_keys(source))
            has_tags = "@param" in text or "@return" in text
            is_at_top = all(one.type in ("comment", "hash_bang_line") for one in _before(node))
            return None if is_about_function and (has_tags or not is_at_top) else node
    return None


def _before(node: Node) -> Iterator[Node]:
    siblings = node.parent.children if node.parent else []
    return takewhile(lambda sibling: sibling != node, siblings)


def _precedes_function(comment: Node) -> bool:
    following = comment.next_named_sibling
    if not following or following.start_point.row > comment.end_point.row + 1:
        return False
    values = [part.child_by_field_name("value") for part in parts_of(following) if part.type == "variable_declarator"]
    return any(node and node.type in FUNCTIONS for node in (following, *values))


def _sections(comment: Node, source: str) -> Iterator[tuple[int, str, str]]:
    """The description and then each tag: its line, its name and its text."""
    text = text_of(comment)
    first = len(_LINE_END.findall(source, 0, source.find(text))) + 1
    sections = [(first, [""])]
    for number, line in enumerate(_LINE_END.split(text[3:-2].rstrip("*")), first):
        continued, *tagged = _TAG.split(line.strip().lstrip("*").strip())
        sections[-1][1].append(continued.strip())
        sections += [(number, [one]) for one in tagged]
    for place, (number, lines) in enumerate(sections):
        whole = "\n".join(lines).strip()
        tag = re.split(r"[\s{]", whole, maxsplit=1)[0] if place else ""
        yield number, tag, whole.removeprefix(tag).strip()


def _parameter(text: str, line: int) -> Parameter:
    written = "any"
    if text.startswith("{"):
        written, text = _bracketed(text)
    required = not written.endswith("=")
    written = " ".join(written.removesuffix("=").split())
    schema = schema_of(written)
    default = ""
    if text.startswith("["):
        required = False
        inside, text = _bracketed(text)
        name, _, default = (part.strip() for part in inside.partition("="))
    else:
        name = text.split(maxsplit=1)[0] if text else ""
        text = text.removeprefix(name).strip()
        name = name.rstrip(":,")
    if not _NAME.fullmatch(name):
        raise ValueError(f"this @param has no name that can be read. {_FORM}")
    if text.startswith("{") and written == "any":
        raise ValueError(f"the type of {name} must stand before its name. {_FORM}")
    if text:
        schema["description"] = " ".join(text.removeprefix("- ").split())
    if default:
        schema["default"] = _default(default, schema, name)
    return Parameter(name, written, schema, required, line)


def _bracketed(text: str) -> tuple[str, str]:
    """What is inside the bracket that the text opens with, and what follows it."""
    depth = 0
    for found in _BRACKETS.finditer(text):
        depth += (found[0] in "[{") - (found[0] in "]}")
        if not depth:
            return text[1 : found.start()].strip(), text[found.end() :].strip()
    raise ValueError(f"the {text[0]} of this @param is not closed. {_FORM}")


def _default(text: str, schema: Schema, name: str) -> Any:
    from jsonschema import Draft202012Validator  # slow to load, and few scripts have a default

    fits = Draft202012Validator(schema).is_valid
    try:
        value = literal_value(text)
    except ValueError:
        value = text
    for candidate in (value, text):
        if fits(candidate):
            return candidate
    raise ValueError(f"the default of {name}, {one_line(text, 40)}, does not fit its type. Change one of them")


def _add(parameters: dict[str, Parameter], parameter: Parameter) -> None:
    """A name such as `options.depth` or `rows[].id` is a property of an earlier parameter."""
    if parameter.name in parameters:
        raise ValueError(f"{parameter.name} is declared on line {parameters[parameter.name].line} too. Remove one")
    first, *path = parameter.name.replace("[]", "").split(".")
    if not path or first not in parameters:
        parameters[parameter.name] = parameter
        return
    holder = parameters[first].schema
    for step in path[:-1]:
        holder = holder.get("items", holder).get("properties", {}).get(step, {})
    holder = holder.get("items", holder)
    if holder.get("type") != "object":
        raise ValueError(f"{parameter.name} is a property of something that is no object. Declare that as {{object}}")
    holder.setdefault("properties", {})[path[-1]] = parameter.schema
    if parameter.required and path[-1] not in holder.setdefault("required", []):
        holder["required"].append(path[-1])
