import pytest

from inspector.workbench.remote.owners import AllOwners
from tests.agents.rig import Rig


@pytest.fixture
async def rig(tmp_path, home):
    rig = Rig(tmp_path, home)
    yield rig
    await rig.close()


@pytest.fixture
async def window(bench):
    """The control interface as a window has it."""
    owners = AllOwners(bench)
    yield owners
    await owners.close()
