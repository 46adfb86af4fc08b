"""The decisions of the real Codex's proxy, in a hosted run and in a recorded one."""

import pytest

from inspector.api import Inspector
from inspector.serve.codex.app_server import has_unheard_proxy
from tests.agents.isolated import MODEL_PORT
from tests.agents.rig import INSPECTOR, NEWEST, codex
from tests.support import until

PROXY = """
sandbox_mode = "workspace-write"
sandbox_workspace_write.network_access = true
features.network_proxy = {enabled = true, domains = {"127.0.0.1" = "allow", "bad.test" = "deny"}}
"""
SCRIPT = f"""
await tools.exec_command({{cmd: "curl -s -m 2 --noproxy '' http://127.0.0.1:{MODEL_PORT + 1}/"}});
await tools.exec_command({{cmd: "curl -s -m 2 http://bad.test/"}}).catch(error => text(String(error)));
"""


@pytest.mark.slow
@pytest.mark.parametrize(("is_hosted", "is_recorded"), [(True, False), (False, True), (True, True)])
async def test_codexs_decisions_show_under_their_calls(rig, home, is_hosted, is_recorded):
    rig.configure(PROXY)
    if is_recorded:
        await (await rig.start(*INSPECTOR, "record", "on", "--yes", "--codex", codex(NEWEST))).communicate()
    if is_hosted:
        process = await rig.inspect(NEWEST, "exec", "Task one")
    else:
        process = await rig.start(codex(NEWEST), "exec", "Task one")
    turn = await rig.model.turn("Task one")
    await turn.exec(SCRIPT)
    turn.say()
    await process.communicate()
    await until(lambda: not rig.survivors())
    with Inspector(home) as inspector:
        [cell] = inspector.show("last")["cells"]
        findings = inspector.findings("last")
    made = [[(one["host"], one["port"], one["allowed"]) for one in call["connections"]] for call in cell["calls"]]
    assert made == [[("127.0.0.1", MODEL_PORT + 1, True)], [("bad.test", 80, False)]]
    assert [one["call"] for one in findings if one["kind"] == "connection-blocked"] == [cell["calls"][1]["id"]]


def test_the_users_own_telemetry_is_never_taken_over(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert not has_unheard_proxy([], tmp_path)
    (tmp_path / "config.toml").write_text(PROXY)
    assert has_unheard_proxy([], tmp_path)
    assert not has_unheard_proxy(["-c", "otel.exporter=none"], tmp_path)
    (tmp_path / "config.toml").write_text(f"{PROXY}[otel]")
    assert not has_unheard_proxy([], tmp_path)
