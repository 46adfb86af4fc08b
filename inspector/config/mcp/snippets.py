"""What a server's README says to paste: JSON, TOML, an address or a command line."""

import re
import shlex
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from inspector.config.editing import server_tables
from inspector.config.mcp.server_json import FoundServer, convert_server, is_server, listed_servers, parse_json
from inspector.config.mcp.servers import is_http_url, read_server
from inspector.config.settings import parse_table
from inspector.config.table import Table
from inspector.errors import InspectorError

_ORIGIN = Path("The pasted text")
_LONGEST = 200_000
_FENCE = re.compile(r"^[ \t]*```.*$", re.MULTILINE)
_COMMENTS = re.compile(r"(?:\s|//.*|/\*(?s:.*?)\*/)*+")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
# The options of `claude mcp add` and its kin that take a value, and the key that each fills.
_OPTIONS = {
    "-e": "env",
    "--env": "env",
    "-H": "headers",
    "--header": "headers",
    "-t": "type",
    "--transport": "type",
    "--url": "url",
    "--bearer-token-env-var": "token",
    "--client-id": "clientId",
    "--oauth-client-id": "clientId",
    "--callback-port": "callbackPort",
    "-s": "scope",
    "--scope": "scope",
}
_LAUNCHERS = {"npx", "uvx", "uv", "bunx", "pnpm", "dlx", "pipx", "node", "deno", "python", "python3", "docker", "run"}
_FILLER = {"mcp", "server", "www", "api", "index", "main", "py", "js", "ts", "mjs", "exe", "dist", "build", "src"}


def read_snippet(text: str, project: Path) -> list[FoundServer]:
    """At least one server. Raises InspectorError, with the place and the fix."""
    if len(text) > _LONGEST:
        raise InspectorError(f"{_ORIGIN} is too long; paste only the server's own lines.")
    text = _FENCE.sub("", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\xa0", " "))
    start = _COMMENTS.sub("", text, count=1)
    if start.startswith("{"):
        found = _from_json(parse_json(text, _ORIGIN), project)
    elif re.match(r"""["“'][^\n]*?["”']\s*:""", start):
        found = _from_json(parse_json("{" + text + "\n}", _ORIGIN), project)
    elif re.search(r"^\s*\[mcp_servers\b", text, re.MULTILINE):
        found = _from_toml(parse_table(text, _ORIGIN))
    else:
        found = _from_command_line(text, project)
    if not found:
        raise InspectorError(f'{_ORIGIN} names no server; paste the part that has a "command" or a "url".')
    return found


def _from_json(root: Table, project: Path) -> list[FoundServer]:
    if is_server(root.values):
        return [_named(root.text("name"), root.values, project)]
    listed = listed_servers(root, project)
    if listed is not None:
        return listed
    return [convert_server(name, root.table(name), project) for name, value in root.values.items() if is_server(value)]


def _from_toml(root: Table) -> list[FoundServer]:
    tables = server_tables(root)
    for name in tables:
        read_server(root.table("mcp_servers").table(name))
    return [FoundServer(name, values) for name, values in tables.items()]


def _from_command_line(text: str, project: Path) -> list[FoundServer]:
    text = re.sub(r"^\s*#.*$", "", text, flags=re.MULTILINE).replace("\\\n", " ").strip().removeprefix("$ ")
    # No shell will expand these.
    text = re.sub(r"\$\(pwd\)|\$PWD\b", "${workspaceFolder}", text)
    text = re.sub(r"(?<!\S)~(?=/)", "${userHome}", text)
    text = re.sub(r"\$([A-Z_][A-Z0-9_]*)\b", r"${\1}", text)
    try:
        words = shlex.split(text)
    except ValueError:
        raise InspectorError(f"{_ORIGIN}: the command line ends inside quotes; close them.") from None
    if words[1:3] == ["mcp", "add-json"] and words[4:]:
        name = words[-2]
        return [_named(name, parse_json(words[-1], _ORIGIN).values, project)]
    if words[1:2] == ["--add-mcp"] and words[2:]:
        return _from_json(parse_json(words[2], _ORIGIN), project)
    if "\n" in text or {"&&", "|", ";"} & set(words):
        raise InspectorError(f"{_ORIGIN} has several commands; paste only the one that starts the server.")
    if words[1:3] == ["mcp", "add"]:
        return [_from_add_command(words[3:], project)]
    return [_named(None, _entry(words), project)] if words else []


def _from_add_command(words: list[str], project: Path) -> FoundServer:
    """`claude mcp add`, `codex mcp add` and the like."""
    options: dict[str, list[str]] = {key: [] for key in _OPTIONS.values()}
    rest: list[str] = []
    while words:
        word = words.pop(0)
        option, has_value, value = word.partition("=")
        has_command = len(rest) > 1 and not is_http_url(rest[1])
        if word == "--" or has_command:
            rest += words if word == "--" else [word, *words]
            break
        if option in _OPTIONS:
            if not (has_value or words):
                raise InspectorError(f"{_ORIGIN}: {option} has no value; add one.")
            options[_OPTIONS[option]].append(value if has_value else words.pop(0))
        elif word.startswith("-"):
            raise InspectorError(f"{_ORIGIN}: the option {option} is unknown; remove it, or put -- before the command.")
        elif options["env"] and _ASSIGNMENT.match(word):
            options["env"].append(word)
        else:
            rest.append(word)
    target = options["url"] or rest[1:]
    if not (rest and target):
        raise InspectorError(f"{_ORIGIN}: mcp add needs a name, and then a command or an address.")
    entry = _entry([*options["env"], *target])
    headers = [header.partition(":") for header in options["headers"]]
    entry["headers"] = {name.strip(): value.strip() for name, _, value in headers}
    last = {key: values[-1] for key, values in options.items() if values}
    if "token" in last:
        entry["headers"]["Authorization"] = "Bearer ${" + last["token"] + "}"
    port = last.get("callbackPort", "")
    entry["oauth"] = {"clientId": last.get("clientId"), "callbackPort": int(port) if port.isdecimal() else None}
    entry["type"] = last.get("type")
    return _named(rest[0], entry, project)


def _entry(words: list[str]) -> dict[str, Any]:
    """Assignments, and then a command or an address, in the JSON's form."""
    environment = {}
    while words and _ASSIGNMENT.match(words[0]):
        name, _, value = words.pop(0).partition("=")
        environment[name] = value
    if words and words[0].startswith(("http://", "https://")):
        return {"url": words[0]}
    return {"command": "".join(words[:1]), "args": words[1:], "env": environment}


def _named(name: str | None, entry: dict[str, Any], project: Path) -> FoundServer:
    server = convert_server(name or "server", Table(entry, _ORIGIN, (name or "server",)), project)
    return FoundServer(name or _suggested_name(server.values), server.values, server.problem)


def _suggested_name(values: dict[str, Any]) -> str:
    """From the host, the package or the program."""
    if is_http_url(values.get("url", "")):
        labels = (urlsplit(values["url"]).hostname or "").split(".")
        return labels[-2] if labels[1:] and not labels[-1].isdigit() else "local"
    for word in (values.get("command", ""), *values.get("args", ())):
        if word.startswith("-") or "=" in word or word.isupper() or Path(word).name in _LAUNCHERS:
            continue
        for part in reversed(re.sub(r"(?<=\w)[@:][\w.^~-]*$", "", word).split("/")):
            kept = [piece for piece in re.findall(r"[A-Za-z0-9]+", part) if piece.lower() not in _FILLER]
            if kept:
                return "_".join(kept)
    return "server"
