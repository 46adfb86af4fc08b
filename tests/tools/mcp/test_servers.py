import asyncio
import json
import os
import signal
import subprocess
import sys

import pytest

from inspector.config.settings import ServerSettings
from tests.tools.harness import HERE, Watched, fixture_server, is_running, unruly_server, until


async def test_lists_tools_as_codex_does():
    async with Watched(fixture_server()) as servers:
        assert servers.status("fx").state == "stopped"
        tools = {tool.name: tool for tool in await servers.list_tools()}
        assert list(tools) == sorted(tools)
        add, write = tools["mcp__fx__add"], tools["mcp__fx__sleep_write"]
        assert add.description == (
            "Adds two numbers.\n\nexec tool declaration:\n```ts\ndeclare const tools: { mcp__fx__add(args: "
            "{ a: number; b: number; }): Promise<CallToolResult<{ sum: number; }>>; };\n```"
        )
        assert json.loads(add.output_schema)["required"] == ["sum"]
        assert (add.server, add.read_only, add.parallel) == ("fx", True, True)
        assert (write.read_only, write.parallel) == (False, False)
        assert await servers.text("fx__") == "검색"
        twins = [name.removeprefix("mcp__") for name in tools if "dup_x" in name]
        assert {await servers.text(name) for name in twins} == {"dup-x", "dup_x"}
    assert servers.states("fx") == ["starting", "ready", "stopped"]


async def test_settings_choose_the_tools_and_let_them_overlap():
    chosen = {"enabled_tools": ("get-issue", "sleep_write", "add"), "disabled_tools": ("add",)}
    async with Watched(fixture_server(supports_parallel_tool_calls=True, **chosen)) as servers:
        assert [(tool.name, tool.read_only, tool.parallel) for tool in await servers.list_tools()] == [
            ("mcp__fx__get_issue", True, True),
            ("mcp__fx__sleep_write", False, True),
        ]


async def test_reads_every_page_and_loses_only_malformed_tools():
    async with Watched(unruly_server()) as servers:
        assert await servers.names() == [f"mcp__odd__{name}" for name in ("about", "answer", "die", "hang", "shout")]
        assert "left out the tool tuple" in servers.status("odd").stderr


async def test_results_arrive_as_they_were_sent():
    exact = (
        '{"content":[{"text":"a\\u0000\\ud800é","type":"text","_meta":{"k":null}},{"type":"new"}],'
        '"structuredContent":{"z":123456789012345678901234567890,"a":null,"\\udc00":1.0}}'
    )
    async with Watched(unruly_server()) as servers:
        assert await servers.raw("odd__answer", json=exact) == exact
        shuffled = '{"_meta":{},"isError":false,"structuredContent":[NaN,1e999,"NaN"],"content":[]}'
        assert await servers.raw("odd__answer", json=shuffled) == (
            '{"content":[],"structuredContent":[null,null,"NaN"],"isError":false}'
        )
        arguments = {"z": None, "half": "\ud800", "big": 2**70}
        assert (await servers.result("odd__about", **arguments))["structuredContent"]["arguments"] == arguments


async def test_junk_on_stdout_loses_no_answer(capfd):
    async with Watched(unruly_server()) as servers:
        junk = 'Listening\n{"level":"info"}\n[1]\nworking {50%}... '
        assert await servers.result("odd__answer", json='{"content":[]}', junk=junk) == {"content": []}
        assert '[inspector] ignored on stdout: {"level":"info"}\n' in servers.status("odd").stderr
        assert "not valid JSON-RPC" in await servers.error("odd__answer", json="5")
    assert capfd.readouterr().err == ""


async def test_a_server_gets_its_folder_and_only_its_variables(monkeypatch):
    monkeypatch.setenv("PASSED", "yes")
    monkeypatch.setenv("WITHHELD", "no")
    async with Watched(unruly_server(cwd="..", env=(("SET", "1"),), env_vars=("PASSED", "UNSET"))) as servers:
        about = (await servers.result("odd__about"))["structuredContent"]
    assert about["cwd"] == str(HERE.parent.resolve())
    assert [about["env"].get(name) for name in ("SET", "PASSED", "WITHHELD")] == ["1", "yes", None]


async def test_servers_that_fail_to_start_show_why_and_the_rest_go_on():
    async with Watched(
        ServerSettings("missing", str(HERE / "absent"), required=True),
        unruly_server(name="lost", cwd="absent"),
        unruly_server("crash", name="crash", env=(("API_TOKEN", "s3cr3t"), ("LEVEL", "1"))),
        unruly_server("mumble", name="mumble"),
        unruly_server("hang", name="hang", startup_timeout_sec=0.3),
        fixture_server(),
    ) as servers:
        assert {tool.server for tool in await servers.list_tools()} == {"fx"}
        assert await servers.text("fx__echo", a=1) == '{"a":1}'
        assert {status.name: status.cause for status in servers.changes if status.state == "failed"} == {
            "missing": f"could not run {HERE / 'absent'}: No such file or directory",
            "lost": f"its working directory {HERE / 'absent'} does not exist",
            "crash": "exited with status 1",
            "mumble": "sent a handshake with missing or wrong fields: capabilities, protocolVersion, serverInfo",
            "hang": "timed out after 0.3 s while starting (startup_timeout_sec)",
        }
        assert servers.status("crash").stderr == "bad token [masked] at level 1\n"
        assert servers.status("missing").required


