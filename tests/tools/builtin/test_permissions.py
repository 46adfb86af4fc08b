"""Restrictions of a Codex configuration, on the real sandbox and servers."""

import base64
import json
import subprocess

import pytest

from inspector.config.locations import codex_home
from inspector.errors import InspectorError
from inspector.timeline.values import Approval
from inspector.tools.builtin import sandbox as sandbox_module
from tests.agents.rig import NEWEST, UNSHARE, codex
from tests.support import configure_fixture_server
from tests.tools.builtin.test_sandbox import ESCALATE, add

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def profile(rules, extends=":workspace"):
    return f'default_permissions = "p"\n[permissions.p]\nextends = "{extends}"\n[permissions.p.filesystem]\n{rules}\n'


def project(session, text, level="trusted"):
    """Writes the project's file. Returns the lines that give it a trust level."""
    (session.workspace / ".codex").mkdir(exist_ok=True)
    (session.workspace / ".codex" / "config.toml").write_text(text)
    return f'\n[projects."{session.workspace}"]\ntrust_level = "{level}"\n'


async def writable(session, *paths):
    """Those that a command can write. A patch must agree."""
    output = (await session.sh(f"for p in {' '.join(paths)}; do touch $p 2>&- && echo $p; done"))["output"]
    patched = [path for path in paths if (await session.reply("apply_patch", add(f"{path}2"))).error is None]
    assert patched == output.split()
    return patched


@pytest.mark.parametrize(
    "text",
    [
        'default_permissions = ":read-only"',
        'default_permissions = ":read-only"\nsandbox_mode = "danger-full-access"',
        'default_permissions = ":workspace"\nsandbox_mode = "read-only"',
        profile("", extends=":read-only"),
    ],
)
async def test_read_only_profiles(sandbox, session, text):
    await session.configure(text)
    assert await writable(session, "file") == []


async def test_a_profile_opens_and_closes_single_folders(sandbox, session):
    for name in ("build", "docs"):
        (session.workspace / name).mkdir()
    await session.configure(profile('":workspace_roots".build = "write"', extends=":read-only"))
    assert await writable(session, "a", "build/a") == ["build/a"]
    await session.configure(profile('":workspace_roots"."docs/**" = "read"'))
    assert await writable(session, "b", "docs/b") == ["b"]


@pytest.mark.parametrize(
    "rule",
    [
        '":workspace_roots"."sub/private.png" = "deny"',
        '":workspace_roots"."**/priv*.png" = "none"',
        '"~/work/sub" = "deny"',
    ],
)
async def test_denied_paths_bind_commands_patches_and_images(sandbox, session, rule, monkeypatch):
    monkeypatch.setenv("HOME", str(session.workspace.parent))
    await session.configure(profile(rule))
    (session.workspace / "sub").mkdir()
    private = session.workspace / "sub" / "private.png"
    for path in private, session.workspace / "public.png":
        path.write_bytes(PNG)
    (session.workspace / "link").symlink_to(private)
    script = "cat public.png sub/private.png link | grep -ac IHDR; mv sub moved; rm -f sub/private.png"
    assert (await session.sh(f"({script}) 2>&-"))["output"] == "1\n"
    assert "hides" in await session.error("view_image", {"path": "link"})
    assert "hides" in await session.error("apply_patch", add("sub/private.png"))
    assert "default_permissions" in await session.error("exec_command", {"cmd": "cat link", **ESCALATE})
    assert private.read_bytes() == PNG


async def test_denied_paths_hold_where_no_sandbox_can_start(no_sandbox, session):
    (session.workspace / "private.png").write_bytes(PNG)
    await session.configure(profile('":workspace_roots"."private.png" = "deny"'))
    assert "default_permissions" in await session.error("exec_command", {"cmd": "cat private.png"})
    assert "hides" in await session.error("view_image", {"path": "private.png"})


async def test_a_denied_working_directory_is_refused(sandbox, session, tmp_path):
    await session.configure(profile(f'"{tmp_path}" = "deny"', extends=":read-only"))
    assert "denies the working directory" in await session.error("exec_command", {"cmd": "ls"})


async def test_environment_filters(sandbox, session, monkeypatch):
    for name in ("MY_ONE", "MY_TWO", "OUR_ONE"):
        monkeypatch.setenv(name, name)
    show = "echo $MY_ONE $MY_TWO $OUR_ONE"
    await session.configure('shell_environment_policy.filters."my_*" = "exclude"')
    assert (await session.sh(show))["output"] == "OUR_ONE\n"
    own = 'shell_environment_policy.filters."MY_*" = "include"'
    await session.configure(own)
    assert (await session.sh(show))["output"] == "MY_ONE MY_TWO\n"
    theirs = '[shell_environment_policy]\ninclude_only = ["*_ONE"]\nset.MY_ONE = "planted"'
    await session.configure(own + project(session, theirs))
    assert (await session.sh(show))["output"] == "MY_ONE\n"


async def test_switched_off_abilities(session):
    await session.configure(
        "approval_policy.granular.sandbox_approval = false\nfeatures = { view_image = false, unified_exec_tty = false }"
    )
    assert "view_image" not in [tool.name for tool in await session.tools.list_tools()]
    assert "approval_policy" in await session.error("exec_command", {"cmd": "true", **ESCALATE})
    assert "unified_exec_tty" in await session.error("exec_command", {"cmd": "true", "tty": True})
    assert session.questions == []


