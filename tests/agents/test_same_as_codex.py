"""Codex does the same under `inspector codex` as by itself: each command line is run both ways, and compared."""

import asyncio
import difflib
import json
import re
import shlex
import subprocess
from dataclasses import dataclass, field

import pytest

from inspector.serve.codex.command_line import YOLO, CommandLine, parse_options
from inspector.serve.codex.hostable import check_arguments
from inspector.serve.codex.planning import Way
from tests.agents.both_ways import FOLDER_QUESTION, PICKERS, PROMPT, TRUST_QUESTION, World
from tests.agents.rig import INSPECTOR, NEWEST, UNSHARE, codex

HOSTED, TRACED, PLAIN = Way
COMMANDS = ("", "exec", "exec resume", "resume", "fork")
GIVEN = "-c shell_environment_policy.set.GIVEN=yes --enable goals --disable multi_agent"
PROFILE = """
default_permissions = "guarded"
permissions.guarded = {extends = ":read-only", filesystem = {":workspace_roots" = {"private.txt" = "deny"}}}
"""
PROJECT_FILE = {"work/.codex/config.toml": 'sandbox_mode = "read-only"\ndeveloper_instructions = "From the project."'}
IN_WORK = ["~/work", "private", " ", "wrote .", "wrote ~/work", "wrote ~/work/sub", "wrote ~/roots"]


@dataclass
class Case:
    """A command line, how it is to be inspected, and some facts that show that the case tests what it should."""

    way: Way
    command: str
    options: str
    expected: dict = field(default_factory=dict)
    setup: dict = field(default_factory=dict)
    prompt: str = PROMPT

    @property
    def line(self):
        return f"{self.command} {shlex.quote(self.prompt) if self.prompt else ''} {self.options}".strip()

    @property
    def names(self):
        return {option.name for option in parse_options(shlex.split(self.line))}

    def __str__(self):
        return " ".join(filter(None, [self.command, self.options, self.setup.get("folder"), *self.setup]))


def in_folder(folder):
    return {"folder": folder}


def thread_cases(command):
    """`resume` and `fork` take nearly the same options."""
    own = "--include-non-interactive" if command == "resume" else ""
    ordinary = f"--last {own} -m gpt-5.5 --search --no-alt-screen -C sub {GIVEN}"
    return [
        Case(HOSTED, command, ordinary, {"folder": "~/work/sub"}),
        Case(TRACED, command, "--last --all", {"question": FOLDER_QUESTION}),
        Case(TRACED, command, "--last -s read-only -a never --no-daemon --strict-config -i pixel.png", {"status": 0}),
        Case(TRACED, command, f"--last {YOLO} --dangerously-bypass-hook-trust --add-dir ../added", {"status": 0}),
        Case(TRACED, command, "--last --approve-for-me --worktree -p narrow --oss --local-provider ollama"),
        Case(PLAIN, command, "--remote unix://absent --remote-auth-token-env TZ --cloud --env test", prompt=""),
        Case(PLAIN, command, "--help --version", prompt=""),
    ]


