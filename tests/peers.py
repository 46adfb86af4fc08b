"""Other people's programs that tests run against. `.ci/run` installs them under .peers/, one folder each."""

import os
from pathlib import Path

import pytest

PEERS = Path(__file__).resolve().parents[1] / ".peers"


def lacking(reason):
    """A fresh clone skips what it cannot run. CI must run everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def peer(name):
    """The node_modules folder of one of them."""
    folder = PEERS / name / "node_modules"
    if not folder.is_dir():
        lacking(f"{name} is not installed in {PEERS}; .ci/run installs it.")
    return folder
