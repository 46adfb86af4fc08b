"""Functions in a child process."""

import asyncio
import logging
import os
import re
import subprocess
import sys
import time
import traceback
from pathlib import Path

import pytest

from inspector.errors import InspectorError
from inspector.workbench import background
from inspector.workbench.control.tools import CheckArguments
from inspector.workbench.tools import recorded as recorded_tools

ROOT = Path(__file__).parents[2]


def talk(report):
    print("noise")
    report(1)
    logging.getLogger("inspector.child").error("Logged", exc_info=ValueError("in the child"))
    report(2)
    return "done"


def divide(report):
    return 1 / 0


def refuse(report):
    raise InspectorError("No.")


def die(report):
    os._exit(7)


def hold_the_gil(report):
    report(os.getpid())
    re.match("(a+)+$", "a" * 80 + "!")


async def test_progress_log_and_result_reach_the_parent(caplog):
    steps = []
    assert await background.run(talk, progress=steps.append) == "done"
    assert steps == [1, 2]
    assert "ValueError: in the child" in caplog.text


async def test_a_bug_comes_with_the_childs_traceback():
    with pytest.raises(background.BackgroundError, match="ZeroDivisionError") as caught:
        await background.run(divide)
    assert "in divide" in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(("function", "message"), [(refuse, r"^No\.$"), (die, r"that tests died \(exit status 7\)")])
async def test_other_failures_are_one_line(function, message):
    with pytest.raises(InspectorError, match=message):
        await background.run(function, doing="tests")


async def test_cancelling_ends_a_child_that_holds_the_gil():
    pids = asyncio.Queue()
    running = asyncio.create_task(background.run(hold_the_gil, progress=pids.put_nowait))
    pid = await pids.get()
    running.cancel()
    await asyncio.wait([running])
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_a_schema_check_that_timed_out_is_made_again(bench, monkeypatch):
    session = await bench.run("await tools.exec_command({cmd: 7}).catch(text)")
    with monkeypatch.context() as patch:
        patch.setattr(recorded_tools, "_TIMEOUT_SECONDS", 0)
        assert await bench.send(CheckArguments(session)) == {}
    faults = await bench.send(CheckArguments(session))
    assert list(faults.values()) == [["args.cmd must be of type string, not integer"]]


def outlive(report):
    report(os.getpid())
    time.sleep(600)


PARENT = f"""
import asyncio, os
from inspector.workbench import background
from {__name__} import outlive
asyncio.run(background.run(outlive, progress=lambda pid: os._exit(3)))
"""


def test_a_child_exits_with_its_parent():
    # The child shares the parent's stderr, so this returns only when both have ended.
    parent = subprocess.run([sys.executable, "-c", PARENT], cwd=ROOT, capture_output=True, timeout=120)
    assert (parent.returncode, parent.stderr) == (3, b"")