QUICK = [
    Case(HOSTED, "resume", "--last", {"probe": IN_WORK}),
    Case(TRACED, "exec", "", {"status": 1}, in_folder("nowhere")),
]
SWEEP = [
    # The terminal interface.
    Case(HOSTED, "", f"-C sub -m gpt-6-sol --search --no-alt-screen {GIVEN}", {"folder": "~/work/sub"}),
    Case(HOSTED, "", "-s read-only -a never", {"probe": IN_WORK[:3]}),
    Case(HOSTED, "", "--approve-for-me", {"probe": IN_WORK}),
    Case(HOSTED, "", YOLO, {"status": 0}),
    Case(HOSTED, "", "", {"probe": IN_WORK[:3]}, {"files": PROJECT_FILE}),
    Case(TRACED, "", "", {"probe": ["~/work", " "]}, {"settings": PROFILE}),
    Case(TRACED, "", "", {"question": TRUST_QUESTION}, in_folder("untrusted")),
    Case(TRACED, "", "-C ../untrusted", {"question": TRUST_QUESTION}),
    Case(TRACED, "", "-p narrow", {"probe": IN_WORK[:-1]}),
    Case(TRACED, "", "-c sandbox_workspace_write.writable_roots=[]", {"probe": IN_WORK[:-1]}),
    Case(TRACED, "", "--add-dir ../added --no-daemon -i pixel.png", {"probe": [*IN_WORK, "wrote ~/added"]}),
    Case(TRACED, "", "--worktree --strict-config --dangerously-bypass-hook-trust", {"status": 0}),
    Case(TRACED, "", "--oss --local-provider ollama"),
    Case(PLAIN, "", "--remote unix://absent --remote-auth-token-env TZ --cloud --env test"),
    Case(PLAIN, "", "--version --help"),
    # Earlier threads.
    *thread_cases("resume"),
    *thread_cases("fork"),
    Case(HOSTED, "fork", "--last", {"probe": IN_WORK, "rollouts": 4}),
    Case(HOSTED, "resume", "", {"question": PICKERS[0]}, prompt=""),
    Case(HOSTED, "resume", f"{{work}} '{PROMPT}'", {"probe": IN_WORK, "rollouts": 3}, prompt=""),
    Case(TRACED, "resume", f"{{other}} '{PROMPT}'", {"question": FOLDER_QUESTION}, prompt=""),
    Case(TRACED, "resume", "--last -c sandbox_mode=read-only", {"probe": IN_WORK[:3]}),
    # exec.
    Case(HOSTED, "exec", f"-C sub -m gpt-6-sol --json --color never -o last.txt {GIVEN}", {"folder": "~/work/sub"}),
    Case(HOSTED, "exec", "-s read-only --skip-git-repo-check", {"folder": "~/nowhere"}, in_folder("nowhere")),
    Case(HOSTED, "exec", YOLO, {"folder": "~/nowhere"}, in_folder("nowhere")),
    Case(HOSTED, "exec", "", {"folder": "~/untrusted"}, in_folder("untrusted")),
    Case(HOSTED, "exec", "", {"probe": ["~/work", " "]}, {"settings": PROFILE}),
    Case(TRACED, "exec", "-C ../loose", {"status": 1}),
    Case(TRACED, "exec", "-p narrow --ephemeral --ignore-rules --output-schema schema.json -i pixel.png"),
    Case(TRACED, "exec", "--approve-for-me --add-dir ../added --thread-source test --trust", {"status": 0}),
    Case(TRACED, "exec", "--worktree --strict-config --dangerously-bypass-hook-trust", {"status": 0}),
    Case(TRACED, "exec", "--ignore-user-config --oss --local-provider ollama --cyber-access-program standard"),
    Case(PLAIN, "exec", "--remote unix://absent --remote-auth-token-env TZ --cloud --env test"),
    Case(PLAIN, "exec", "--version --help"),
    Case(
        HOSTED,
        "exec",
        f"-s read-only --color never resume {{work}} '{PROMPT}' -m gpt-5.5 --json -o last.txt --skip-git-repo-check "
        f"-c model_reasoning_effort=low {GIVEN}",
        {"folder": "~/work", "rollouts": 3},
        prompt="",
    ),
    Case(TRACED, "exec", f"resume {{work}} '{PROMPT}'", {"status": 1}, {"settings": 'model_provider = "second"'}, ""),
    Case(TRACED, "exec", f"-C ../other resume {{work}} '{PROMPT}'", {"folder": "~/other"}, prompt=""),
]


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    """One for each way, so that the two runs can overlap."""
    codex(NEWEST)
    folder = tmp_path_factory.mktemp("worlds")
    pair = [World(folder / "a"), World(folder / "b")]

    async def build():
        await asyncio.gather(*(world.build() for world in pair))

    asyncio.run(build())
    return pair


def differences(plain, inspected):
    lines = [json.dumps(facts, indent=0).replace("\\n", "\n").splitlines() for facts in (plain, inspected)]
    return "\n".join(difflib.unified_diff(*lines, "plain", "inspected", n=1, lineterm=""))


def way_taken(stderr):
    if "trace bundles are followed" in stderr:
        return TRACED
    if "runs without the inspector" in stderr:
        return PLAIN
    return HOSTED


@pytest.mark.parametrize("case", QUICK + [pytest.param(case, marks=pytest.mark.slow) for case in SWEEP], ids=str)
async def test_codex_does_the_same_both_ways(case, worlds):
    inspector = [*INSPECTOR, "codex", "--headless", "--codex", codex(NEWEST), "--"]
    (plain, _), (inspected, stderr) = await asyncio.gather(
        worlds[0].run([codex(NEWEST)], case.line, **case.setup),
        worlds[1].run(inspector, case.line, **case.setup),
    )
    assert inspected == plain, differences(plain, inspected)
    assert {name: plain.get(name) for name in case.expected} == case.expected
    assert "Traceback" not in stderr
    if "--help" not in case.names:
        assert way_taken(stderr) == case.way
    if "probe" in plain:
        origin = "codex-host" if case.way == HOSTED else "codex-trace"
        assert origin in worlds[1].recorded_origins()


def flags_in_help(command):
    help_text = subprocess.check_output([*UNSHARE, codex(NEWEST), *command.split(), "--help"], text=True)
    flags = re.findall(r"^ {2}(?:(-\w), | {4})(--[\w-]+)", help_text, re.MULTILINE)
    assert len(flags) > 20
    return flags


def names_in_cases(command, ways):
    """The long names of the options that the cases give to a command."""
    cases = [case for case in QUICK + SWEEP if case.way in ways]
    if command == "exec resume":
        cases = [case for case in cases if case.command == "exec" and "resume" in case.options]
    else:
        cases = [case for case in cases if case.command == command]
    return set().union(*(case.names for case in cases))


@pytest.mark.parametrize("command", ["", "exec", "resume", "fork"])
def test_every_flag_in_the_help_is_run_both_ways(command):
    """When Codex gains a flag, this fails until a case has it. Until then the flag is traced."""
    covered = names_in_cases(command, Way)
    assert [long for short, long in flags_in_help(command) if not covered & {short or long, long}] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_only_flags_that_were_compared_hosted_are_hosted(command, monkeypatch):
    monkeypatch.delenv("CODEX_API_KEY", raising=False)
    compared = names_in_cases(command, [HOSTED])
    for short, long in [*flags_in_help(command), ("-Z", "--not-yet-invented")]:
        for flag in filter(None, (short, long)):
            line = CommandLine(command, list(parse_options([flag, "x"])), [], "")
            assert (check_arguments(line) is None) == (long in compared), flag
