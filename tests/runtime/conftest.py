import subprocess

import pytest

from inspector.runtime.pool import WorkerPool
from inspector.runtime.session import Options, Runtime
from tests.runtime.harness import Rig, Tools, until
from tests.support import Events


@pytest.fixture
async def rig(monkeypatch):
    """Every test that uses it also shows that closing the pool leaves no process behind."""
    pids = []

    class NotedProcess(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            pids.append(self.pid)

    monkeypatch.setattr(subprocess, "Popen", NotedProcess)
    pool, tools, events = WorkerPool(), Tools(), Events()
    rig = Rig(Runtime(pool, tools, events, Options()), pool, tools, events, pids)
    yield rig
    rig.runtime.terminate()
    await pool.close()
    await until(lambda: not rig.living())
