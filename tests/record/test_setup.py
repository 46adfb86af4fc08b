"""What `record on` and `record off` do to Codex's files. test_real_codex.py has the real Codex check them."""

import subprocess
import sys
import tomllib

import pytest

from inspector.api import Inspector
from inspector.config.locations import codex_home
from inspector.errors import InspectorError
from inspector.serve.record import codex_files, setup
from inspector.serve.record.codex_query import CodexView
from inspector.serve.record.hook import is_proxied, listen
from inspector.serve.record.state import StateFolder

USERS_HOOK = '[[hooks.SessionStart]]\nhooks = [{ type = "command", command = "mine" }]  # why\n'
LAYOUTS = {
    "empty": "",
    "comments": '# mine\nmodel   = "x"  # why\n\n[features]\n# note\na = true\n\n\n',
    "no last newline": 'model = "x"',
    "BOM and CRLF": '\ufeffmodel = "x"\r\n[features]\r\na = true\r\n',
    "otel table": '[otel]\nenvironment = "dev"  # why\n\n[features]\na = true\n',
    "otel dotted": 'otel.environment = "dev"\nmodel = "x"\n',
    "otel inline": 'otel = { environment = "dev" }  # why\n',
    "no exporter": '[otel]\nexporter = "none"  # for now\n\n[features]\na = true\n',
    "own tracer and limit": '[otel]\ntrace_exporter = "none"\ntool_result = { max_bytes = 8000000 }\n',
    "own hook": USERS_HOOK,
    "own hook inline": '[hooks]\nSessionStart = [{ hooks = [{ type = "command", command = "mine" }] }]\n',
}


def accepting_codex(codex, home, overrides):
    hook = {"command": codex_files.HOOK_MODULE, "trustStatus": "trusted", "enabled": True}
    hooks = [hook | {"eventName": event, "currentHash": f"sha256:{event}"} for event in codex_files.HOOK_EVENTS]
    text = (setup.read_text(home / "config.toml") or "").removeprefix("\ufeff")
    return CodexView(tomllib.loads(text).get("otel", {}) if not overrides else {}, hooks)


@pytest.fixture
def inspector(monkeypatch):
    monkeypatch.setattr(setup, "ask_codex", accepting_codex)
    return Inspector()


@pytest.fixture
def config():
    return codex_home() / "config.toml"


def switch_on(inspector):
    status = inspector.record_on(sys.executable)
    assert (status["on"], status["problems"]) == (True, [])


def files():
    return {path.name: path.read_bytes() for path in codex_home().iterdir()}


def values(config):
    return tomllib.loads(config.read_text("utf-8-sig"))


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_off_restores_each_byte_or_else_takes_out_only_our_lines(text, inspector, config):
    config.write_bytes(text.encode())
    before = files()
    switch_on(inspector)
    switched_on = files()
    assert all(line.partition("#")[2] in config.read_text() for line in text.splitlines())
    switch_on(inspector)
    assert files() == switched_on
    assert not inspector.record_off()["on"]
    assert files() == before

    added = b'\n[projects."/a"]  # later\ntrust_level = "trusted"\n'
    switch_on(inspector)
    config.write_bytes(config.read_bytes() + added)
    inspector.record_off()
    assert config.read_text("utf-8-sig").split() == (text.encode() + added).decode("utf-8-sig").split()


def test_files_that_did_not_exist_go_again_and_a_link_keeps_its_target_and_mode(inspector, config, tmp_path):
    switch_on(inspector)
    inspector.record_off()
    assert files() == {}
    target = tmp_path / "dotfiles.toml"
    target.write_text("# mine\n")
    target.chmod(0o640)
    config.symlink_to(target)
    switch_on(inspector)
    assert (config.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)


def test_the_users_later_hook_keeps_its_trust(inspector, config):
    def trust(place):
        return {codex_files.trust_key(config, "SessionStart", place): {"trusted_hash": "mine"}}

    switch_on(inspector)
    (key,) = trust(1)
    config.write_text(f'{config.read_text()}\n{USERS_HOOK}\n[hooks.state."{key}"]\ntrusted_hash = "mine"\n')
    inspector.record_off()
    assert values(config) == {"hooks": tomllib.loads(USERS_HOOK)["hooks"] | {"state": trust(0)}}
    assert "# why" in config.read_text()


