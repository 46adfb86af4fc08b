import tomllib
from pathlib import Path

import pytest

from inspector.config.editing import edited, put
from inspector.errors import InspectorError

LAYOUTS = [
    '# top\n[mcp_servers.a]\ncommand = "x"  # kept\n',
    '# top\r\n[mcp_servers.a]\r\ncommand = "x"  # kept\r\n',
    '# top\nmcp_servers.a.command = "x"  # kept\nmodel = "m"\n',
    '# top\nmcp_servers = {a = {command = "x"}}  # kept\n',
    '# top\n[mcp_servers]\na = {command = "x"}  # kept',
    '# top\n[mcp_servers.a]\ncommand = "x"  # kept\n[features]\nb = true\n[mcp_servers.c]\ncommand = "y"\n',
]
CHANGES = [
    (("sandbox_mode",), "read-only"),
    (("sandbox_workspace_write", "network_access"), True),
    (("mcp_servers", "a", "enabled"), False),
    (("mcp_servers", "a", "env"), {"K": 'quote " and\nline'}),
    (("mcp_servers", "new.한"), {"command": "y", "args": ["1"], "env": {"K": "v"}}),
]


@pytest.mark.parametrize("text", LAYOUTS)
@pytest.mark.parametrize(("path", "value"), CHANGES)
def test_a_change_keeps_comments_in_any_layout(text, path, value):
    result, meant = edited(text, Path("c.toml"), lambda values: put(values, *path, value=value)), tomllib.loads(text)
    put(meant, *path, value=value)
    assert tomllib.loads(result) == meant != tomllib.loads(text)
    assert "# top" in result
    assert "# kept" in result


def test_a_change_that_spoils_the_settings_is_refused():
    with pytest.raises(InspectorError, match=r"c\.toml: mcp_servers\.a has both"):
        edited(LAYOUTS[0], Path("c.toml"), lambda values: put(values, "mcp_servers", "a", "url", value="http://h"))
