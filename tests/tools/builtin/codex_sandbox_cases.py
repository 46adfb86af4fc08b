"""Commands and patches through the real `codex sandbox`. `test_codex_sandbox.py` runs these in a network namespace."""

import os
import socket

import pytest

from inspector.errors import InspectorError
from inspector.tools.builtin import sandbox as sandbox_module
from tests.agents.rig import NEWEST, codex
from tests.tools.builtin.test_permissions import profile
from tests.tools.builtin.test_sandbox import add

UNATTENDED = 'approval_policy = "never"\n'


@pytest.fixture(autouse=True)
def only_codex(monkeypatch):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    monkeypatch.setattr(sandbox_module, "_try", lambda program: "bubblewrap fails")
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(codex(NEWEST)), os.environ["PATH"]]))  # noqa: PTH120


async def test_commands_and_patches_are_confined_and_do_not_ask(session, tmp_path):
    (session.workspace / ".git").mkdir()
    (session.workspace / "sub").mkdir()
    await session.configure(UNATTENDED)
    catalog = await session.tools.toolbox.catalog()
    assert (catalog.sandbox, catalog.sandbox_problem) == ("workspace-write, no network, through Codex", None)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = await session.sh(
            f"""exec 2>&-
            for p in a ../../outside ../.git/a; do touch $p && echo $p; done
            touch $TMPDIR/a && echo tmp
            cat {session.home}/config.toml
            (: <>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}) && echo connected
            exit 7""",
            workdir="sub",
        )
    assert (result["output"], result["exit_code"]) == ("a\ntmp\n", 7)
    await session.result("apply_patch", add("b"))
    assert "outside the workspace" in await session.error("apply_patch", add("../b"))
    assert sorted(path.name for path in session.workspace.iterdir()) == [".git", "b", "sub"]
    typed = await session.started("echo ready; read line; echo got $line", tty=True)
    answer = await session.result("write_stdin", {"session_id": typed, "chars": "this\n", "yield_time_ms": 10_000})
    assert "got this" in answer["output"]
    assert not session.questions


async def test_a_workspace_inside_a_hidden_folder(session):
    session.workspace = session.home / "worktree"
    session.workspace.mkdir()
    await session.configure(UNATTENDED)
    assert (await session.sh("exec 2>&-; touch a && ls a; cat ../config.toml"))["output"] == "a\n"
    assert not session.questions


async def test_restrictions_hold_or_refuse_the_run(session):
    (session.workspace / "deep").mkdir()
    for name in ("private", "deep/private"):
        (session.workspace / name).write_text("private")
    await session.configure(UNATTENDED + profile('":workspace_roots"."private" = "deny"'))
    assert "Permission denied" in (await session.sh("cat private"))["output"]
    with pytest.raises(InspectorError, match=r"default_permissions .* whose folder a command could rename"):
        await session.configure(profile('":workspace_roots"."deep/private" = "deny"'))
    with pytest.raises(InspectorError, match=r"features\.network_proxy .* cannot enforce"):
        await session.configure("sandbox_workspace_write.network_access = true\nfeatures.network_proxy.enabled = true")
    await session.configure(UNATTENDED + 'sandbox_mode = "read-only"')
    assert "Read-only" in (await session.sh("touch a"))["output"]
    assert not session.questions
