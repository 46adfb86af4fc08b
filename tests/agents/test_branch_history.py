"""What a branch injects, and what it refuses before it starts Codex."""

import json

import pytest

from inspector.api import Inspector
from inspector.config.locations import codex_home
from inspector.errors import InspectorError
from inspector.importers.codex.turn_history import find_history
from inspector.serve.branch.history import EditedHistory
from inspector.timeline.answers import Budget, compose, header_for
from inspector.timeline.values import Item, Status
from tests.rollouts import THREAD, Rollout


@pytest.fixture
def rollout():
    folder = codex_home() / "sessions"
    folder.mkdir()
    rollout = Rollout(folder, paginated=True)
    rollout.user("Count the files")
    return rollout


def answered(status, text):
    answer = compose(status, header_for(status, "1", 0), [Item("text", text)], None, Budget())
    return answer.event("cell", text, "exec", Budget(), 1)


def injected(rollout, cell, answers, notifications=(), compressed=False):
    rollout.write(compressed)
    history = EditedHistory(find_history(codex_home(), THREAD, cell.call_id, None))
    return history.items("edited()", history.fit(answers), list(notifications))


def outputs(items):
    return [[part["text"].split("\n")[0] for part in item["output"]] for item in items if "output" in item]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_cell_that_ran_on_beside_another_ends_in_its_first_answer(rollout, compressed):
    cell = rollout.exec("slow()")
    cell.running("a")
    rollout.shell("ls")
    cell.complete("b")
    answers = [answered(Status.RUNNING, "x"), answered(Status.COMPLETED, "y")]
    items = injected(rollout, cell, answers, compressed=compressed)
    assert [item["input"] for item in items if "input" in item] == ["edited()"]
    assert outputs(items) == [["Script completed", "x", "y"]]


def test_waits_that_the_edit_makes_needless_are_left_out(rollout):
    cell = rollout.exec("slow()")
    cell.running("a")
    cell.notify("stale")
    cell.complete("b")
    items = injected(rollout, cell, [answered(Status.FAILED, "x")])
    assert outputs(items) == [["Script failed", "x"]]
    assert "wait" not in json.dumps(items)


def test_a_cell_that_codex_never_answered_gets_its_answer_and_notifications(rollout):
    *items, notification = injected(rollout, rollout.exec("slow()"), [answered(Status.COMPLETED, "x")], ["new"])
    assert outputs(items) == [["Script completed", "x"]]
    assert (notification["name"], notification["output"]) == ("exec", "new")


def test_what_cannot_be_branched_is_refused_with_the_cause(rollout, tmp_path):
    rollout.shell("ls")
    path = rollout.write()
    program = tmp_path / "codex"
    program.write_text("#!/bin/sh\necho --code-mode-host\n")
    program.chmod(0o755)
    with Inspector() as inspector:
        inspector.import_(path)

        def refusal(cell=1, **options):
            with pytest.raises(InspectorError) as raised:
                inspector.branch(THREAD, cell, codex=str(program), **options)
            return str(raised.value)

        assert "no cell 7. It has 1 cell" in refusal(7)
        assert "no call 2. It made 1 call" in refusal(results={2: {}})
        assert "/project, which is not on this machine" in refusal()
        path.unlink()
        assert f"Thread {THREAD} is not on this machine" in refusal()
        assert len(inspector.sessions()) == 1
