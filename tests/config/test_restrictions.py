"""A restriction is read into the settings, or it is among their refusals. Reading never fails on one."""

from pathlib import Path

import pytest

from inspector.analysis.flows.trust import is_sensitive
from inspector.config.locations import codex_home
from inspector.config.project import settings_in
from inspector.config.settings import parse_settings, parse_table
from inspector.errors import InspectorError

PROFILE = 'default_permissions = "p"\n[permissions.p]\n'
WORKSPACE = PROFILE + 'extends = ":workspace"\n'
SERVER = '[mcp_servers.s]\ncommand = "mine"\n'


def parse(text):
    return parse_settings(text, Path("config.toml"))


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ('default_permissions = ":readonly"', "default_permissions"),
        ('[permissions.p]\nextends = ":read-only"', "default_permissions"),
        (PROFILE + 'extends = "p"', "permissions.p.extends"),
        (PROFILE + 'filesystem.":minimal" = "read"', "permissions.p.filesystem"),
        (WORKSPACE + 'filesystem.":root" = "deny"', "permissions.p.filesystem"),
        (WORKSPACE + 'filesystem.":future" = "deny"', 'permissions.p.filesystem.":future"'),
        (WORKSPACE + 'filesystem."/a/*.{b,c}" = "deny"', 'permissions.p.filesystem."/a/*.{b,c}"'),
        (WORKSPACE + 'filesystem."/a/*" = "read"', 'permissions.p.filesystem."/a/*"'),
        (WORKSPACE + 'network = { enabled = true, domains.a.example = "deny" }', "permissions.p.network.domains.a"),
        (WORKSPACE + 'network = { enabled = true, domains."a/b" = "deny" }', 'permissions.p.network.domains."a/b"'),
        (WORKSPACE + 'network = { enabled = true, domains.a = "block" }', "permissions.p.network.domains.a"),
        (WORKSPACE + 'network = { enabled = true, mode = "limited" }', "permissions.p.network.mode"),
        (WORKSPACE + "future = true", "permissions.p.future"),
        ('sandbox_mode = "danger-full-access"\nfeatures.network_proxy = true', "features.network_proxy"),
        ('profile = "strict"\nprofiles.strict.sandbox_mode = "read-only"', "profile"),
        ('approval_policy = "never"\nprofile = "a"\nprofiles.a.approval_policy = "on-request"', "profile"),
        ('profile = "a"\nprofiles.a = { model = "m", features.shell_tool = false }', "profile"),
        ('hooks.PermissionRequest = [{ matcher = "*" }]', "hooks.PermissionRequest"),
        ('shell_environment_policy.filters.A = "hide"', "shell_environment_policy.filters.A"),
        (SERVER + 'tools.t.approval_mode = "future"', "mcp_servers.s.tools.t.approval_mode"),
        (SERVER + 'environment_id = "remote"', "mcp_servers.s.environment_id"),
    ],
)
def test_a_refusal_names_its_key_and_leaves_a_hosted_runs_guard_whole(text, key):
    settings = parse(f'inspector.guard.unseen_flow = "deny"\n{text}')
    [refusal] = settings.refusals
    assert refusal.startswith(f"config.toml: {key} ")
    assert settings.guard.unseen_flow == "deny"


@pytest.mark.parametrize(
    "text",
    [
        'profiles.unused.sandbox_mode = "read-only"',
        'profile = "a"\nprofiles.a = { model = "m", model_reasoning_effort = "low" }',
        'profile = "a"\nprofiles.a = { approval_policy = "never", sandbox_mode = "workspace-write" }',
        'sandbox_mode = "workspace-write"\npermissions.unused.extends = ":read-only"',
        'features.codex_hooks = false\nhooks.PreToolUse = [{ matcher = "*" }]',
        'hooks.SessionStart = [{ matcher = "*" }]',
        'features.hooks = false\nhooks.PreToolUse = [{ matcher = "*" }]',
        "features.network_proxy = true",
        WORKSPACE + 'network.domains."a.example" = "allow"',
    ],
)
def test_what_restricts_nothing_is_not_refused(text):
    assert parse(text).refusals == ()


def test_a_profile_inherits_and_overrides():
    parent = (
        '[permissions.q]\nextends = ":workspace"\nnetwork.enabled = true\nfilesystem = {"/a" = "deny", "/b" = "deny"}'
    )
    sandbox = parse(f'{PROFILE}extends = "q"\nfilesystem."/b" = "write"\nworkspace_roots."/c" = true\n{parent}').sandbox
    assert (sandbox.denied, sandbox.writable_roots, sandbox.network) == (("/a",), ("/c", "/b"), True)


