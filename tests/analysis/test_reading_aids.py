import pytest

from inspector.analysis.patches import diff_of
from inspector.analysis.polling import poll_runs
from inspector.analysis.shell import shell_run


@pytest.mark.parametrize(
    ("outcome", "output", "ending"),
    [
        ('{"output":"a\\nb","exit_code":3}', "a\nb", "exit 3"),
        ('{"chunk_id":"f","session_id":77,"output":""}', "", "still running as process 77"),
        ("plain text", "plain text", "exit code not recorded"),
        ('{"output":"dist","mode":"dev"}', '{"output":"dist","mode":"dev"}', "exit code not recorded"),
    ],
)
def test_a_shell_run_tells_only_what_is_known(outcome, output, ending):
    run = shell_run('{"cmd":"make"}', outcome)
    assert (run.prompt, run.output, run.ending) == ("$ make", output, ending)


def test_recorded_changes_become_a_diff():
    changes = {
        "new.txt": {"type": "add", "content": "one\ntwo\n"},
        "old.txt": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n", "move_path": "moved.txt"},
    }
    assert diff_of({"changes": changes}).splitlines() == [
        *("*** Add File: new.txt", "+one", "+two"),
        *("*** Update File: old.txt", "*** Move to: moved.txt", "@@ -1 +1 @@", "-a", "+b"),
    ]
    assert diff_of({"changes": {"count": 3}}) is None
    assert diff_of("not a patch") is None


def test_only_repeated_polls_of_one_known_process_fold():
    processes = ["7", "7", "7", None, None, "7", "8", "8", "?", "?"]
    assert list(poll_runs(processes)) == [range(3), range(6, 8)]


def test_remarks_between_polls_fold_with_them_and_those_around_do_not():
    assert list(poll_runs([None, "7", None, "7", None, "8", None, "8"], remarks={0, 2, 4})) == [range(1, 4)]
