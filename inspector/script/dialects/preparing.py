"""A script of any dialect as the one kind of module that a worker runs."""

from inspector.script.dialects.anthropic import anthropic_module
from inspector.script.dialects.cloudflare import cloudflare_module, without_fence
from inspector.script.dialects.typescript import blank_types
from inspector.script.module import Module, prepare_module
from inspector.timeline.values import Dialect


def module_of(code: str, dialect: Dialect) -> Module:
    if dialect == Dialect.CLOUDFLARE:
        return cloudflare_module(code)
    if dialect == Dialect.PI:
        return prepare_module(code, may_return=True)
    return anthropic_module(code) if dialect == Dialect.ANTHROPIC else prepare_module(code)


def plain_javascript(code: str, dialect: Dialect) -> str:
    """For a syntax tree: without types or a fence, and with every offset where it was."""
    if dialect == Dialect.CLOUDFLARE:
        return without_fence(code)
    return blank_types(code)[0] if dialect == Dialect.ANTHROPIC else code
