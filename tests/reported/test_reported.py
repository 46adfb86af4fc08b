"""Each folder here gives the result that its README expects. A test is named after its folder.

Those that show or review a session are slow, since each starts V8 for the rebuild.
"""

import shutil
import sys
from pathlib import Path

import pytest

from inspector.api import Inspector
from inspector.cli.printing import print_timeline

HERE = Path(__file__).parent
TITLES = {
    "title-image": "Why is this button grey",
    "title-renamed": "Invoice rounding",
    "title-subagent": "price_check (Wren)",
    "title-wrapped-request": "Round the totals",
}


class Imported:
    """One folder's Codex home, after `inspector import`."""

    def __init__(self, inspector, capsys):
        self.inspector = inspector
        self.warnings = inspector.import_()["warnings"]
        self._capsys = capsys

    @property
    def session(self):
        return self.inspector.show("last")

    @property
    def findings(self):
        return self.inspector.findings("last")

    @property
    def rows(self):
        """The lines of `inspector show` that are not indented, from the first turn or goal on."""
        print_timeline(self.inspector.reader, "last")
        body = self._capsys.readouterr().out.partition("\n\n")[2]
        return [line for line in body.splitlines() if line and not line.startswith(" ")]


@pytest.fixture
def folder(request):
    return HERE / request.node.name.removeprefix("test_").replace("_", "-")


@pytest.fixture
def imported(folder, monkeypatch, capsys):
    monkeypatch.setenv("CODEX_HOME", str(folder / "codex-home"))
    with Inspector() as inspector:
        yield Imported(inspector, capsys)


def only_call(session):
    [cell] = session["cells"]
    [call] = cell["calls"]
    assert session["unattributed_calls"] == []
    assert session["unknown_records"] == {}
    return call


def row_after(rows, start):
    place = next(place for place, row in enumerate(rows) if row.startswith(start))
    return rows[place + 1]


def test_every_folder_has_a_test():
    folders = {readme.parent.name for readme in HERE.glob("*/README")}
    tested = {name.removeprefix("test_").replace("_", "-") for name in globals()}
    assert folders - tested == set(TITLES)


@pytest.mark.parametrize("folder", [HERE / name for name in TITLES], ids=list(TITLES))
def test_titles(folder, imported):
    assert [session["title"] for session in imported.inspector.sessions()] == [TITLES[folder.name]]


def test_compaction_unmarked(imported):
    rows = imported.rows
    assert row_after(rows, "Cell 1") == "compaction: The context was compacted"
    assert row_after(rows, "compaction").startswith("Cell 2")


@pytest.mark.slow
def test_dynamic_tool_record(imported):
    call = only_call(imported.session)
    assert (call["evidence"], call["outcome"], call["error"]) == ("recorded", "rejected", "there is no such ticket")
    assert [finding["kind"] for finding in imported.findings] == ["hidden-failure"]


def test_goal_session(imported):
    assert imported.warnings == []
    assert imported.inspector.sessions()[0]["title"] == "Tidy the price list"
    assert imported.rows[0] == "goal: Tidy the price list"


@pytest.mark.slow
def test_host_failure_advice(imported):
    [advice] = [finding["advice"] for finding in imported.findings if finding["kind"] == "cell-failed"]
    assert "host" in advice
    assert "first line" not in advice


@pytest.mark.slow
def test_image_generation_record(imported):
    call = only_call(imported.session)
    assert (call["evidence"], call["outcome"]) == ("recorded", "resolved")
    assert call["result"]["saved_path"] == "/home/dev/kite.png"


@pytest.mark.slow
def test_imported_syntax_position(imported):
    [finding] = imported.findings
    assert "It does not parse at line 1, column 53" in finding["message"]


def test_interrupt_unmarked(imported):
    assert row_after(imported.rows, "Cell 1") == "interrupt: The user interrupted the turn"


@pytest.mark.slow
def test_late_mcp_reply(folder, tmp_path, monkeypatch):
    shutil.copy(folder / "server.py", tmp_path)
    config = tmp_path / "config.toml"
    config.write_text((folder / "config.toml").read_text().replace('"python3"', repr(sys.executable)))
    monkeypatch.chdir(tmp_path)
    with Inspector(config=config) as inspector:
        session = inspector.run((folder / "script.js").read_text(), approve_all=True)
    assert "timed out after 1 s" in only_call(session)["result"]["content"][0]["text"]
    [problem] = session["problems"]
    assert problem.startswith("mcp__shop__order answered after its call had timed out")
    assert "order 17 was placed" in problem
    [message] = only_call(session)["messages"]
    assert message["kind"] == "late-answer"
    assert "order 17 was placed" in message["text"]


@pytest.mark.slow
def test_long_command_failure(imported):
    [finding] = imported.findings
    assert finding["kind"] == "hidden-failure"
    assert "`make check` exited with 3" in finding["message"]
    [command] = imported.inspector.commands("last")
    assert (command["outcome"], command["exit_code"], len(command["cells"])) == ("failed", 3, 2)


@pytest.mark.slow
def test_nul_padding(imported):
    assert [cell["output"] for cell in imported.session["cells"]] == [[{"text": text}] for text in "123"]


def check_second_turn_is_reverted(imported):
    session = imported.session
    assert [turn["ending"] for turn in session["turns"]] == ["completed", "reverted", "completed"]
    assert session["turns"][1]["cells"] == [session["cells"][1]["id"]]
    assert session["unknown_records"] == {}
    assert any(row.startswith("Turn 2: reverted") for row in imported.rows)


@pytest.mark.slow
def test_reverted_turn(imported):
    check_second_turn_is_reverted(imported)


@pytest.mark.slow
def test_rolled_back_turn(imported):
    check_second_turn_is_reverted(imported)
    assert "revert: The user rolled back 1 turn" in imported.rows


@pytest.mark.slow
def test_search_results_dropped(imported):
    search, command = imported.session["cells"][0]["calls"]
    assert search["result"][0]["url"] == "https://help.example/page"
    assert "result" in search["partial"]
    assert [(finding["kind"], finding["call"]) for finding in imported.findings] == [("unseen-flow", command["id"])]


@pytest.mark.slow
def test_shell_command_tool(imported):
    call = only_call(imported.session)
    assert (call["tool"], call["evidence"]) == ("shell_command", "recorded")
    assert [command["cmd"] for command in imported.inspector.commands()] == ["Get-ChildItem src"]


@pytest.mark.slow
def test_subagent_copied_history(imported):
    session = imported.session
    assert (session["title"], session["cell_count"], session["tokens"]["input_tokens"]) == ("Measure the sofa", 1, 500)


@pytest.mark.slow
def test_turn_error(imported):
    session = imported.session
    assert session["problems"] == ["The weekly allowance is used up."]
    assert [(turn["ending"], turn["error"]) for turn in session["turns"]] == [("failed", session["problems"][0])]


@pytest.mark.slow
def test_usage_record_order(imported):
    tokens = imported.session["tokens"]
    assert (tokens["responses"], tokens["input_tokens"]) == (3, 6000)


@pytest.mark.slow
def test_user_shell_blamed_on_cell(imported):
    session = imported.session
    assert only_call(session)["arguments"]["cmd"] == "sleep 2; echo one"
    assert [call["arguments"] for call in session["direct_calls"]] == [{"cmd": "echo mine; exit 4"}]
    assert imported.findings == []
