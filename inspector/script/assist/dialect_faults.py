"""The modules and tools that a Cloudflare or Anthropic script names, and that its session lacks."""

from collections.abc import Iterator

from tree_sitter import Node

from inspector.script.assist.vocabulary import Vocabulary, nearest
from inspector.script.callees import Callees, exported_tools
from inspector.script.dialects.imports import CLIENT, NO_FILES, NO_PACKAGES, SERVERS, module_path, value_imports
from inspector.script.syntax import find, text_of

_CALLED_MEMBERS = "(call_expression function: (member_expression object: (identifier) property: (property_identifier)))"


def naming_faults(root: Node, callees: Callees, vocabulary: Vocabulary) -> Iterator[tuple[Node, str]]:
    yield from _import_faults(root, vocabulary)
    for call in find(root, _CALLED_MEMBERS) if vocabulary.servers_known else ():
        owner = call.children[0].children[0]
        member = call.children[0].children[-1]
        tools = callees.get(text_of(owner))
        name = text_of(member)
        if tools and name not in tools and name != "step":
            yield member, f"{text_of(owner)} has no tool {name}, or several of that name.{nearest(name, tools)}"


def _import_faults(root: Node, vocabulary: Vocabulary) -> Iterator[tuple[Node, str]]:
    for one in value_imports(root):
        path = module_path(one.specifier)
        tools = exported_tools(one.specifier, vocabulary)
        if not path or not path.startswith((SERVERS, CLIENT)):
            yield one.source, NO_FILES if path else NO_PACKAGES
        elif path == CLIENT or not vocabulary.servers_known:
            continue
        elif tools is None:
            yield one.source, f"This session has no module {path}.{nearest(path, vocabulary.namespaces)}"
        else:
            for _, name, node in one.bindings:
                if name is not None and name not in tools:
                    yield node, f"{path} has no tool {name}, or several of that name.{nearest(name, tools)}"
