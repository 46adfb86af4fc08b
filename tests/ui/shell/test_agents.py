"""A live agent in the window."""

import asyncio
import re

from PySide6.QtWidgets import QApplication, QFileDialog

from inspector.serve.mcp import session as mcp_session
from inspector.serve.mcp.session import McpSession
from tests.ui.debugger.test_debugger import Debugged
from tests.ui.driver import fixture_config


def seconds_left(bar):
    return int(re.match(r"It moves on in (\d+) s", bar.detail.text())[1])


def test_the_window_turns_to_a_paused_agent_and_says_that_it_waits(app):
    bar = app.window.agents.bar
    answer = asyncio.ensure_future(McpSession(app.workbench, None).exec('debugger; text("on")', "<b>Client</b>"))
    app.until(bar.isVisible)
    app.until(lambda: app.selection.session)
    assert app.selection.session.title == "<b>Client</b> over MCP"
    assert bar.headline.text() == "The agent is waiting for you."
    first = seconds_left(bar)
    assert 0 < first <= 50
    app.until(lambda: seconds_left(bar) < first)
    app.choose("continue")
    app.until(answer.done)
    assert [item.value for item in answer.result().output] == ["on"]
    app.until(bar.isHidden)


def test_it_says_when_the_agent_could_wait_no_longer_and_leads_to_the_session(app, monkeypatch):
    monkeypatch.setattr(mcp_session, "_TIMEOUT_SECONDS", 0)
    app.run("text(1)")
    bar = app.window.agents.bar
    source = '// @exec: {"yield_time_ms": 0}\ndebugger;'
    answer = asyncio.ensure_future(McpSession(app.workbench, None).exec(source, "Client"))
    app.until(lambda: answer.done() and bar.isVisible() and "still running" in bar.headline.text())
    app.window.context.show(app.reader.sessions()[-1].id)
    app.until(bar.show_session.isVisible)
    assert "Client over MCP" in bar.detail.text()
    app.click(bar.show_session)
    app.until(lambda: app.selection.session.title == "Client over MCP")


def test_an_agent_that_waits_for_another_cell_is_not_waiting_for_you(app):
    bar = app.window.agents.bar
    agent = McpSession(app.workbench, None)
    first = asyncio.ensure_future(agent.exec("yield_control(); debugger;", "Client"))
    app.until(lambda: first.done() and bar.isVisible())
    second = asyncio.ensure_future(agent.exec("await new Promise(() => setTimeout(() => {}, 1e6))", "Client"))
    app.until(lambda: app.window.context.state.waits)
    assert bar.headline.text().startswith("The agent has moved on")
    again = asyncio.ensure_future(agent.wait({"cell_id": first.result().cell_id}, "Client"))
    app.until(lambda: bar.headline.text() == "The agent is waiting for you.")
    app.choose("continue")
    app.until(again.done)
    second.cancel()


def test_an_approval_counts_down_to_the_cells_yield(app, home):
    (home / "config.toml").write_text(fixture_config())
    bar = app.window.agents.bar
    source = '// @exec: {"yield_time_ms": 600000}\nawait tools.mcp__fx__sleep_write({ms: 0, tag: ""});'
    answer = asyncio.ensure_future(McpSession(app.workbench, None).exec(source, "Client"))
    app.until(bar.isVisible)
    assert re.match("It moves on in (9|10) min", bar.detail.text())
    app.click(app.window.approval.once)
    app.until(answer.done)


def test_a_hold_says_when_its_script_started_before_the_window(app, home):
    (home / "config.toml").write_text(fixture_config())
    debugged = Debugged(app)
    app.workbench.windows_gone()
    source = "for (;;) await tools.mcp__fx__echo({});"
    answer = asyncio.ensure_future(McpSession(app.workbench, None).exec(source, "Client"))
    app.row("call")
    debugged.add_breakpoint("Before a call", "")
    debugged.wait_for_hold("Held before calling fx.echo")
    assert debugged.held.obstacle.text().endswith("because it started while no window was attached.")
    assert not debugged.held.step.isVisible()
    assert not app.window.commands["step_over"].isEnabled()
    answer.cancel()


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
