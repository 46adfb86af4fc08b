"""Getting a server in through the window, and what it then sends and asks."""

import json
import webbrowser

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices

from inspector.ui.panes.call_messages import CallMessages
from inspector.ui.tools.other_servers import OtherServersDialog
from inspector.ui.tools.server_form import ServerForm
from tests.tools.harness import TALKATIVE
from tests.tools.mcp.remote import Remote, browse
from tests.ui.test_tools import inner, lines, press, saved

pytestmark = pytest.mark.slow


def test_a_snippet_is_pasted_signed_in_to_and_joined_by_other_apps_servers(app, home, tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(webbrowser, "open", browse)
    (tmp_path / ".claude.json").write_text('{"mcpServers": {"mine": {"command": "uvx", "args": ["git"]}}}')
    (tmp_path / ".mcp.json").write_text('{"mcpServers": {"theirs": {"command": "sh", "args": ["-c", "make serve"]}}}')
    app.choose("set_up")
    dialog = app.dialog()
    with Remote(needs_oauth=True) as remote:
        press(app, dialog, "Add…")
        form = inner(app, ServerForm)
        form.snippet.setPlainText('{"mcpServers": {\n"web": {"url" "x"}}}')
        assert "line 2, column 15: put a colon" in form.error.text()
        servers = {"files": {"command": "npx", "args": ["-y", "files"]}, "web": {"url": remote.url}}
        form.snippet.setPlainText(json.dumps({"mcpServers": servers}, indent=2))
        assert (form.name.text(), form.command.text()) == ("files", "npx -y files")
        app.qtbot.keyClick(form.choice, Qt.Key.Key_Down)
        press(app, form, "Save")
        app.until(lambda: lines(dialog.list) == ["web"])
        press(app, dialog, "Start")
        app.until(lambda: "OAuth sign-in" in dialog.report.editor.toPlainText())
        press(app, dialog, "Sign in…")
        app.until(lambda: dialog.list.topLevelItem(0).text(2) == "2 tools")

        press(app, dialog, "Take from other apps…")
        others = inner(app, OtherServersDialog)
        assert lines(others.list) == ["Claude Code", "mine", "This project", "theirs"]
        assert others.list.topLevelItem(1).child(0).text(1) == "sh -c 'make serve'"
        press(app, others, "Copy")
        expected = {"web": {"url": remote.url}, "mine": {"command": "uvx", "args": ["git"]}}
        app.until(lambda: saved(home)["mcp_servers"] == expected)
        dialog.accept()


def test_a_servers_questions_are_answered_and_its_messages_shown(app, home, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    (home / "config.toml").write_text(TALKATIVE)
    script = """await tools.mcp__talk__work({steps: 2});
    for (const form of [{}, {url: "file:///a"}, {url: "https://example.com/pay"}])
      text((await tools.mcp__talk__ask(form)).content[0].text)"""
    app.run(script, wait=False)
    bar = app.window.elicitation
    app.until(bar.isVisible)
    assert app.window.approval.isHidden()
    fields = {name: field.input for name, field in bar.form.fields.items()}
    app.click(bar.send)
    assert bar.error.text() == "Name needs a value."
    fields["name"].setText("spring")
    fields["replicas"].setText("9")
    app.click(bar.send)
    assert bar.error.text() == "Replicas must be at most 5."
    fields["replicas"].setText("3")
    fields["region"].setCurrentText("Europe")
    app.qtbot.keyClick(fields["replicas"], Qt.Key.Key_Return)
    app.until(lambda: bar.address.text() == "file:///a" and bar.decline.isEnabled())
    assert not bar.send.isEnabled()
    app.click(bar.decline)
    app.until(lambda: "example.com" in bar.question.text() and bar.send.isEnabled())
    assert not opened
    app.click(bar.send)
    app.until(lambda: not app.workbench.state().approvals and bar.isHidden())
    assert opened == ["https://example.com/pay"]

    messages = app.window.findChild(CallMessages)
    app.select("call  talk.work")
    app.until(lambda: "2 of 2: copying" in messages.view.editor.toPlainText())
    app.select('text  {"action": "accept", "content"')
    content = {"name": "spring", "replicas": 3, "region": "eu", "checks": ["test"], "notify": False}
    assert json.loads(app.reader.text(app.selection.entry.body))["content"] == content
    app.until(messages.isHidden)
