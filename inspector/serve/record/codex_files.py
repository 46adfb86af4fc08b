"""Our lines in the texts of Codex's config.toml and .env: how they go in, and how they come out."""

import copy
import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

from inspector.config.editing import Values, put, says, with_values
from inspector.config.settings import parse_table
from inspector.config.table import Table
from inspector.errors import InspectorError
from inspector.serve.record.state import LOOPBACK, TOKEN_HEADER, Installation
from inspector.serve.record.text_edits import Undo, appended

HOOK_MODULE = "inspector.serve.record.hook"
HOOK_EVENTS = {"SessionStart": "session_start", "UserPromptSubmit": "user_prompt_submit"}
"""As config.toml and a trust entry spell them. The second starts the receiver again if it has been killed."""

_BOM = "\ufeff"
_SIGNALS = {"exporter": "logs", "trace_exporter": "traces"}
_LARGEST_RESULT = 8_000_000
_HOOK_SECONDS = 10
_COMMENT = "# Added by Code Mode Inspector. `inspector record off` takes it out."
# Codex reads the first of the two names that is set, so the one line has to carry both.
_NO_PROXY = f'NO_PROXY="${{NO_PROXY}},${{no_proxy}},{LOOPBACK}"'
_ENV_LINES = f"{_COMMENT}\n{_NO_PROXY}\n"
_OUR_LINE = re.compile(rf"^(?:{re.escape(_COMMENT)}|{re.escape(_NO_PROXY)})(?:\r?\n|\Z)", re.MULTILINE)
_QUOTES_CLOSED = re.compile(r"""(?:(?<!\S)#[^\n]*|\\.|'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|[^'"\\])*+""", re.DOTALL)
_SETS_NO_PROXY = re.compile(r"^\s*(?:export\s+)?NO_PROXY\s*=.*", re.MULTILINE)


def parse_config(text: str, path: Path) -> Table:
    return parse_table(text.removeprefix(_BOM), path)


def endpoint(port: int, signal: str = "logs") -> str:
    return f"http://{LOOPBACK}:{port}/v1/{signal}"


def hook_handlers(command: list[str]) -> str:
    """As TOML. Whatever becomes of the inspector, the hook prints nothing and succeeds, or Codex would act on it."""
    if sys.platform == "win32":
        line = f"{subprocess.list2cmdline(command)} >NUL 2>&1 || exit 0"
    else:
        line = f"{shlex.join(command)} >/dev/null 2>&1 || true"
    return f'[{{ type = "command", command = {_quoted(line)}, timeout = {_HOOK_SECONDS} }}]'


def hook_group(command: list[str]) -> Values:
    return tomllib.loads(f"hooks = {hook_handlers(command)}")


def is_our_exporter(exporter: object) -> bool:
    match exporter:
        case {"otlp-http": {"headers": dict(headers)}}:
            return TOKEN_HEADER in headers
    return False


def is_our_hook(handler: object) -> bool:
    return isinstance(handler, dict) and HOOK_MODULE in str(handler.get("command"))


def our_groups(values: Values, event: str) -> list[int]:
    """The places of our hook among those of an event."""
    return [place for place, group in enumerate(_groups(values, event)) if any(map(is_our_hook, _handlers(group)))]


def trust_key(path: Path, event: str, group: int) -> str:
    return f"{path}:{HOOK_EVENTS[event]}:{group}:0"


def with_recording(text: str, path: Path, installation: Installation) -> str:
    """The text of config.toml with our tables at its end, or, where its layout forbids that, merged into its own."""
    root = parse_config(text, path)
    for event in HOOK_EVENTS:
        if not isinstance(root.table("hooks").values.get(event, []), list):
            raise root.table("hooks").error(event, "must be a list of tables")
    tables = _tables(root, path, installation)
    meant = _merged(root.values, tomllib.loads(tables))
    result = appended(text, tables)
    if says(result.removeprefix(_BOM), meant):
        return result
    return _with_values(text, path, meant)


def without_recording(text: str, path: Path, undo: Undo) -> str:
    restored = undo.restored(text)
    if restored is not None:
        return restored
    values = parse_config(text, path).values
    meant = _without_ours(values, path, undo)
    stripped = undo.stripped(text)
    if not says(stripped.removeprefix(_BOM), meant):
        # The user has changed our lines, or added to our tables, or the record of them is lost.
        stripped = _with_values(stripped if _is_toml(stripped) else text, path, meant)
    return _OUR_LINE.sub("", stripped)


def with_no_proxy(text: str, path: Path) -> str:
    """The text of .env with loopback exempt from any proxy, now or later. Codex would send tool output through one."""
    if not _QUOTES_CLOSED.fullmatch(text.removeprefix(_BOM) + "\n"):
        raise InspectorError(f"{path} has a quote that is never closed, so Codex would not read a line after it.")
    return appended(text, _ENV_LINES)


