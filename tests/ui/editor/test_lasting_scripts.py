"""The window's part in making a script last: its parameters, a mocks file, a test and a tool."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from inspector.api import Inspector
from tests.support import configure_fixture_server
from tests.ui.shell.test_reach import nameless

GREET = """/**
 * Greets.
 * @param {string} who
 * @param {number} [times=2]
 * @param {boolean} [loud]
 */
text([await tools.greeting({}), load("who"), load("times"), load("loud")]);
"""


@pytest.mark.slow
def test_parameters_mocks_a_test_and_a_tool(app, tmp_path):
    mocks = [{"tool": "greeting", "result": "hello"}]
    (tmp_path / "in.json").write_text(json.dumps(mocks))
    app.choose("open_mocks")
    app.pick_file(tmp_path / "in.json")
    app.choose("save_mocks")
    app.pick_file(tmp_path / "out.json")
    app.until((tmp_path / "out.json").exists)
    assert json.loads((tmp_path / "out.json").read_text()) == mocks

    app.run(GREET, wait=False)
    form = app.dialog()
    assert nameless(form) == []
    app.answer("Run")
    assert form.error.text() == "who needs a value."
    form.fields["who"].input.setText("42")
    form.fields["times"].input.setText("many")
    app.answer("Run")
    assert form.error.text() == "times must be of type number, not string."
    form.fields["times"].input.clear()
    app.answer("Run")
    app.select("cell")
    with Inspector() as inspector:
        assert inspector.texts("last") == ['["hello","42",2,null]']
    app.choose("run")
    assert app.dialog().fields["who"].input.text() == "42"
    app.answer("Cancel")

    for action, place, command in [
        ("save_test", tmp_path / "test", f"--against {tmp_path}/test/recording.inspector"),
        ("save_tool", tmp_path / "tools/greet.js", f"inspector mcp --scripts {tmp_path}/tools"),
    ]:
        app.choose(action)
        app.dialog().place.setText(str(place))
        assert nameless(app.dialog()) == []
        app.answer("Save")
        assert command in app.dialog().commands[0].text.text()
        app.answer("Close")
    assert [path.read_text() for path in tmp_path.glob("*/*.js")] == [GREET, GREET]


@pytest.mark.slow
def test_a_run_with_no_terminal_asks_the_window_but_not_for_ever(app, home):
    real_calls = configure_fixture_server(home)
    source = "for (const ms of [1, 2, 3]) text((await tools.mcp__fx__sleep_write({ms})).isError ?? false)"

    def run():
        with Inspector() as inspector:
            return inspector.run(source, window_seconds=3)

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run)
        app.click(app.window.approval.once)
        app.until(running.done)
    reasons = [call["decisions"][0]["reason"] for call in running.result()["cells"][0]["calls"]]
    unanswered = "Declined, because nobody answered in the inspector's window"
    assert (reasons, real_calls()) == (["Allowed once by the user", unanswered, unanswered], ["sleep_write"])
