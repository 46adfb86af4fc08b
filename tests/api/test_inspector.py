"""The Python interface gives what the commands print."""

import json
import subprocess
import sys

import pytest

from inspector.api import Inspector, InspectorError
from tests.support import configure_fixture_server


def printed(*arguments):
    done = subprocess.run([sys.executable, "-m", "inspector", *arguments, "--json"], capture_output=True, check=True)
    return json.loads(done.stdout)


def test_a_session_goes_through_every_method(tmp_path):
    with Inspector() as inspector:
        session = inspector.run("store('n', 41)", "text(load('n') + 1)", "missing()")
        assert [cell["status"] for cell in session["cells"]] == ["completed", "completed", "failed"]
        assert session["cells"][1]["output"] == [{"text": "42"}]
        assert inspector.show("last") == session == printed("show", "last")
        assert [finding["cell"] for finding in inspector.findings("last")] == [session["cells"][2]["id"]]
        assert inspector.flows("last") == []
        assert inspector.search("MISSING")[0]["session"] == session["id"]

        path = tmp_path / "run.inspector"
        assert inspector.export("last", path)["bytes"] == path.stat().st_size
        assert inspector.prune(1, dry_run=True) == {"session_count": 0, "dry_run": True}
        assert inspector.delete("last") == {"deleted": session["id"]}
        assert inspector.sessions() == []

        [imported] = inspector.import_(path)["sessions"]
        assert [cell["replay"] for cell in inspector.replay(imported)["cells"]] == ["same"] * 3


async def test_it_works_inside_a_running_loop_with_a_home_and_configuration_of_its_own(tmp_path, home):
    real_calls = configure_fixture_server(tmp_path)
    warnings = []
    with Inspector(tmp_path / "other", tmp_path / "config.toml", warnings.append) as inspector:
        session = inspector.run("await tools.exec_command({cmd: 'true'})")
    assert session["cells"][0]["calls"][0]["approval"] == "declined"
    assert "exec_command was refused." in warnings[0]
    assert real_calls() == []
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda inspector: inspector.show("nothing"), "nothing"),
        (lambda inspector: inspector.search(""), "empty"),
        (lambda inspector: inspector.run("1", dialect="lisp"), "lisp is not a dialect"),
        (lambda inspector: inspector.export("last", "x", format="pdf"), "pdf is not a format"),
        (lambda inspector: inspector.prune(0), "at least 1"),
    ],
)
def test_bad_input_names_its_cause(use, cause):
    with Inspector() as inspector, pytest.raises(InspectorError, match=cause):
        use(inspector)


@pytest.mark.parametrize("steps", [False, True])
def test_a_cell_is_named_after_its_file(steps, home, tmp_path):
    script = tmp_path / "tally.js"
    script.write_text("text(1)")
    with Inspector(home) as inspector:
        session = inspector.find(inspector.run(script, steps=steps)["id"])
        assert [cell.entry.file for cell in inspector.recording(session).cells] == ["tally.js"]
