import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from inspector.database.connection import Database
from inspector.database.reader import Reader
from inspector.runtime.pool import WorkerPool
from tests.agents.rig import Rig
from tests.peers import lacking
from tests.support import Bench

# These load modules that only Unix has.
_UNIX_ONLY = [
    "agents/test_launcher.py",
    "agents/test_same_as_codex.py",
    "cli/test_export.py",
    "record/test_real_codex.py",
]
collect_ignore = _UNIX_ONLY if sys.platform == "win32" else []


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The inspector's home. No test sees the user's own sessions or settings, or Codex's."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("INSPECTOR_HOME", str(folder))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path_factory.mktemp("codex")))
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(folder / "pi"))
    return folder


def _kept_outside(name):
    """Files that others made are kept beside the repository, not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / name
    if not folder.is_dir():
        pytest.skip(f"The recorded sessions are not in {folder}.")
    return folder


@pytest.fixture(scope="session")
def recordings():
    """Real responses of Anthropic's and OpenAI's APIs."""
    return _kept_outside("recordings")


@pytest.fixture(scope="session")
def samples():
    """Sessions that the real Codex wrote for a scripted model."""
    return _kept_outside("samples")


@pytest.fixture(scope="session")
def real():
    """Rollouts of people doing their own work. Their scripts and commands must never be run live."""
    return _kept_outside("real")


@pytest.fixture
def database(home):
    with closing(Database(home)) as database:
        yield database


@pytest.fixture
def reader(database):
    return Reader(database)


@pytest.fixture(scope="module")
async def pool():
    """Starting a worker takes longer than most tests do."""
    pool = WorkerPool()
    yield pool
    await pool.close()


@pytest.fixture
async def bench(database, pool):
    bench = Bench(database, pool)
    yield bench
    await bench.close()


@pytest.fixture
async def rig(tmp_path, home):
    rig = Rig(tmp_path, home)
    yield rig
    await rig.close()


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        lacking("Needs Xvfb and xdotool.")
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()
