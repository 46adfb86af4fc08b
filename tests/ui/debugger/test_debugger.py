"""Stepping, looking, breakpoints, re-runs and comparing, by the window's own keys and buttons."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from inspector.timeline.debugging import Phase
from tests.ui.driver import LEFT, fixture_config

ONE_LINE = (
    'const seen = new Map([["a", 1]]); const twice = n => { const m = n * 2; return m; }; '
    "const r = await tools.mcp__fx__add({a: twice(1), b: 3}); "
    'store("sum", r.structuredContent.sum); text(r.structuredContent.sum);'
)


@pytest.fixture
def calls(home, tmp_path):
    """The arguments that reached the real server."""
    log = tmp_path / "calls.jsonl"
    (home / "config.toml").write_text(fixture_config("--log", log))
    return lambda: [json.loads(line)["arguments"] for line in log.read_text().splitlines()] if log.exists() else []


class Debugged:
    def __init__(self, app):
        self.app, self.focus, self.pane = app, app.window.debugging.focus, app.window.debugging.pane
        self.held, self.script = app.window.debugging.held, app.window.scripts.script

    def write(self, source):
        self.app.choose("new_script")
        self.app.window.scripts.editor.view.setPlainText(source)
        return self.app.window.scripts.editor.view

    def after(self, act):
        """The statement that is marked at the next stop."""
        before = self.focus.state and (self.focus.state.id, self.focus.state.moves)
        act()
        self.app.until(
            lambda: (now := self.focus.state) and now.phase != Phase.RUNNING and (now.id, now.moves) != before
        )
        if not self.focus.paused:
            return None
        self.app.until(lambda: self.marked() and self.pane.paused.settled)
        return self.marked()[0]

    def press(self, keys):
        self.app.window.activateWindow()
        self.app.until(self.app.window.isActiveWindow)
        return self.after(lambda: QTest.keySequence(self.app.window, keys))

    def choose(self, action):
        return self.after(lambda: self.app.choose(action))

    def marked(self):
        colors = [self.app.window.context.theme.color(name) for name in ("paused", "selection")]
        marks = [one for one in self.script.view.extraSelections() if one.format.background().color() in colors]
        return [" ".join(one.cursor.selectedText().split()) for one in marks]

    def section(self, title):
        self.app.until(lambda: self.pane.paused.settled)
        return self.pane.paused.values.findItems(title, Qt.MatchFlag.MatchStartsWith)[0]

    def values(self, title):
        return members(self.section(title))

    def ask(self, expression):
        self.pane.paused.prompt.setText(expression)
        self.app.qtbot.keyClick(self.pane.paused.prompt, Qt.Key.Key_Return)
        self.app.until(lambda: (item := self.pane.paused.values.currentItem()) and item.text(0) == expression)
        self.app.until(lambda: self.pane.paused.values.currentItem().text(1) != "…")
        return self.pane.paused.values.currentItem().text(1)

    def add_breakpoint(self, kind, target):
        self.app.choose("show_breakpoints")
        self.pane.breakpoints.trigger.setCurrentText(kind)
        self.pane.breakpoints.target.setText(target)
        self.pane.breakpoints.add.click()
        self.app.turn()

    def wait_for_hold(self, title):
        self.app.until(lambda: self.held.isVisible() and self.held.title.text() == title)


def members(item):
    return {item.child(row).text(0): item.child(row).text(1) for row in range(item.childCount())}


def underlined(document):
    blocks = map(document.findBlockByNumber, range(document.blockCount()))
    parts = [(block.text(), part) for block in blocks for part in block.textFormats()]
    return [text[part.start : part.start + part.length] for text, part in parts if part.format.fontUnderline()]


def put_cursor(view, text):
    place = view.code().index(text)
    view.setTextCursor(view.cursor_over(place, place))


@pytest.fixture
def debugged(calls, app):
    return Debugged(app)


@pytest.mark.slow
def test_a_live_one_line_script_steps_both_ways_in_the_formatted_view(debugged, app, calls):
    debugged.write(ONE_LINE)
    assert debugged.press("F5").startswith("const seen = new Map")
    assert (debugged.script.heading.text(), debugged.script.form.text()) == ("Cell 1", "formatted")
    assert debugged.press("F10").startswith("const twice")
    assert debugged.press("F10").startswith("const r = await")
    assert debugged.press("F11") == "const m = n * 2;"
    assert debugged.press("Shift+F11").startswith('store("sum"')
    assert debugged.press("F7") == "return m;"
    assert debugged.pane.step.text() == "Step 5, 1 step back"
    assert debugged.press("Shift+F7").startswith("const seen")
    put_cursor(debugged.script.view, "text(")
    assert debugged.press("Ctrl+F10").startswith("text(")
    assert debugged.press("F5") is None
    app.settle()
    assert app.rows()[-1] == "text  5"
    assert calls() == [{"a": 2, "b": 3}]
    app.choose("replay")
    app.until(lambda: not debugged.focus.state)  # it is about a session that is no longer in view


def test_a_recorded_event_is_debugged_from_its_moment_with_no_real_call(debugged, app, calls):
    app.run(ONE_LINE)
    app.select("store")
    debugged.press("Ctrl+D")
    assert debugged.pane.headline.text() == 'Paused after storing "sum"'
    assert debugged.values("Store") == {"sum": "5"}
    debugged.press("Shift+F7")
    assert debugged.press("Ctrl+F11").startswith("tools.mcp__fx__add(")
    app.choose("stop")
    app.until(lambda: not debugged.focus.state)
    assert not debugged.marked()
    assert len(calls()) == 1
    assert not app.window.errors.isVisible()


def test_pause_stops_a_loop(debugged, app):
    debugged.write("let n = 0;\nwhile (true) {\n  n++;\n}")
    debugged.press("F5")
    app.choose("continue")
    assert debugged.choose("pause")
    app.choose("stop")
    app.settle()
    assert app.selection.cell.status == "terminated"


def test_frames_values_watches_and_expressions_at_a_pause(debugged, app, calls):
    source = "const pending = tools.mcp__fx__sleep({ms: 1}); " + ONE_LINE.replace("return m", "debugger; return m")
    view = debugged.write(source)
    put_cursor(view, "debugger")
    app.choose("toggle_breakpoint")
    assert debugged.press("F5") == "debugger;"
    paused = debugged.pane.paused
    assert [paused.stack.item(row).text().split()[0] for row in range(paused.stack.count())] == ["twice", "(script)"]
    assert debugged.values("Local") == {"n": "1", "m": "2"}
    assert list(debugged.values("Calls in flight")) == ["mcp__fx__sleep"]

    seen = next(one for one in map(debugged.section("Script").child, range(4)) if one.name == "seen")
    seen.setExpanded(True)
    app.until(seen.childCount)
    assert list(members(seen).values()) == ["1"]

    assert debugged.ask("m + n") == "3"
    assert debugged.ask("n = 50") == "50"
    assert debugged.ask("n + 0") == "1"
    assert "TypeError" in debugged.ask("null.x")
    debugged.ask("tools.mcp__fx__echo({})")
    assert "cannot await" in debugged.ask("await tools.mcp__fx__echo({})")
    assert debugged.ask("typeof (async () => await n)") == '"function"'
    paused.prompt.setText("m * 10")
    app.click(paused.watch)
    assert debugged.values("Watches") == {"m * 10": "20"}

    paused.stack.setCurrentRow(1)
    assert debugged.marked() == ["twice(1)"]
    debugged.press("F5")
    app.settle()
    assert app.rows()[-1] == "text  5"
    assert calls() == [{"ms": 1}, {"a": 2, "b": 3}]


def test_a_conditional_breakpoint_survives_a_restart(debugged, app):
    view = debugged.write("for (let i = 0; i < 9; i++) {\n  text(i);\n}\nnull.x;")
    put_cursor(view, "text(i)")
    app.choose("condition")
    app.dialog().setTextValue("i === 6")
    app.answer("OK")
    app.until(debugged.pane.breakpoints.list.count)
    debugged.pane.breakpoints.on_error.click()
    app.quit()
    app.start()
    debugged = Debugged(app)
    app.until(debugged.pane.breakpoints.list.count)
    assert debugged.choose("debug_script") == "text(i);"
    assert debugged.ask("i") == "6"
    assert debugged.press("F5") == "null.x;"
    assert debugged.pane.headline.text().startswith("Paused before an uncaught error: TypeError")


def test_a_store_breakpoint(debugged):
    debugged.write('store("other", 1);\nstore("key", 2);\ntext(3);')
    debugged.add_breakpoint("On a store key", "key")
    debugged.press("F5")
    assert debugged.press("F5").startswith('store("key", 2)')


def test_a_held_call_and_its_result_are_edited_and_the_originals_kept(debugged, app, calls):
    debugged.write("")
    debugged.add_breakpoint("Before a call", "tool:add")
    debugged.add_breakpoint("Before a result", "tool:add")
    app.run("text((await tools.mcp__fx__add({a: 1, b: 2})).structuredContent.sum)", wait=False)
    debugged.wait_for_hold("Held before calling fx.add")
    assert calls() == []
    debugged.held.value.set_code('{"a": 10, "b": 2')
    app.click(debugged.held.go)
    assert "must be JSON" in app.error()
    debugged.held.value.set_code('{"a": 10, "b": 2}')
    app.click(debugged.held.go)
    debugged.wait_for_hold("Held the result of fx.add")
    debugged.held.value.set_code(debugged.held.value.code().replace('"sum": 12', '"sum": 99'))
    app.click(debugged.held.go)
    app.settle()
    assert calls() == [{"a": 10, "b": 2}]
    assert app.rows()[-1] == "text  99"
    app.select("edit")
    app.choose("show_details")
    app.settle()
    sides = [json.loads(view.content.exact) for view in (app.window.details.first, app.window.details.second)]
    assert sorted(side["a"] for side in sides) == [1, 10]


def test_a_held_call_is_selected_and_the_debug_tab_says_so(debugged, app, calls):
    debugged.write("await tools.mcp__fx__echo({});\nawait tools.mcp__fx__add({a: 1, b: 2});")
    debugged.add_breakpoint("Before a call", "tool:add")
    debugged.choose("debug_script")
    app.choose("continue")
    debugged.wait_for_hold("Held before calling fx.add")
    app.until(lambda: app.selection.entry.name == "mcp__fx__add" and app.selection.entry.cell)
    assert app.window.scripts.currentWidget() is debugged.script
    app.until(lambda: debugged.pane.headline.text() == "A call is held")
    app.click(debugged.held.go)
    app.settle()


def test_a_held_call_of_a_plain_run_is_stepped_from_with_its_edit(debugged, app, calls):
    debugged.write("")
    debugged.add_breakpoint("Before a call", "tool:add")
    app.run("const r = await tools.mcp__fx__add({a: 1, b: 2});\ntext(1);\ntext(2);\ntext(3);", wait=False)
    debugged.wait_for_hold("Held before calling fx.add")
    debugged.held.value.set_code('{"a": 10, "b": 2}')
    assert debugged.press("F10") == "text(1);"
    assert debugged.ask("r.structuredContent.sum") == "12"
    assert debugged.press("F7").startswith("const r")
    assert calls() == [{"a": 10, "b": 2}]


def test_a_breakpoint_set_at_a_hold_stops_the_script(debugged, app, calls):
    debugged.write("")
    debugged.add_breakpoint("Before a result", "tool:echo")
    app.run("await tools.mcp__fx__echo({});\ntext(1);\ntext(2);", wait=False)
    debugged.wait_for_hold("Held the result of fx.echo")
    app.until(lambda: debugged.script.isVisible() and "text(2)" in debugged.script.view.code())
    put_cursor(debugged.script.view, "text(2)")
    QTest.keySequence(app.window, "F9")
    assert debugged.press("F5") == "text(2);"


def test_an_edited_value_keeps_its_hidden_characters_and_gains_no_spaces(debugged):
    editor = debugged.held.value
    editor.show_json(json.dumps({"text": 'a "b c" \\ \u202e\U000e0041\x7f', "n": 2**53 + 1}))
    editor.set_code(editor.code().replace('"n"', '"m"'))
    assert json.loads(editor.edited()) == {"text": 'a "b c" \\ \u202e\U000e0041\x7f', "m": 2**53 + 1}
    assert editor.edited().endswith('","m":9007199254740993}')


def test_a_held_call_is_answered_or_rejected_without_its_tool(debugged, app, calls):
    debugged.write("")
    debugged.add_breakpoint("Before a call", "")
    app.run("text(await tools.mcp__fx__echo({})); await tools.mcp__fx__add({}).catch(text)", wait=False)
    debugged.wait_for_hold("Held before calling fx.echo")
    app.click(debugged.held.answer)
    debugged.held.value.set_code('"mine"')
    app.click(debugged.held.go)
    debugged.wait_for_hold("Held before calling fx.add")
    app.click(debugged.held.reject)
    app.dialog().setTextValue("not today")
    app.answer("OK")
    app.settle()
    assert [row for row in app.rows() if row.startswith("text")] == ["text  mine", "text  not today"]
    assert calls() == []
    app.choose("show_details")
    app.select("call  fx.echo")
    assert any("the tool was not called" in label.text() for label in app.window.details.findChildren(QLabel))


def test_a_rerun_with_another_result_is_compared_with_its_origin(debugged, app, calls):
    app.run(ONE_LINE)
    app.run('text(load("sum") + 1)')
    origin = app.selection.session
    app.select("call")
    editor = app.edit_cell()
    app.until(lambda: app.window.tabs.current.title == "Results")
    result = app.window.authoring.cells.tab.pane.field.text
    result.set_code(result.code().replace('"sum": 5', '"sum": 40'))
    editor.options.onward.setChecked(True)
    app.choose("run")
    app.until(lambda: app.selection.session.parent == origin.id)
    app.settle()
    assert app.rows()[-1] == "text  41"
    assert len(calls()) == 1

    compare = app.window.debugging.compare_tab.pane
    app.until(lambda: compare.isVisible() and compare.settled and compare.rows.currentItem())
    assert compare.verdict.text() == "2 of 2 cells differ"
    assert compare.rows.currentItem().text(0).endswith("first difference")
    assert '"sum": 5' in compare.left.editor.toPlainText()
    assert '"sum": 40' in compare.right.editor.toPlainText()
    assert underlined(compare.right.editor.document()) == ["40"]


def test_a_command_with_no_recorded_answer_takes_plain_text_and_an_exit_code(debugged, app):
    app.run("text(1)")
    app.edit_cell().view.set_code('const r = await tools.exec_command({cmd: "ls"}); text([r.output, r.exit_code])')
    app.choose("run")
    debugged.wait_for_hold("The recording has no answer to exec_command")
    assert debugged.held.value.isHidden()
    app.turn()
    assert debugged.held.command.text.hasFocus()
    debugged.held.command.text.set_code('no "such"\nfile')
    debugged.held.command.exit_code.setText("2")
    QTest.keySequence(app.window, "F5")
    app.settle()
    assert app.window.scripts.editor.view.hasFocus()
    assert app.rows()[-1] == r'text  ["no \"such\"\nfile",2]'


def test_a_rerun_asks_at_each_call_that_has_no_recorded_answer(debugged, app, calls):
    app.run("text(1)")
    app.edit_cell().view.set_code(
        "text(await tools.mcp__fx__echo({})); text((await tools.mcp__fx__add({a: 1, b: 1})).content[0].text);"
        'await tools.mcp__fx__big({n: 1}); text("never");'
    )
    app.choose("run")
    debugged.wait_for_hold("The recording has no answer to fx.echo")
    debugged.held.value.set_code('"typed"')
    app.click(debugged.held.go)
    debugged.wait_for_hold("The recording has no answer to fx.add")
    app.click(debugged.held.real)
    debugged.wait_for_hold("The recording has no answer to fx.big")
    app.click(debugged.held.end)
    app.settle()
    assert [row for row in app.rows() if row.startswith("text")] == ["text  typed", "text  sum is 2"]
    assert calls() == [{"a": 1, "b": 1}]


def test_a_click_in_the_gutter_sets_and_clears_a_breakpoint(debugged, app):
    view = debugged.write("text(1);\ntext(2);")
    app.settle()
    put_cursor(view, "text(2)")
    place = view.cursorRect().center()
    for expected in (["text(2);"], []):
        app.qtbot.mouseClick(view.childAt(4, place.y()), LEFT, pos=place)
        assert [one.label for one in app.window.debugging.breakpoint_store.breakpoints.items] == expected
