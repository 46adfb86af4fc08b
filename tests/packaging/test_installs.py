"""The inspector as users get it, run outside the checkout: the wheel, a git URL and the bundle."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.agents.mcp_client import Agent
from tests.agents.rig import NEWEST, codex
from tests.end_to_end.screen import check_demo
from tests.rollouts import story
from tests.support import configure_fixture_server, until

ROOT = Path(__file__).parents[2]
UV = (sys.executable, "-m", "uv", "--quiet")
SCRIPT = """
store("sum", (await tools.mcp__fx__add({a: 40, b: 2})).structuredContent.sum);
await tools.apply_patch("*** Begin Patch\\n*** Add File: made.txt\\n+patched\\n*** End Patch");
text((await tools.exec_command({cmd: 'cat made.txt; echo "$LD_LIBRARY_PATH$QT_PLUGIN_PATH"'})).output);
"""
ALLOW_LIST = """
sandbox_workspace_write.network_access = true
features.network_proxy = {enabled = true, domains = {"bad.test" = "deny"}}
"""

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.fixture(scope="module", autouse=True)
def bundling(tmp_path_factory):
    """It is built while the others are tried."""
    folder = tmp_path_factory.mktemp("bundle")
    places = "--distpath", folder, "--workpath", folder / "build"
    command = [sys.executable, "-m", "PyInstaller", "--log-level=ERROR", *places, ROOT / "packaging" / "bundle.spec"]
    with (folder / "build.log").open("w") as log, subprocess.Popen(command, stderr=log) as building:
        yield building, folder / "code-mode-inspector"
        building.terminate()


@pytest.fixture(scope="module")
def bundle(bundling, tmp_path_factory):
    building, folder = bundling
    assert building.wait() == 0, folder.with_name("build.log").read_text()
    assert (folder / "share/applications/code-mode-inspector.desktop").is_file()
    assert (folder / "share/icons/hicolor/scalable/apps/code-mode-inspector.svg").is_file()
    (link := tmp_path_factory.mktemp("bin") / "inspector").symlink_to(folder / "inspector")
    return link


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*UV, "build", "--out-dir", folder, ROOT], check=True)  # by way of the source archive
    return install(*folder.glob("*.whl"), folder)


@pytest.fixture(scope="module", params=["wheel", "bundle"])
def program(request):
    return request.getfixturevalue(request.param)


def install(source, folder):
    subprocess.run([*UV, "venv", "--python", sys.executable, folder / "venv"], check=True)
    pins = "--constraint", ROOT / "packaging" / "requirements.txt"
    subprocess.run([*UV, "pip", "install", "--python", folder / "venv", *pins, source], check=True)
    return folder / "venv" / "bin" / "inspector"


def ask(program, *arguments, given=""):
    done = subprocess.run([program, *arguments, "--json"], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_installs_from_a_git_url(home, tmp_path, monkeypatch):
    """A repository of its own, since nothing can be installed from a shallow checkout."""
    (repository := tmp_path / "repository").mkdir()
    git = "git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"
    for command in (("init", "-q"), ("--work-tree", ROOT, "add", "--all"), ("commit", "-qm", "All")):
        subprocess.run([*git, *command], check=True)
    program = install(f"git+{repository.as_uri()}", tmp_path)
    test_it_runs_steps_and_replays_scripts_on_real_tools(program, home, monkeypatch)
    test_it_imports_and_reviews_a_rollout(program, tmp_path)
    test_it_runs_a_script_with_arguments_on_mocks(program, tmp_path)
    assert ask(program, "record", "status")["on"] is False


def test_it_runs_steps_and_replays_scripts_on_real_tools(program, home, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/the/users")
    monkeypatch.delenv("QT_PLUGIN_PATH", raising=False)
    configure_fixture_server(home, "allow_login_shell = false")
    (cell,) = ask(program, "run", "-", "--steps", "--approve-all", given=SCRIPT)["cells"]
    assert (cell["store_writes"], cell["output"]) == ({"sum": 42}, [{"text": "patched\n/the/users\n"}])
    assert len(cell["steps"]) == 3
    assert [cell["replay"] for cell in ask(program, "replay", "last")["cells"]] == ["same"]
    typed = ask(program, "run", "-", "--dialect", "anthropic", given="const n: number = 7; console.log(n)")
    assert typed["cells"][0]["output"] == [{"text": "7"}]


def test_it_imports_and_reviews_a_rollout(program, tmp_path):
    (session,) = ask(program, "import", story(tmp_path / "sessions").write(compressed=True))["sessions"]
    assert {hit["session"] for hit in ask(program, "search", "한글")} == {session}
    assert "cell-failed" in {finding["kind"] for finding in ask(program, "findings", session)}
    assert "recovered" in {cell["replay_basis"] for cell in ask(program, "replay", session)["cells"]}
    assert ask(program, "commands", session)[0]["output"] == "no rule for 한글.o"
    assert [row["reviewed"] for row in ask(program, "overview")["sessions"] if row["id"] == session] == [True]
    for name, format_ in (("shared.inspector", "inspector"), ("report.html", "html")):
        subprocess.run([program, "export", session, "-o", name, "--format", format_], check=True)
    assert "Why does the build fail?" in (tmp_path / "report.html").read_text()
    assert len(ask(program, "import", "shared.inspector")["sessions"]) == 1


def test_it_runs_a_script_with_arguments_on_mocks(program, tmp_path):
    (tmp_path / "mocks.json").write_text('[{"tool": "double", "arguments": {"n": 21}, "result": 42}]')
    script = '/** @param {number} n */\ntext(await tools.double({n: load("n")}));'
    (cell,) = ask(program, "run", "-", "--arg", "n=21", "--mocks", "mocks.json", given=script)["cells"]
    assert cell["output"] == [{"text": "42"}]


async def test_it_holds_a_command_to_the_allow_list(program, rig, home):
    (home / "config.toml").write_text(ALLOW_LIST)
    (rig.work / "fetch.js").write_text('await tools.exec_command({cmd: "curl -s -m 20 http://bad.test/"});')
    process = await rig.start(program, "run", "fetch.js", "--approve-all", "--json")
    output, errors = await process.communicate()
    assert process.returncode == 0, errors
    (call,) = json.loads(output)["cells"][0]["calls"]
    assert [(one["host"], one["allowed"]) for one in call["connections"]] == [("bad.test", False)]


async def test_its_hook_starts_the_receiver(program, rig):
    """No rollout has a record of `update_plan`."""
    rig.configure("tools.update_plan.enabled = true")
    switching = await rig.start(program, "record", "on", "--yes", "--codex", codex(NEWEST))
    _, errors = await switching.communicate()
    assert switching.returncode == 0, errors
    process = await rig.start(codex(NEWEST), "exec", "Task one")
    turn = await rig.model.turn("Task one")
    await turn.exec("await tools.update_plan({plan: []})")
    turn.say()
    await process.communicate()
    await until(lambda: not rig.survivors())
    (cell,) = ask(program, "show", "last")["cells"]
    assert [(call["tool"], call["evidence"]) for call in cell["calls"]] == [("update_plan", "recorded")]


def test_it_opens_the_window_on_the_demo(program, display, tmp_path, reader):
    assert not any(f"{ROOT}/inspector" in command for command in check_demo([program], display, tmp_path, reader))


async def test_it_serves_an_mcp_client(program, tmp_path):
    async with Agent(tmp_path, program=[str(program)]) as agent:
        assert (await agent.exec("text(6 * 7)")).output == [{"text": "42"}]


async def test_it_hosts_codex(program, rig, reader):
    process = await rig.start(program, "codex", "--headless", "--codex", codex(NEWEST), "--", "exec", "Task one")
    turn = await rig.model.turn("Task one")
    assert (await turn.exec("text(6 * 7)")).output == [{"text": "42"}]
    turn.say()
    assert await process.wait() == 0
    assert [(session.origin, session.title) for session in reader.sessions()] == [("codex-host", "Task one")]


def test_every_helper_starts_from_the_frozen_program(bundle):
    """With nothing on stdin each gives up, in its own `main`."""
    helpers = [path for path in (ROOT / "inspector").rglob("*.py") if "\ndef main(" in path.read_text("utf-8")]
    assert len(helpers) > 5
    for path in helpers:
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        done = subprocess.run([bundle, "--helper", module, "--help"], input="", capture_output=True, text=True)
        assert done.returncode == 0 or re.search(rf'{path.name}", line \d+, in main\n', done.stderr), done.stderr
        assert "ModuleNotFoundError" not in done.stderr
