"""The program as it is installed and started: the wheel, a real X server, and machines that lack one."""

import subprocess
import sys
from pathlib import Path

import pytest

from inspector.ui.environment import DEBIAN_PACKAGES
from tests.end_to_end.screen import check_demo, environment

ROOT = Path(__file__).parents[2]
INSPECTOR = [sys.executable, "-m", "inspector"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can lack a display.")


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


@pytest.mark.slow
def test_the_demo_runs_in_a_real_window_and_leaves_nothing_behind(display, tmp_path, reader):
    commands = check_demo(INSPECTOR, display, tmp_path, reader)
    assert sum("demo_server" in command for command in commands) == 3
