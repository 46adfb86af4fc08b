"""Writing scripts, key by key."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from inspector.ui.editor.drafts import Draft, Drafts
from tests.support import configure_fixture_server

Key = Qt.Key


class Writer:
    def __init__(self, app):
        self.app = app
        app.choose("new_script")

    @property
    def editor(self):
        return self.app.window.scripts.editor

    @property
    def code(self):
        return self.editor.view.code()

    def type(self, text):
        for character in text:
            key = {"\n": Key.Key_Return, "\t": Key.Key_Tab, "\b": Key.Key_Backspace}.get(character, character)
            QTest.keyClick(self.app.window.focusWidget(), key)
            QApplication.processEvents()

    def press(self, *sequences):
        self.app.window.activateWindow()
        self.app.until(self.app.window.isActiveWindow)
        for keys in sequences:
            QTest.keySequence(self.app.window.focusWidget(), keys)

    def suggested(self):
        popup = self.editor.completer.popup
        self.app.until(lambda: popup.isVisible() and popup.suggestions and popup.note.isHidden())
        return [one.label for one in popup.suggestions]

    def problem(self):
        self.app.until(self.editor.problems.isVisible)
        return self.editor.problems.problems[0].cursor.selectedText(), self.editor.problems.label.text()

    def select(self, text):
        start = self.code.index(text)
        self.editor.view.setTextCursor(self.editor.view.span_of_indexes(start, start + len(text)))


@pytest.fixture
def writer(app):
    return Writer(app)


def test_write_by_completion_approve_and_see_the_call(app, writer, home):
    real_calls = configure_fixture_server(home)
    writer.type("const r = await tools")
    app.until(lambda: writer.editor.problems.settled)
    assert {server.state for server in app.workbench.state().servers} == {"stopped"}
    writer.type(".sleep_w")
    assert writer.suggested() == ["mcp__fx__sleep_write"]
    writer.type("\n5, ta")
    assert writer.suggested() == ["tag"]
    writer.type('\tmine" });\nsto\n"r", r.content[0].text);')
    assert (
        writer.code
        == 'const r = await tools.mcp__fx__sleep_write({ ms: 5, tag: "mine" });\nstore("r", r.content[0].text);'
    )

    writer.press("Ctrl+Return")
    app.until(app.window.approval.isVisible)
    assert real_calls() == []
    app.click(app.window.approval.once)
    app.settle()
    assert app.rows()[1] == 'call  fx.sleep_write  ms: 5, tag: "mine"'
    assert real_calls() == ["sleep_write"]

    writer.editor.setFocus()
    writer.type('\nload("')
    assert writer.suggested() == ["r"]
    writer.select("sleep_write")
    writer.press("Left", "Ctrl+I")
    assert "mcp__fx__sleep_write(args:" in QToolTip.text()


def test_the_catalog_inserts_a_call(app, home):
    configure_fixture_server(home)
    app.window.context.call_wanted.emit("mcp__fx__sleep_write")
    app.until(lambda: app.window.scripts.editor and app.window.scripts.editor.view.code())
    view = app.window.scripts.editor.view
    assert view.code() == "text(await tools.mcp__fx__sleep_write({ ms: 0 }));"
    assert (view.textCursor().selectedText(), view.users_selection) == ("0", "")


def test_typing_blind_gives_what_was_typed_and_indents_it(writer):
    writer.type('for (const n of [1]) {\nif (n) {\ntext(`${n}: "it\'s" \\``, "(");\n}\n}\nf(\b')
    assert writer.code == 'for (const n of [1]) {\n  if (n) {\n    text(`${n}: "it\'s" \\``, "(");\n  }\n}\nf'


def test_line_commands_format_and_undo(app, writer):
    original = "if(a){b('😀')}\nc()"
    writer.editor.view.setPlainText(original)
    writer.press("Ctrl+A", "Tab", "Ctrl+/")
    assert writer.code == "  // if(a){b('😀')}\n  // c()"
    writer.press("Ctrl+/", "Shift+Tab", "Ctrl+Shift+I")
    app.until(lambda: writer.code == "if (a) {\n  b('😀')\n}\nc()")
    writer.select("{")
    writer.press("Left", "Ctrl+M")
    assert writer.code[: writer.editor.view.index].endswith("\n}")
    app.until(lambda: {"{", "}"} <= {mark.cursor.selectedText() for mark in writer.editor.view.extraSelections()})
    writer.press("Ctrl+Z")
    assert writer.code == original
    writer.press("Esc", "Tab")
    assert not writer.editor.view.hasFocus()


def test_find_and_replace(app, writer):
    app.run("text('😀 one'); text('One'); text('gone')")
    finder = writer.editor.finder
    writer.editor.setFocus()
    writer.press("Ctrl+F")
    writer.type("one\n")
    assert (finder.count.text(), writer.editor.view.textCursor().selectedText()) == ("2 of 3", "One")
    writer.press("Ctrl+H")
    app.click(finder.regex)
    app.click(finder.word)
    finder.wanted.setText("(")
    assert finder.count.text() == "Bad pattern"
    finder.wanted.setText("(o)ne")
    finder.replacement.setText("$1-$&")
    app.click(finder.replace_all_button)
    assert writer.code == "text('😀 o-one'); text('O-One'); text('gone')"
    writer.press("Esc", "Ctrl+Z")
    assert (finder.isVisible(), writer.code) == (False, "text('😀 one'); text('One'); text('gone')")


def test_problems_come_and_go_as_you_type(app, writer):
    writer.type("console.log(1)")
    assert writer.problem() == (
        "console",
        "Warning, line 1: There is no console in this runtime. Use text(value) for output.",
    )
    writer.select("console.log")
    writer.type("text")
    app.until(writer.editor.problems.isHidden)


def test_a_selection_runs_alone_and_its_failure_is_marked(app, writer):
    writer.editor.view.setPlainText("text('😀');\ntext(1); text(2);\nload('x').missing;\ntext(3)")
    app.choose("enlarge_editor")
    assert not app.window.timeline.isVisible()
    writer.select("text(2);\nload('x').missing;")
    writer.press("Ctrl+Return")
    underlined, said = writer.problem()
    assert (underlined, said.startswith("The run failed at line 3: TypeError")) == (".missing", True)
    app.settle()
    assert [row for row in app.rows() if row.startswith("text")] == ["text  2"]
    assert app.window.timeline.isVisible()


def test_a_windows_file_is_saved_as_it_came_and_followed_on_disk(app, writer, tmp_path):
    file = tmp_path / "mine.js"
    file.write_bytes("\ufefftext('é\u00a0');\r\n".encode())
    app.drop(file)
    writer.press("Ctrl+End")
    writer.type("1;\n")
    app.choose("close_script")
    app.answer("Save")
    app.until(lambda: len(app.window.scripts.editors) == 1)
    assert file.read_bytes() == "\ufefftext('é\u00a0');\r\n1;\r\n".encode()

    app.drop(file)
    file.write_text("// theirs")
    app.until(lambda: writer.code == "// theirs")
    writer.editor.view.insertPlainText("// mine")
    mine = writer.code
    file.write_text("// theirs again")
    app.choose("save_script")
    app.answer("Cancel")
    assert (writer.code, file.read_text()) == (mine, "// theirs again")
    app.click(writer.editor.reload_button)
    assert (writer.code, writer.editor.unsaved) == ("// theirs again", False)


def test_drafts_are_kept_while_typing_and_each_window_has_its_own(app, writer, home):
    folder = home / "drafts"
    writer.type("// first")
    app.until(lambda: any("// first" in file.read_text() for file in folder.glob("*.json")))
    other_window = Drafts(folder)
    assert other_window.claim() == ([], [])
    other_window.keep(Draft("other.js", "// second"))
    other_window.release()
    (folder / "broken.json").write_text('{"name": 1}')
    app.quit()
    app.start()
    assert [editor.view.code() for editor in app.window.scripts.editors] == ["// first", "// second"]
    assert "broken.unreadable" in app.error()


def test_the_store_is_edited_between_runs(app, writer):
    app.run("store('n', 1); store('old', 0)")
    app.store()
    app.choose("edit_store")
    dialog = app.dialog()
    dialog.value.setPlainText("two")
    app.answer("Save")
    assert "double quotes" in dialog.error.text()
    dialog.value.setPlainText('"two"')
    app.qtbot.keyClick(dialog, Key.Key_Return)
    app.until(lambda: app.store()["n"][0] == '"two"')
    keys = app.window.panes.store.pane.keys
    keys.setCurrentItem(keys.topLevelItem(1))
    app.until(lambda: app.selection.key.name == "old")
    app.choose("remove_from_store")
    app.until(lambda: "removed" in app.store()["old"][0])
    app.run("text([load('n'), load('old')])")
    assert app.rows()[-1] == 'text  ["two",null]'


def test_a_mock_is_added_marked_edited_and_removed(app, writer):
    pane = app.window.authoring.mocking.pane
    app.choose("add_mock")
    dialog = app.dialog()
    dialog.tool.setCurrentText("made_up")
    dialog.kind.setCurrentText("a string")
    dialog.answer.setPlainText("pretend")
    app.answer("Save")
    app.until(lambda: writer.editor.mocked.text() == "1 tool mocked")
    app.run("text(await tools.made_up({}))")
    assert app.rows()[-1] == "text  pretend"
    app.select("call")
    app.until(lambda: "mocked" in [badge.label for badge in app.window.context.badges.of(app.selection.entry.id)])

    app.choose("edit_mock")
    app.dialog().kind.setCurrentText("a rejection with this message")
    app.answer("Save")
    app.until(lambda: pane.rows.topLevelItem(0).text(2) == "rejects: pretend")
    app.choose("run")
    assert writer.problem() == ("made_up", "The run failed at line 1: pretend")
    app.choose("remove_mock")
    app.until(lambda: "has no tool made_up" in writer.problem()[1])


@pytest.mark.slow
def test_a_cell_opens_on_its_mocks_and_stays_on_them(app, home):
    real_calls = configure_fixture_server(home)
    app.run("store('word', 'then')")
    app.run("text((await tools.mcp__fx__echo({value: load('word')})).content[0].text); store('word', 'now')")
    said, origin = app.rows()[-2], app.selection.session
    app.choose("mock_cell")
    app.until(lambda: app.window.scripts.editor.mocked.text() == "mocks only")
    app.quit()
    app.start()
    app.select_session(origin.title)
    app.choose("run")
    app.until(lambda: app.selection.session.parent == origin.id and app.selection.session.cell_count)
    app.settle()
    assert app.rows()[-2] == said
    assert "then" in said
    assert real_calls() == ["echo"]


def test_enter_takes_a_key_from_the_list_after_load(app, writer):
    app.run("store('word', 1)")
    writer.editor.view.setPlainText("")
    writer.editor.setFocus()
    writer.type("load(")
    assert writer.suggested() == ["word"]
    writer.type("\n")
    assert writer.code == 'load("word")'


def test_an_example_opens_from_the_menu_with_its_mocks(app):
    app.window.authoring.examples.actions()[0].trigger()
    app.choose("run")
    assert app.row("text  4 pages from 3 searches")


def test_colours_follow_edits_in_a_long_script(app, writer):
    view = writer.editor.view

    def coloured(line):
        block = view.document().findBlockByNumber(line)
        return [block.text()[one.start : one.start + one.length] for one in block.layout().formats()]

    view.setPlainText("let a = 'one';\n" * 1500 + "b = 2")
    app.until(lambda: coloured(1500) == ["2"])
    view.span(0, 0).insertText("`\n\n")
    app.until(lambda: coloured(1502) == ["b = 2"])
    writer.press("Ctrl+Z")
    app.until(lambda: coloured(1500) == ["2"])
    assert coloured(0) == coloured(1499) == ["let", "'one'"]
