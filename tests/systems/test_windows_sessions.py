"""A session from Windows reads properly on any system."""

import json

import pytest

from inspector.analysis.digest import digest_of
from inspector.analysis.failure_signs import looks_failed
from inspector.analysis.findings.resolution import actions_of
from inspector.analysis.findings.shell_failures import missing_command
from inspector.analysis.flows.files import FileWrites
from inspector.timeline.other_systems import format_exit, path_key
from inspector.timeline.titles import title_of
from inspector.ui.panes.files import short_paths
from tests.rollouts import Rollout
from tests.support import import_here

POWERSHELL_5 = """Get-Content : Cannot find path 'C:\\app\\a.txt' because it does not exist.\r
At line:2 char:1\r
    + CategoryInfo          : ObjectNotFound: (C:\\app\\a.txt:String) [Get-Content], ItemNotFoundException\r
    + FullyQualifiedErrorId : PathNotFound,Microsoft.PowerShell.Commands.GetContentCommand\r
 \r
"""
POWERSHELL_7 = """\x1b[31;1mGet-Content: \x1b[0m\r
Line |\r
   2 |  Get-Content a.txt\r
     |  ~~~~~~~~~~~~~~~~~\r
     | Cannot find path 'C:\\app\\a.txt' because it does not exist.\r
"""


@pytest.mark.parametrize(
    ("cmd", "output", "failed"),
    [
        ("Get-Content a.txt", POWERSHELL_5, True),
        ("Get-Content a.txt", POWERSHELL_7, True),
        ("Set-Location x", "Set-Location: Cannot find path 'C:\\x' because it does not exist.\r\n", True),
        ("cd x", "The system cannot find the path specified.\r\n", True),
        ("rg a src\\*.rs", "rg: src\\*.rs: The filename syntax is incorrect. (os error 123)\r\n", True),
        ("curl -I example.com", "HTTP/1.1 200 OK\r\nSet-Cookie: a=b\r\nContent-Type: Text\r\n", False),
        ("Get-ChildItem; $log = Get-Content build.log", "FAILED tests\\a.py\r\n", False),
    ],
)
def test_what_looks_failed(cmd, output, failed):
    assert looks_failed(cmd, output) == failed


@pytest.mark.parametrize(
    ("code", "text"),
    [
        (3221225477, "exit 3221225477 (access violation)"),
        (-1073741819, "exit -1073741819 (access violation)"),
        (0xC0000006, "exit 3221225478 (0xC0000006)"),
        (-1, "exit -1"),
        (139, "exit 139"),
    ],
)
def test_a_crash_is_named(code, text):
    assert format_exit(code) == text


def test_commands_and_files(bench, tmp_path):
    rollout = Rollout(tmp_path, cwd="C:\\Users\\dev\\app")
    rollout.user("Fix it")
    crash = {"chunk_id": "a", "wall_time_seconds": 1, "exit_code": 3221225477, "output": ""}
    rollout.exec('text(await tools.exec_command({cmd: ".\\\\app.exe"}));').complete(json.dumps(crash))
    for path in ("src\\a.py", "src/a.py", "c:\\users\\dev\\app\\src\\a.py"):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch"
        rollout.exec(f"await tools.apply_patch({json.dumps(patch)});").complete()
    [session] = import_here(bench.database, rollout.write()).sessions
    digest = digest_of(bench.reader.recording(session))
    assert [command.ending for command in digest.commands] == ["exit 3221225477 (access violation)"]
    assert [(change.path, change.added) for change in digest.changes] == [("src\\a.py", 3)]


def test_missing_programs(bench, tmp_path):
    rollout = Rollout(tmp_path, cwd="C:\\app")
    rollout.user("Build it")
    rollout.shell("rg a", "rg : The term 'rg' is not recognized as the name of a cmdlet, function, script\r\n")
    rollout.shell("jq .", "\x1b[31;1mjq: \x1b[31;1mThe term 'jq' is not recognized as a name of a cmdlet\x1b[0m\r\n")
    rollout.shell("make", "'make' is not recognized as an internal or external command,\r\noperable program\r\n")
    rollout.shell("python a.py", "Python was not found; run without arguments to install from the Microsoft Store\r\n")
    [session] = import_here(bench.database, rollout.write()).sessions
    commands = digest_of(bench.reader.recording(session)).commands
    assert [finding.subject for finding in missing_command(commands, [])] == ["rg", "jq", "make", "Python"]


def test_a_title_keeps_its_paths():
    assert title_of("<image>\r\n</image>\r\nClean C:\\app\\_build_\\out\r\n") == "Clean C:\\app\\_build_\\out"


def test_paths():
    paths = ["c:\\w\\app\\src\\a.py", "src\\b.py", "\\\\?\\D:\\x\\y\\lib\\src\\a.py"]
    assert list(short_paths(paths, "C:\\w\\app").values()) == ["src/a.py", "src/b.py", "…/lib/src/a.py"]
    assert path_key("a\\B", "/w") == "/w/a\\B"


def test_a_written_file_is_followed():
    writes = FileWrites()
    writes.note(1, "write_file", json.dumps({"path": "C:\\w\\notes.txt"}), "writer")
    writes.note(2, "exec_command", json.dumps({"cmd": "Get-Content notes.txt", "workdir": "C:\\w"}), None)
    assert writes.behind == {2: [("C:/w/notes.txt", "writer")]}


def test_a_program_is_the_same_with_its_suffix():
    assert actions_of("Get-ChildItem | Select-Object Name; & C:\\node\\npm.cmd test") == {"npm test"}
