"""What users of version 0.1.0 rely on. The files in `released/` were written by that version."""

import shutil
from pathlib import Path

import pytest

from inspector.config.settings import load_settings
from tests.bundles import story

RELEASED = Path(__file__).with_name("released")


def test_its_actions_keep_their_keys_and_its_saved_layout_opens(app, home, tmp_path):
    released = dict(line.partition(" ")[::2] for line in (RELEASED / "actions.txt").read_text().splitlines())
    in_menus = [action for actions in app.window.commands.by_menu().values() for action in actions]
    keys = {name: action.shortcut().toString() for name, action in app.window.commands.items() if action in in_menus}
    assert {name: keys.get(name) for name in released} == released

    app.drop(story(tmp_path / "trace").write())
    session = app.selection.session.id
    app.quit()
    (home / "window.ini").write_text(
        (RELEASED / "window.ini").read_text().replace("session=\n", f"session={session}\n")
    )
    app.start()
    window = app.window
    app.until(lambda: window.tabs.current.title == "Store")
    assert (app.selection.session.id, window.context.theme.choice) == (session, "dark")
    window.resize(1200, 760)
    app.selection.select(next(iter(app.selection.cell_numbers)))
    app.settle()
    assert window.session.height() / window.below.height() == pytest.approx(300 / 369, abs=0.05)
    assert window.centralWidget().sizes()[0] == pytest.approx(320, abs=5)


def test_its_drafts_breakpoints_and_watches_come_back(app, home):
    app.quit()
    shutil.copytree(RELEASED / "home", home, dirs_exist_ok=True)
    app.start()
    saved = app.window.debugging.breakpoint_store
    app.until(lambda: saved.watches == ('load("n")',))
    script, typed = (editor.draft for editor in app.window.scripts.editors)
    assert (script.name, script.code, script.unsaved) == ("unsaved.js", 'store("n", 1);\ntext(load("n"));', True)
    assert (typed.code, typed.dialect) == ("const n: number = 1;", "anthropic")
    (on_statement,) = saved.breakpoints.in_script(script.code)
    assert (on_statement.site.line, on_statement.condition) == (2, "1 < 2")
    assert [(one.trigger, one.target, one.enabled) for one in saved.breakpoints.items[1:]] == [
        ("store", "n", False),
        ("call", "tool:exec_command", True),
        ("result", "status:failed", True),
    ]
    assert saved.breakpoints.on_error


def test_its_configuration_means_the_same():
    settings = load_settings(RELEASED / "home" / "config.toml")
    (server,) = settings.servers
    assert (server.name, server.command, server.args) == ("tracker", "tracker-server", ("--stdio",))
    assert (server.env, server.env_vars) == ((("MODE", "test"),), ("TRACKER_TOKEN",))
    assert (server.disabled_tools, server.tool_timeout_sec) == (("delete",), 20)
    assert (settings.sandbox.mode, settings.sandbox.network) == ("workspace-write", True)
    assert (settings.ask_approval, settings.guard.unseen_flow) == (False, "deny")
