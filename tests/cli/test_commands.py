import os
import re
import sys
from pathlib import Path

import pytest

from inspector.cli.group import main
from tests.bundles import Bundle, story
from tests.support import configure_fixture_server, import_here

WRITE = "text((await tools.mcp__fx__sleep_write({ms: 0})).isError ?? false);"


def test_run_show_replay_sessions_and_delete(inspector, tmp_path):
    real_calls = configure_fixture_server(tmp_path)
    first = 'const sum = await tools.mcp__fx__add({a: 1, b: 2}); store("k", sum.structuredContent); notify("n"); null.x'
    run = inspector.json(
        "run", inspector.script(first), "-", "--config", "config.toml", stdin='text(load("k"))', status=1
    )
    assert run | {"title": "1.js, stdin", "origin": "manual", "thread_id": None, "parent": None} == run
    failed, completed = run["cells"]
    assert failed["error"].startswith("TypeError: Cannot read properties of null (reading 'x')\n    at ")
    wanted = {
        "source": first,
        "status": "failed",
        "output": [],
        "notifications": ["n"],
        "store_writes": {"k": {"sum": 3}},
    }
    assert failed | wanted | {"call_id": None} == failed
    (call,) = failed["calls"]
    wanted = {"tool": "mcp__fx__add", "arguments": {"a": 1, "b": 2}, "outcome": "resolved", "evidence": "recorded"}
    assert call | wanted | {"error": None} == call
    assert call["result"]["structuredContent"] == {"sum": 3}
    assert (completed["status"], completed["output"]) == ("completed", [{"text": '{"sum":3}'}])
    assert inspector.json("show", run["id"][:6]) == run

    replay = inspector.json("replay", "last")
    assert (replay["origin"], replay["parent"]) == ("replay", run["id"])
    assert [cell["replay"] for cell in replay["cells"]] == ["same", "same"]
    assert real_calls() == ["add"]
    listed = inspector.json("sessions")
    assert [(one["id"], one["cell_count"], "cells" in one) for one in listed] == [
        (replay["id"], 2, False),
        (run["id"], 2, False),
    ]

    assert run["id"] in inspector("delete", run["id"]).stdout
    assert [line.split()[0] for line in inspector("sessions").stdout.splitlines()] == [replay["id"]]


@pytest.mark.slow
def test_a_timeout_terminates_the_cell_and_the_rest_go_on(inspector):
    scripts = inspector.script('text("began"); for (;;);'), inspector.script("text(2)")
    cells = inspector.json("run", *scripts, "--timeout", "1", status=1)["cells"]
    assert [(cell["status"], cell["output"]) for cell in cells] == [
        ("terminated", [{"text": "began"}]),
        ("completed", [{"text": "2"}]),
    ]


@pytest.mark.slow
def test_with_nobody_to_ask_only_approve_all_lets_a_call_through(inspector, home):
    real_calls = configure_fixture_server(home)
    refused = inspector("run", "-", stdin=WRITE)
    assert "--approve-all" in refused.stderr
    assert "  > true" in refused.stdout
    assert real_calls() == []
    (call,) = inspector.json("run", "-", "--approve-all", stdin=WRITE)["cells"][0]["calls"]
    assert (call["outcome"], call["approval"], real_calls()) == ("resolved", "once", ["sleep_write"])


@pytest.mark.slow
def test_a_terminal_is_asked(inspector, home):
    real_calls = configure_fixture_server(home)
    keyboard, terminal = os.openpty()
    process = inspector.start("run", inspector.script(WRITE * 4), stdin=terminal)
    for answer in (b"y\n", b"\n", b"a\n"):
        assert 'mcp__fx__sleep_write {"ms":0}' in process.stderr.readline()
        os.write(keyboard, answer)
    output, _ = process.communicate(timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert re.findall(r"> (\w+)\n", output) == ["false", "true", "false", "false"]
    assert (process.returncode, len(real_calls())) == (0, 3)


@pytest.mark.slow
def test_import_goes_on_past_what_is_no_session(inspector, tmp_path):
    story(tmp_path / "trace").write()
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "empty").mkdir()
    odd = os.fsdecode(b"gone\xff\n")
    done = inspector("import", "notes.txt", "empty", odd, "trace", status=2)
    assert [line.split()[1][:4] for line in done.stderr.splitlines()] == ["note", "empt", "gone"]
    assert inspector.json("import", "trace") == {"sessions": [done.stdout.split()[0]], "warnings": []}
    lines = inspector("show", "thread-1").stdout.splitlines()
    assert lines.index("Turn 1: no end on record") < lines.index("user: Why does the build fail?")
    assert {"  > asking", "  ! bad patch"} <= set(lines)


def test_import_alone_looks_in_codex_home(inspector):
    story(Path(os.environ["CODEX_HOME"], "traces", "one")).write()
    assert len(inspector.json("import")["sessions"]) == 1


@pytest.mark.slow
def test_a_replay_that_differs_exits_with_1(inspector, database, tmp_path):
    bundle = Bundle(tmp_path)
    bundle.exec("text(1)").complete("2")
    import_here(database, bundle.write())
    assert "Replay: different. Its output differs." in inspector("replay", "thread-1", status=1).stdout


