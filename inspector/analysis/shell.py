"""A shell call as a terminal would have shown it, from whatever is known about it."""

from dataclasses import dataclass, replace

from inspector.analysis.terminal import has_escapes
from inspector.timeline.json_text import parse_json
from inspector.timeline.other_systems import format_exit
from inspector.timeline.text import JsonText


@dataclass(frozen=True, slots=True)
class ShellRun:
    prompt: str
    output: str
    exit_code: int | None = None
    process: int | None = None  # it was still running

    @property
    def ending(self) -> str:
        if self.exit_code is not None:
            return format_exit(self.exit_code)
        return "exit code not recorded" if self.process is None else f"still running as process {self.process}"


def shell_run(arguments: JsonText | None, outcome: str) -> ShellRun:
    """`outcome` is the call's result, or else what its script printed, which is often that result as JSON."""
    match parse_json(arguments):
        case {"cmd": str(command)}:
            prompt = f"$ {command}"
        case {"session_id": process, "chars": str(typed)} if typed:
            prompt = f"[typed into process {process}] {typed}"
        case {"session_id": process}:
            prompt = f"[polled process {process}]"
        case _:
            prompt = "[command unknown]"
    return replace(_from_result(outcome) or ShellRun("", outcome), prompt=prompt)


def printed_run(text: str) -> ShellRun | None:
    """What a script printed, if that is a shell call's result or a terminal's output."""
    run = _from_result(text) if text.startswith("{") and '"output"' in text else None
    return run or (ShellRun("", text) if has_escapes(text) else None)


def _from_result(result: str) -> ShellRun | None:
    match parse_json(result):
        case {"output": str(output), "exit_code": int(code)}:
            return ShellRun("", output, exit_code=code)
        case {"output": str(output), "session_id": int(process)}:
            return ShellRun("", output, process=process)
        case {"output": str(output), **others} if not others or "chunk_id" in others or "exit_code" in others:
            return ShellRun("", output)
    return None
