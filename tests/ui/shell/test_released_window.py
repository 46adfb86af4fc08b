"""What users of version 0.1.0 rely on. The files in `released/` were written by that version."""

from pathlib import Path

import pytest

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
