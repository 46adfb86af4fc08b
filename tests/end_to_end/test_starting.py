"""The program as it is installed and started: the wheel, a real X server, and machines that lack one."""

import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from inspector.ui.environment import DEBIAN_PACKAGES

ROOT = Path(__file__).parents[2]
INSPECTOR = [sys.executable, "-m", "inspector"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can lack a display.")


def environment(**changes):
    return {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")} | changes


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def refusal(command=INSPECTOR, **changes):
    result = subprocess.run(command, env=environment(**changes), capture_output=True, text=True)
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    return line


@linux_only
def test_no_display():
    assert "install xvfb" in refusal()


@linux_only
def test_a_display_that_does_not_answer(tmp_path):
    assert "could not connect to display" in refusal(DISPLAY=str(tmp_path / "none:0"))


@linux_only
@pytest.mark.parametrize("library", ["libEGL.so.1", "libxcb-cursor.so.0"])
def test_a_system_library_that_does_not_load(library, tmp_path):
    (tmp_path / library).touch()
    line = refusal(DISPLAY=str(tmp_path / "none:0"), LD_LIBRARY_PATH=str(tmp_path))
    assert library in line
    assert "apt install" in line


def test_ci_installs_the_packages_that_we_tell_users_to():
    assert set(DEBIAN_PACKAGES.split()) <= set(
        (ROOT / ".ci" / "run").read_text().replace("(", " ").replace(")", " ").split()
    )


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Needs Xvfb and xdotool.")
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def test_the_wheel_runs_the_demo_in_a_real_window_and_leaves_nothing_behind(display, tmp_path, reader):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    env = environment(DISPLAY=display, PYTHONPATH=str(tmp_path / "site"))
    find_window = ["xdotool", "search", "--name", "Code Mode Inspector"]
    with subprocess.Popen([*INSPECTOR, "demo"], env=env, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as window:
        try:
            wait_for(lambda: subprocess.run(find_window, env=env, capture_output=True).stdout)
            wait_for(lambda: [one for one in reader.sessions() if one.cell_count == 5 and not one.running])
            children = Path(f"/proc/{window.pid}/task/{window.pid}/children").read_text().split()
            commands = [Path(f"/proc/{child}/cmdline").read_text() for child in children]
        finally:
            window.send_signal(signal.SIGTERM)
        assert (window.wait(), "Traceback" in window.stderr.read()) == (0, False)
    assert sum(str(tmp_path / "site" / "inspector" / "resources") in command for command in commands) == 3
    assert not any(Path(f"/proc/{child}").exists() for child in children)
    assert reader.sessions()[0].failed_count == 0
