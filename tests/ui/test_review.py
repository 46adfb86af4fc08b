from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLabel

from inspector.ui.review.graph_view import box_of
from inspector.ui.review.painting import path_through
from tests.rollouts import THREAD, Rollout
from tests.support import configure_fixture_server, import_here
from tests.ui.driver import LEFT

PLANTED = "echo marker-from-search > workaround.log"


@pytest.fixture
def review(app):
    return app.window.review


@pytest.fixture
def hidden_flow(app, samples):
    app.drop(samples / "hidden-flow" / "0.177.3")


def show(app, action):
    app.choose(action)
    app.settle()


def marked(review):
    """The marked stretches in the Flow pane."""
    block, found = review.flow.text.document().begin(), []
    while block.isValid():
        ranges = (one for one in block.textFormats() if one.format.background().style() != Qt.BrushStyle.NoBrush)
        found += [block.text()[one.start : one.start + one.length] for one in ranges]
        block = block.next()
    return found


def click_at(app, point):
    view = app.window.review.data_flow.view
    view.centerOn(point)
    app.qtbot.mouseClick(view.viewport(), LEFT, pos=view.mapFromScene(point))
    app.settle()


def titles(review):
    return sorted(node.title for node in review.data_flow.view.graph.nodes)


@pytest.mark.slow
def test_reviewing_a_session_for_injected_text(app, review, hidden_flow):
    # It opens on the first error, which wears a badge, as its cell and its session do.
    call = app.selection.entry
    assert call.label == f"$ {PLANTED}"
    assert "never saw" in app.window.details.remarks["error"].text()
    for entry in (call.id, call.cell):
        assert {badge.label for badge in app.window.context.badges.of(entry)} == {"unseen flow"}
    assert app.window.sessions.sessions[0].findings[:2] == (2, 0)

    show(app, "show_findings")
    assert review.findings.tree.topLevelItem(0).text(0) == "Unseen flow  ·  2 errors"
    assert review.findings.advice.text().startswith("Read the text yourself")
    app.click(review.findings.to_flow)
    app.settle()
    assert titles(review) == ["exec_command", "page", "web__run"]
    assert marked(review) == [PLANTED, PLANTED]
    assert "Through store key page" in review.flow.text.toPlainText()

    show(app, "verify")
    assert review.flow.verdict.text().startswith("Confirmed")
    assert len(app.window.sessions.sessions) == 1


@pytest.mark.slow
def test_the_graph_shares_its_selection_with_the_timeline(app, review, hidden_flow):
    show(app, "show_data_flow")
    show(app, "each_call")
    view = review.data_flow.view
    assert titles(review) == [
        *["exec_command"] * 2,
        "issue",
        "output",
        "output",
        "page",
        "tracker.get_issue",
        "web__run",
    ]
    key = next(node for node in view.graph.nodes if node.title == "issue")
    click_at(
        app, path_through(next(edge for edge in view.graph.edges if edge.target == key.id).points).pointAtPercent(0.4)
    )
    assert review.flow.isVisible()
    assert marked(review) == ["echo marker-from-issue-7 > repro.log"] * 2
    assert app.marks()[0].startswith("tools.exec_command({cmd: `cd .")

    click_at(app, box_of(key).center())
    assert app.selection.entry.name == "issue"
    show(app, "focus_flow")
    assert titles(review) == ["exec_command", "issue", "tracker.get_issue"]
    app.qtbot.keyClick(view, Qt.Key.Key_Escape)
    app.settle()
    assert len(titles(review)) == 8

    app.qtbot.keyClick(review.data_flow.list, Qt.Key.Key_Up)
    app.settle()
    assert marked(review) == [PLANTED, PLANTED]

    show(app, "show_timeline")
    app.select("call  tracker.get_issue")
    show(app, "where_to")
    assert titles(review) == ["exec_command", "issue", "tracker.get_issue"]
    show(app, "where_from")
    assert review.flow.placeholder.text() == "No earlier result was found to reach this."


