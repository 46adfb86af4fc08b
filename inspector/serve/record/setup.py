"""`record on` and `record off`: the only place where the inspector writes Codex's files."""

import difflib
import os
import random
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from inspector.config.locations import helper_command
from inspector.config.record import load_record_settings
from inspector.errors import InspectorError
from inspector.serve.record import codex_files
from inspector.serve.record.codex_files import HOOK_EVENTS, HOOK_MODULE
from inspector.serve.record.codex_query import CodexView, ask_codex
from inspector.serve.record.hook import listen
from inspector.serve.record.state import Installation, StateFolder, write_atomically
from inspector.serve.record.text_edits import Undo

CONFIG = "config.toml"
ENV = ".env"
WHAT_IT_DOES = (
    "Codex will send each tool call, with its arguments and output, to a receiver on this machine, which its hook "
    "starts. Recordings hold whatever secrets the agent saw, and are not encrypted."
)

_LARGEST_FILE = 4_000_000
_PORTS = range(20_000, 32_000)  # below those that a system gives to outgoing connections
_STOP_SECONDS = 15
_NO_HOOKS = (
    "This Codex runs no hook of the user's, so nothing could start the receiver. It may be too old, or hooks may be "
    "switched off, under [features] or by an administrator. `inspector codex` records one run without them."
)


class FileRewrite(NamedTuple):
    """One of Codex's files, before and after. None stands for no file."""

    path: Path
    before: str | None
    after: str | None

    def lines(self) -> list[str]:
        """The lines that go and come, each after a - or a +."""
        diff = difflib.unified_diff((self.before or "").splitlines(), (self.after or "").splitlines(), n=0)
        return [line for line in list(diff)[2:] if not line.startswith("@@")]

    def reversed(self) -> "FileRewrite":
        return FileRewrite(self.path, self.after, self.before)

    def write(self) -> None:
        if read_text(self.path) != self.before:
            raise InspectorError(f"{self.path} has changed meanwhile, and was left as it is. Try again.")
        if self.after == self.before:
            return
        if self.before is not None and not os.access(self.path, os.W_OK):
            raise InspectorError(f"{self.path} is read-only. Make it writable, and try again.")
        try:
            if self.after is None:
                self.path.resolve().unlink()
            else:
                write_atomically(self.path, self.after.encode(), durable=True)
        except OSError as error:
            raise InspectorError(f"{self.path} could not be written: {error.strerror}.") from None


class SetUpPlan(NamedTuple):
    """All that `record on` will do. It has changed nothing yet."""

    codex: str
    state: StateFolder
    installation: Installation
    changes: list[FileRewrite]
    notes: list[str]

    def preview(self) -> str:
        """The lines that will change, file by file."""
        parts = ["\n".join([f"{change.path}:", *change.lines()]) for change in self.changes if change.lines()]
        return "\n\n".join(parts) or "Codex's files already have all that is needed."


def hook_command(state: StateFolder) -> list[str]:
    return [*helper_command(HOOK_MODULE), str(state.path)]


def plan_recording(home: Path, codex_home: Path, codex: str) -> SetUpPlan:
    """What an earlier `record on` added is replaced, so this also repairs it."""
    codex_home = codex_home.resolve()
    if not codex_home.is_dir():
        raise InspectorError(f"{codex_home} does not exist. Run Codex once, or set CODEX_HOME to its folder.")
    load_record_settings(home)
    state = StateFolder.of(home, codex_home)
    earlier = state.installation()
    config, env = _removals(codex_home, earlier)
    own_otel = codex_files.parse_config(config.after or "", config.path).table("otel")
    _refuse_other_exporter(own_otel.values, config.path)

    command = hook_command(state)
    handlers = codex_files.hook_handlers(command)
    view = ask_codex(codex, codex_home, [f"hooks.{event}=[{{ hooks = {handlers} }}]" for event in HOOK_EVENTS])
    _refuse_other_exporter(view.otel, "Codex's system-wide configuration")
    tracer = view.otel.get("trace_exporter")
    has_spans = "trace_exporter" not in own_otel.values and (not tracer or codex_files.is_our_exporter(tracer))
    port, token = _address(state, earlier)
    installation = Installation(str(codex_home), port, token, has_spans, command, _hashes(view), {})

    new_config = codex_files.with_recording(config.after or "", config.path, installation)
    new_env = codex_files.with_no_proxy(env.after or "", env.path)
    installation.undo[CONFIG] = Undo.between(config.after, new_config)
    installation.undo[ENV] = Undo.between(env.after, new_env)
    notes = []
    if not has_spans:
        notes.append("Your otel.trace_exporter stays. Where cells overlap, a call may then not be told to its cell.")
    if "max_bytes" in own_otel.table("tool_result").values:
        notes.append("Your otel.tool_result.max_bytes stays. Longer results will be recorded in part.")
    # The exemption from proxies comes first, so that it is never missing while the exporter is there.
    return SetUpPlan(
        codex, state, installation, [env._replace(after=new_env), config._replace(after=new_config)], notes
    )


