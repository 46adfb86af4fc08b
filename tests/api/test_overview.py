"""The overview: its sums, filters and problems, and the reviews that it keeps."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace

import pytest
from click.testing import CliRunner

from inspector.analysis.overview.rows import RowFilter
from inspector.analysis.overview.totals import overview_of
from inspector.api import Inspector, InspectorError
from inspector.cli.group import group
from inspector.database.derived import reviews
from inspector.workbench.features.overview import read_rows
from tests.bundles import START_MS
from tests.reviewed_sessions import fill_with_reviewed_sessions
from tests.rollouts import THREAD, Rollout

DAY_MS = 86_400_000


def working(folder, number, cwd="/work/parcel", **meta):
    """Seven responses, of which five poll, on the day with that number."""
    rollout = Rollout(folder, thread=f"{THREAD[:-1]}{number}", at_ms=START_MS + number * DAY_MS, cwd=cwd, **meta)
    rollout.user(f"Task {number}")
    rollout.shell("python build.py", "zsh:1: command not found: python\n")
    for _ in range(5):
        rollout.poll(7)
    rollout.say("Done.")
    return rollout


def reviews_made(inspector):
    totals = [0]
    inspector.overview(progress=lambda done, total: totals.append(total))
    return totals[-1]


def test_sessions_are_counted_once_and_filtered(tmp_path):
    parent = working(tmp_path, 1)
    parent.write()
    fork = Rollout(tmp_path, thread=f"{THREAD[:-1]}2", at_ms=START_MS + 2 * DAY_MS, forked_from_id=parent.thread)
    fork.inherit(parent)
    fork.user("Go on")
    fork.say("Done.")
    fork.write()
    working(tmp_path, 3, "/trees/1a/parcel", parent_thread_id=parent.thread).write()
    with Inspector() as inspector:
        inspector.import_(tmp_path)
        inspector.replay(parent.thread)
        overview = inspector.overview()
        helper, forked, first = overview["sessions"]
        assert [row["tokens"]["responses"] for row in (helper, forked, first)] == [7, 1, 7]
        assert overview["tokens"]["input_tokens"] == 1500
        assert (first["turns"], first["cells"], first["polling_tokens"], first["failed_commands"]) == (1, 6, 550, 1)
        assert [day["fresh"] for day in overview["tokens_by_day"].values()] == [420, 60, 420]

        polling, missing, dropped = overview["problems"]
        assert (polling["kind"], polling["count"], polling["tokens"]) == ("polling", 10, 1100)
        assert (missing["title"], missing["sessions"]) == ("“python” is missing", [helper["id"], first["id"]])
        assert "`python3`" in missing["suggestion"]
        assert missing["examples"][1] == {"session": first["id"], "cell": inspector.show(first["id"])["cells"][0]["id"]}
        assert (dropped["kind"], dropped["tokens"]) == ("exit-code-dropped", None)

        def chosen(**options):
            return [row["id"] for row in inspector.overview(**options)["sessions"]]

        assert chosen(project="parcel") == [helper["id"], first["id"]]
        assert chosen(project="/work/") == [first["id"]]
        assert chosen(project="/wor") == []
        assert chosen(since=forked["started_at"]) == [helper["id"], forked["id"]]
        with pytest.raises(InspectorError, match="neither a date"):
            chosen(since="soon")

    printed = CliRunner().invoke(group, ["overview"]).stdout
    assert "“python” is missing  ·  2 commands in 2 sessions" in printed
    assert json.loads(CliRunner().invoke(group, ["overview", "--json"]).stdout) == overview
    printed = CliRunner().invoke(group, ["findings", first["id"]]).stdout
    assert "note: Exit code dropped  ·  6 cells" in printed
    assert "`" not in printed


def test_a_review_is_kept_until_the_session_or_the_rules_change(tmp_path, home, monkeypatch):
    rollouts = [working(tmp_path, number) for number in (1, 2)]
    with Inspector() as inspector:
        inspector.import_(*(rollout.write() for rollout in rollouts))
        assert [reviews_made(inspector), reviews_made(inspector)] == [2, 0]
        rollouts[0].poll(7)
        inspector.import_(rollouts[0].write())
        assert [reviews_made(inspector), reviews_made(inspector)] == [1, 0]
        monkeypatch.setattr(reviews, "RULES_VERSION", "later")
        assert [session.findings for session in inspector.reader.sessions()] == [None, None]
        assert [reviews_made(inspector), reviews_made(inspector)] == [2, 0]
        inspector.delete("last")
    with closing(sqlite3.connect(home / "sessions.sqlite")) as connection:
        assert connection.execute("SELECT count(*) FROM reviews").fetchone() == (1,)


def test_a_trend_shows_that_a_fix_worked(database):
    fill_with_reviewed_sessions(database, 100)
    rows = read_rows(database)
    overview = overview_of(rows)
    trends = {problem.title: problem.trend for problem in overview.problems}
    assert overview.problems[0].kind == "polling"
    assert trends["Responses that only poll"].direction == "steady"
    fixed = trends["“python” is missing"]
    assert (fixed.direction, fixed.periods[-1].affected) == ("gone", 0)
    assert fixed.sessions_since >= 50
    assert sum(period.sessions for period in fixed.periods) == 100
    day = next(iter(rows[40].days))
    assert overview_of(rows, RowFilter(day=day)).rows == [rows[40]]


def test_work_in_another_project_does_not_show_that_a_fix_worked(database):
    fill_with_reviewed_sessions(database, 100)
    rows = sorted(read_rows(database), key=lambda row: row.started_at)
    rows[50:] = [replace(row, project="/work/elsewhere") for row in rows[50:]]
    trends = {problem.title: problem.trend for problem in overview_of(rows[::-1]).problems}
    missing = trends["“python” is missing"]
    assert missing.direction != "gone"
    assert missing.sessions_since < 10


@pytest.mark.slow
def test_the_totals_of_real_sessions_are_the_sums_of_their_own(real):
    with Inspector() as inspector:
        inspector.import_(real)
        overview = inspector.overview()
        tokens = Counter()
        for row in overview["sessions"]:
            session = inspector.show(row["id"])
            severities = Counter(finding["severity"] for finding in inspector.findings(row["id"]))
            assert row["tokens"] == session["tokens"]
            assert (row["turns"], row["cells"]) == (len(session["turns"]), len(session["cells"]))
            assert (row["errors"], row["warnings"]) == (severities["error"], severities["warning"])
            assert row["failed_commands"] == len(inspector.commands(row["id"], failed=True))
            assert sum(row["time"].values()) == pytest.approx(row["duration_ms"])
            tokens.update(session["tokens"])
    total = tokens["input_tokens"] + tokens["output_tokens"]
    assert len(overview["sessions"]) == 6
    assert overview["tokens"] == tokens
    assert sum(overview["tokens_by_use"].values()) == total
    assert sum(sum(day.values()) for day in overview["tokens_by_day"].values()) == total
    assert overview["tokens_by_use"]["polling"] == sum(row["polling_tokens"] for row in overview["sessions"])
