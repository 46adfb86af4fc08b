import json
from pathlib import Path

import pytest

from inspector.config.mcp.other_clients import client_files
from inspector.config.mcp.snippets import read_snippet
from inspector.config.settings import load_settings
from inspector.errors import InspectorError

FILES = {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "/p"]}
ENTRY = json.dumps(FILES)
VS_CODE = """\ufeff// Our servers\r
{"inputs": [{"id": "docs-token", "type": "promptString"}],\r
 "servers": {\r
  "files": {"type": "stdio", "command": "node", "args": ["${workspaceFolder}/s.js", 8,], /* a port */\r
            "env": {"KEY": "${env:KEY}", "PORT": 80, "MODE": "${MODE:-fast}", "NONE": null}},\r
  "docs": {"type": "http", "url": "https://docs.example.com/mcp",\r
           "headers": {"Authorization": "Bearer ${input:docs-token}", "X-Team": "${TEAM}"}},\r
  "old": {"type": "sse", "url": "https://old.example.com/sse"},\r
  "unset": {"command": "db", "args": ["${NO_SUCH_VARIABLE}"]},\r
  "us": {"command": "inspector", "args": ["mcp", "--config", ".vscode/mcp.json"]},\r
  "off": {"command": "off", "disabled": true},\r
}}"""


def test_a_file_of_vs_code_is_a_configuration(tmp_path):
    path = tmp_path / ".vscode" / "mcp.json"
    path.parent.mkdir()
    path.write_bytes(VS_CODE.encode())
    settings = load_settings(path)
    files, docs = settings.servers
    assert files.args == (f"{tmp_path}/s.js", "8")
    assert (files.env, files.env_vars) == ((("MODE", "fast"), ("PORT", "80")), ("KEY",))
    assert (docs.bearer_token_env_var, docs.env_http_headers) == ("DOCS_TOKEN", (("X-Team", "TEAM"),))
    old, unset = settings.warnings
    assert "servers.old.type" in old
    assert "Streamable HTTP" in old
    assert "servers.unset.args" in unset
    assert "set the variable NO_SUCH_VARIABLE" in unset


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"mcpServers": {\n"a": {"command": "s3cret"\n"args": []}}}', "line 3, column 1: put a comma"),
        ('{"mcpServers": {\n"a": {"command": \u201cs3cret\u201d}}}', "line 2, column 18: replace the curly"),
        ('{"mcpServers": {"a": {"command": "s3cret"}}', "close the bracket"),
        ('{"mcpServers": {"a": {"command": "s3cret"}}}}', "remove what follows"),
        ('{"mcpServers": {"a": {"command": "C:\\Tools\\s3cret"}}}', "column 37: write each backslash twice"),
        ('{"mcpServers": {"a": {"command": "x", "args": "s3cret"}}}', "mcpServers.a.args must be a list"),
        ('{"mcpServers": {"a": {"command": "x", "env": {"K": ["s3cret"]}}}}', "mcpServers.a.env.K must be a string"),
        ('{"mcpServers": {"a": {"args": ["s3cret"]}}}', "mcpServers.a needs a command"),
        ('{"mcpservers": {}}', 'put them under "mcpServers"'),
        ("[]", "must be one object"),
        ("[" * 9999, "nested too deeply"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_wrong_file_gets_one_line_with_the_place_and_the_fix(tmp_path, text, said):
    (tmp_path / "mcp.json").write_text(text)
    with pytest.raises(InspectorError) as raised:
        load_settings(tmp_path / "mcp.json")
    message = str(raised.value)
    assert said in message
    assert message.startswith(str(tmp_path))
    assert "\n" not in message
    assert "s3cret" not in message


@pytest.mark.parametrize(
    "text",
    [
        f'```json\n{{"mcpServers": {{"filesystem": {ENTRY}}}}}\n```',
        f'{{"mcp": {{"servers": {{"filesystem": {ENTRY}}}}}}}',
        f'// in settings\n"mcpServers": {{"filesystem": {ENTRY}}}',
        f'"filesystem": {ENTRY},',
        ENTRY,
        '{"command": "npx -y @modelcontextprotocol/server-filesystem /p"}',
        "$ npx -y \\\r\n  @modelcontextprotocol/server-filesystem $(pwd)",
        "claude mcp add -s user filesystem -- npx -y @modelcontextprotocol/server-filesystem /p",
        "claude mcp add filesystem npx -y @modelcontextprotocol/server-filesystem /p",
        f"claude mcp add-json filesystem '{ENTRY}'",
        f"code --add-mcp '{json.dumps(FILES | {'name': 'filesystem'})}'",
        f'[mcp_servers.filesystem]\ncommand = "npx"\nargs = {json.dumps(FILES["args"])}',
    ],
)
def test_every_form_of_a_snippet_gives_the_same_server(text):
    [server] = read_snippet(text, Path("/p"))
    assert (server.name, server.values, server.problem) == ("filesystem", FILES, None)


def test_a_pasted_command_names_variables_and_does_not_copy_their_values(monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    line = 'claude mcp add --transport http docs https://example.com/mcp -H "Authorization: Bearer $TOKEN"'
    assert read_snippet(line, Path())[0].values == {"url": "https://example.com/mcp", "bearer_token_env_var": "TOKEN"}
    [server] = read_snippet("codex mcp add db --env TOKEN=$TOKEN --env A=1 -- uvx db", Path())
    assert server.values == {"command": "uvx", "args": ["db"], "env": {"A": "1"}, "env_vars": ["TOKEN"]}
    assert read_snippet("https://mcp.example.com/mcp", Path())[0].name == "example"


@pytest.mark.parametrize(
    ("text", "said"),
    [("npx 'a", "close them"), ("npm i x\nnpx x", "several commands"), ("claude mcp add x", "needs a name")],
)
def test_a_wrong_command_line_is_explained(text, said):
    with pytest.raises(InspectorError, match=said):
        read_snippet(text, Path())


def test_the_files_of_other_programs_are_found_and_a_broken_one_hides_no_other(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    project = tmp_path / "project"
    projects = {str(project): {"mcpServers": {"b": FILES}}, "/other": {"mcpServers": {"x": FILES}}}
    texts = {
        ".claude.json": json.dumps({"mcpServers": {"a": FILES}, "projects": projects}),
        ".cursor/mcp.json": "{",
        "project/.mcp.json": json.dumps({"mcpServers": {"c": FILES}}),
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    claude, cursor, shared = client_files(project)
    assert [server.name for server in claude.servers] == ["a", "b"]
    assert "close the bracket" in cursor.error
    assert (shared.in_project, claude.in_project, shared.servers[0].values) == (True, False, FILES)