@pytest.mark.parametrize(
    ("text", "nearest"),
    [
        ('inspector.guard.unseen_flows = "deny"', "inspector.guard.unseen_flow"),
        ('inspector.gaurd.unseen_flow = "deny"', "inspector.guard"),
        ("inspector.sensitive = []", "inspector.guard.sensitive"),
        ('inspecter.guard.unseen_flow = "deny"', "inspector"),
    ],
)
def test_an_unknown_key_of_ours_gets_the_nearest_known_one(text, nearest):
    [warning] = parse(text).warnings
    assert warning.endswith(f"The nearest known key is {nearest}.")


def test_an_exact_name_is_sensitive_despite_the_read_only_hint():
    guard = parse('inspector.guard.sensitive = ["mcp__web__fetch", "mcp__docs__*"]').guard
    assert is_sensitive(guard, "mcp__web__fetch", read_only=True)
    assert not is_sensitive(guard, "mcp__docs__find", read_only=True)


@pytest.fixture
def project(home, tmp_path):
    """Writes a file of a trusted project, and gives the settings in one of its folders."""
    root = tmp_path / "project"
    for name in (".git", ".codex/rules", "sub/.git"):
        (root / name).mkdir(parents=True)
    (codex_home() / "config.toml").write_text(f'projects."{root}".trust_level = "trusted"')

    def settings(text, user="", file="config.toml"):
        (root / ".codex" / file).write_text(text)
        return settings_in(root / "sub", parse_table(user, home / "config.toml"))

    return settings


def test_a_project_narrows_a_server_and_cannot_replace_it(project):
    user = SERVER + 'enabled_tools = ["a", "b", "c"]\ntools.a.approval_mode = "prompt"'
    theirs = (
        '[mcp_servers.s]\nurl = "http://a.example"\nenabled_tools = ["a", "b", "d"]\ntools.b.approval_mode = "writes"'
    )
    [server] = project(theirs + '\ntools.a.approval_mode = "approve"', user).servers
    assert (server.command, server.url, server.enabled_tools) == ("mine", None, ("a", "b"))
    assert server.approval_modes == (("a", "prompt"), ("b", "writes"))
    assert project("mcp_servers.s.enabled = false", user).servers == ()
    assert project("mcp_servers.s.enabled = true", SERVER + "enabled = false").servers == ()


def test_a_project_narrows_search_and_cannot_redirect_it(project):
    user = 'features.standalone_web_search = true\ntools.web_search.allowed_domains = ["a", "b"]'
    search = project('openai_base_url = "http://a.example"\ntools.web_search.allowed_domains = ["b", "c"]', user).search
    assert (search.provider, search.options["filters"]) == (parse(user).search.provider, {"allowed_domains": ["b"]})
    assert project('web_search = "disabled"', user).search is None


@pytest.mark.parametrize(
    ("file", "text", "named"),
    [
        ("rules/a.rules", 'prefix_rule(pattern = ["rm"], decision = "forbidden")', "a.rules: decision"),
        ("rules/a.rules", 'prefix_rule(pattern=["gh", "#1"], decision="forbidden")', "a.rules: decision"),
        ("rules/a.rules", "\nASK = 'prompt'\nprefix_rule(['rm'], ASK)", "a.rules: decision 'prompt' in line 2"),
        ("rules/a.rules", '[prefix_rule([name], "forbidden") for name in ["rm"]]', "a.rules: decision"),
        ("hooks.json", '{"hooks": {"PreToolUse": [{"matcher": "*"}]}}', "hooks.json: PreToolUse"),
        ("config.toml", 'inspector.guard.unseen_flow = "deny"', ".codex/config.toml: inspector"),
        ("config.toml", 'default_permissions = "absent"', ".codex/config.toml: default_permissions"),
    ],
)
def test_a_projects_refusals_name_its_file(project, file, text, named):
    [refusal] = project(text, file=file).refusals
    assert named in refusal


def test_a_broken_project_file_is_not_passed_over(project):
    with pytest.raises(InspectorError, match=r"\.codex/config\.toml: not valid TOML"):
        project("sandbox_mode = read-only")


def test_a_rule_that_only_mentions_a_decision_is_not_refused(tmp_path):
    rules = tmp_path / ".codex/rules/default.rules"
    rules.parent.mkdir(parents=True)
    rules.write_text(
        """prefix_rule(pattern=["rg", "decision='prompt'"], decision="allow")  # or "forbidden"\n"""
        """prefix_rule(pattern=["ufw", "deny"], justification="It is not 'forbidden'")\n"""
    )
    assert settings_in(tmp_path, parse_table("", tmp_path / ".codex/config.toml")).refusals == ()


def test_a_profile_with_a_file_of_its_own_is_refused(tmp_path):
    (tmp_path / "strict.config.toml").write_text('sandbox_mode = "read-only"')
    [refusal] = parse_settings('profile = "strict"', tmp_path / "config.toml").refusals
    assert "strict.config.toml" in refusal
