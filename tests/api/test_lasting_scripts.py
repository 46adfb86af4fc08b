"""Scripts with arguments, on mocks, and as tests."""

import json
import os
import signal
import threading
from pathlib import Path

import pytest

from inspector.api import Inspector, InspectorError
from inspector.workbench.control import NewSession, RunScript
from tests.release_session import release_session
from tests.rollouts import Rollout
from tests.support import configure_fixture_server

ADD = """/**
 * @param {number} a
 * @param {number} [b=1]
 * @param {string} [unit]
 */
const sum = (await tools.mcp__fx__add({a: load("a"), b: load("b")})).structuredContent.sum;
store("sum", sum);
text("sum");
text(sum);
"""
MOCKS = [{"tool": "mcp__fx__add", "result": {"structuredContent": {"sum": 9}}}]
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def inspector():
    with Inspector() as inspector:
        yield inspector


def verdicts(session):
    return [cell["replay"] for cell in session["cells"]]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({}, "Script 1, line 2: a is missing. Pass --arg a=VALUE."),
        ({"a": "x"}, "Script 1, line 2: a must be of type number, not string. Pass it as number."),
        ({"a": 1, "units": "m"}, "Script 1: units is no parameter. Did you mean unit?"),
        ({"a": 1, "unit": 5}, "line 4: unit must be of type string, not integer. To pass it as text, quote it"),
        ({"a": {1}}, "The argument a must be a JSON value"),
    ],
)
def test_a_wrong_argument_is_refused_before_anything_runs(inspector, args, message):
    with pytest.raises(InspectorError) as raised:
        inspector.run(ADD, args=args)
    assert message in str(raised.value)
    assert inspector.sessions() == []


def test_on_mocks_a_call_that_fits_none_rejects(inspector):
    mocks = [{"tool": "mcp__a__get", "arguments": {"id": 1}, "error": "gone", "once": True}]
    calls = "a__get({id: 2})", "a__get({id: 1})", "b__get({})"
    session = inspector.run("".join(f"await tools.mcp__{call}.catch(text);" for call in calls), mocks=mocks)
    assert inspector.texts(session["id"]) == [
        'mcp__a__get was not called. It is mocked, but not for the arguments {"id":2}.',
        "gone",
        "mcp__b__get was not called. It has no mock, and this session runs on mocks only.",
    ]


def test_a_test_shows_what_changed_and_is_recorded_again(inspector, home, tmp_path):
    real_calls = configure_fixture_server(home)
    session = inspector.run(ADD, "text(load('sum') * 2)", args={"a": 2}, mocks=MOCKS)
    assert inspector.texts(session["id"]) == ["sum", "9", "18"]
    saved = inspector.save_test(session["id"], tmp_path / "test")
    first, second = map(Path, saved["scripts"])

    broken = ADD.replace("text(sum)", "text(sum + 1)").replace('"sum", sum', '"sum", 1')
    changed = inspector.run(broken, second, against=saved["recording"])
    assert [cell["replay_diff"] for cell in changed["cells"]] == [
        '@@ output @@\n  sum\n- 9\n+ 10\n@@ store @@\n- "sum" = 9\n+ "sum" = 1',
        "@@ output @@\n- 18\n+ 2",
    ]
    [other_call] = inspector.run(first, against=session["id"], args={"b": 7})["cells"]
    assert other_call["replay"] == "different"
    assert other_call["replay_diff"] == '@@ calls @@\n- mcp__fx__add {"a": 2, "b": 1}\n+ mcp__fx__add {"a": 2, "b": 7}'
    assert real_calls() == []

    before = Path(saved["recording"]).read_bytes()
    with pytest.raises(InspectorError, match="was left as it is, because cell 1 did not complete"):
        inspector.run("missing()", against=saved["recording"], update=True)
    assert Path(saved["recording"]).read_bytes() == before
    inspector.run(first, second, against=saved["recording"], update=True)
    again = inspector.run("// tidied\n" + ADD, second, against=saved["recording"])
    assert (verdicts(again), inspector.texts(again["id"]), real_calls()) == (["same"] * 2, ["sum", "3", "6"], ["add"])


