"""The bundle's one program: the `inspector` command, and with `--helper MODULE` each process that it starts."""

import importlib
import multiprocessing
import os
import sys


def restore_environment() -> None:
    """Codex, shells and MCP servers must get the user's libraries, not ours. Our helpers set theirs up anew."""
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "linux":
        del os.environ["LD_LIBRARY_PATH"]
        if (users := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is not None:
            os.environ["LD_LIBRARY_PATH"] = users


if __name__ == "__main__":
    restore_environment()
    multiprocessing.freeze_support()
    module = "inspector.cli"
    if sys.argv[1:2] == ["--helper"]:
        module = sys.argv[2]
        del sys.argv[1:3]
    importlib.import_module(module).main()
