"""A live agent in the window."""

import asyncio

from PySide6.QtWidgets import QApplication, QFileDialog

from inspector.workbench import mcp_session
from inspector.workbench.mcp_session import McpSession


def test_the_window_turns_to_a_paused_agent_and_says_that_it_waits(app):
    bar = app.window.agents.bar
    answer = asyncio.ensure_future(McpSession(app.workbench, None).exec('debugger; text("on")', "<b>Client</b>"))
    app.until(bar.isVisible)
    app.until(lambda: app.selection.session)
    assert app.selection.session.title == "<b>Client</b> over MCP"
    assert bar.headline.text() == "The agent is waiting for you."
    app.choose("continue")
    app.until(answer.done)
    assert [item.value for item in answer.result().output] == ["on"]
    app.until(bar.isHidden)


def test_it_says_when_the_agent_could_wait_no_longer_and_leads_to_the_session(app, monkeypatch):
    monkeypatch.setattr(mcp_session, "_PATIENCE_SECONDS", 0)
    app.run("text(1)")
    bar = app.window.agents.bar
    source = '// @exec: {"yield_time_ms": 0}\ndebugger;'
    answer = asyncio.ensure_future(McpSession(app.workbench, None).exec(source, "Client"))
    app.until(lambda: answer.done() and bar.isVisible() and "still running" in bar.headline.text())
    app.window.desk.show(app.reader.sessions()[-1].id)
    app.until(bar.show_session.isVisible)
    assert "Client over MCP" in bar.detail.text()
    app.click(bar.show_session)
    app.until(lambda: app.selection.session.title == "Client over MCP")


def test_the_command_is_there_to_copy_and_a_missing_codex_is_explained(app, home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    app.click(app.window.welcome.cards["inspect_codex"])
    dialog = app.dialog()
    app.until(lambda: "npm install -g @openai/codex" in dialog.found.text())
    app.click(dialog.codex.copy)
    copied = QApplication.clipboard().text()
    assert (f"INSPECTOR_HOME={home} " in copied, copied.endswith("inspector codex")) == (True, True)
    app.answer("Close")


def test_it_starts_the_command_in_a_terminal(app, tmp_path, monkeypatch):
    programs = {"codex": "exit 1", "x-terminal-emulator": 'echo "$PWD $*" > started'}
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o700)
    (project := tmp_path / "project").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path))
    app.choose("inspect_codex")
    dialog = app.dialog()
    app.click(dialog.start)
    app.until(lambda: dialog.findChild(QFileDialog))
    chooser = dialog.findChild(QFileDialog)
    app.until(chooser.isVisible)
    chooser.setDirectory(str(project))
    chooser.accept()
    started = project / "started"
    app.until(lambda: started.exists() and started.read_text().endswith("inspector codex\n"))
    assert started.read_text().startswith(f"{project} -e sh -c ")