def switch_on(plan: SetUpPlan) -> None:
    """Unless Codex then reads its files as was meant, they are put back."""
    earlier = plan.state.installation()
    written: list[FileRewrite] = []
    plan.state.install(plan.installation)
    try:
        for change in plan.changes:
            change.write()
            written.append(change)
        _verify(plan)
    except BaseException:
        for change in reversed(written):
            change.reversed().write()
        if earlier:
            plan.state.install(earlier)
        else:
            plan.state.uninstall()
        raise
    for name in ("problem", "proxied"):
        plan.state.note(name, None)


def switch_off(home: Path, codex_home: Path) -> None:
    """It needs no Codex, and finds our lines even if the inspector's home has been lost."""
    state = StateFolder.of(home, codex_home)
    for change in _removals(codex_home.resolve(), state.installation()):
        change.write()
    state.uninstall()
    deadline = time.monotonic() + _STOP_SECONDS
    while any(receiver.is_alive() for receiver in state.receivers()):
        if time.monotonic() > deadline:
            return  # it leaves when it has written what it holds
        time.sleep(0.05)
    shutil.rmtree(state.path, ignore_errors=True)
    with suppress(OSError):
        state.path.parent.rmdir()


def read_text(path: Path) -> str | None:
    """Exactly as it is, with any byte order mark and line endings."""
    try:
        if path.stat().st_size > _LARGEST_FILE or not path.is_file():
            raise InspectorError(f"{path} is not a text file of at most 4 MB.")
        text = path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InspectorError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InspectorError(f"{path} is not UTF-8 text. Save it as UTF-8, and try again.")
    return text


def _removals(codex_home: Path, installation: Installation | None) -> list[FileRewrite]:
    changes = []
    for name in (CONFIG, ENV):
        path = codex_home / name
        undo = Undo.loaded(installation.undo.get(name) if installation else None)
        before = read_text(path)
        if name == CONFIG:
            after = codex_files.without_recording(before or "", path, undo)
        else:
            after = codex_files.without_no_proxy(before or "", undo)
        stays = before is not None and (undo.existed or bool(after))
        changes.append(FileRewrite(path, before, after if stays else None))
    return changes


def _refuse_other_exporter(otel: dict[str, object], where: Path | str) -> None:
    exporter = otel.get("exporter")
    if exporter not in (None, "none") and not codex_files.is_our_exporter(exporter):
        raise InspectorError(
            f"{where} already has an otel.exporter, and Codex has room for only one. Nothing was changed. "
            "Either remove yours and run this again, or keep it and record single runs with `inspector codex`, "
            "or set CODEX_ROLLOUT_TRACE_ROOT to a folder and import that."
        )


def _hashes(view: CodexView) -> dict[str, str]:
    hashes = {}
    for event in HOOK_EVENTS:
        ours = [hook for hook in _our_hooks(view, event) if hook.get("source") != "user" and hook.get("currentHash")]
        if not ours:
            raise InspectorError(_NO_HOOKS)
        hashes[event] = str(ours[0]["currentHash"])
    return hashes


def _our_hooks(view: CodexView, event: str) -> list[dict[str, object]]:
    of_event = [hook for hook in view.hooks if str(hook.get("eventName")).lower() == event.lower()]
    return [hook for hook in of_event if codex_files.is_our_hook(hook)]


def _address(state: StateFolder, earlier: Installation | None) -> tuple[int, str]:
    """A port and a token. Running Codex processes know the earlier ones, so those stay if they can."""
    if earlier and (is_free(earlier.port) or any(receiver.is_alive() for receiver in state.receivers())):
        return earlier.port, earlier.token
    for port in random.sample(_PORTS, 100):
        if is_free(port):
            return port, secrets.token_urlsafe(24)
    raise InspectorError("No port on 127.0.0.1 could be opened for the receiver.")


def is_free(port: int) -> bool:
    try:
        listen(port).close()
    except OSError:
        return False
    return True


def _verify(plan: SetUpPlan) -> None:
    undone = "Its files have been put back as they were."
    try:
        view = ask_codex(plan.codex, Path(plan.installation.codex_home), [])
    except InspectorError as error:
        raise InspectorError(f"Codex does not accept the change. {undone} {error}") from None
    if not codex_files.is_our_exporter(view.otel.get("exporter")):
        raise InspectorError(f"Codex does not use the exporter; an administrator may require another. {undone}")
    for event in HOOK_EVENTS:
        if not any(hook.get("trustStatus") == "trusted" and hook.get("enabled") for hook in _our_hooks(view, event)):
            raise InspectorError(f"Codex would not run the {event} hook, which starts the receiver. {undone}")
