import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from inspector.config.settings import ServerSettings
from tests.tools.harness import HERE, Watched, fixture_server, until


@contextmanager
def http_server(port=0):
    with subprocess.Popen([sys.executable, HERE / "http_server.py", str(port)], stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.kill()


@pytest.fixture(scope="module")
def port():
    with http_server() as port:
        yield port


@pytest.fixture
def refusing_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def remote(port, name="web", path="mcp", **settings):
    return ServerSettings(name, url=f"http://127.0.0.1:{port}/{path}", **settings)


async def test_sends_its_headers_and_uses_no_proxy(port, refusing_port, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{refusing_port}")
    for name, value in {"no_proxy": "", "NO_PROXY": "", "TOKEN": "t0ken", "TEAM": "build"}.items():
        monkeypatch.setenv(name, value)
    headers = {"http_headers": (("X-Fixed", "1"),), "env_http_headers": (("X-Team", "TEAM"), ("X-Unset", "UNSET"))}
    async with Watched(remote(port, bearer_token_env_var="TOKEN", **headers)) as servers:
        names = ("authorization", "x-fixed", "x-team", "x-unset")
        sent = [await servers.text("web__header", name=name) for name in names]
    assert sent == ["Bearer t0ken", "1", "build", "absent"]


async def test_a_large_result_is_whole(port):
    async with Watched(remote(port)) as servers:
        assert await servers.text("web__big", size=3_000_000) == "x" * 3_000_000


async def test_arguments_that_cannot_be_sent_fail_alone(port):
    async with Watched(remote(port)) as servers:
        assert "lone surrogate" in await servers.error("web__header", name="\ud800")
        assert await servers.text("web__big", size=1) == "x"


async def test_failures_to_start_name_the_cause_and_no_credential(port, refusing_port, capfd):
    async with Watched(
        ServerSettings("down", url=f"http://user:hunter22@127.0.0.1:{refusing_port}/mcp?key=hunter22"),
        remote(port, "private", "private"),
        remote(port, "typo", "mpc"),
        remote(port, "tokenless", bearer_token_env_var="UNSET_TOKEN"),
        remote(port, "header", http_headers=(("X-Key", "hunter22\nmore"),)),
        remote(port),
    ) as servers:
        assert {tool.server for tool in await servers.list_tools()} == {"web"}
        assert {status.name: status.cause for status in servers.statuses()} == {
            "down": f"could not connect to 127.0.0.1:{refusing_port}: Connection refused",
            "private": "answered HTTP 401 Unauthorized; check its credentials",
            "typo": "answered HTTP 404 Not Found",
            "tokenless": "the environment variable UNSET_TOKEN that bearer_token_env_var names is not set",
            "header": "the value of the HTTP header x-key must be one line of ASCII",
            "web": None,
        }
    assert capfd.readouterr().err == ""


@pytest.mark.slow
async def test_a_server_that_dies_comes_back_and_then_freezes():
    with http_server() as port:
        servers = Watched(remote(port, tool_timeout_sec=1.5), fixture_server())
        await servers.list_tools()
        assert "the connection" in await servers.error("web__die")
    async with servers:
        await until(lambda: servers.status("web").state == "failed")
        assert "Connection refused" in await servers.error("web__big", size=1)
        assert await servers.text("fx__echo") == "{}"
        with http_server(port):
            assert await servers.text("web__big", size=2) == "xx"
            assert "timed out after 1.5 s" in await servers.error("web__freeze")
            await servers.close()
    assert servers.states("web") == ["starting", "ready", "failed", "ready", "stopped"]
