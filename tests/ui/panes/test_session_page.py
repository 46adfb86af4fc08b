"""The page of a recorded run: its header, context strip, Files and Details, and the tabs that come and go."""

import pytest
from PySide6.QtCore import QPoint, Qt, QUrl

from inspector.timeline.records import Kind
from inspector.ui.panes.files import short_paths
from inspector.ui.sessions.context_strip import MarkKind
from inspector.ui.values.text_view import PAGE
from tests.release_session import BUILD, BUILD_ERROR, COMMIT, MODEL, USAGE_LIMIT, release_session
from tests.rollouts import Rollout
from tests.ui.driver import LEFT

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def window(app, tmp_path):
    app.window.resize(1280, 720)
    app.drop(release_session(tmp_path).write())
    return app.window


def select(app, entry):
    app.selection.select(entry)
    app.settle()


def press(app, key, modifier=Qt.KeyboardModifier.NoModifier):
    """Through the window, so that its shortcuts get their chance."""
    app.qtbot.keyClick(app.window.windowHandle(), key, modifier)


def test_the_header_the_strip_and_details_tell_the_run(app, window):
    header = window.session.header
    digest = window.context.digest.current
    assert header.facts.text().startswith(f"{MODEL}, high effort  ·  release-2.4 {COMMIT[:7]}")
    assert header.cost.text() == "13 min  ·  2.0M tokens"
    assert header.time_split.text() == "model 2 min  ·  tools 4 min  ·  waiting for you 6 min"

    strip = header.strip
    marks = [mark for mark in strip.marks if mark.kind != MarkKind.TURN]
    assert [mark.kind.name for mark in marks] == [
        "FAILURE",
        "FAILURE",
        "LOOKS_FAILED",
        "INTERRUPT",
        "COMPACTION",
        "ERROR",
    ]
    x = strip.x_of(marks[0].response)
    assert strip.describe(x).endswith(f"% of the window\nExit 101: {BUILD}")
    app.choose("show_summary")
    app.qtbot.mouseClick(strip, LEFT, pos=QPoint(round(x), 8))
    app.settle()
    assert window.timeline.isVisible()
    output = window.details.first
    assert output.text.editor.toPlainText().startswith(f"$ {BUILD}\n   Compiling serde v1.0.219\n   Compiling parcel")
    assert output.text.editor.toPlainText().endswith(BUILD_ERROR)
    assert output.ending.text().startswith("exit 101  ·  2 polls")

    app.choose("show_context")
    press(app, Qt.Key.Key_Right)
    app.settle()
    assert window.details.heading.text() == "Turn 2"
    assert "3 files changed" in window.details.facts.text()
    assert not window.scripts.isVisible()
    press(app, Qt.Key.Key_End)
    app.settle()
    assert window.details.first.content.text == USAGE_LIMIT

    select(app, digest.turns[0].answer.id)
    shown = window.details.first.formatted
    assert shown.isVisible()
    assert shown.toPlainText().startswith("The release build fails because verify_checksum exists only")
    assert "href" not in shown.toHtml()


@pytest.mark.slow
def test_files_lists_the_patches_and_leads_to_their_cells(app, window):
    assert [title.split()[0] for title in window.session.tabs.titles] == ["Timeline", "Findings", "Files", "Summary"]
    assert window.tabs.titles == ["Details"]
    assert not any(tab.made for tab in (window.panes.files, window.panes.store, window.tooling.tab))
    app.choose("show_files")
    app.settle()
    assert not window.below.isVisible()
    page = window.panes.files.pane

    def listed():
        rows = map(page.files.topLevelItem, range(page.files.topLevelItemCount()))
        return [" ".join(map(row.text, range(3))) for row in rows]

    assert listed()[:2] == ["src/checksum.rs +3 −2", "src/archive.rs +1 −0"]
    headings = [line for line in page.diffs.toPlainText().split("\n") if line.startswith("Cell")]
    assert headings == ["Cell 7, turn 2  ·  +0 −1", "Cell 9, turn 2  ·  +3 −1"]
    page.diffs.anchorClicked.emit(QUrl(page.diffs.document().find("Cell 9").charFormat().anchorHref()))
    assert app.selection.cell_numbers[app.selection.entry.id] == 9
    assert window.below.isVisible()

    app.choose("show_files")
    app.qtbot.keyClick(page.turns, Qt.Key.Key_End)
    app.settle()
    assert listed() == ["docs/releases/2.4.1.md +4 −0"]
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Down, Qt.Key.Key_Return):
        press(app, key)
    app.settle()
    assert window.timeline.hasFocus()
    assert "2.4.1.md" in window.details.first.content.diff

    app.choose("show_store")  # asked for, it appears with nothing in it, and goes when it is left
    assert window.tabs.titles == ["Details", "Store"]
    app.choose("show_details")
    assert window.tabs.titles == ["Details"]


@pytest.mark.slow
def test_a_pause_brings_its_buttons_and_f9_acts_at_the_caret(app, window):
    select(app, next(iter(app.selection.cell_numbers)))
    assert window.toolbar.offered == []
    app.choose("show_script")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_F9):
        press(app, key)
    assert [one.label for one in window.debugging.breakpoint_store.breakpoints.items] == ["text(r.output);"]
    view = window.scripts.script.view
    caret = view.cursorRect()
    drawn = view.viewport().grab().toImage().pixelColor(caret.left() + 1, caret.top() + 1)
    assert drawn == window.context.theme.color("text")

    app.choose("debug_here")
    app.until(lambda: window.debugging.focus.paused)
    assert "step_over" in window.toolbar.offered
    assert window.tabs.current.title == "Debug"
    app.choose("detach")
    app.until(lambda: window.tabs.titles == ["Details"] and not window.toolbar.offered)


@pytest.mark.slow
def test_ctrl_f_in_details_finds_text_on_any_page(app, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.exec("text(load('x'))").complete("a needle\n" + "hay\n" * (PAGE // 3) + "the last Needle")
    app.drop(rollout.write())
    select(app, app.reader.entries(app.selection.session.id, [Kind.CELL])[0].id)
    details = app.window.details
    editor = details.first.text.editor
    app.choose("show_details")
    press(app, Qt.Key.Key_F, CONTROL)
    app.qtbot.keyClicks(app.window.focusWidget(), "needle")
    assert (app.window.session.filter.text(), details.finder.count.text()) == ("", "2 found")
    for line in ("a needle", "the last Needle", "a needle"):
        assert (editor.textCursor().block().text(), editor.textCursor().selectedText().lower()) == (line, "needle")
        press(app, Qt.Key.Key_Return)
    press(app, Qt.Key.Key_Escape)
    assert editor.hasFocus()
    app.choose("show_timeline")
    press(app, Qt.Key.Key_F, CONTROL)
    assert app.window.session.filter.hasFocus()


def test_paths_are_shortened_without_becoming_alike():
    paths = ["/w/app/a.py", "a/b.py", "/home/me/lib/src/a.py", "/etc/a"]
    assert list(short_paths(paths, "/w/app").values()) == ["a.py", "a/b.py", "…/lib/src/a.py", "/etc/a"]
    alike = ["/one/lib/src/a.py", "/two/lib/src/a.py"]
    assert list(short_paths(alike, None).values()) == alike
