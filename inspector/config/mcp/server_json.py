"""The JSON in which Claude, Cursor and VS Code list MCP servers, as the tables of a config.toml."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyjson5

from inspector.config.mcp.servers import read_server
from inspector.config.table import Table
from inspector.errors import InspectorError

_SERVER_LISTS = (("mcpServers",), ("servers",), ("mcp", "servers"), ("mcp.servers",))
_URL_KEYS = ("url", "serverUrl", "httpUrl")
_VARIABLE = re.compile(r"\$\{(?:(?P<kind>env|input):)?(?P<name>[\w./-]+)(?::-(?P<default>[^{}]*))?\}")
# A pattern for the text at the fault, one for the parser's message, and the fix. The first that fits counts.
_ADVICE = (
    ("[\u2018\u2019\u201c\u201d]", "", "replace the curly quotes with straight ones"),
    ("```", "", "remove the Markdown fence"),
    (r"\.\.\.|…", "", "remove the dots, or replace them with what they stand for"),
    ("#", "", "begin a comment with //"),
    ("", "Extra data", "remove what follows the last bracket"),
    ("", "Unclosed.*string", "close the quotes"),
    ("", "Unclosed|No JSON data", "close the bracket"),
    ("", "comma", "put a comma before this, or close the bracket or quotes"),
    ("", "colon", "put a colon after the key"),
    ("", "hexadecimal|Escape", "write each backslash twice"),
    ("", "", "put text in double quotes, and write true and false in lower case"),
)
_LONE_BACKSLASH = re.compile(r'"[A-Za-z]:\\[^\\"]')


@dataclass(frozen=True, slots=True)
class FoundServer:
    """A server from another program's file, or from a pasted text."""

    name: str
    values: dict[str, Any] = field(repr=False)  # its table in a config.toml
    problem: str | None = None  # why it cannot run as it stands, with the place and the fix


def is_json(text: str, path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix.startswith(".json") or (suffix != ".toml" and text.lstrip().startswith(("{", "/")))


def configuration_table(text: str, origin: Path) -> Table:
    """The file as a configuration that has only servers. One that cannot run is left out, with a warning."""
    found = listed_servers(parse_json(text, origin), project_of(origin))
    if found is None:
        raise InspectorError(f'{origin}: names no MCP servers; put them under "mcpServers" or "servers"')
    tables = {}
    warnings = []
    for server in found:
        if _serves(server.values, origin):
            continue
        tables[server.name] = server.values
        if server.problem and server.values.get("enabled", True):
            tables[server.name] = server.values | {"enabled": False}
            warnings.append(f"{server.problem}. That server is left out.")
    return Table({"mcp_servers": tables}, origin, warnings=tuple(warnings))


def _serves(server: dict[str, Any], path: Path) -> bool:
    """Whether it is `inspector mcp` on this very file, which would start itself without end."""
    words = [server.get("command", ""), *server.get("args", ())]
    names = [Path(word.removeprefix("--config=")).name for word in words]
    return ("inspector", "mcp") in pairwise(Path(word).stem for word in words) and path.name in names


def project_of(path: Path) -> Path:
    """What ${workspaceFolder} stands for in this file."""
    folder = path.absolute().parent
    if folder.name in (".vscode", ".cursor") and folder.parent != Path.home():
        return folder.parent
    return Path.cwd()


def parse_json(text: str, origin: Path) -> Table:
    """Comments and trailing commas are allowed. An error never quotes the text, which may hold a secret."""
    try:
        document = pyjson5.decode(text if text.strip() else "{}")
    except pyjson5.Json5NestingTooDeep:
        raise InspectorError(f"{origin}: is nested too deeply; keep only the list of servers") from None
    except pyjson5.Json5DecoderException as error:
        message = str(error.message)
        place = re.search(r"near (\d+)", message)
        offset = max(int(place[1]) - 1, 0) if place else 0
        near = text[max(offset - 1, 0) : offset + 3]
        fix = next(fix for found, said, fix in _ADVICE if re.search(found, near) and re.search(said, message))
        raise _syntax_error(text, origin, offset, fix) from None
    # JSON5 would drop the backslashes of a Windows path without a word.
    path = _LONE_BACKSLASH.search(text)
    if path and "//" not in text[text.rfind("\n", 0, path.start()) + 1 : path.start()]:
        raise _syntax_error(text, origin, path.end() - 2, "write each backslash twice")
    if not isinstance(document, dict):
        raise InspectorError(f'{origin}: must be one object, such as {{"mcpServers": {{…}}}}')
    return Table(document, origin)


def _syntax_error(text: str, origin: Path, offset: int, fix: str) -> InspectorError:
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    return InspectorError(f"{origin}: not valid JSON at line {line}, column {column}: {fix}")


def listed_servers(root: Table, project: Path) -> list[FoundServer] | None:
    """None if the document has no list of servers."""
    tables = []
    for keys in _SERVER_LISTS:
        holder = root.table(keys[0]) if keys[1:] else root
        if keys[-1] in holder.values:
            tables.append(holder.table(keys[-1]))
    # Claude Code keeps each project's own servers in ~/.claude.json.
    if isinstance(root.values.get("projects"), dict):
        tables.append(root.table("projects").table(str(project)).table("mcpServers"))
    if not tables:
        return None
    entries = {name: table.table(name) for table in tables for name in table.values}
    return [convert_server(name, entry, project) for name, entry in entries.items()]


def is_server(value: object) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), str) for key in ("command", *_URL_KEYS))


