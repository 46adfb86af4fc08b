import json

import pytest
from PySide6.QtWidgets import QApplication

from inspector.ui.values.text_view import PAGE
from tests.bundles import Bundle, story
from tests.ui.driver import fixture_config


@pytest.fixture
def calls(home, tmp_path):
    """Configures the fixture server. Returns what it has been called with."""
    log = tmp_path / "calls.jsonl"
    log.touch()
    (home / "config.toml").write_text(fixture_config("--log", log))
    return lambda: [json.loads(line)["arguments"] for line in log.read_text().splitlines()]


@pytest.mark.parametrize(
    ("source", "marked"),
    [
        ('// @exec: {}\nconst s = "😀한"; s.nothing.deeper;', "deeper"),
        ('text("😀"); const x = ;', ";"),
        ("if (1) {", "{"),
    ],
)
def test_an_error_is_marked_at_its_column(app, source, marked):
    app.run(source)
    app.choose("show_script")
    app.settle()
    assert app.marks() == [marked]


def test_the_selected_call_is_marked_in_a_recording_with_crlf(app, tmp_path):
    bundle = Bundle(tmp_path / "trace")
    cell = bundle.exec('const a = "😀";\r\nawait tools.one({a}); await tools.two({});')
    cell.call("one", {"a": "😀"}).resolve(1)
    cell.call("two", {}).resolve(2)
    cell.complete()
    app.drop(bundle.write())
    app.select("call  two")
    assert app.marks() == ["tools.two({})"]


def test_a_result_is_copied_and_saved_exactly(app, calls, tmp_path):
    app.run("await tools.mcp__fx__add({a: 9007199254740992, b: 1})")
    app.select("call")
    result = app.window.details.second
    app.click(result.copy_button)
    assert '"structuredContent":{"sum":9007199254740993}' in QApplication.clipboard().text()
    app.click(result.save_button)
    app.pick_file(tmp_path / "result.json")
    app.until((tmp_path / "result.json").exists)
    assert (tmp_path / "result.json").read_text() == QApplication.clipboard().text()


def test_each_value_gets_the_view_that_suits_it(app, calls):
    app.run(
        'await tools.mcp__fx__image({}); store("list", Array.from({length: 25000}, (_, i) => i)); text("x".repeat(1e6))'
    )
    first, second = app.window.details.first, app.window.details.second
    app.select("call")
    assert (second.mode, second.content.pictures[0].image.pixelColor(0, 0).name()) == ("Image", "#ff0000")

    app.select("store")
    assert [first.tree.topLevelItem(row).text(0) for row in range(3)] == ["0 … 9999", "10000 … 19999", "20000 … 24999"]
    group = first.tree.topLevelItem(2)
    assert group.childCount() == 0
    group.setExpanded(True)
    group.child(49).setExpanded(True)
    assert group.child(49).child(99).text(1) == "24999"

    app.select("text")
    assert first.text.editor.toPlainText().count("x") == PAGE
    app.click(first.copy_button)
    assert len(QApplication.clipboard().text()) == 1_000_000


def test_model_received_shows_the_cut_part_apart(app):
    app.run('// @exec: {"max_output_tokens": 2}\ntext("headTHE MIDDLEtail")')
    app.choose("show_received")
    app.settle()
    shown = app.window.panes.received.pane.text.toPlainText()
    assert shown.startswith("Script completed\nWall time ")
    assert shown.endswith("Total output lines: 1\n\nhead…3 tokens truncated…tail")
    assert app.window.panes.received.pane.cut.content.text == "THE MIDDLE"


def test_the_store_follows_the_selected_event_and_lists_its_history(app):
    app.run('store("n", 1); text("between"); store("n", 2)')
    app.run('text(load("n")); store("later", true)')
    assert app.store() == {"n": ("2", "cell 1"), "later": ("true", "cell 2")}
    app.select("text  between")
    assert app.store() == {"n": ("1", "cell 1, not committed yet"), "later": ("not in the store at this point", "")}
    key = app.window.panes.store.pane.keys.topLevelItem(0)
    key.setExpanded(True)
    history = [(key.child(row).text(0), key.child(row).text(3)) for row in range(key.childCount())]
    assert history == [("written", "cell 1"), ("written", "cell 1"), ("read", "cell 2")]


def test_replaying_a_cell_calls_no_tool_and_a_rerun_asks_first(app, calls):
    app.run('store("word", "then")')
    app.run('await tools.mcp__fx__echo({value: load("word")}); if (false) tools.mcp__fx__sleep_write({})')
    app.run('store("word", "now")')
    app.select("call")
    app.choose("replay_cell")
    app.until(lambda: app.selection.session.origin == "replay")
    assert app.window.session.header.facts.text().startswith("1 cell: 1 same")

    app.select_session("script-1.js")
    app.select("call")
    app.choose("rerun_live")
    question = app.dialog().text()
    assert "Only reads, says its server:\nmcp__fx__echo (1 recorded call)" in question
    assert "May change things; asks first:\nmcp__fx__sleep_write\n" in question
    assert app.selection.session.cwd in question
    assert calls() == [{"value": "then"}]
    app.answer("Run live")
    app.until(lambda: app.selection.session.title.startswith("Live re-run of cell 2"))
    app.settle()
    assert calls() == [{"value": "then"}] * 2


def test_looking_at_a_recording_starts_no_server(app, calls, tmp_path):
    app.drop(story(tmp_path / "trace").write())
    assert app.store()["issue"] == ("7", "cell 2, rebuilt")
    assert {server.state for server in app.workbench.state().servers} <= {"stopped"}
    assert len(app.reader.sessions()) == 1


def test_approvals_for_the_session_and_declined(app, calls):
    app.run("for (const ms of [1, 2, 3]) text((await tools.mcp__fx__sleep_write({ms})).isError)", wait=False)
    bar = app.window.approval
    app.click(bar.decline)
    app.until(lambda: bar.pending and bar.pending.arguments == '{"ms":2}' and bar.always.isEnabled())
    app.click(bar.always)
    app.settle()
    assert calls() == [{"ms": 2}, {"ms": 3}]
    made = app.reader.entries(app.selection.session.id, ["call"])
    app.until(lambda: app.window.context.badges.of(made[-1].id))
    assert [badge[1:] for call in made for badge in app.window.context.badges.of(call.id)] == [
        ("declined", "Declined by the user"),
        ("approved", "Allowed for this session by the user"),
        ("approved", "Allowed earlier for this session"),
    ]
    assert not bar.isVisible()


def test_a_failed_server_shows_its_cause_and_stderr_and_the_others_go_on(app, home):
    broken = '[mcp_servers.broken]\ncommand = "sh"\nargs = ["-c", "echo no licence >&2; exit 3"]\n'
    (home / "config.toml").write_text(broken + fixture_config())
    app.run("tools.mcp__broken__add; text((await tools.mcp__fx__add({a: 1, b: 2})).structuredContent.sum)")
    assert app.rows()[-1] == "text  3"
    app.select("problem")
    assert "status 3" in app.window.details.first.content.text
    assert "no licence" in app.window.details.first.content.text
    app.until(lambda: app.window.tools.tree.topLevelItem(0).text(0) == "broken · failed")


def test_a_wrong_configuration_is_not_saved(app, home):
    app.choose("configure")
    dialog = app.dialog()
    dialog.editor.setPlainText("[mcp_servers.x]\ncommand = 5")
    app.answer("Save")
    assert "mcp_servers.x.command" in dialog.error.text()
    assert not (home / "config.toml").exists()
    app.answer("Cancel")
