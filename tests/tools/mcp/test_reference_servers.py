"""Two servers that we did not write, one over each transport. They run where there is no network but loopback."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.peers import lacking, peer

SCRIPT = """
await tools.mcp__files__write_file({path: "note.txt", content: "from a script"});
const note = await tools.mcp__files__read_text_file({path: "note.txt"});
text((await tools.mcp__everything__echo({message: note.structuredContent.content})).content[0].text);
text((await tools.mcp__everything__get_sum({a: "one", b: 2})).isError);
const {resources} = JSON.parse(await tools.list_mcp_resources({}));
const read = JSON.parse(await tools.read_mcp_resource({server: resources[0].server, uri: resources[0].uri}));
text([read.server, read.contents[0].uri === resources[0].uri]);
text(JSON.parse(await tools.list_mcp_resource_templates({server: "everything"})).resourceTemplates.length > 0);
image((await tools.mcp__everything__get_tiny_image({})).content.find(block => block.type === "image"));
"""
# $1 is Python and $2 the server. The port is free, as the namespace is new; and all in it ends with this shell.
RUN = """
ip link set lo up
PORT=3001 "$2" streamableHttp > server.log 2>&1 &
until grep -q 3001 server.log; do kill -0 $! || exit 9; sleep .05; done
"$1" -m inspector tools --config config.toml --json > tools.json
"$1" -m inspector run --config config.toml --approve-all --json script.js
"""


@pytest.fixture
def programs():
    folder = peer("mcp-servers") / ".bin"
    if not all(map(shutil.which, ("node", "ip", "unshare"))) or subprocess.run(["unshare", "-rn", "true"]).returncode:
        lacking("The reference MCP servers need node, ip and a network namespace.")
    return folder


@pytest.mark.slow
def test_a_script_uses_both(programs, tmp_path):
    (tmp_path / "script.js").write_text(SCRIPT)
    (tmp_path / "config.toml").write_text(f"""
        inspector.guard.unseen_flow = "allow"
        mcp_servers.files = {{command = "{programs / "mcp-server-filesystem"}", args = ["."], required = true}}
        mcp_servers.everything = {{url = "http://127.0.0.1:3001/mcp", required = true}}
        """)
    command = [
        "unshare",
        "-rnp",
        "--kill-child",
        "sh",
        "-ec",
        RUN,
        "sh",
        sys.executable,
        programs / "mcp-server-everything",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=100)
    assert done.returncode == 0, done.stderr + done.stdout

    *texts, picture = json.loads(done.stdout)["cells"][0]["output"]
    assert [item["text"] for item in texts] == ["Echo: from a script", "true", '["everything",true]', "true"]
    assert picture["image"].startswith("data:image/png;base64,")
    assert (tmp_path / "note.txt").read_text() == "from a script"
    tools = {tool["name"]: tool for tool in json.loads((tmp_path / "tools.json").read_text())}
    assert "  message: string;\n" in tools["mcp__everything__echo"]["declaration"]
    assert "CallToolResult<{ content: string; }>" in tools["mcp__files__read_text_file"]["description"]
    assert "exec_command" in tools
