"""The real sandbox, and what happens where there is none."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from inspector.timeline.values import Approval
from inspector.tools.builtin import landlock

ESCALATE = {"sandbox_permissions": "require_escalated", "justification": "To write next door"}


def add(path):
    return f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch"


def connect(family, address):
    return shlex.join([sys.executable, "-c", f"import socket; socket.socket({int(family)}).connect({address!r})"])


async def test_writes_stay_in_the_workspace(sandbox, session, tmp_path):
    (tmp_path / "neighbour").write_text("readable")
    (session.workspace / "link").symlink_to(tmp_path)
    assert (await session.sh("echo in > inside && cat ../neighbour"))["output"] == "readable"
    assert (session.workspace / "inside").read_text() == "in\n"
    for path in ("../outside", "link/outside", tmp_path / "outside"):
        assert (await session.sh(f"echo out > {path}"))["exit_code"] == 1
        assert re.search("outside the workspace|Read-only", await session.error("apply_patch", add(path)))
    assert (await session.sh("echo out > outside", workdir=".."))["exit_code"] == 1
    await session.sh(f"apply_patch '{add('../outside')}'")
    assert not (tmp_path / "outside").exists()

    await session.configure(f'sandbox_workspace_write.writable_roots = ["{tmp_path}"]')
    await session.sh("echo out > ../outside")
    await session.result("apply_patch", add("../patched"))
    assert (tmp_path / "outside").exists()
    assert (tmp_path / "patched").exists()


async def test_read_only_and_full_access(sandbox, session, tmp_path):
    await session.configure('sandbox_mode = "read-only"')
    assert (await session.sh("echo in > inside"))["exit_code"] == 1
    assert "read-only" in await session.error("apply_patch", add("inside"))
    assert list(session.workspace.iterdir()) == []
    await session.configure('sandbox_mode = "danger-full-access"')
    await session.sh("echo out > ../outside")
    assert (tmp_path / "outside").exists()


async def test_listeners_are_out_of_reach_unless_the_network_is_allowed(sandbox, session, monkeypatch):
    monkeypatch.chdir(session.workspace)  # keeps the socket's path short
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.create_server("s", family=socket.AF_UNIX):
        commands = connect(socket.AF_INET, tcp.getsockname()), connect(socket.AF_UNIX, "s")
        outputs = [(await session.sh(command))["output"] for command in commands]
        assert "ConnectionRefusedError" in outputs[0]
        assert "PermissionError" in outputs[1]
        await session.configure("sandbox_workspace_write.network_access = true")
        assert [(await session.sh(command))["exit_code"] for command in commands] == [0, 0]


async def test_homes_and_configuration_are_hidden(sandbox, session, home, monkeypatch):
    codex = session.workspace / "deep" / "codex"
    codex.mkdir(parents=True)
    (codex / "auth.json").write_text("the sign-in")
    monkeypatch.setenv("CODEX_HOME", str(codex))
    await session.configure("# a private remark", file=session.workspace / "own.toml")
    output = (await session.sh(f"cat {home}/config.toml deep/codex/auth.json own.toml; ls -A {home} deep/codex"))[
        "output"
    ]
    assert not {"allow_login_shell", "sign-in", "private"} & set(output.split())
    assert output.count("auth.json") == 1
    for command in ("touch deep/codex/new", "mv deep aside", "echo > own.toml", "mv own.toml aside"):
        assert (await session.sh(command))["exit_code"] == 1
    assert "hides" in await session.error("view_image", {"path": "deep/codex/auth.json"})
    assert "hides" in await session.error("apply_patch", add("own.toml"))


async def test_git_is_read_only(sandbox, session):
    (session.workspace / "store").mkdir()
    (session.workspace / ".git").write_text("gitdir: store\n")
    for path in (".git", "store/config"):
        assert (await session.sh(f"echo x > {path}"))["exit_code"] == 1
        assert "read-only" in await session.error("apply_patch", add(path))
    assert (await session.sh("cat .git"))["output"] == "gitdir: store\n"


async def test_tmp_is_the_sessions_own(sandbox, session, tmp_path):
    name = f"/tmp/{tmp_path.name}-{os.getpid()}"
    await session.result("apply_patch", add(f"{name}/file"))
    assert (await session.sh("cat file", workdir=name))["output"] == "new\n"
    assert not Path(name).exists()


async def test_a_bubblewrap_inside_the_workspace_is_not_used(sandbox, session, monkeypatch):
    await session.sh("printf '#!/bin/sh\\necho other' > bwrap; chmod +x bwrap")
    monkeypatch.setenv("PATH", f"{session.workspace}:{os.environ['PATH']}")
    assert (await session.sh("echo real"))["output"] == "real\n"


async def test_wider_permissions_are_asked_about_every_time(sandbox, session, tmp_path):
    session.answer = Approval.SESSION
    await session.sh("true")
    await session.sh("true")
    assert [question.once_only for question in session.questions] == [False]
    typing = await session.started("echo ready; cat", tty=True, **ESCALATE)
    await session.sh("touch ../outside", **ESCALATE)
    assert (tmp_path / "outside").exists()
    assert session.questions[-1].excerpt == "To write next door"

    session.answer = Approval.DECLINED
    assert "not called" in await session.error("exec_command", {"cmd": "touch ../again", **ESCALATE})
    assert "outside the sandbox" in await session.error("write_stdin", {"session_id": typing, "chars": "x\n"})
    assert [question.once_only for question in session.questions[1:]] == [True] * 4
    await session.configure('approval_policy = "never"')
    assert "never" in await session.error("exec_command", {"cmd": "touch ../again", **ESCALATE})
    assert not (tmp_path / "again").exists()


async def test_without_a_sandbox_every_command_asks(no_sandbox, session, tmp_path):
    await session.configure('approval_policy = "never"')
    session.answer = Approval.SESSION
    await session.sh("true")
    await session.result("apply_patch", add("inside"))
    assert "outside the workspace" in await session.error("apply_patch", add("../outside"))
    session.answer = Approval.DECLINED
    assert "new namespace" in await session.error("exec_command", {"cmd": "touch ran"})
    assert [path.name for path in session.workspace.iterdir()] == ["inside"]
    assert [question.once_only for question in session.questions] == [True] * 4
    assert "new namespace" in (await session.tools.toolbox.catalog()).sandbox_problem


@pytest.mark.parametrize("case", ["sandbox", "no_sandbox"])
@pytest.mark.slow
def test_approve_all_does_not_lift_the_sandbox(case, request, sandbox, tmp_path):
    if case == "no_sandbox":
        request.getfixturevalue(case)
    (tmp_path / "work").mkdir()
    arguments = {"cmd": "touch ran", **(ESCALATE if case == "sandbox" else {})}
    done = subprocess.run(
        [sys.executable, "-m", "inspector", "run", "--approve-all", "-"],
        input=f"await tools.exec_command({json.dumps(arguments)})",
        cwd=tmp_path / "work",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "--approve-all does not lift the sandbox" in done.stderr
    assert "danger-full-access" not in done.stderr
    assert not (tmp_path / "work" / "ran").exists()


@pytest.mark.parametrize("kind", ["SOCK_DGRAM", "SOCK_RAW", "SOCK_DGRAM | SOCK_NONBLOCK"])
async def test_a_socket_pair_cannot_send_to_a_socket_outside(sandbox, session, monkeypatch, kind):
    monkeypatch.chdir(session.workspace.parent)  # keeps the socket's path short
    script = (
        "from socket import *; socketpair(); socketpair(type=SOCK_SEQPACKET); print('pairs work');"
        f"socketpair(AF_UNIX, {kind})[0].sendto(b'x', '../s')"
    )
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as outside:
        outside.bind("s")
        output = (await session.sh(shlex.join([sys.executable, "-uc", script])))["output"]
        assert output.startswith("pairs work")
        assert "PermissionError" in output
        with pytest.raises(BlockingIOError):
            outside.recv(1)


@pytest.mark.skipif(not landlock.is_supported(), reason="This kernel has no Landlock of version 2 or later.")
@pytest.mark.parametrize("text", ['sandbox_mode = "read-only"', "sandbox_workspace_write.exclude_slash_tmp = true"])
async def test_a_named_pipe_outside_cannot_be_written(sandbox, session, tmp_path, text):
    await session.configure(text)
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as outside:
        assert "Permission denied" in (await session.sh("echo x > ../pipe"))["output"]
        assert outside.read() == b""


@pytest.mark.parametrize("tty", [False, True])
async def test_pipes_devices_and_links_inside_work(sandbox, session, tty):
    script = (
        "mkdir d; mkfifo p; ln p d/p; echo a > d/p & cat p; echo b >> /dev/stderr; yes c | head -1 > /tmp/c; cat /tmp/c"
    )
    assert (await session.sh(script, tty=tty))["output"].split() == ["a", "b", "c"]
