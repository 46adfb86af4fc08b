"""People's own sessions, against the counts that come with them."""

import re
from collections import Counter
from contextlib import closing

import pytest

from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.timeline.records import Kind
from tests.support import import_here, shown

NAMES = ["long-refactor", "parallel-review", "polls", "lost-process", "syntax-errors", "mixed-direct-calls"]
TOOLS = ["exec_command", "write_stdin", "apply_patch", "mcp__", "web__run", "update_plan"]


@pytest.fixture(scope="module")
def imported(real, tmp_path_factory):
    with closing(Database(tmp_path_factory.mktemp("real"))) as database:
        results = {name: import_here(database, real / f"{name}.jsonl.zst") for name in NAMES}
        assert not any(result.warnings or result.errors for result in results.values())
        yield database, {name: shown(database, *result.sessions) for name, result in results.items()}


def counts_for(real, name):
    """Its rows in the README's tables: cells and records, then call sites."""
    rows = re.findall(rf"^\| `{name}` \|([\d |]+)$", (real / "README.md").read_text("utf-8"), re.MULTILINE)
    return [[int(number) for number in re.findall(r"\d+", row)] for row in rows]


def family(call):
    return "mcp__" if call["tool"].startswith("mcp__") else call["tool"]


def calls_by_site(session):
    return {(cell["id"], str(call["position"])): call for cell in session["cells"] for call in cell["calls"]}


@pytest.mark.parametrize("name", NAMES)
def test_counts(name, real, imported):
    session, (wanted, wanted_sites) = imported[1][name], counts_for(real, name)
    cells = session["cells"]
    statuses = Counter(cell["status"] for cell in cells)
    records = Counter(family(call) for cell in cells for call in cell["calls"] if call["evidence"] == "recorded")
    assert [
        len(cells),
        *(statuses[status] for status in ("completed", "failed", "terminated")),
        sum(cell["waits"] for cell in cells),
        *(records[tool] for tool in ("apply_patch", "mcp__", "web__run")),
    ] == wanted
    sites = Counter(map(family, calls_by_site(session).values()))
    assert [sites[tool] for tool in TOOLS] == wanted_sites
    assert (session["unattributed_calls"], session["unknown_records"]) == ([], {})


def test_nearly_every_call_site_has_its_whole_arguments(imported):
    calls = [call for session in imported[1].values() for call in calls_by_site(session).values()]
    whole = sum(call["arguments"] is not None and "arguments" not in call["partial"] for call in calls)
    print(f"{whole} of {len(calls)} call sites are shown with their tool and whole arguments")
    assert whole / len(calls) >= 0.95


def test_direct_calls_are_no_cells(imported):
    calls = imported[1]["mixed-direct-calls"]["direct_calls"]
    assert [call["tool"] for call in calls] == ["apply_patch", *["exec_command"] * 3]
    assert calls[0]["arguments"].startswith("*** Begin Patch")
    assert [call["outcome"] for call in calls] == ["resolved"] * 3 + ["unknown"]  # the file ends there
    assert calls[1]["result"]["exit_code"] == 0


def test_restarts_show_where_cell_numbers_begin_again(imported):
    database, sessions = imported
    restarts = {
        name: len(Reader(database).entries(session["id"], [Kind.RESTART])) for name, session in sessions.items()
    }
    assert restarts == dict.fromkeys(NAMES, 0) | {"long-refactor": 1, "lost-process": 1, "polls": 1}


async def test_replay_finds_no_difference(real, bench):
    cells = await bench.replayed(*import_here(bench.database, real / "syntax-errors.jsonl.zst").sessions)
    assert {cell["replay"] for cell in cells} == {"same", "incomplete"}