def convert_server(name: str, entry: Table, project: Path) -> FoundServer:
    """Raises InspectorError for a value of the wrong type."""
    converter = _Converter(entry, project)
    values = converter.convert()
    if not converter.problems and values.get("enabled", True):
        read_server(Table(values, entry.origin, entry.path or (name,)))
    return FoundServer(name, values, next(map(str, converter.problems), None))


class _Converter:
    """Converts one server. Where a config.toml can name a variable, its value is not copied."""

    def __init__(self, entry: Table, project: Path) -> None:
        self._entry = entry
        self._places = {
            "workspaceFolder": str(project),
            "workspaceRoot": str(project),
            "workspaceFolderBasename": project.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }
        self.problems: list[InspectorError] = []

    def convert(self) -> dict[str, Any]:
        entry = self._entry
        self._check_supported()
        values = self._program() | self._address()
        values["disabled_tools"] = list(entry.texts("disabledTools") or entry.texts("excludeTools") or ())
        values = {key: value for key, value in values.items() if value}
        if "includeTools" in entry.values:
            values["enabled_tools"] = list(entry.texts("includeTools") or ())
        if entry.flag("disabled") or not entry.flag("enabled", default=True):
            values["enabled"] = False
        return values

    def _check_supported(self) -> None:
        entry = self._entry
        if entry.text("type") in ("sse", "ws"):
            fix = 'give its Streamable HTTP address, which often ends in /mcp, with "type": "http"'
            self.problems.append(entry.error("type", f"is a transport that Codex lacks; {fix}"))
        if entry.text("envFile"):
            self.problems.append(entry.error("envFile", 'is not read; put its variables under "env"'))
        if entry.flag("sandboxEnabled"):
            self.problems.append(entry.error("sandboxEnabled", "cannot be enforced; remove it to run unconfined"))

    def _program(self) -> dict[str, Any]:
        entry = self._entry
        command = self._text(entry, "command")
        listed = entry.values.get("args")
        if isinstance(listed, list):
            entry = Table({"args": [_as_text(word) for word in listed]}, entry.origin, entry.path)
        arguments = [self._expand(word, entry, "args") for word in entry.texts("args") or ()]
        # Cursor takes a whole command line here.
        if command.strip() and not arguments and not re.search(r"[/\\]", command.split()[0]):
            with suppress(ValueError):
                command, *arguments = shlex.split(command)
        environment = {}
        passed_on = []
        table = self._texts("env")
        for name, value in table.values.items():
            variable = self._variable(value)
            if variable == name or (variable and value.startswith("${input:")):
                passed_on.append(name)
            else:
                environment[name] = self._expand(value, table, name)
        directory = self._text(self._entry, "cwd")
        return {"command": command, "args": arguments, "env": environment, "env_vars": passed_on, "cwd": directory}

    def _address(self) -> dict[str, Any]:
        entry = self._entry
        headers = {}
        from_variables = {}
        token_variable = None
        table = self._texts("headers")
        for name, value in table.values.items():
            scheme, _, token = value.partition(" ")
            if (name.lower(), scheme.lower()) == ("authorization", "bearer") and self._variable(token):
                token_variable = self._variable(token)
            elif self._variable(value):
                from_variables[name] = self._variable(value)
            else:
                headers[name] = self._expand(value, table, name)
        claude = entry.table("oauth") if isinstance(entry.values.get("oauth"), dict) else entry.table("")
        cursor = entry.table("auth")
        port = claude.count("callbackPort")
        oauth = {
            "client_id": self._text(claude, "clientId") or self._text(cursor, "CLIENT_ID"),
            "client_secret": self._text(claude, "clientSecret") or self._text(cursor, "CLIENT_SECRET"),
            "callback_url": port and f"http://localhost:{port}/callback",
        }
        return {
            "url": next(filter(None, (self._text(entry, key) for key in _URL_KEYS)), None),
            "bearer_token_env_var": token_variable,
            "http_headers": headers,
            "env_http_headers": from_variables,
            "http_headers_helper": entry.text("headersHelper"),
            "oauth": {key: value for key, value in oauth.items() if value},
            "scopes": list(cursor.texts("scopes") or ()),
        }

    def _texts(self, key: str) -> Table:
        table = self._entry.table(key)
        values = {name: _as_text(value) for name, value in table.values.items() if value is not None}
        table = Table(values, table.origin, table.path)
        for name in values:
            table.text(name)  # raises for any other type
        return table

    def _text(self, table: Table, key: str) -> str:
        return self._expand(table.text(key) or "", table, key)

    def _variable(self, text: str) -> str | None:
        """The environment variable that the whole text stands for."""
        match = _VARIABLE.fullmatch(text)
        if not match or match["default"] is not None or match["name"] in self._places:
            return None
        return _variable_name(match)

    def _expand(self, text: str, table: Table, key: str) -> str:
        def value_of(match: re.Match[str]) -> str:
            name = _variable_name(match)
            value = self._places.get(match["name"]) or os.environ.get(name) or match["default"]
            if value is None and name not in os.environ:
                self.problems.append(table.error(key, f"has {match[0]}; set the variable {name}, or write its value"))
                return match[0]
            return value or ""

        return _VARIABLE.sub(value_of, text)


def _variable_name(match: re.Match[str]) -> str:
    """VS Code asks the user for ${input:api-key}. We read it from API_KEY."""
    if match["kind"] == "input":
        return re.sub(r"\W", "_", match["name"]).upper()
    return match["name"]


def _as_text(value: object) -> object:
    """People write a port or a switch without quotes."""
    return pyjson5.encode(value) if isinstance(value, int | float) else value
