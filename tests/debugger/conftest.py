import pytest_asyncio

from tests.debugger.stepping import Stepper


@pytest_asyncio.fixture(loop_scope="module")
async def stepper(pool):
    stepper = Stepper(pool)
    yield stepper
    stepper.close()