def without_no_proxy(text: str, undo: Undo) -> str:
    restored = undo.restored(text)
    return _OUR_LINE.sub("", undo.stripped(text)) if restored is None else restored


def exempts_loopback(text: str) -> bool:
    """Whether the last line of .env that sets NO_PROXY names our address."""
    lines = _SETS_NO_PROXY.findall(text.removeprefix(_BOM))
    return bool(lines) and LOOPBACK in lines[-1]


def _tables(root: Table, path: Path, installation: Installation) -> str:
    tables = []
    for key, signal in _SIGNALS.items():
        if signal == "logs" or installation.has_spans:
            tables.append(
                f"[otel.{key}.otlp-http]\n"
                f'endpoint = "{endpoint(installation.port, signal)}"\n'
                'protocol = "json"\n'
                f'headers = {{ {TOKEN_HEADER} = "{installation.token}" }}\n'
            )
    if "max_bytes" not in root.table("otel").table("tool_result").values:
        tables.append(f"[otel.tool_result]\nmax_bytes = {_LARGEST_RESULT}\n")
    for event in HOOK_EVENTS:
        key = trust_key(path, event, len(_groups(root.values, event)))
        tables.append(f"[[hooks.{event}]]\nhooks = {hook_handlers(installation.hook_command)}\n")
        tables.append(f"[hooks.state.{_quoted(key)}]\ntrusted_hash = {_quoted(installation.trust[event])}\n")
    return f"{_COMMENT}\n" + "\n".join(tables)


def _merged(base: Any, ours: Any) -> Any:
    if isinstance(base, dict) and isinstance(ours, dict):
        return base | {key: _merged(base.get(key), value) for key, value in ours.items()}
    if isinstance(base, list) and isinstance(ours, list):
        return base + ours
    return ours


def _without_ours(values: Values, path: Path, undo: Undo) -> Values:
    meant = copy.deepcopy(values)
    added = "".join(hunk.added for hunk in undo.hunks)
    removed = "".join(hunk.removed for hunk in undo.hunks)
    otel = Table(meant, path).table("otel")
    had_exporter = is_our_exporter(otel.values.get("exporter"))
    for key in _SIGNALS:
        if is_our_exporter(otel.values.get(key)):
            was_none = re.search(rf"\b{key}[\"']?\s*=\s*[\"']none", removed)
            put(meant, "otel", key, value="none" if was_none else None)
    is_our_limit = had_exporter
    if undo.hunks:
        is_our_limit = "max_bytes" in added and "max_bytes" not in removed
    if is_our_limit and otel.table("tool_result").values.get("max_bytes") == _LARGEST_RESULT:
        put(meant, "otel", "tool_result", "max_bytes", value=None)
    for event in HOOK_EVENTS:
        for place in reversed(our_groups(meant, event)):
            _remove_hook(meant, path, event, place)
    # If a hook was put in before ours, our trust entry is no longer under our hook's key.
    for key, entry in list(Table(meant, path).table("hooks").table("state").values.items()):
        trusted = _quoted(str(entry.get("trusted_hash"))) if isinstance(entry, dict) else None
        if trusted and trusted in added and trusted not in removed:
            put(meant, "hooks", "state", key, value=None)
    return meant


def _remove_hook(values: Values, path: Path, event: str, place: int) -> None:
    """Codex knows a hook's trust by its place, so the entries of the user's later hooks move up with them."""
    groups = _groups(values, event)
    others = [handler for handler in _handlers(groups[place]) if not is_our_hook(handler)]
    if others:
        groups[place]["hooks"] = others
        return
    del groups[place]
    put(values, "hooks", event, value=groups or None)
    prefix = f"{path}:{HOOK_EVENTS[event]}:"
    state = {}
    for key, entry in Table(values, path).table("hooks").table("state").values.items():
        group, _, handler = key.removeprefix(prefix).partition(":")
        if not key.startswith(prefix) or not group.isdecimal() or int(group) < place:
            state[key] = entry
        elif int(group) > place:
            state[f"{prefix}{int(group) - 1}:{handler}"] = entry
    put(values, "hooks", "state", value=state or None)


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text.removeprefix(_BOM))
    except ValueError:
        return False
    return True


def _with_values(text: str, path: Path, meant: Values) -> str:
    bom = _BOM if text.startswith(_BOM) else ""
    try:
        return bom + with_values(text.removeprefix(_BOM), path, meant)
    except InspectorError:
        raise InspectorError(
            f"{path}: its otel or hooks tables are laid out in a way that cannot be edited safely. "
            "Write them as [otel] and [[hooks.…]] sections, and try again."
        ) from None


def _groups(values: Values, event: str) -> list[Any]:
    hooks = values.get("hooks")
    groups = hooks.get(event) if isinstance(hooks, dict) else None
    return groups if isinstance(groups, list) else []


def _handlers(group: object) -> list[Any]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
