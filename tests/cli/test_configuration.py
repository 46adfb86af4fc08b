"""What commands say about a configuration, and how a run treats a required server."""

import socket
import sys

import pytest

from inspector.config.editing import server_text
from inspector.errors import InspectorError
from tests.tools.harness import HERE
from tests.tools.mcp.test_http import http_server


@pytest.mark.parametrize("command", [("run", "-"), ("tools",)])
@pytest.mark.slow
def test_a_misspelt_key_warns_and_a_restriction_refuses(inspector, home, command):
    (home / "config.toml").write_text('inspector.guard.unseen_flwo = "deny"')
    assert inspector(*command, stdin="text(1)").stderr.count("nearest known key is inspector.guard.unseen_flow") == 1
    (home / "config.toml").write_text('profile = "strict"\nprofiles.strict.sandbox_mode = "read-only"')
    assert "config.toml: profile" in inspector(*command, stdin="text(1)", status=2).stderr


@pytest.mark.slow
def test_every_cell_is_printed_when_a_required_server_dies(inspector, home):
    server = {"command": sys.executable, "args": [str(HERE / "unruly_server.py")], "required": True}
    (home / "config.toml").write_text('approval_policy = "never"\n' + server_text("odd", server))
    sources = "await tools.mcp__odd__die({}); text('first')", "text((await tools.mcp__odd__about({})).isError)"
    done = inspector("run", *map(inspector.script, sources))
    assert "> first" in done.stdout
    assert "> true" in done.stdout
    assert "MCP server odd failed" in done.stderr


@pytest.mark.slow
async def test_a_required_http_server_serves_the_next_cell_once_it_is_back(bench, home):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        server = f'mcp_servers.web = {{ url = "http://127.0.0.1:{port}/mcp", required = true }}'
        (home / "config.toml").write_text(f'approval_policy = "never"\n{server}')
        session = await bench.run()
        call = "text((await tools.mcp__web__big({size: 1})).isError ?? false)"
        with pytest.raises(InspectorError, match="the required MCP server web failed"):
            await bench.run(call, session=session)
    for _ in range(2):
        with http_server(port):
            await bench.run(call, session=session)
        await bench.run(call, session=session)
    assert [cell["output"][0]["text"] for cell in bench.cells(session)] == ["false", "true", "false", "true"]
