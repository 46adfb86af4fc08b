from pathlib import Path

import pytest

from inspector.config.settings import ServerSettings, Settings, load_settings, parse_settings
from inspector.errors import InspectorError

CODEX_CONFIG = """
model = "gpt-5.5"
tool_output_token_limit = 20_000

[features]
code_mode = { enabled = true, default_exec_yield_time_ms = 500 }

[projects."/work"]
trust_level = "trusted"

[mcp_servers.local]
command = "serve"
args = ["--token", "SECRET"]
env = { B = "SECRET", A = "1" }
env_vars = ["X", { name = "Y", source = "local" }]
cwd = "sub"
required = true
enabled_tools = ["a", "b"]
disabled_tools = ["b"]
startup_timeout_ms = 1500
tool_timeout_sec = 2
supports_parallel_tool_calls = true
scopes = ["unknown to us"]

[mcp_servers.remote]
url = "https://user:SECRET@example.com/mcp"
bearer_token_env_var = "TOKEN"
http_headers = { X-Key = "SECRET" }
env_http_headers = { X-Team = "TEAM" }
startup_timeout_sec = 4
startup_timeout_ms = 1

[mcp_servers.off]
enabled = false
"""


def parse(text):
    return parse_settings(text, Path("config.toml"))


def test_reads_a_codex_configuration():
    local = ServerSettings(
        "local",
        "serve",
        ("--token", "SECRET"),
        env=(("A", "1"), ("B", "SECRET")),
        env_vars=("X", "Y"),
        cwd="sub",
        required=True,
        enabled_tools=("a", "b"),
        disabled_tools=("b",),
        startup_timeout_sec=1.5,
        tool_timeout_sec=2,
        supports_parallel_tool_calls=True,
    )
    remote = ServerSettings(
        "remote",
        url="https://user:SECRET@example.com/mcp",
        bearer_token_env_var="TOKEN",
        http_headers=(("X-Key", "SECRET"),),
        env_http_headers=(("X-Team", "TEAM"),),
        startup_timeout_sec=4,
        tool_timeout_sec=300,
    )
    assert {parse(CODEX_CONFIG)} == {Settings((local, remote), True, 20_000, 500)}
    assert [local.allows(tool) for tool in "abc"] == [True, False, False]


def test_secrets_stay_out_of_repr():
    assert "SECRET" not in repr(parse(CODEX_CONFIG))


@pytest.mark.parametrize("text", ["", "[features]\ncode_mode = true", "[features.code_mode]\nenabled = true"])
def test_defaults(text):
    assert parse(text) == Settings()


@pytest.mark.parametrize(
    ("policy", "asks"),
    [('"never"', False), ('"on-request"', True), ('"untrusted"', True), ("{ granular = { rules = true } }", True)],
)
def test_only_never_turns_approvals_off(policy, asks):
    assert parse(f"approval_policy = {policy}").ask_approval is asks


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('approval_policy = "nevr"', 'approval_policy must be one of "untrusted"'),
        ("approval_policy = false", "approval_policy must be one of"),
        ("tool_output_token_limit = true", "tool_output_token_limit must be a whole number"),
        ("tool_output_token_limit = -1", "tool_output_token_limit must be a whole number"),
        ('features.code_mode = "yes"', "features.code_mode must be true, false or a table"),
        ("[[mcp_servers]]", "mcp_servers must be a table"),
        ('mcp_servers.a = "SECRET"', "mcp_servers.a must be a table"),
        ('[mcp_servers."a\\nb"]', 'mcp_servers."a\\nb" needs a command'),
        ('mcp_servers.a = { command = "x", url = "http://example.com" }', "mcp_servers.a has both"),
        ('mcp_servers.a = { command = ["x", "SECRET"] }', "mcp_servers.a.command must be a string"),
        ('mcp_servers.a = { command = "x", args = "SECRET" }', "mcp_servers.a.args must be a list of strings"),
        ('mcp_servers.a = { command = "x", env.K = ["SECRET"] }', "mcp_servers.a.env.K must be a string"),
        ('mcp_servers.a = { command = "x", env_vars = [1] }', "mcp_servers.a.env_vars must be a list of strings"),
        ('mcp_servers.a = { command = "x", enabled = "no" }', "mcp_servers.a.enabled must be true or false"),
        ('mcp_servers.a = { command = "x", tool_timeout_sec = nan }', "mcp_servers.a.tool_timeout_sec must be a num"),
        ('mcp_servers.a = { url = "example.com/?key=SECRET" }', "mcp_servers.a.url must be an http://"),
        ('mcp_servers.a = { url = "http://example.com:SECRET/" }', "mcp_servers.a.url must be an http://"),
        ("token = SECRET", "not valid TOML: Invalid value (at line 1, column 9)"),
    ],
)
def test_a_mistake_is_one_line_without_the_value(text, message):
    with pytest.raises(InspectorError) as raised:
        parse(text)
    assert str(raised.value).startswith(f"config.toml: {message}")
    assert "SECRET" not in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("token = SECRET", "in token: put text in quotes"),
        ("token = “SECRET”", "in token: replace the curly quotes"),
        ('token =\u00a0"SECRET"', "in token: it holds a no-break"),
        ('token = "SECRET', "in token: close its quotes"),
        ('cwd = "C:\\Users\\SECRET"', "in cwd: write each backslash twice"),
        ('model = "SECRET"', "in model: it is given twice"),
        ('args = ["a" "SECRET"]', "in args: put commas"),
        ("enabled = True", "in enabled: write true or false"),
        ("token =", "in token: give it a value"),
        ('"token": "SECRET",', "looks like JSON"),
        ("[mcp_servers.my server]", "a name with spaces"),
        ("```toml", "Markdown fence"),
    ],
)
@pytest.mark.parametrize("end", ["", "\r\n"])
def test_a_line_that_is_not_toml_is_told_with_its_key_and_the_fix(line, advice, end):
    with pytest.raises(InspectorError, match=advice) as raised:
        parse(f'model = "m"\r\n{line}{end}')
    assert "SECRET" not in str(raised.value)


def test_loads_a_file_saved_on_windows(tmp_path):
    path = tmp_path / "config.toml"
    path.write_bytes(b'\xef\xbb\xbfapproval_policy = "never"\r\n')
    assert load_settings(path) == Settings(ask_approval=False)


def test_names_a_file_that_cannot_be_read(tmp_path):
    path = tmp_path / "config.toml"
    with pytest.raises(InspectorError, match=r"config\.toml: cannot read .*No such file"):
        load_settings(path)
    path.write_text("a = 1", encoding="utf-16")
    with pytest.raises(InspectorError, match=r"config\.toml: .*save it as UTF-8"):
        load_settings(path)
