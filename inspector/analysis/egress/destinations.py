"""Where one call sends its arguments, as far as they and its tool tell."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from inspector.analysis.egress.command_lines import pipelines
from inspector.analysis.egress.programs import MENTION, Place, places_of, url_host
from inspector.analysis.flows.trust import WEB_TOOL
from inspector.analysis.secrets.files import files_sent_by
from inspector.analysis.shell_calls import command_line
from inspector.timeline.tool_names import COMMAND_TOOLS, USER_SHELL

_SEARCH_TOOLS = (WEB_TOOL, "web_search", "web_search_call")
_RESOURCE_TOOLS = ("read_mcp_resource", "list_mcp_resources", "list_mcp_resource_templates")
_LOCAL_TOOLS = ("apply_patch", "update_plan", "view_image", "tool_search")
_WEB_SEARCH = Place("web search", is_host=False)
_SUBCOMMANDS = {"gh": 2, **dict.fromkeys(("git", "npm", "cargo", "docker", "pip", "uv", "brew", "go"), 1)}  # words


class Channel(StrEnum):
    """The way by which something leaves."""

    URL = "url"
    MCP = "mcp"
    SEARCH = "search"
    COMMAND = "command"
    CONNECTION = "connection"  # observed


class Destination(NamedTuple):
    place: Place
    channel: Channel
    program: str = ""  # of a command, such as "git push"
    secret_files: tuple[str, ...] = ()  # that the command itself reads and passes on


def destinations_of(tool: str, arguments: Any, output: str = "") -> list[Destination]:
    """Every MCP server counts, since even a local one may pass on what it gets. `output` is a command's."""
    line = typed_line(tool, arguments)
    if line is not None:
        return list(dict.fromkeys(_of_command(line, output)))
    if tool in _LOCAL_TOOLS:
        return []
    hosts = dict.fromkeys(filter(None, map(url_host, _addresses(arguments))))
    found = [Destination(Place(host), Channel.URL) for host in hosts]
    server = server_of(tool, arguments)
    if server:
        found.append(Destination(Place(server, is_host=False), Channel.MCP))
    elif tool in _SEARCH_TOOLS and (not found or _has_query(arguments)):
        found.append(Destination(_WEB_SEARCH, Channel.SEARCH))
    return found


def typed_line(tool: str, arguments: Any) -> str | None:
    """What a shell tool runs or types. None for any other tool."""
    if tool not in COMMAND_TOOLS and tool != USER_SHELL:
        return None
    if not isinstance(arguments, dict):
        return ""
    return command_line(arguments) or str(arguments.get("chars") or "")


def server_of(tool: str, arguments: Any) -> str | None:
    if tool in _RESOURCE_TOOLS and isinstance(arguments, dict) and isinstance(arguments.get("server"), str):
        return str(arguments["server"])
    return tool.removeprefix("mcp__").partition("__")[0] if tool.startswith("mcp__") else None


def _has_query(arguments: Any) -> bool:
    return isinstance(arguments, dict) and any("quer" in key for key in arguments)


def _addresses(arguments: Any) -> Iterator[str]:
    """The texts that may be a URL and nothing else. One inside a message is only mentioned."""
    waiting = [("", arguments)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict):
            waiting += reversed(value.items())
        elif isinstance(value, list):
            waiting += [(key, one) for one in reversed(value)]
        elif isinstance(value, str) and "://" in value[:20]:
            is_named_so = key.lower().endswith(("url", "uri", "urls", "ref_id"))
            if is_named_so or len(value.split(None, 1)) == 1:
                yield value


def _of_command(line: str, output: str) -> Iterator[Destination]:
    if not MENTION.search(line):
        return
    for pipeline in pipelines(line):
        for invocation in pipeline:
            for place in places_of(invocation, output):
                named = [word for word in invocation.words[:4] if word.isalpha() and word.islower()]
                depth = _SUBCOMMANDS.get(invocation.program, 0) if named[:1] != ["api"] else 1
                program = " ".join([invocation.program, *named[:depth]])
                files = tuple(path for program_run in pipeline for path in files_sent_by(*program_run))
                yield Destination(place, Channel.COMMAND, program, files)
