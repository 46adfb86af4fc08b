"""Every library that we import is declared, so that none is there only because another one needs it."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]
OURS = {"inspector", "tests"}
NEWER_STANDARD_LIBRARY = {"compression"}


def imported_by(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def names(requirements):
    return {re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", one)[0]).lower() for one in requirements}


def test_what_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for_users = project["project"]["dependencies"]
    for_tests = for_users + project["dependency-groups"]["dev"]
    providers = packages_distributions()
    for folder, declared in (("inspector", names(for_users)), ("tests", names(for_tests))):
        libraries = set(imported_by(folder)) - sys.stdlib_module_names - NEWER_STANDARD_LIBRARY - OURS
        assert [name for name in libraries if not names(providers.get(name, ())) & declared] == []
