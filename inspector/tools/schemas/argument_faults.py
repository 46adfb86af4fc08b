"""Checks a call's arguments against its tool's schema, and says where they break it."""

import json
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry

from inspector.timeline.text import JsonText, dump_json, one_line

_MOST_FAULTS = 5
_CPU_SECONDS_PER_CALL = 1.0
_KINDS = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}


def faults(schema: JsonText, arguments: JsonText) -> list[str]:
    """Each starts with the path at fault. What cannot be checked, such as a remote $ref, gives none."""
    found: dict[str, None] = {}
    with suppress(Exception):  # a schema is anyone's text, and a wrong one fails in any way
        for error in _validator(schema).iter_errors(json.loads(arguments)):
            found |= dict.fromkeys(_explain(error))
            if len(found) >= _MOST_FAULTS:
                break
    return list(found)[:_MOST_FAULTS]


@cache
def _validator(text: JsonText) -> Validator:
    schema = json.loads(text)
    return validator_for(schema, Draft202012Validator)(schema, registry=Registry())  # an empty one fetches nothing


def _explain(error: ValidationError) -> Iterator[str]:
    if error.validator not in ("anyOf", "oneOf") or not error.context:
        yield f"{_path(error.absolute_path)} {one_line(_problem(error), 300)}"
        return
    variants: dict[Any, list[ValidationError]] = defaultdict(list)
    for inner in error.context:
        variants[inner.relative_schema_path[0] if inner.relative_schema_path else None].append(inner)
    nearest = min(variants, key=lambda index: _distance(variants[index]))
    choices: Any = error.validator_value
    name = _variant_name(choices[nearest], nearest) if nearest is not None else "none"
    for inner in variants[nearest]:
        for fault in _explain(inner):
            yield f"{fault} (the nearest variant of {_path(error.absolute_path)} is {name})"


def _distance(errors: list[ValidationError]) -> tuple[bool, bool, int]:
    """A variant of another type is farthest, then one whose tag, such as `kind: "file"`, differs."""
    other_type = any(error.validator in ("type", None) and not error.relative_path for error in errors)
    other_tag = any(_is_tag(error.schema) and len(error.relative_path) == 1 for error in errors)
    return other_type, other_tag, len(errors)


def _is_tag(schema: object) -> bool:
    return isinstance(schema, dict) and ("const" in schema or len(schema.get("enum", ())) == 1)


def _variant_name(variant: Any, index: int) -> str:
    traits = variant if isinstance(variant, dict) else {}
    tags = (
        f"{key}: {dump_json(schema['const'] if 'const' in schema else schema['enum'][0])}"
        for key, schema in traits.get("properties", {}).items()
        if _is_tag(schema)
    )
    name = traits.get("title") or traits.get("$ref", "").rpartition("/")[2] or next(tags, traits.get("type"))
    return f"number {index + 1}" + (f", {one_line(str(name), 60)}" if name else "")


def _problem(error: ValidationError) -> str:
    wanted: Any = error.validator_value
    given: Any = error.instance
    match error.validator:
        case "type":
            kinds = " or ".join(wanted) if isinstance(wanted, list) else wanted
            return f"must be of type {kinds}, not {_KINDS.get(type(given), 'null')}"
        case "required":
            return "lacks " + ", ".join(dump_json(key) for key in wanted if key not in given)
        case "enum" | "const":
            choices = " or ".join(map(dump_json, wanted if error.validator == "enum" else [wanted]))
            return f"is {one_line(dump_json(given), 60)}, but must be {choices}"
        case "additionalProperties" if isinstance(error.schema, dict) and "patternProperties" not in error.schema:
            known = error.schema.get("properties", {})
            return "may not have " + ", ".join(dump_json(key) for key in given if key not in known)
        case "oneOf":
            return "fits more than one variant of a oneOf"
        case None:
            return "is not allowed"
    return f"breaks {error.validator}: {dump_json(wanted)}"


def _path(keys: Iterable[str | int]) -> str:
    steps = (f".{key}" if isinstance(key, str) and key.isidentifier() else f"[{dump_json(key)}]" for key in keys)
    return one_line("args" + "".join(steps))


def check_calls(calls: list[tuple[JsonText, JsonText]], report: Callable[[list[str] | None], None]) -> None:
    """Reports the faults of each pair of a schema and arguments, or None if its check timed out.

    It is for a child process: a schema's patterns can take any time, and the limit on that uses a signal.
    """
    for schema, arguments in calls:
        try:
            with _cpu_time_limit():
                found = faults(schema, arguments)
        except _TimedOut:
            report(None)
        else:
            report(found)


class _TimedOut(BaseException):
    """Not an Exception, which `faults` would take for a wrong schema."""


@contextmanager
def _cpu_time_limit() -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return

    def interrupt(*_: object) -> None:
        raise _TimedOut

    signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS_PER_CALL)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
