"""A hosted Codex enforces its own restrictions, so none that we lack stops its scripts."""

from inspector.config.locations import codex_home
from tests.agents.host_client import told

UNENFORCEABLE = """
default_permissions = "narrow"
permissions.narrow.filesystem.":minimal" = "read"
hooks.PreToolUse = [{ matcher = "Bash" }]
"""


async def test_scripts_run_and_only_a_misspelt_key_of_ours_is_reported(host, home):
    (codex_home() / "config.toml").write_text(UNENFORCEABLE)
    (home / "config.toml").write_text(UNENFORCEABLE + 'inspector.guard.unseen = "deny"')
    thread = await host.thread()
    for _ in range(2):
        assert told(await thread.execute("text('ran')")) == ("completed", ["ran"])
    [warning] = host.warnings
    assert "nearest known key is inspector.guard.unseen_flow" in warning