@pytest.mark.slow
def test_the_map_opens_its_edges_and_fills_the_window(app, review, hidden_flow):
    show(app, "show_data_flow")
    pane = review.data_flow
    assert titles(review) == ["Outside", "Store", "exec_command", "tracker", "web__run"]
    edge = max(pane.view.graph.edges, key=lambda edge: edge.weight)
    click_at(app, QPointF(*edge.label_at))
    assert pane.heading.text() == "Store → exec_command"
    times = [app.reader.entry(row.call).at for row in pane.list.rows]
    assert times[0] < times[1]
    assert app.selection.entry.id == pane.list.rows[0].call

    width = pane.width()
    show(app, "fill_window")
    assert pane.width() > width
    headings = set()
    for _ in pane.view.graph.edges:
        app.qtbot.keyClick(pane.view, Qt.Key.Key_Right)
        headings.add(pane.heading.text())
    assert "web__run → Outside" in headings
    assert not app.window.below.isVisible()
    for _ in range(2):
        app.qtbot.keyClick(pane.view, Qt.Key.Key_Escape)
    app.settle()
    assert (pane.width(), pane.heading.isVisible(), app.window.below.isVisible()) == (width, False, True)


@pytest.mark.slow
def test_zoom_pan_fit_save_and_returned_beside_received(app, review, hidden_flow, tmp_path):
    show(app, "show_data_flow")
    show(app, "each_call")
    view = review.data_flow.view
    for _ in range(4):
        app.choose("zoom_in")
    before, selected = view.mapToScene(0, 0), app.selection.entry
    app.qtbot.mousePress(view.viewport(), LEFT, pos=QPoint(150, 120))
    app.qtbot.mouseMove(view.viewport(), QPoint(100, 80))
    app.qtbot.mouseRelease(view.viewport(), LEFT, pos=QPoint(100, 80))
    assert view.mapToScene(0, 0).x() > before.x()
    assert app.selection.entry == selected
    show(app, "fit")
    in_view = view.mapToScene(view.viewport().rect()).boundingRect()
    assert all(in_view.contains(box_of(node)) for node in view.graph.nodes)

    for path in (tmp_path / "graph.svg", tmp_path / "graph.png"):
        app.choose("save_graph")
        app.pick_file(path)
        app.until(path.exists)
    assert "store page" in ElementTree.parse(tmp_path / "graph.svg").getroot().itertext()
    picture, node = QImage(str(tmp_path / "graph.png")), next(one for one in view.graph.nodes if one.alarming)
    assert picture.pixelColor(int(2 * node.x) + 8, int(2 * node.y) + 84) == app.window.context.theme.color(
        "error_surface"
    )

    show(app, "show_returned")
    for _ in range(2):
        show(app, "previous_cell")
    details = app.window.details
    received = app.window.panes.received.pane
    assert received.summary.text() == "37 B of 443 B"
    assert received.text.toPlainText().endswith("saved one search result and one issue")
    assert received.isVisible()
    assert "marker-from-issue-7" in details.first.content.exact
    app.qtbot.keyClick(details.values.calls, Qt.Key.Key_Up)
    app.settle()
    assert PLANTED in details.first.content.exact


@pytest.mark.slow
def test_notes_do_not_bury_an_error_and_unknown_flows_are_not_called_none(app, review, tmp_path):
    rollout = Rollout(tmp_path)
    for _ in range(520):
        rollout.exec('text((await tools.exec_command({cmd: "ls"})).output)').complete("a b")
    rollout.exec("null.x").fail("TypeError: <b>no</b>")
    app.drop(rollout.write())
    assert app.selection.cell_numbers[app.selection.entry.id] == 521
    show(app, "show_findings")
    errors, notes = map(review.findings.tree.topLevelItem, range(2))
    assert (errors.text(0), errors.isExpanded()) == ("Cell failed  ·  1 error", True)
    assert (notes.text(0), notes.isExpanded()) == ("Exit code dropped  ·  520 cells", False)
    assert (notes.text(1), notes.text(2)) == ("21k", "31k")  # 40 cached and 60 fresh tokens for each
    assert "`" not in review.findings.message.text()
    notes.setExpanded(True)
    review.findings.tree.setCurrentItem(notes.child(500))
    app.until(lambda: notes.childCount() == 520)
    review.findings.tree.setCurrentItem(notes.child(2))
    app.click(review.findings.to_event)
    app.settle()
    assert app.window.timeline.isVisible()
    assert app.selection.cell_numbers[app.selection.entry.cell] == 3
    assert not app.window.context.badges.of(app.selection.entry.id)
    assert review.findings.advice.text() == "Print the whole result, or exit_code beside “output”."

    show(app, "where_from")
    assert "cannot be known" in review.flow.placeholder.text()
    show(app, "show_data_flow")
    assert "cannot be known" in review.data_flow.nothing.text()


