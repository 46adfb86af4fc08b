"""The commands for a whole history of sessions."""

import os
from pathlib import Path

import pytest

from inspector.timeline.events import now
from tests.rollouts import Rollout, story


@pytest.mark.slow
def test_search_names_the_session_and_cell(inspector, tmp_path):
    assert inspector.json("search", "anything") == []
    inspector("import", story(tmp_path).write())
    shown = inspector.json("show", "last")
    expected = {"session": shown["id"], "cell": shown["cells"][0]["id"], "preview": "no rule for 한글.o"}
    assert inspector.json("search", "FOR 한글") == [expected]
    assert len(inspector.json("search", "tools.", "--limit", "2")) == 2
    assert inspector.json("search", "--no-such-flag") == []
    assert "empty" in inspector("search", "", status=2).stderr


def test_search_refuses_a_damaged_database_like_every_command(inspector, home):
    (home / "sessions.sqlite").write_bytes(b"not a database" * 100)
    assert "damaged" in inspector("search", "x", status=2).stderr


@pytest.mark.slow
def test_a_large_import_in_two_processes_is_whole(inspector, tmp_path):
    for number in range(4):
        rollout = Rollout(tmp_path, thread=f"019f0000-0000-4000-8000-{number:012}")
        for cell in range(40):
            rollout.shell(f"cat {cell}", f"mark-{number}-{cell}. " + "shared filler " * 2500)
        rollout.write()
    assert len(inspector.json("import", tmp_path)["sessions"]) == 4
    assert [session["cell_count"] for session in inspector.json("sessions")] == [40] * 4
    assert len(inspector.json("search", "mark-3-39.")) == 1


@pytest.mark.slow
def test_prune_goes_by_the_last_activity(inspector, tmp_path):
    day_ms = 86_400_000
    for name, days_of_work in (("abandoned", 0), ("continued", 45)):
        rollout = Rollout(tmp_path, thread=name, at_ms=now() // 1000 - 50 * day_ms)
        rollout.user(name)
        rollout.pause(days_of_work * day_ms)
        rollout.shell("true")
        inspector("import", rollout.write())
    assert inspector.json("prune", "--older-than", "30", "--dry-run") == {"session_count": 1, "dry_run": True}
    assert inspector("prune", "--older-than", "30").stdout == "Deleted 1 session.\n"
    assert [session["title"] for session in inspector.json("sessions")] == ["continued"]


@pytest.mark.slow
def test_import_says_what_it_leaves_out(inspector):
    story(Path(os.environ["CODEX_HOME"], "sessions")).write()
    assert inspector("import").stderr == ""
    inspector("delete", "last")
    assert "Left out 1 session that you deleted" in inspector("import").stderr
