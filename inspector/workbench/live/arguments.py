"""Checks the arguments of a run against the parameters that its scripts declare."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from inspector.errors import InspectorError
from inspector.script.parameters.signature import Parameter, Signature, loaded_keys, read_signature
from inspector.script.syntax import storable_keys
from inspector.timeline.text import JsonText, dump_json, one_line
from inspector.timeline.typed_json import checked_json, is_storable


class NamedScript(NamedTuple):
    """A script, and what an error calls it."""

    name: str
    source: str
    file: str | None = None  # without its folder


def typed_value(text: str) -> Any:
    """What a person means by a text: JSON if it parses, else a string."""
    try:
        return json.loads(checked_json(text))
    except ValueError:
        return text


def stored_form(name: str, value: object) -> JsonText:
    try:
        text = checked_json(json.dumps(value))
    except (TypeError, ValueError, RecursionError) as error:
        raise InspectorError(f"The argument {one_line(name, 40)} must be a JSON value: {error}.") from None
    if not is_storable(text) or not is_storable(dump_json(name)):
        raise InspectorError(f"The argument {one_line(name, 40)} is not valid Unicode. Pass it as UTF-8.")
    return text


def value_fault(parameter: Parameter, value: object) -> str | None:
    """Why a value does not fit, beginning with the parameter's name."""
    from inspector.tools.schemas.argument_faults import faults  # slow to load

    found = faults(dump_json(parameter.schema), stored_form(parameter.name, value))
    return parameter.name + found[0].removeprefix("args") if found else None


def call_store(signature: Signature, arguments: Mapping[str, object]) -> dict[str, JsonText]:
    """The store for a call of a script as a tool."""
    declared = {parameter.name: parameter for parameter in signature.parameters}
    for name, value in arguments.items():
        if name not in declared:
            raise InspectorError(_unknown(name, declared))
        fault = value_fault(declared[name], value)
        if fault:
            raise InspectorError(f"{fault}.")
    for parameter in signature.parameters:
        if parameter.required and parameter.name not in arguments:
            raise InspectorError(f"{parameter.name} is missing. Pass it, as {parameter.type}.")
    return {name: stored_form(name, value) for name, value in {**signature.defaults, **arguments}.items()}


def starting_store(
    scripts: Sequence[NamedScript],
    arguments: Mapping[str, object],
    warn: Callable[[str], None],
    recorded: Collection[str] = (),
) -> dict[str, JsonText]:
    """The arguments, and the defaults of the rest. `recorded` are the keys that a recording supplies."""
    values = dict(arguments)
    supplied = {*arguments, *recorded}
    may_store_any = False
    known: dict[str, None] = {}
    declared = [_parameters(script, bool(arguments), warn) for script in scripts]
    for script, parameters in zip(scripts, declared, strict=True) if any(declared) else ():
        loaded = loaded_keys(script.source)
        known |= dict.fromkeys([*(parameter.name for parameter in parameters), *loaded])
        for parameter in parameters:
            if parameter.name in arguments:
                _check(script, parameter, arguments[parameter.name])
            elif "default" in parameter.schema and parameter.name not in supplied:
                values.setdefault(parameter.name, parameter.schema["default"])
            elif parameter.required and parameter.name in loaded and not (parameter.name in supplied or may_store_any):
                raise InspectorError(_missing(script, parameter, arguments))
        stored = storable_keys(script.source)
        may_store_any |= stored is None
        supplied |= stored or set()
    for name in arguments:
        if known and name not in known:
            raise InspectorError(f"{', '.join(script.name for script in scripts)}: {_unknown(name, known)}")
    return {name: stored_form(name, value) for name, value in values.items()}


def _parameters(script: NamedScript, is_needed: bool, warn: Callable[[str], None]) -> tuple[Parameter, ...]:
    """A comment that cannot be read stops no script that runs without arguments."""
    try:
        return read_signature(script.source, script.name).parameters
    except InspectorError as error:
        if is_needed:
            raise
        warn(str(error))
        return ()


def _check(script: NamedScript, parameter: Parameter, value: object) -> None:
    fault = value_fault(parameter, value)
    if not fault:
        return
    fix = f"Pass it as {parameter.type}."
    as_text = dump_json(value)
    if not isinstance(value, str) and not value_fault(parameter, as_text):
        fix = f"To pass it as text, quote it: --arg '{parameter.name}={one_line(dump_json(as_text), 60)}'"
    raise InspectorError(f"{script.name}, line {parameter.line}: {fault}. {fix}")


def _missing(script: NamedScript, parameter: Parameter, given: Collection[str]) -> str:
    similar = get_close_matches(parameter.name, given, 1)
    instead = f" in place of {one_line(similar[0], 40)}" if similar else ""
    fix = f"Pass --arg {parameter.name}=VALUE{instead}."
    return f"{script.name}, line {parameter.line}: {parameter.name} is missing. {fix}"


def _unknown(name: str, known: Collection[str]) -> str:
    similar = get_close_matches(name, known, 1)
    if similar:
        return f"{one_line(name, 40)} is no parameter. Did you mean {similar[0]}?"
    fix = f"The parameters are {one_line(', '.join(known))}." if known else "Pass none."
    return f"{one_line(name, 40)} is no parameter. {fix}"
