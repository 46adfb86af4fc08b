"""The MCP servers that the user has set up in other programs. Their files are only read."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from inspector.config.editing import server_tables
from inspector.config.locations import codex_home
from inspector.config.mcp.server_json import FoundServer, listed_servers, parse_json
from inspector.config.settings import parse_table, read_configuration
from inspector.errors import InspectorError

_LARGEST_BYTES = 64_000_000  # ~/.claude.json also holds the history of prompts


@dataclass(frozen=True, slots=True)
class ClientFile:
    """One program's list of servers."""

    client: str
    path: Path
    in_project: bool  # it may have come with someone else's repository
    servers: list[FoundServer]
    error: str | None = None


def client_files(project: Path) -> list[ClientFile]:
    """Those that name a server, or that cannot be read."""
    home = Path.home()
    settings = platformdirs.user_config_path(roaming=True)
    own = {
        codex_home() / "config.toml": "Codex",
        Path(os.environ.get("CLAUDE_CONFIG_DIR") or home) / ".claude.json": "Claude Code",
        settings / "Claude" / "claude_desktop_config.json": "Claude Desktop",
        home / ".cursor" / "mcp.json": "Cursor",
        settings / "Code" / "User" / "mcp.json": "VS Code",
        settings / "Code" / "User" / "settings.json": "VS Code",
    }
    shared = {project / name: "This project" for name in (".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json")}
    paths = own | {path: client for path, client in shared.items() if path not in own}
    files = [_read(client, path, path not in own, project) for path, client in paths.items() if path.is_file()]
    return [file for file in files if file.servers or file.error]


def _read(client: str, path: Path, in_project: bool, project: Path) -> ClientFile:
    try:
        text = read_configuration(path, _LARGEST_BYTES)
        if path.suffix == ".toml":
            servers = [FoundServer(name, values) for name, values in server_tables(parse_table(text, path)).items()]
        else:
            servers = listed_servers(parse_json(text, path), project) or []
    except InspectorError as error:
        return ClientFile(client, path, in_project, [], str(error))
    return ClientFile(client, path, in_project, servers)
