import pytest_asyncio

from inspector.runtime.pool import WorkerPool
from tests.debugger.stepping import Stepper


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def pool():
    pool = WorkerPool()
    yield pool
    await pool.close()


@pytest_asyncio.fixture(loop_scope="module")
async def stepper(pool):
    stepper = Stepper(pool)
    yield stepper
    stepper.close()
