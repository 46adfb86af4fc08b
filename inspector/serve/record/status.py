"""Whether recording is on and works, judged from Codex's files and from what the hook and the receiver noted."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from inspector.config.record import RecordSettings, load_record_settings
from inspector.config.table import Table
from inspector.errors import InspectorError
from inspector.serve.record import codex_files
from inspector.serve.record.setup import CONFIG, ENV, is_free, read_text
from inspector.serve.record.state import LOOPBACK, TOKEN_HEADER, Installation, StateFolder
from inspector.timeline.text import format_time

REPAIR = "`inspector record on` repairs that."


class RecordStatus(NamedTuple):
    """The state of recording, for one Codex home."""

    is_on: bool
    is_receiving: bool  # a receiver is listening, as it is only while Codex runs
    problems: list[str]  # each says what to do
    last_call_at: int | None
    settings: RecordSettings

    def summary(self) -> str:
        if not self.is_on:
            return "Recording is off."
        if self.problems:
            state = "Recording is on, but needs your attention."
        elif self.is_receiving:
            state = "Recording is on, and the receiver is listening."
        else:
            state = "Recording is on. The receiver starts with Codex's next prompt."
        if not self.last_call_at:
            return f"{state} No call has arrived yet. Restart any Codex that was already running."
        return f"{state} The last call arrived at {format_time(self.last_call_at)}."


def record_status(home: Path, codex_home: Path) -> RecordStatus:
    codex_home = codex_home.resolve()
    state = StateFolder.of(home, codex_home)
    installation = state.installation()
    is_receiving = any(receiver.is_alive() for receiver in state.receivers())
    problems = []
    settings = RecordSettings()
    try:
        settings = load_record_settings(home)
    except InspectorError as error:
        problems.append(f"Nothing is recorded until this is put right: {error}")
    is_on = installation is not None
    try:
        config = codex_files.parse_config(read_text(codex_home / CONFIG) or "", codex_home / CONFIG)
        is_on = codex_files.is_our_exporter(config.table("otel").values.get("exporter"))
        problems += _file_problems(config, installation, is_on)
    except InspectorError as error:
        problems.append(str(error))
    if installation and is_on:
        problems += _running_problems(state, installation, is_receiving)
    return RecordStatus(is_on, is_receiving, problems, state.noted("last_call"), settings)


def _file_problems(config: Table, installation: Installation | None, is_on: bool) -> Iterator[str]:
    path = config.origin
    if not is_on:
        if installation:
            yield f"The exporter is gone from {path}. {REPAIR} `inspector record off` takes out the rest."
        return
    exporter = config.table("otel").table("exporter").table("otlp-http")
    token = exporter.table("headers").text(TOKEN_HEADER)
    if not installation:
        yield f"{path} was set up for another INSPECTOR_HOME, or one that is gone. {REPAIR}"
        return
    if (exporter.text("endpoint"), token) != (codex_files.endpoint(installation.port), installation.token):
        yield f"The exporter in {path} no longer names this receiver. {REPAIR}"
    if not all(_is_trusted(config, event, installation) for event in codex_files.HOOK_EVENTS):
        yield f"The hook that starts the receiver is missing, changed, disabled or untrusted in {path}. {REPAIR}"
    if not config.table("features").switch("hooks", default=True):
        yield f"Hooks are switched off, so nothing starts the receiver. Remove features.hooks from {path}."
    if not Path(installation.hook_command[0]).exists():
        yield f"The hook runs {installation.hook_command[0]}, which is gone. {REPAIR}"
    if not codex_files.exempts_loopback(read_text(path.with_name(ENV)) or ""):
        yield f"{path.with_name(ENV)} no longer exempts {LOOPBACK}, so a proxy would get tool output. {REPAIR}"


def _is_trusted(config: Table, event: str, installation: Installation) -> bool:
    hooks = config.table("hooks")
    for place in codex_files.our_groups(config.values, event):
        entry = hooks.table("state").table(codex_files.trust_key(config.origin, event, place))
        is_unchanged = hooks.values[event][place] == codex_files.hook_group(installation.hook_command)
        if is_unchanged and entry.text("trusted_hash") == installation.trust[event] and entry.flag("enabled", True):
            return True
    return False


def _running_problems(state: StateFolder, installation: Installation, is_receiving: bool) -> Iterator[str]:
    if state.noted("proxied"):
        yield (
            f"The last Codex had a proxy set and {LOOPBACK} was not in its NO_PROXY, so its tool output went to that "
            "proxy. Look for a mistake in Codex's .env and restart Codex, or run `inspector record off`."
        )
    if state.noted("problem"):
        yield state.noted("problem")
    if is_receiving:
        return
    if not is_free(installation.port):
        yield f"Another program holds port {installation.port}, and would get tool output. {REPAIR} Restart Codex."
    elif any(announcement.codex.is_alive() for announcement in state.announcements()):
        yield "The receiver has stopped while Codex is running. Codex's next prompt starts it again."