def test_off_finds_our_lines_without_the_inspectors_home(inspector, config, tmp_path):
    config.write_text('model = "x"  # why\n')
    (codex_home() / ".env").write_text("A=1\n")
    switch_on(inspector)
    other = Inspector(tmp_path)
    assert "another INSPECTOR_HOME" in other.record_status()["problems"][0]
    other.record_off()
    assert {name: text.strip() for name, text in files().items()} == {
        "config.toml": b'model = "x"  # why',
        ".env": b"A=1",
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            b'[otel.exporter.otlp-grpc]\nendpoint = "https://example.com"\n',
            "already has an otel.exporter.*inspector codex",
        ),
        (b"model = \n", "not valid TOML"),
        ('model = "x"'.encode("utf-16"), "not UTF-8"),
        (b"hooks = 1\n", "hooks must be a table"),
    ],
)
def test_a_refusal_changes_nothing(content, cause, inspector, config):
    config.write_bytes(content)
    with pytest.raises(InspectorError, match=cause):
        inspector.record_on(sys.executable)
    assert files() == {"config.toml": content}


def test_an_open_quote_that_would_swallow_the_line_against_proxies_is_refused(inspector):
    env = codex_home() / ".env"
    env.write_text("# it's mine\nNAME=it's\n")
    with pytest.raises(InspectorError, match="quote that is never closed"):
        inspector.record_on(sys.executable)
    env.write_text("# it's mine\nNAME=\"it's\" # isn't\n")
    switch_on(inspector)


def test_nothing_is_written_before_the_user_has_seen_every_line_and_agreed(inspector, config):
    previews = []
    assert not inspector.record_on(sys.executable, previews.append)["on"]
    assert files() == {}
    assert inspector.record_on(sys.executable, lambda preview: not previews.append(preview))["on"]
    assert all(f"+{line}" in previews[1] for text in files().values() for line in text.decode().splitlines())


def test_a_change_that_codex_refuses_is_taken_back(inspector, config, monkeypatch):
    def refusing_codex(codex, home, overrides):
        if not overrides:
            raise InspectorError("unknown field")
        return accepting_codex(codex, home, overrides)

    monkeypatch.setattr(setup, "ask_codex", refusing_codex)
    config.write_text("# mine\n")
    with pytest.raises(InspectorError, match=r"put back.*unknown field"):
        inspector.record_on(sys.executable)
    assert (files(), inspector.record_status()["problems"]) == ({"config.toml": b"# mine\n"}, [])


@pytest.mark.parametrize(
    ("name", "change", "problem"),
    [
        ("config.toml", lambda text: USERS_HOOK + text, "untrusted"),
        ("config.toml", lambda text: text.replace("timeout = 10", "timeout = 20"), "changed"),
        ("config.toml", lambda text: text.replace("/v1/logs", "/other"), "no longer names"),
        (".env", lambda text: text + "NO_PROXY=example.com\n", "a proxy would get tool output"),
    ],
)
def test_status_names_a_fault_and_on_repairs_it(name, change, problem, inspector):
    switch_on(inspector)
    path = codex_home() / name
    path.write_text(change(path.read_text()))
    (said,) = inspector.record_status()["problems"]
    assert problem in said
    switch_on(inspector)


def test_status_tells_of_another_program_on_the_port(inspector, home):
    switch_on(inspector)
    with listen(StateFolder.of(home, codex_home()).installation().port):
        assert "Another program holds port" in inspector.record_status()["problems"][0]
        switch_on(inspector)


def test_the_hook_is_silent_and_succeeds_when_the_inspector_is_gone(tmp_path):
    (handler,) = codex_files.hook_group([str(tmp_path / "it's gone"), "x"])["hooks"]
    done = subprocess.run(handler["command"], shell=True, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_the_hook_notices_a_proxy_that_would_get_tool_output():
    assert is_proxied({"http_proxy": "http://proxy", "NO_PROXY": "localhost", "no_proxy": "127.0.0.1"})
    assert not is_proxied({"http_proxy": "http://proxy", "NO_PROXY": ",, 127.0.0.1"})
    assert not is_proxied({})