@pytest.mark.slow
def test_one_cell_is_a_test_with_its_store_and_without_its_secrets(inspector, tmp_path):
    scripts = f'store("key", "{SECRET}")', 'text(load("key")); text(load("key").at(-1))'
    session = inspector.run(*scripts)
    saved = inspector.save_test(session["id"], tmp_path / "test", cell=2)
    checked = inspector.run(*map(Path, saved["scripts"]), against=tmp_path / "test")
    assert (verdicts(checked), saved["secrets_masked"]) == (["same"], 1)
    assert "MASKED_1" in json.dumps(checked)
    assert SECRET not in json.dumps(checked)
    with pytest.raises(InspectorError, match=r"key is masked in .* Pass it with --arg key=VALUE"):
        inspector.run(scripts[1], against=saved["recording"], update=True)
    with pytest.raises(InspectorError, match="already holds scripts or a test"):
        inspector.save_test(session["id"], tmp_path / "test")

    tool = inspector.save_tool(session["id"], tmp_path / "tools/show key.js", description="Shows it.")
    assert (tool["name"], tool["input_schema"]["properties"]) == ("show_key", {"key": {"type": "string"}})


@pytest.mark.slow
def test_an_agents_session_is_a_test(inspector, tmp_path):
    [session] = inspector.import_(release_session(tmp_path).write())["sessions"]
    saved = inspector.save_test(session, tmp_path / "test")
    scripts = [Path(path).read_text() + "\n// edited" for path in saved["scripts"]]
    unchanged = verdicts(inspector.run(*scripts, against=saved["recording"]))
    assert unchanged == verdicts(inspector.replay(session))
    place = unchanged.index("same")
    scripts[place] += "\ntext('more')"
    assert inspector.run(*scripts[: place + 1], against=session)["cells"][place]["replay_diff"].endswith("+ more")


@pytest.mark.slow
def test_a_value_that_the_recording_does_not_settle_is_no_difference(inspector, tmp_path):
    source = """const r = await tools.write_stdin({session_id: 7, chars: ""});
    text(r.output); if (r.session_id) text(`id=${r.session_id}`);"""
    rollout = Rollout(tmp_path)
    rollout.exec(source).complete("", "id=7")
    path = rollout.write()
    assert verdicts(inspector.run(source + " // edited", against=path)) == ["incomplete"]
    assert verdicts(inspector.run(source.replace("7", "8"), against=path)) == ["different"]


@pytest.mark.parametrize(
    ("source", "started"),
    [
        ("text(1)", ["needed"]),
        ("if (false) await tools.mcp__my_server__look({})", ["my-server", "needed"]),
        ("text(tools.hasOwnProperty('x'))", ["my-server", "needed", "other"]),
        ("text(ALL_TOOLS.length)", ["my-server", "needed", "other"]),
        ("text(typeof tools['mcp__' + 'x'])", ["my-server", "needed", "other"]),
    ],
)
async def test_only_the_servers_that_a_script_can_reach_are_started(bench, home, source, started):
    servers = (f'[mcp_servers.{name}]\ncommand = "/no/such/program"\n' for name in ("my-server", "other", "needed"))
    (home / "config.toml").write_text("".join(servers) + "required = true\n")
    session = await bench.send(NewSession("Test"))
    with pytest.raises(InspectorError, match="the required MCP server needed failed"):
        await bench.send(RunScript(session, source))
    assert sorted(server.name for server in bench.state().servers if server.state != "stopped") == started


@pytest.mark.slow
async def test_in_a_notebook_approvals_are_asked_and_an_interrupt_stops_the_run(inspector, home):
    configure_fixture_server(home)
    asked = []

    def approve(tool, arguments):
        asked.append((tool, arguments))
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        return True

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # as a notebook's kernel does
    try:
        with pytest.raises(KeyboardInterrupt):
            inspector.run("await tools.mcp__fx__sleep_write({ms: 0}); for (;;);", approve=approve, timeout=30)
    finally:
        signal.signal(signal.SIGINT, handler)
    [cell] = inspector.show("last")["cells"]
    assert (asked, cell["status"]) == ([("mcp__fx__sleep_write", {"ms": 0})], "terminated")
    assert cell["duration_ms"] < 25_000
