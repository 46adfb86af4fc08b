"""The same cases with the debugger's hooks in every script: stepping must not change what a script does."""

import pytest

from inspector.gate.gate import SessionContext
from inspector.runtime.session import Options, Runtime
from inspector.script.statements import Program
from inspector.workbench.tools.live import LiveTools
from tests.conformance.driver import CASES, check_runtime, make_workspace, sample_marks
from tests.conformance.test_cases import shared_parts  # noqa: F401
from tests.debugger.stepping import Hooking
from tests.support import Events

MARKS = sample_marks(CASES)


@pytest.mark.parametrize("case", [pytest.param(case, id=case["id"], marks=MARKS[case["id"]]) for case in CASES])
async def test_case(case, shared_parts, tmp_path):  # noqa: F811
    (pool, toolbox), events, hooking = shared_parts, Events(), Hooking()
    toolbox.cwd = str(make_workspace(tmp_path))
    tools = LiveTools(
        SessionContext("session", False, lambda: toolbox.settings, events.record, None), toolbox, lambda: None
    )
    try:
        await check_runtime(case, Runtime(pool, tools, events, Options(), overseer=hooking), events)
    finally:
        await tools.built_in.close()
    assert [source for source in hooking.unhooked if not Program(source).obstacle] == []
