"""No tool source can reach its tools around the approvals."""

from pathlib import Path

import pytest

from inspector.config.settings import Settings
from inspector.errors import InspectorError
from inspector.gate.gate import SessionContext
from inspector.gate.order import build_gate
from inspector.runtime.tool_source import Reply, Request, Tool
from inspector.timeline.values import Approval
from inspector.tools import router
from inspector.tools.source import LiveSource
from inspector.workbench.control import Decide
from inspector.workbench.control.tools import ListTools, UseDirectory
from tests.support import until

TOOLS = [Tool("note_read", "Reads a note.", read_only=True), Tool("note_write", "Writes a note.")]


async def test_a_new_tool_source_is_listed_and_asks_without_knowing_of_approvals(bench, monkeypatch):
    performed = []

    class Notes(LiveSource):
        @staticmethod
        def tools(settings, servers):
            return TOOLS

        async def call(self, request, context):
            performed.append(request.tool.name)
            return Reply("{}")

    monkeypatch.setattr(router, "TOOL_SOURCES", [*router.TOOL_SOURCES, Notes])
    assert "note_write" in [tool.name for tool in (await bench.send(ListTools(None))).tools]
    session = await bench.run()
    for approval, status in (Approval.DECLINED, "failed"), (Approval.ONCE, "completed"):
        running = bench.start(session, "await tools.note_read({}); await tools.note_write({})")
        [pending] = await until(lambda: bench.state().approvals)
        assert pending.tool == "note_write"
        await bench.send(Decide(pending.call, approval, "Said so"))
        assert await running == status
    assert performed == ["note_read", "note_read", "note_write"]


@pytest.mark.parametrize(("hosted", "expected"), [(False, ["note_read"]), (True, ["note_read", "note_write"])])
async def test_any_tool_source_gets_approvals_unless_an_agent_asks_for_its_own(hosted, expected):
    performed = []

    class Plain:
        async def call(self, request):
            performed.append(request.tool.name)
            return Reply("{}")

    async def decline(question):
        return Approval.DECLINED, "No"

    gate = build_gate(SessionContext("session", hosted, Settings, lambda event: None, decline), Plain())
    for tool in TOOLS:
        await gate.call(Request("cell", "call", tool, "{}"))
    assert performed == expected


async def test_a_chosen_directory_serves_new_sessions_and_leaves_the_process_where_it_is(bench, reader, tmp_path):
    before = Path.cwd()
    (tmp_path / "project").mkdir()
    (tmp_path / "file").touch()
    await bench.send(UseDirectory(None, str(tmp_path / "project")))
    for name, cause in ("file", "Not a directory"), ("absent", "No such file"):
        with pytest.raises(InspectorError, match=cause):
            await bench.send(UseDirectory(None, str(tmp_path / name)))
    assert reader.session(await bench.run()).cwd == str(tmp_path / "project")
    assert (await bench.send(ListTools(None))).cwd == str(tmp_path / "project")
    assert Path.cwd() == before
