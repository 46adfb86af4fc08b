"""The tools that list and read the resources of MCP servers. As in Codex, each gives JSON as a string."""

import asyncio
from contextlib import suppress
from typing import Any

from inspector.errors import InspectorError
from inspector.timeline.text import dump_json
from inspector.tools.builtin.arguments import ListResources, ReadResource
from inspector.tools.mcp.servers import McpServers

LISTS = {
    "list_mcp_resources": ("resources/list", "resources"),
    "list_mcp_resource_templates": ("resources/templates/list", "resourceTemplates"),
}
_MOST_PAGES = 100


async def list_resources(servers: McpServers, tool: str, call: ListResources) -> str:
    method, key = LISTS[tool]

    async def page(server: str, cursor: object) -> tuple[list[dict[str, Any]], object]:
        result = await servers.request(server, method, {"cursor": cursor} if cursor is not None else {})
        entries = result[key] if isinstance(result.get(key), list) else []
        return [{"server": server, **entry} for entry in entries if isinstance(entry, dict)], result.get("nextCursor")

    async def all_pages(server: str) -> list[dict[str, Any]]:
        found = []
        cursors = list[object]([None])
        with suppress(InspectorError):  # many servers have no resources
            while len(cursors) <= _MOST_PAGES:
                entries, following = await page(server, cursors[-1])
                found += entries
                if following is None or following in cursors:
                    break
                cursors.append(following)
        return found

    server = (call.server or "").strip()
    cursor = (call.cursor or "").strip()
    if server:
        entries, following = await page(server, cursor or None)
        return dump_json({"server": server, key: entries, **({"nextCursor": following} if following else {})})
    if cursor:
        raise InspectorError("a cursor needs its server")
    lists = await asyncio.gather(*map(all_pages, sorted(status.name for status in servers.statuses())))
    return dump_json({key: [entry for entries in lists for entry in entries]})


async def read_resource(servers: McpServers, call: ReadResource) -> str:
    server = call.server.strip()
    uri = call.uri.strip()
    result = await servers.request(server, "resources/read", {"uri": uri})
    return dump_json({"server": server, "uri": uri, "contents": result.get("contents", [])})
