"""The window as a process, on a real X server."""

import os
import signal
import subprocess
import time
from pathlib import Path


def environment(**changes):
    return {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")} | changes


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def check_demo(program, display, folder, reader):
    """Returns the command lines of the window's children."""
    env = environment(DISPLAY=display)
    find_window = ["xdotool", "search", "--name", "Code Mode Inspector"]
    with subprocess.Popen([*program, "demo"], env=env, cwd=folder, stderr=subprocess.PIPE, text=True) as window:
        try:
            wait_for(lambda: subprocess.run(find_window, env=env, capture_output=True).stdout)
            wait_for(lambda: [one for one in reader.sessions() if one.cell_count == 5 and not one.running])
            children = Path(f"/proc/{window.pid}/task/{window.pid}/children").read_text().split()
            commands = [Path(f"/proc/{child}/cmdline").read_text() for child in children]
        finally:
            window.send_signal(signal.SIGTERM)
        assert (window.wait(), "Traceback" in window.stderr.read()) == (0, False)
    assert not any(Path(f"/proc/{child}").exists() for child in children)
    (session,) = reader.sessions()
    assert session.failed_count == 0
    assert any(item.kind == "image" for cell in reader.recording(session.id).cells for item in cell.received)
    log = Path(env["INSPECTOR_HOME"], "inspector.log")
    assert not log.exists(), log.read_text()
    return commands
