"""Remote servers as they are in use: behind OAuth, a helper or a proxy, busy, or restarted."""

import asyncio
import json
import shlex
import stat
import webbrowser
from pathlib import Path

import pytest

from inspector.api import Inspector
from inspector.config.settings import ServerSettings, parse_settings
from inspector.errors import InspectorError
from inspector.tools.mcp.sign_in import sign_in
from tests.tools.harness import Watched
from tests.tools.mcp.remote import Remote, browse

WHOAMI = "text((await tools.mcp__web__whoami({})).content[0].text);"


@pytest.fixture
def remote(monkeypatch):
    monkeypatch.setattr(webbrowser, "open", browse)
    with Remote() as remote:
        yield remote


@pytest.mark.slow
def test_tokens_are_private_refreshed_hidden_from_commands_and_never_recorded(remote, home, tmp_path, monkeypatch):
    remote.needs_oauth = True
    monkeypatch.chdir(home.parent)
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"web": {"type": "http", "url": remote.url}}}))
    store = home / "oauth" / "oauth.sqlite3"
    steal = f"text((await tools.exec_command({{cmd: {json.dumps(f'echo ran; cat {store}')}, login: false}})).output)"
    with Inspector(config=tmp_path / "mcp.json") as inspector:
        inspector.login("web")
        assert [stat.S_IMODE(path.stat().st_mode) for path in (store.parent, store)] == [0o700, 0o600]
        remote.valid.remove(remote.issued[0])
        whoami, stolen = inspector.run(WHOAMI + steal, approve_all=True)["cells"][0]["output"]
        assert whoami == {"text": "you are [masked]"}
        assert stolen["text"].startswith("ran\ncat: ")
        assert len(remote.issued) == 4
        holders = {
            path
            for path in home.rglob("*")
            if path.is_file() and any(token.encode() in path.read_bytes() for token in remote.issued)
        }
        assert holders == {store}
        assert (inspector.logout("web"), inspector.logout("web")) == (True, False)
    assert remote.issued[-1] not in remote.valid
    assert not any(token.encode() in store.read_bytes() for token in remote.issued)


async def test_only_a_sign_in_opens_the_browser_and_a_running_owner_then_connects(remote, home):
    remote.needs_oauth = True
    server = ServerSettings("web", url=remote.url)
    async with Watched(server) as servers:
        assert await servers.names() == []
        assert "run `inspector login web`" in servers.status("web").cause
        assert not remote.challenges
        remote.user_agrees = False
        with pytest.raises(InspectorError, match=r"Could not sign in to the MCP server web: .*denied"):
            await sign_in(server, home, home)
        remote.user_agrees = True
        await sign_in(server, home, home)
        await servers.reconnect()
        assert await servers.text("web__whoami") == "you are [masked]"
        remote.valid.clear()
        assert "run `inspector login web`" in await servers.error("web__whoami")


async def test_a_busy_start_is_tried_again_and_an_empty_cursor_is_a_cursor(remote):
    remote.failures = [(503, "")]
    async with Watched(ServerSettings("web", url=remote.url)) as servers:
        assert await servers.names() == ["mcp__web__first", "mcp__web__whoami"]
        assert [name for name, _ in servers.status("web").left_out] == ["widget"]
        remote.failures = [(503, "down for a minute")]
        assert "HTTP 503 Service Unavailable: down for a minute" in await servers.error("web__whoami")


async def test_a_restarted_server_that_answers_400_is_reconnected_and_an_errors_text_is_kept(remote):
    async with Watched(ServerSettings("web", url=remote.url)) as servers:
        await servers.list_tools()
        remote.session = "two"
        assert await servers.text("web__whoami") == "you are "
        remote.failures = [(500, {"jsonrpc": "2.0", "error": {"code": -32000, "message": "the disk is full"}})]
        assert "the disk is full" in await servers.error("web__whoami")


async def test_a_helper_gives_headers_and_runs_again_when_they_expire(remote, tmp_path):
    remote.needs_oauth = True
    headers = tmp_path / "headers.json"

    def issue(token):
        remote.valid = {token}
        headers.write_text(json.dumps({"Authorization": f"Bearer {token}"}))

    issue("first-token")
    helpers = {"web": f"cat {shlex.quote(str(headers))}", "failing": "exit 3", "wordy": "echo s3cret", "loud": "yes"}
    configured = [ServerSettings(name, url=remote.url, http_headers_helper=line) for name, line in helpers.items()]
    async with Watched(*configured) as servers:
        await servers.list_tools()
        issue("second-token")
        assert await servers.text("web__whoami") == "you are [masked]"
        assert servers.status("failing").cause == "its http_headers_helper exited with status 3"
        assert "must print a JSON object" in servers.status("wordy").cause
        assert "over 64 KiB" in servers.status("loud").cause


async def test_a_socks_proxy_is_used(remote, monkeypatch):
    asked_for = set()

    async def copy(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def proxy(reader, writer):
        await reader.readexactly(3)
        writer.write(b"\5\0")
        length = (await reader.readexactly(5))[-1]
        asked_for.add((await reader.readexactly(length + 2))[:-2])
        writer.write(b"\5\0\0\1" + bytes(6))
        from_server, to_server = await asyncio.open_connection("127.0.0.1", remote.server_port)
        await asyncio.gather(copy(reader, to_server), copy(from_server, writer))

    async with await asyncio.start_server(proxy, "127.0.0.1") as listener:
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
            monkeypatch.delenv(name.upper(), raising=False)
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{listener.sockets[0].getsockname()[1]}")
        async with Watched(ServerSettings("web", url="http://mcp.invalid/mcp")) as servers:
            assert await servers.text("web__whoami") == "you are "
    assert asked_for == {b"mcp.invalid"}


async def test_a_tool_timeout_of_zero_times_out_at_once_as_in_codex(remote):
    settings = parse_settings(f'[mcp_servers.web]\nurl = "{remote.url}"\ntool_timeout_sec = 0', Path("config.toml"))
    async with Watched(*settings.servers) as servers:
        assert "timed out after 0 s" in await servers.error("web__whoami")
