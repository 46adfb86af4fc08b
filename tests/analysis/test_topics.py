"""Findings as a reader gets them: the new kinds, one line for a habit, and what a session opens on."""

import json
from dataclasses import replace

import pytest

from inspector.analysis.findings.markup import as_code, plain
from inspector.analysis.findings.resolution import actions_of
from inspector.analysis.review import review_of
from inspector.config.settings import GuardSettings
from inspector.timeline.recording import assemble
from inspector.timeline.records import Payload
from inspector.timeline.text import dump_json
from inspector.timeline.truncation import fit_output
from inspector.timeline.values import Item
from tests.release_session import USAGE_LIMIT, release_session
from tests.rollouts import PATCH, Rollout
from tests.support import import_here

MISSED = "apply_patch verification failed: Failed to find expected lines in Makefile"


@pytest.fixture
def reviewed(database, reader):
    def review(rollout):
        [session] = import_here(database, rollout.write()).sessions
        return review_of(reader.recording(session), GuardSettings())

    return review


def run(rollout, command, exit_code=0, output=""):
    cell = rollout.exec(f"text(await tools.exec_command({{cmd: {json.dumps(command)}}}))")
    cell.complete(json.dumps({"chunk_id": "a", "wall_time_seconds": 0.1, "exit_code": exit_code, "output": output}))


def patch(rollout, text=PATCH):
    return rollout.exec(f"text(await tools.apply_patch({json.dumps(text)}))")


def of_kind(review, kind):
    return [finding for finding in review.findings if finding.kind == kind]


def test_a_missing_program_in_each_shells_words(reviewed, tmp_path):
    rollout = Rollout(tmp_path)
    said = {
        "python": "zsh:1: command not found: python",
        "jq": "/bin/bash: line 1: jq: command not found",
        "pnpm": "sh: 1: pnpm: not found",
        "node": "/usr/bin/env: 'node': No such file or directory",
        "make": "'make' is not recognized as an internal or external command,",
        "rg": "rg : The term 'rg' is not recognized as the name of a cmdlet",
    }
    for program, output in said.items():
        rollout.shell(f"cd src; {program} --version", f"{output}\n")
    run(rollout, "./build", 127, "./build.sh: line 3: cmake: command not found\n")
    run(rollout, "cat old.log", 0, "bash: tox: command not found\n")
    run(rollout, "grep 'tox: command not found' old.log", 0, "bash: tox: command not found\n")
    run(rollout, "cargo build", 101, "warning: NASM command not found or failed to execute.\n")
    review = reviewed(rollout)
    assert [finding.subject for finding in of_kind(review, "missing-command")] == [*said, "cmake"]
    assert "“python” is missing  ·  1 command" in "\n".join(plain(topic.line) for topic in review.topics)


def test_a_command_that_keeps_failing(reviewed, tmp_path):
    rollout = Rollout(tmp_path)
    for exit_code in (1, 1, 0, 1, 1):
        run(rollout, "make lint", exit_code)
    for _ in range(4):
        run(rollout, "npm test", 1)
        run(rollout, "ls")
    review = reviewed(rollout)
    [finding] = of_kind(review, "repeated-failure")
    assert (finding.message, finding.resolved) == ("`npm test` failed 4 times in a row.", False)
    assert review.opening == finding.entry
    assert review.topics[0].cost == (160, 240, 40)
    run(rollout, "CI=1 npm test -- --runInBand")
    review = reviewed(rollout)
    assert of_kind(review, "repeated-failure")[0].resolved
    assert review.cell_numbers[review.opening] == 5  # make lint was left failing


def test_a_session_opens_on_what_was_never_put_right(reviewed, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.exec("const = 1").fail("SyntaxError: Unexpected token '='")
    patch(rollout).fail(MISSED)
    patch(rollout).complete("{}")
    run(rollout, "python x.py", 127, "bash: python: command not found\n")
    run(rollout, "python3 x.py")
    run(rollout, "rg nothing", 1)
    run(rollout, "npm run watch", 130)
    rollout.shell("cargo frobnicate || true", "error: no such command: `frobnicate`\n")
    review = reviewed(rollout)
    assert [finding.resolved for finding in of_kind(review, "cell-failed")] == [True, True]
    assert review.opening is None

    patch(rollout, PATCH.replace("Makefile", "README")).fail(MISSED)
    patch(rollout).complete("{}")
    review = reviewed(rollout)
    assert review.cell_numbers[review.opening] == 9
    assert review.topics[0].line.startswith("Patch did not apply  ·  1 cell  ·  costing 40 cached, 60 fresh")


def test_a_turn_that_ended_in_an_error(reviewed, reader, tmp_path):
    review = reviewed(release_session(tmp_path))
    [finding] = of_kind(review, "turn-failed")
    assert (review.place_of(finding), finding.cell) == ("Turn 5", None)
    assert USAGE_LIMIT in finding.message
    assert reader.entry(review.opening).is_problem


def test_a_habit_is_one_line_with_its_count_and_cost(reviewed, tmp_path):
    rollout = Rollout(tmp_path)
    for polls in (5, 6, 1):
        rollout.shell("make", "working")
        for _ in range(polls):
            rollout.poll(7)
    cell = rollout.exec("await new Promise(() => {})")
    cell.running()
    cell.complete()
    review = reviewed(rollout)
    assert [topic.line for topic in review.topics] == [
        "Polling  ·  13 of 17 responses  ·  costing 520 cached, 780 fresh and 130 output tokens",
        "Exit code dropped  ·  15 cells  ·  costing 600 cached, 900 fresh and 150 output tokens",
    ]
    assert len(review.findings) == 2 + 15
    assert review.figures.polling_tokens == 13 * 110


def with_recovered(recording, result):
    """The review of a session of one call, had that much of its result been recovered."""
    [cell] = recording.cells
    [call] = cell.calls
    marked = call.with_details(recovered=list(result), partial=["result"], unrecovered={})
    recovered = replace(marked, result=Payload(-1, 1))
    entries = [*recording.top_level, *(recovered if child is call else child for child in cell.children)]
    return review_of(assemble(entries, {**recording.texts, -1: dump_json(result)}), GuardSettings())


def test_a_recovered_output_tells_no_exit_code_and_no_second_cut(database, reader, tmp_path):
    output = fit_output([Item("text", "line\n" * 10_000)], 10_000).items[0].value
    rollout = Rollout(tmp_path)
    rollout.shell("cat big.log", output)
    [session] = import_here(database, rollout.write()).sessions
    recording = reader.recording(session)
    review = with_recovered(recording, {"output": output})
    assert [finding.lost_tokens for finding in of_kind(review, "output-truncated")] == [2500]
    assert of_kind(review, "exit-code-dropped")
    assert not of_kind(with_recovered(recording, {"output": output, "exit_code": 0}), "exit-code-dropped")


def test_what_a_command_line_does():
    line = "cd a && env X=1 cargo fmt --all; git diff | head; timeout 5 npm run lint 'a; b' && python3 - <<E\nrm x\nE"
    assert actions_of(line) == {"cargo fmt", "npm run lint", "python3"}


def test_backticks_are_not_shown_unless_they_were_recorded():
    assert plain("Print `exit_code` for `make all`.") == "Print exit_code for “make all”."
    assert plain(f"{as_code('echo `date`')} failed.") == "“echo `date`” failed."
    assert plain("Unexpected token '`'") == "Unexpected token '`'"