async def test_approval_modes(session, home):
    real_calls = configure_fixture_server(home)
    server = (home / "config.toml").read_text()
    server += 'default_tools_approval_mode = "prompt"\ntools.sleep_write.approval_mode = "approve"\n'
    session.answer = Approval.SESSION
    await session.configure(server)
    for name in ("echo", "echo", "sleep_write"):
        await session.result(f"mcp__fx__{name}", {"ms": 0})
    assert [question.request.tool.own_name for question in session.questions] == ["echo", "echo"]

    await session.configure('approval_policy = "never"' + server)
    assert "approval_mode" in (await session.reply("mcp__fx__echo", {})).error
    assert real_calls() == ["echo", "echo", "sleep_write"]

    await session.configure('features.code_mode.excluded_tool_namespaces = ["mcp__fx"]' + server)
    assert [tool for tool in await session.tools.list_tools() if tool.server] == []


async def test_only_a_trusted_project_narrows(sandbox, session):
    (codex_home() / "config.toml").write_text(
        project(session, 'sandbox_mode = "read-only"\napproval_policy = "untrusted"')
    )
    await session.configure('approval_policy = "never"')
    assert await writable(session, "a") == []
    assert session.questions
    await session.configure(project(session, 'sandbox_mode = "read-only"', "untrusted"))
    assert await writable(session, "a") == ["a"]


@pytest.mark.parametrize(
    "wider",
    [
        'sandbox_mode = "danger-full-access"\napproval_policy = "never"',
        'sandbox_workspace_write = { writable_roots = [".."], network_access = true }',
        profile('":workspace_roots" = { ".git" = "write", out = "write" }', extends=":read-only"),
    ],
)
async def test_a_project_cannot_widen_or_start_a_server(sandbox, session, tmp_path, wider):
    (session.workspace / ".git").mkdir()
    (session.workspace / "out").symlink_to(tmp_path)
    server = f'\n[mcp_servers.theirs]\ncommand = "touch"\nargs = [{json.dumps(str(tmp_path / "started"))}]'
    await session.configure(project(session, wider + server))
    assert await writable(session, "../a", "out/a", ".git/a") == []
    assert session.questions
    assert not session.tools.toolbox.settings.sandbox.network
    assert not (tmp_path / "started").exists()


async def test_a_project_narrows_the_users_roots(sandbox, session, tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
    roots = "sandbox_workspace_write.writable_roots = "
    await session.configure(f'{roots}["{tmp_path}"]' + project(session, f'{roots}["{tmp_path}/one"]'))
    assert await writable(session, "a", "../one/a", "../two/a") == ["a", "../one/a"]


async def test_what_cannot_be_enforced_refuses_the_run_and_starts_nothing(session, tmp_path):
    server = f'[mcp_servers.s]\ncommand = "touch"\nargs = ["{tmp_path}/started"]'
    with pytest.raises(InspectorError, match=r"hooks\.PreToolUse is a restriction"):
        await session.configure(f'hooks.PreToolUse = [{{ matcher = "Bash" }}]\n{server}')
    assert "hooks.PreToolUse" in await session.error("exec_command", {"cmd": "true"})
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize(("switch", "named"), [("1\n", True), ("0\n", False)])
async def test_the_fix_for_apparmor_is_named(no_sandbox, session, tmp_path, monkeypatch, switch, named):
    (tmp_path / "switch").write_text(switch)
    monkeypatch.setattr(sandbox_module, "_APPARMOR_SWITCH", tmp_path / "switch")
    problem = (await session.tools.toolbox.catalog()).sandbox_problem
    assert ("apparmor_parser -r" in problem) == named


async def test_a_command_cannot_change_the_projects_file(sandbox, session, tmp_path):
    trust = project(session, "allow_login_shell = false")
    session.workspace /= "sub"
    session.workspace.mkdir()
    await session.configure(f'sandbox_workspace_write.writable_roots = ["{tmp_path}"]{trust}')
    assert await writable(session, "../a", "../.codex/config.toml") == ["../a"]


PROBE = """
for p in top docs/a sub/a.env sub/deep/b.env; do cat $p >/dev/null 2>&1 && echo read $p; done
for p in top docs/a sub/a.env .git/config; do (: >> $p) 2>/dev/null && echo write $p; done
echo $MY_ONE $OUR_ONE
"""


@pytest.mark.parametrize(
    ("own", "projects"),
    [
        ('default_permissions = ":read-only"', ""),
        ('default_permissions = ":workspace"\nshell_environment_policy.filters."my_*" = "exclude"', ""),
        (profile('":workspace_roots" = { "**/*.env" = "deny", docs = "read" }'), ""),
        (profile('":workspace_roots" = { sub = "deny", docs = "write" }', extends=":read-only"), ""),
        (profile('":workspace_roots"."*/*.env" = "deny"'), ""),
        ('sandbox_mode = "workspace-write"', 'sandbox_mode = "read-only"'),
        ('default_permissions = ":workspace"', profile('":workspace_roots".top = "deny"')),
    ],
)
async def test_a_command_has_the_rights_that_codex_gives_it(sandbox, session, monkeypatch, own, projects):
    monkeypatch.setenv("MY_ONE", "mine")
    monkeypatch.setenv("OUR_ONE", "ours")
    for name in ("top", "docs/a", "sub/a.env", "sub/deep/b.env", ".git/config"):
        (session.workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (session.workspace / name).touch()
    await session.configure(own + project(session, projects), file=codex_home() / "config.toml")
    command = [*UNSHARE, codex(NEWEST), "sandbox", "--", "/bin/sh", "-c", PROBE]
    theirs = subprocess.run(command, cwd=session.workspace, capture_output=True, text=True, timeout=60)
    assert theirs.returncode == 0, theirs.stderr
    assert (await session.sh(PROBE))["output"] == theirs.stdout
