"""Every released function and class still imports from where it was, and takes the arguments that it took."""

import importlib
from pathlib import Path

import pytest

from inspector import compat
from tests.compat.names import members, parameters

RELEASES = sorted(Path(__file__).parent.glob("*.txt"))
# Widgets may go, though a module of them that only moves keeps its name.
REMOVED_WIDGETS = {
    "inspector.ui.debugger.rerun_dialog",
    "inspector.ui.debugger.live_rerun_dialog",
    "inspector.ui.tools.codex_servers",
    "inspector.ui.review.returned",
}


def accepts(current, released):
    """Whether every call that fitted the released parameters fits the current ones."""
    bare = [name.removesuffix("=") for name in current]
    for place, name in enumerate(released):
        wanted = name.removesuffix("=")
        if wanted.startswith("*"):
            place = next((index for index, one in enumerate(bare) if one.lstrip("*") == wanted[1:]), len(bare))
        elif bare[place : place + 1] != [wanted]:
            return False
        if place == len(bare) or (name.endswith("=") and not current[place].endswith("=")):
            return False
    known = {name.strip("*=") for name in released}
    return all(name.endswith("=") or name.strip("*") in known for name in current)


def fault_in(line):
    reference, has_parameters, listed = line.removesuffix(")").partition("(")
    module, _, path = reference.partition(":")
    name, _, member = path.partition(".")
    try:
        value = importlib.import_module(module)
        value = getattr(value, name) if name else value
        if member and (has_parameters or member not in members(value)):
            value = getattr(value, member)
    except (ImportError, AttributeError) as error:
        return f"{line}: {error}"
    if has_parameters and not accepts(parameters(value), listed.split(", ") if listed else []):
        return f"{line} now takes {parameters(value)}"
    return None


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_every_released_name_still_works(release):
    lines = [line for line in release.read_text().splitlines() if line not in REMOVED_WIDGETS]
    faults = [fault for line in lines if (fault := fault_in(line))]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    "line",
    [
        "inspector.gone",
        "inspector.errors:Gone",
        "inspector.timeline.records:Entry.gone",
        "inspector.timeline.records:entry_key(key, kind)",
        "inspector.timeline.records:entry_key(kind)",
        "inspector.timeline.records:entry_key(kind, key=)",
        "inspector.timeline.records:entry_key(kind, key, *more=)",
    ],
)
def test_a_break_is_noticed(line):
    assert fault_in(line)


def test_an_old_name_is_the_same_object_as_the_new():
    def find(reference):
        module, _, name = reference.partition(":")
        found = importlib.import_module(module)
        return getattr(found, name) if name else found

    assert [old for old, new in compat.MOVED.items() if find(old) is not find(new)] == []
