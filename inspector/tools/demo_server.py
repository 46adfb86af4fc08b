"""Starts one of the demo's MCP servers."""

import runpy
import sys

from inspector.config.locations import resource


def main() -> None:
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(resource("demo")))
    runpy.run_path(str(resource("demo", "server.py")), run_name="__main__")
