"""The imports of a script in Anthropic's style, and the modules that they can name."""

import re
from typing import NamedTuple

from tree_sitter import Node

from inspector.script.syntax import find, parts_of, text_of

CLIENT = "./client"
SERVERS = "./servers/"

# Written for both Python and V8, which resolves imports with it.
MODULE_PATH = r"^(?:\.\.?/)+(.*?)(?:/index)?(?:\.m?[jt]s)?/?$"
NO_PACKAGES = "Node's modules and packages are not available here. Reach files and the network through a tool."
NO_FILES = f"There are no files here, only {SERVERS}<server>, {SERVERS}<server>/<tool> and {CLIENT}."


class ImportBinding(NamedTuple):
    local: str
    exported: str | None  # none for the module as a whole
    node: Node


class ImportStatement(NamedTuple):
    statement: Node
    source: Node
    bindings: list[ImportBinding]

    @property
    def specifier(self) -> str:
        return text_of(self.source)[1:-1]


def module_path(specifier: str) -> str | None:
    """One spelling for each module. Nothing for a package."""
    found = re.match(MODULE_PATH, specifier)
    return f"./{found[1]}" if found else None


def imports_in(root: Node) -> list[ImportStatement]:
    return [
        ImportStatement(statement, source, _bindings(statement))
        for statement in parts_of(root)
        if statement.type == "import_statement"
        and not statement.has_error
        and (source := statement.child_by_field_name("source"))
    ]


def value_imports(root: Node) -> list[ImportStatement]:
    """Without the names that no value uses: as in TypeScript, those may be types."""
    found = imports_in(root)
    own = {name.id for one in found for name in find(one.statement, "(identifier)")}
    names = find(root, "[(identifier) (shorthand_property_identifier)]") if found else []
    used = {text_of(name) for name in names if name.id not in own}
    return [
        one._replace(bindings=[bound for bound in one.bindings if bound.local in used or not bound.exported])
        for one in found
    ]


def _bindings(statement: Node) -> list[ImportBinding]:
    bindings = []
    for clause in (child for child in statement.named_children if child.type == "import_clause"):
        for part in parts_of(clause):
            if part.type == "identifier":
                bindings.append(ImportBinding(text_of(part), "default", part))
            elif part.type == "namespace_import":
                bindings.append(ImportBinding(text_of(part.named_children[-1]), None, part))
            else:
                for specifier in parts_of(part):
                    name = specifier.children[0]
                    local = specifier.children[-1]
                    bindings.append(ImportBinding(text_of(local), text_of(name).strip("\"'"), name))
    return bindings
