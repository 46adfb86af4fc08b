"""The Overview: when it is shown, its table, its charts, and what keeps happening."""

from dataclasses import replace
from datetime import date, timedelta

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from inspector.analysis.costs import Cost
from inspector.analysis.overview.totals import overview_of
from inspector.database.writing.changes import ensure_session
from inspector.timeline.events import now
from inspector.timeline.records import SessionInfo
from inspector.timeline.values import Origin
from inspector.ui.overview.bars import tokens_by_day
from tests.reviewed_sessions import DAY, fill_with_reviewed_sessions
from tests.rollouts import Rollout
from tests.ui.driver import LEFT
from tests.ui.shell.test_reach import nameless

Key = Qt.Key
TOKENS = 5


def shown_page(app):
    app.window.context.refresh()
    app.until(app.window.overview.page.isVisible)
    return app.window.overview.page.pane


def texts(table, row):
    model = table.model()
    return [model.index(row, column).data() for column in range(model.columnCount())]


def click_bar(app, plot, label):
    app.qtbot.mouseClick(plot.viewport(), LEFT, pos=plot.place_of(label))


def test_the_table_sorts_and_is_filtered_by_the_controls_and_by_bars(app):
    app.window.review.backlog.quiet.timeout.disconnect()
    assert app.window.welcome.isVisible()
    assert not app.window.commands["show_overview"].isEnabled()
    fill_with_reviewed_sessions(app.database, count=40, days=20)
    with app.database.writing() as connection:
        ensure_session(connection, SessionInfo("f" * 12, Origin.CODEX_ROLLOUT, now(), "<b>New</b>\x1b", "thread"))
    page = shown_page(app)
    table = page.table
    assert page.tally.text() == "41 sessions  ·  1 not reviewed yet"
    assert texts(table, 0)[0] == "<b>New</b>␛"
    assert texts(table, 0)[3:] == [*["unknown"] * 5, "not reviewed yet"]

    table.sort_by(TOKENS)
    tokens = [row.figures.total_tokens for row in table.records[:-1]]
    assert tokens == sorted(tokens, reverse=True)
    table.setFocus()
    app.qtbot.keyClick(table, Key.Key_Space)
    assert [row.figures.total_tokens for row in table.records[:-1]] == sorted(tokens)
    assert table.records[-1].figures is None

    app.until(lambda: page.charts.time.plot)
    app.turn()
    assert nameless(page) == []
    everything = list(table.records)
    day = list(page.overview.days)[3]
    click_bar(app, page.charts.days.plot, f"{day:%d %b}")
    assert list(table.records) == [row for row in everything if day in row.days] != []
    click_bar(app, page.charts.tokens.plot, "Polling")
    percent = round(100 * page.overview.uses["polling"] / sum(tokens))
    assert page.subset_button.text().startswith(f"Polling: {percent}% or more")
    assert list(table.records) == [row for row in everything[:-1] if round(row.figures.polling_share * 100) >= percent]
    app.qtbot.keyClick(page.charts.time.plot, Key.Key_Down)
    assert page.subset_button.text().startswith("The model")
    app.qtbot.keyClick(table, Key.Key_Escape)
    assert list(table.records) == everything

    page.period.setCurrentText("Last 7 days")
    assert 12 <= len(table.records) <= 16
    assert min(row.active_at for row in table.records) > now() - 7 * DAY
    page.period.setCurrentText("All time")
    page.project.setCurrentText("parcel")
    assert {row.project for row in table.records} == {"/work/parcel"}
    page.words.setText("nowhere")
    assert not table.records
    assert not page.problems.copy_button.isVisible()
    page.words.clear()
    page.project.setCurrentIndex(0)

    problems = page.problems.table
    row = [problem.title for problem in problems.records].index("“python” is missing")
    problems.selectRow(row)
    assert texts(problems, row)[-1] == "gone"
    app.click(page.problems.copy_button)
    assert "use `python3`" in QApplication.clipboard().text()
    app.click(page.problems.sessions_button)
    assert {row.id for row in table.records} == set(problems.current.sessions)

    table.selectRow(1)
    chosen = table.current.id
    app.qtbot.keyClick(table, Key.Key_Return)
    assert app.selection.session.id == chosen
    assert not page.isVisible()
    app.choose("new_script")
    app.click(app.window.overview.button)
    assert page.isVisible()
    assert table.hasFocus()
    assert table.current.id == chosen
    app.choose("show_script")
    assert app.window.scripts.isVisible()


def test_an_example_opens_at_its_cell_and_stays_there(app, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.user("Count the lines")
    rollout.exec("oops(").fail("SyntaxError: Unexpected end of input")
    for script in ("count.py", "sum.py"):
        rollout.shell(f"python {script}", "/bin/bash: line 1: python: command not found\n")
    rollout.shell("true")
    app.drop(rollout.write())
    app.choose("show_overview")
    page = shown_page(app)
    problems = page.problems.table
    app.until(lambda: problems.records)
    (found, *_) = page.overview.problems
    costlier = replace(found, kind="another", title="Another")
    page.problems.show_overview(replace(page.overview, problems=[costlier, *page.overview.problems]))
    assert problems.current == costlier
    problems.selectRow([problem.kind for problem in problems.records].index("missing-command"))
    examples = page.problems.examples
    app.qtbot.mouseClick(examples.viewport(), LEFT, pos=examples.visualRect(examples.model().index(0, 0)).center())
    app.settle()
    assert app.selection.cell_numbers[app.selection.cell.id] == 2
    assert app.window.timeline.isVisible()


def test_any_span_of_days_makes_at_most_a_hundred_bars_that_add_up():
    last = date(2026, 7, 1)
    for span, title in ((0, "a day"), (99, "a day"), (100, "a week"), (20_000, "in 29 weeks")):
        days = {last - timedelta(span): Cost(1, 2, 3), last: Cost(10, 20, 30)}
        chart = tokens_by_day(replace(overview_of([]), days=days))
        assert chart.title == f"Tokens {title}"
        assert len(chart.bars) <= 100
        assert sum(sum(bar.parts) for bar in chart.bars) == sum(cost.total for cost in days.values())
