"""What is done differently on Windows and macOS, as far as that can be tried on any system."""

import json
import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from inspector.tools.builtin.environment import as_started
from inspector.ui.environment import use_shell_path
from inspector.workbench import background

not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="It needs a Unix shell, or a V8 that reads TZ.")

LOCAL_TIMES = """JSON.stringify([
  0, "2024-03-10T02:30", "2024-11-03T01:30", "2024-10-06T02:15", "2024-07-01", "July 1, 2024 10:00", "nonsense",
  "2024-07-01T10:00+02:00", "Mon, 01 Jul 2024 10:00:00 GMT", "2024-07-01 10:00",
].map((given) => new Date(given)).concat(new Date(2024, 0, 31, 23)).map((date) => [
  +date, date.getHours(), date.getDay(), date.getTimezoneOffset(), `${date}`.split(" (")[0],
  date.toLocaleString("en-GB"),
  date.setMonth(5), date.setHours(0, 0), date instanceof Date, new Intl.DateTimeFormat().resolvedOptions().timeZone,
]))"""
EVALUATE = """import sys, py_mini_racer
for script in sys.argv[1:]:
    with py_mini_racer.MiniRacer() as engine:
        print(engine.eval(script))"""


def evaluate(machine_zone, *scripts):
    command = [sys.executable, "-c", EVALUATE, *scripts]
    output = subprocess.check_output(command, env=os.environ | {"TZ": machine_zone})
    return [json.loads(line) for line in output.splitlines()]


@not_on_windows
def test_a_time_zone_set_in_script_is_like_v8s_own():
    zones = ["America/New_York", "Australia/Lord_Howe"]
    install = files("inspector.runtime.v8").joinpath("time_zone.js").read_text("utf-8")
    ours = evaluate("Asia/Tokyo", *(f"({install})({json.dumps(zone)}); {LOCAL_TIMES}" for zone in zones))
    assert ours == [evaluate(zone, LOCAL_TIMES)[0] for zone in zones]


def load_numpy_and_read_stdin(report):
    import numpy

    return int(numpy.ones(2).sum()), os.read(0, 1)


async def test_a_background_process_leaves_stdin_free(monkeypatch):
    """On Windows, numpy would never finish loading."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    assert await background.run(load_numpy_and_read_stdin, timeout=60) == (2, b"")


def test_cmd_gets_its_script_as_written():
    assert as_started(["cmd.exe", "/c", 'echo "a b"']) == 'cmd.exe /d /s /c "echo "a b""'


@not_on_windows
def test_a_window_from_the_finder_gets_the_shells_path(tmp_path, monkeypatch):
    shell = tmp_path / "zsh"
    shell.write_text('#!/bin/sh\necho Welcome; PATH=/opt/homebrew/bin:$PATH exec "$2"\n')
    shell.chmod(0o755)
    monkeypatch.setenv("SHELL", str(shell))
    monkeypatch.setenv("PATH", "/usr/bin:/bin:/usr/sbin:/sbin")
    with monkeypatch.context() as macos:
        macos.setattr(sys, "platform", "darwin")
        use_shell_path()
    assert os.get_exec_path()[0] == "/opt/homebrew/bin"