@pytest.mark.slow
def test_recorded_text_cannot_drive_the_terminal(inspector, tmp_path, home):
    evil = "\x1b]0;owned\x07\x9b2J\u202e\r"
    bundle = Bundle(tmp_path / evil, thread=evil)
    bundle.user(evil)
    cell = bundle.exec(f"store(`{evil}`, 1); throw `{evil}`")
    cell.call(evil, {evil: evil}).reject(evil)
    cell.call("lost", {}).resolve(1).result["path"] = evil
    cell.notify(evil)
    cell.fail(evil, evil)
    bundle.write()
    (home / "config.toml").write_text('[mcp_servers.s]\ncommand = "sh"\nargs = ["-c", "echo \\u001b[2J >&2"]\n')
    (tmp_path / f"{evil}.js").write_text(f"text(`{evil}`); throw `{evil}`", "utf-8")
    commands = [
        ("import", evil),
        ("show", "last"),
        ("show", "last", "--json"),
        ("search", "owned"),
        ("findings", "last"),
        ("replay", "last"),
        ("run", f"{evil}.js"),
    ]
    for command in [*commands, ("sessions",), ("delete", "last"), ("show", evil + evil)]:
        process = inspector.start(*command)
        printed = (process.stdout.buffer.read() + process.stderr.buffer.read()).decode()
        assert "owned" in printed
        assert not re.search("[\x1b\x07\x9b\u202e\r]", printed), command


MISTAKES = [
    (["frobnicate"], "neither a command nor a file"),
    (["run"], "Missing argument"),
    (["run", "gone.js"], "gone.js: No such file"),
    (["run", "."], "Is a directory"),
    (["run", "x" * 300], "too long"),
    (["run", "wide.js"], "wide.js is not UTF-8"),
    (["run", "ok.js", "--timeout", "0"], "--timeout"),
    (["run", "ok.js", "--timeout", "nan"], "--timeout"),
    (["run", "ok.js", "--config", "gone.toml"], "gone.toml"),
    (["run", "ok.js", "--config", "ok.js"], "ok.js"),
    (["run", "ok.js", "--config", "\udcff.toml"], "not UTF-8"),
    (["show", "last"], 'No session "last"'),
    (["show", "\udcff"], "No session"),
    (["show", ""], "No session"),
    (["replay", "%"], 'No session "%"'),
    (["delete", "nothing"], 'No session "nothing"'),
    (["sessions", "--jsn"], "--jsn"),
]


@pytest.mark.parametrize(("args", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_gets_one_line_and_status_2(args, message, tmp_path, monkeypatch, capsys, reader):
    (tmp_path / "ok.js").write_text("text(1)")
    (tmp_path / "wide.js").write_text("text(1)", "utf-16")
    (tmp_path / "\udcff.toml").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["inspector", *args])
    with pytest.raises(SystemExit, match="2"):
        main()
    output, errors = capsys.readouterr()
    assert (output, len(errors.splitlines())) == ("", 1)
    assert message in errors
    assert reader.sessions() == []


def test_an_ambiguous_prefix_is_refused(inspector, database, tmp_path):
    import_here(database, *(story(tmp_path / name, thread=name).write() for name in ("thread-1", "thread-12")))
    assert "fits 2 sessions" in inspector("delete", "thread", status=2).stderr
    assert inspector.json("show", "thread-1")["thread_id"] == "thread-1"


@pytest.mark.slow
def test_odd_names_a_bom_and_crlf(inspector, tmp_path):
    folder = tmp_path / "\udcff 폴더"
    folder.mkdir()
    (folder / "-\udcfe.js").write_bytes(b'\xef\xbb\xbf// @exec: {"max_output_tokens": 9}\r\ntext(`a\r\nb`)\r\n')
    assert "  > a\n  > b" in inspector("run", "--", "-\udcfe.js", cwd=folder).stdout
    assert inspector.json("replay", "last", cwd=folder)["cells"][0]["replay"] == "same"


def test_a_home_that_cannot_be_made(inspector, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("INSPECTOR_HOME", str(tmp_path / "file" / "home"))
    assert inspector("sessions", status=2).stderr == f"inspector: {tmp_path}/file/home: Not a directory.\n"


def test_output_that_nobody_takes(inspector):
    reading, writing = os.pipe()
    os.close(reading)
    assert inspector("sessions", "--json", stdout=writing, status=141).stderr == ""
    os.close(writing)
    if Path("/dev/full").exists():
        with Path("/dev/full").open("w") as full:
            assert (
                inspector("sessions", "--json", stdout=full, status=2).stderr == "inspector: No space left on device.\n"
            )


@pytest.mark.slow
def test_only_the_window_imports_qt(inspector, tmp_path, monkeypatch):
    story(tmp_path / "trace").write()
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    for command in (["--help"], ["import", "trace"], ["replay", "last"]):
        imports = inspector(*command).stderr
        assert "inspector.cli.run" in imports or "inspector.workbench" in imports
        assert "PySide6" not in imports


@pytest.mark.slow
def test_steps_are_counted_in_utf16_units_of_the_source_as_written(inspector):
    source = '// @exec: {"yield_time_ms": 500}\ntext("😀"); for (const n of [1, 2]) text(n);'
    [cell] = inspector.json("run", inspector.script(source), "--steps")["cells"]
    assert [(step["line"], step["column"]) for step in cell["steps"]] == [(2, 1), (2, 13), (2, 37), (2, 37)]
    assert "steps" not in inspector.json("run", inspector.script(source))["cells"][0]
