"""The names by which one script reaches its tools."""

from typing import TypeAlias

from inspector.errors import InspectorError
from inspector.script.assist.templates import call_template
from inspector.script.assist.vocabulary import KnownTool, Vocabulary
from inspector.script.dialects.imports import SERVERS, imports_in, module_path
from inspector.script.dialects.names import camel_case, sanitised
from inspector.script.dialects.preparing import plain_javascript
from inspector.script.syntax import parse
from inspector.timeline.text import dump_json
from inspector.timeline.values import Dialect

BARE = ""
Callees: TypeAlias = dict[str, dict[str, KnownTool]]
"""The tools under each name that can stand before a dot. Those that are imported by name are under `BARE`."""


def callees_of(source: str, vocabulary: Vocabulary) -> Callees:
    if vocabulary.dialect != Dialect.ANTHROPIC:
        return vocabulary.namespaces
    callees: Callees = {BARE: {}}
    for one in imports_in(parse(plain_javascript(source, vocabulary.dialect))):
        members = exported_tools(one.specifier, vocabulary) or {}
        for local, exported, _ in one.bindings:
            if exported is None and (module_path(one.specifier) or "").startswith(SERVERS):
                callees[local] = members
            elif exported in members:
                callees[BARE][local] = members[exported]
    return callees


def exported_tools(specifier: str, vocabulary: Vocabulary) -> dict[str, KnownTool] | None:
    """Nothing unless it names a known server's module, or that of one of its tools."""
    path = module_path(specifier) or ""
    modules = vocabulary.namespaces
    for spelling in (path, path.replace("-", "_")):  # a mock knows no hyphens
        folder, _, name = spelling.rpartition("/")
        if spelling in modules:
            return modules[spelling]
        if name in modules.get(folder, ()):
            return {name: modules[folder][name]}
    return None


def call_of(name: str, source: str, vocabulary: Vocabulary) -> tuple[str, str]:
    """A template that calls a tool, and the import that the script must gain for it."""
    callees = callees_of(source, vocabulary)
    if found := _find(name, callees):
        owner, member = found
        return f"await {owner}{'.' * bool(owner)}{call_template(callees[owner][member], member)}", ""
    if found := _find(name, vocabulary.namespaces):
        module, member = found
        alias = sanitised(camel_case(module.removeprefix(SERVERS)))
        call = call_template(vocabulary.namespaces[module][member], member)
        return f"await {alias}.{call}", f"import * as {alias} from {dump_json(module)};\n"
    if vocabulary.dialect != Dialect.CODEX:
        raise InspectorError(f"{name} cannot be named in this dialect: it is missing, or another tool has its name.")
    return f"await tools.{call_template(KnownTool(name))}", ""


def _find(name: str, callees: Callees) -> tuple[str, str] | None:
    places = ((owner, member, tool) for owner, members in callees.items() for member, tool in members.items())
    return next(((owner, member) for owner, member, tool in places if tool.name == name), None)
