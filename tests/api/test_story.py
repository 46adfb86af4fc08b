"""Turns, commands and changed files, as the Python interface and the command line give them."""

import pytest
from click.testing import CliRunner

from inspector.api import Inspector, InspectorError
from inspector.cli.group import group
from tests import release_session as release
from tests.rollouts import Rollout


@pytest.fixture(scope="module")
def inspector(tmp_path_factory):
    """It holds the release session, which is `last`, and one of 1999."""
    folder = tmp_path_factory.mktemp("story")
    old = Rollout(folder, paginated=True, thread="old", at_ms=915_200_000_000)
    old.user("Long ago")
    old.shell("ls \x1b[2J", "a\n")
    with Inspector(folder / "home") as inspector:
        inspector.import_(old.write())
        inspector.import_(release.release_session(folder).write())
        yield inspector


def printed(inspector, *arguments):
    done = CliRunner().invoke(group, arguments, env={"INSPECTOR_HOME": str(inspector.home)}, catch_exceptions=False)
    assert done.exit_code == 0
    return done.output


def test_turns(inspector):
    session = inspector.show("last")
    turns = session["turns"]
    assert [turn["ending"] for turn in turns] == ["completed", "completed", "interrupted", "completed", "failed"]
    assert [turn["answer"] for turn in turns[:3]] == [release.DIAGNOSIS, release.REPAIR, None]
    assert turns[4]["prompt"] == "Commit it and tag the release."
    assert [turn["error"] for turn in turns] == [None] * 4 + [release.USAGE_LIMIT]
    assert [turn["compactions"] for turn in turns] == [0, 0, 0, 1, 0]
    assert [turn["failed_commands"] for turn in turns] == [1, 1, 0, 0, 0]
    assert [turn["files_changed"] for turn in turns] == [0, 3, 0, 1, 0]
    assert [cell for turn in turns for cell in turn["cells"]] == [cell["id"] for cell in session["cells"]]
    assert turns[4]["tokens"] is None
    for name, total in session["tokens"].items():
        assert sum(turn["tokens"][name] for turn in turns[:4]) == total
    assert turns[0]["duration_ms"] == pytest.approx(72_000 + 6 * 6000, abs=100)


def test_commands(inspector):
    commands = inspector.commands("last")
    assert [(command["outcome"], command["exit_code"], command["polls"]) for command in commands] == [
        ("unknown", None, 0),
        ("failed", 101, 2),
        ("unknown", None, 0),
        ("looks-failed", None, 0),
        ("succeeded", 0, 0),
        ("succeeded", 0, 0),
        ("running", None, 3),
        ("unknown", None, 0),
    ]
    build = commands[1]
    session = inspector.show("last")
    assert (build["session"], build["cmd"]) == (session["id"], release.BUILD)
    assert build["cells"] == [cell["id"] for cell in session["cells"][1:4]]
    assert build["cell"] == build["cells"][0]
    assert build["output"].startswith("   Compiling serde v1.0.219\n   Compiling parcel")
    assert build["output"].endswith(release.BUILD_ERROR)
    assert build["duration_ms"] == pytest.approx(84_000, abs=100)
    assert inspector.commands("last", failed=True) == [commands[1], commands[3]]


def test_the_commands_of_all_sessions_since_a_time(inspector):
    recent = inspector.commands("last")
    assert inspector.commands() == inspector.commands("old") + recent == inspector.commands(since="99999d")
    assert inspector.commands(since="2001-01-01") == recent
    assert inspector.commands(since=recent[6]["started_at"]) == recent[6:]
    assert inspector.commands("old", since="7d") == []


@pytest.mark.parametrize("when", ["", "yesterday", "-3d", "2026-13-01", "0001-01-01", "9" * 30 + "d"])
def test_a_time_that_is_none_is_refused(inspector, when):
    with pytest.raises(InspectorError, match="neither a date"):
        inspector.commands(since=when)


def test_changes(inspector):
    changes = inspector.changes("last", diff=True)
    assert [(change["path"], change["status"], len(change["cells"])) for change in changes] == [
        ("/work/parcel/src/checksum.rs", "modified", 2),  # the refused patch does not count
        ("/work/parcel/src/archive.rs", "modified", 1),
        ("/work/parcel/.github/workflows/ci.yml", "modified", 1),
        ("/work/parcel/docs/releases/2.4.1.md", "added", 1),
    ]
    assert (changes[3]["added"], changes[3]["removed"]) == (len(release.NOTES.splitlines()), 0)
    first, second = changes[0]["diffs"]
    assert release.UNGATE.strip() in first["diff"]
    assert release.REWORD.strip() in second["diff"]
    assert (first["added"], first["removed"]) == (0, 1)
    assert changes[0]["removed"] == 1 + second["removed"]


def test_the_text_tells_the_story(inspector):
    shown = printed(inspector, "show", "last")
    for part in ("5 turns in ", "Turn 3: interrupted", ", exit 101\n", ", looks failed\n", "3 files changed"):
        assert part in shown
    assert "I have not changed anything yet." in shown
    assert "5 cells, 1 failed command\n" in shown
    assert "7 cells, 1 command looking failed, " in shown
    failed = printed(inspector, "commands", "--failed")
    assert f"$ {release.BUILD}  (2 polls)" in failed
    assert "> error: could not compile `parcel`" in failed
    assert "git log" not in failed
    assert "\x1b" not in printed(inspector, "commands", "old")
    diffs = printed(inspector, "changes", "last", "--diff")
    assert "\n-#[cfg(debug_assertions)]\n" in diffs
    assert diffs.endswith("Edits made by shell commands are not covered.\n")
    assert "No patch" in printed(inspector, "changes", "old")