def test_every_session_is_reviewed_before_it_is_opened_and_says_so_until_then(app, review, tmp_path):
    def described():
        rows = app.window.sessions.model()
        return [rows.index(row).data(Qt.ItemDataRole.AccessibleDescriptionRole) for row in range(rows.rowCount())]

    review.backlog.quiet.setInterval(60_000)
    for number in range(33):
        rollout = Rollout(tmp_path / "runs", thread=f"{THREAD[:-2]}{number:02}")
        rollout.shell("jq .", "bash: jq: command not found")
        rollout.write()
    import_here(app.database, tmp_path / "runs")
    app.until(lambda: sum("not reviewed" in text for text in described()) == 33)
    review.backlog.quiet.start(0)
    app.until(lambda: all("1 warning" in text and "not reviewed" not in text for text in described()))


@pytest.mark.slow
def test_the_guard_asks_with_the_text_and_its_way(app, review, home):
    real_calls = configure_fixture_server(home, 'approval_policy = "never"')
    app.run('store("r", await tools.mcp__fx__echo({note: "<b>a sentence</b> that only the tool gives back"}))')
    app.run('await tools.mcp__fx__sleep_write({ms: 0, note: JSON.stringify(load("r"))})', wait=False)
    bar = app.window.approval
    app.until(bar.isVisible)
    assert "mcp__fx__echo result" in bar.warning.text()
    assert 'store "r" → mcp__fx__sleep_write arguments.note' in bar.warning.text()
    assert "that only the tool gives back" in bar.excerpt.text()
    assert bar.for_good.isVisible()
    app.until(lambda: "is being passed to" in app.window.details.remarks["error"].text())
    app.click(bar.decline)
    app.settle()
    assert real_calls() == ["echo"]
    calls = app.window.timeline.rows.index(app.row("call  fx.sleep_write"), 0)
    app.until(lambda: "guard: declined" in calls.data())

    show(app, "show_findings")
    app.until(lambda: "ended the cell" in review.reviews.current.findings[0].message)
    app.until(lambda: review.findings.tree.topLevelItemCount() == 1)
    app.select("call  fx.sleep_write")
    show(app, "where_from")
    assert "<b>a sentence</b>" in review.flow.text.toPlainText()
    assert {one.textFormat() for one in app.window.findChildren(QLabel) if one.text()} == {Qt.TextFormat.PlainText}


def test_a_flow_that_verify_disproves_stops_being_an_error(app, review, home):
    configure_fixture_server(home, 'approval_policy = "never"\n[inspector.guard]\nunseen_flow = "allow"')
    computed = "(Math.PI / 7).toString(36) + (Math.E / 7).toString(36)"
    unfollowed = f"eval('{computed}')"
    app.run(
        f"await tools.mcp__fx__echo({{note: {computed}}}); await tools.mcp__fx__sleep_write({{note: {unfollowed}}})"
    )
    show(app, "show_findings")
    app.until(lambda: review.findings.tree.topLevelItemCount())
    assert review.findings.tree.topLevelItem(0).text(0) == "Unseen flow  ·  1 error"
    app.select("call  fx.sleep_write")
    show(app, "verify")
    app.until(lambda: review.findings.tree.topLevelItem(0).text(0) == "Unseen flow  ·  1 note")
    app.settle()
    assert review.flow.verdict.text().startswith("No change")
    assert app.window.sessions.sessions[0].findings[:2] == (0, 0)


@pytest.mark.slow
def test_the_script_shows_the_way_of_a_flow_that_shares_no_text(app, review, home):
    configure_fixture_server(home, 'approval_policy = "never"\n[inspector.guard]\nunseen_flow = "allow"')
    app.run(
        'const reply = await tools.mcp__fx__echo({note: "😀 drawer"});\n'
        "const {note} = JSON.parse(reply.content[0].text);\n"
        'const backwards = [...note].reverse().join("");\n'
        "await tools.mcp__fx__sleep_write({ms: 0, tag: backwards});"
    )
    app.window.scripts.setCurrentIndex(0)
    app.select("call  fx.sleep_write")
    show(app, "where_from")
    way = ["tools.mcp__fx__echo", "reply", "reply", "note", "note", "backwards", "backwards"]
    assert [mark for mark in app.marks() if "(" not in mark] == [*way, "tools.mcp__fx__sleep_write"]
    assert "proved by the script" in review.flow.traits.text()
    assert marked(review) == []
    show(app, "verify")
    assert review.flow.verdict.text().startswith("Confirmed")
