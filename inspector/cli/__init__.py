"""The `inspector` command: one module a command."""

from inspector.cli.group import main

__all__ = ["main"]