async def test_a_hung_call_names_its_timeout_and_the_server_is_still_stopped():
    async with Watched(unruly_server(tool_timeout_sec=0.3), fixture_server()) as servers:
        assert "timed out after 0.3 s" in await servers.error("odd__hang")
        await until(lambda: "stuck in" in servers.status("odd").stderr)
        assert await servers.text("fx__echo") == "{}"
        pid = servers.status("odd").stderr.split("stuck in ")[1].split()[0]
    assert not is_running(pid)


async def test_death_during_a_call():
    async with Watched(unruly_server(), fixture_server()) as servers:
        names = await servers.names()
        assert await servers.error("odd__die") == "The call to die failed. MCP server odd: exited with status 3"
        await until(lambda: servers.states("odd") == ["starting", "ready", "failed"])
        assert "\nout of memory\n" in servers.changes[-1].stderr
        assert await servers.names() == names
        assert "exited with status 3" in await servers.error("odd__about")
        assert await servers.text("fx__echo") == "{}"


async def test_death_when_idle_is_noticed_though_a_child_holds_the_pipes():
    async with Watched(unruly_server(), fixture_server()) as servers:
        about = (await servers.result("odd__about", child=True))["structuredContent"]
        os.kill(about["pid"], signal.SIGKILL)
        await until(lambda: servers.states("odd")[-1] == "failed")
        assert servers.status("odd").cause.startswith("was ended by signal 9")
        assert await servers.text("fx__echo") == "{}"
        await until(lambda: not is_running(about["child"]))


async def test_stderr_is_a_masked_tail():
    token = "0123456789" * 4
    async with Watched(unruly_server(env=(("API_TOKEN", token),))) as servers:
        await servers.result("odd__shout", text="." * 200_000 + token + "x" * 3980)
        await until(lambda: servers.status("odd").stderr.endswith("x\n"))
        assert servers.status("odd").stderr == "[masked]" + "x" * 3980 + "\n"


async def test_cancelling_abandons_only_that_wait():
    async with Watched(fixture_server()) as servers:
        first, second = asyncio.create_task(servers.names()), asyncio.create_task(servers.names())
        await asyncio.sleep(0)
        first.cancel()
        assert "mcp__fx__echo" in await second
        slow = asyncio.create_task(servers.text("fx__sleep", ms=100_000))
        assert await servers.text("fx__sleep", ms=1, tag="overtook") == "overtook"
        slow.cancel()
        with pytest.raises(asyncio.CancelledError):
            await slow
        assert await servers.text("fx__echo") == "{}"
        assert servers.states("fx") == ["starting", "ready"]


async def test_closing_while_a_server_hangs_at_its_start():
    async with Watched(unruly_server("hang", startup_timeout_sec=1000)) as servers:
        listing = asyncio.create_task(servers.list_tools())
        await until(lambda: servers.status("odd").stderr.endswith("\n"))
    assert await listing == []
    assert servers.states("odd") == ["starting", "stopped"]
    assert not is_running(servers.status("odd").stderr.split()[-1])


@pytest.mark.parametrize("turns", [0, 1, 2, 5, 20])
async def test_closing_at_any_moment_of_the_start_leaves_no_task(turns):
    async with Watched(fixture_server()) as servers:
        listing = asyncio.create_task(servers.list_tools())
        for _ in range(turns):
            await asyncio.sleep(0)
    await listing
    assert servers.status("fx").state == "stopped"
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_closing_answers_the_calls_in_flight():
    async with Watched(fixture_server()) as servers:
        await servers.list_tools()
        slow = asyncio.create_task(servers.error("fx__sleep", ms=100_000))
        await servers.text("fx__echo")
    assert "was stopped" in await slow
    assert "was stopped" in await servers.error("fx__echo")


def run_python(program):
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "QT_API": "pyside6"}
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=HERE.parents[1], env=environment, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.stdout


def test_the_sdk_is_not_imported_without_servers():
    program = """
import asyncio, sys
from tests.tools.harness import Watched
print(asyncio.run(Watched().list_tools()), "mcp" in sys.modules)
"""
    assert run_python(program) == "[] False\n"


@pytest.mark.slow
def test_works_on_the_loop_of_the_window():
    program = """
import asyncio, qasync
from PySide6.QtCore import QCoreApplication
from tests.tools.harness import *

async def main():
    async with Watched(fixture_server(), unruly_server()) as servers:
        print(len(await servers.text("fx__big", n=3_000_000)), await servers.error("odd__die"))

with qasync.QEventLoop(QCoreApplication()) as loop:
    asyncio.set_event_loop(loop)
    loop.run_until_complete(main())
"""
    assert run_python(program) == "3000000 The call to die failed. MCP server odd: exited with status 3\n"
