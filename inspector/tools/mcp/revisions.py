"""Agrees on a revision of MCP with a server, and puts each request in that revision's form."""

from typing import Any

from mcp import ClientSession, types
from mcp.shared import inbound
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from inspector.errors import InspectorError
from inspector.tools.mcp.http import HttpRefusal

CLIENT = types.Implementation(name="code-mode-inspector", version="1")
_CAPABILITIES: dict[str, Any] = {"elicitation": {"form": {}, "url": {}}}
_HANDSHAKE_UNKNOWN = (400, 404, 405)


async def negotiate(session: ClientSession) -> None:
    """The handshake comes first, since an older server may exit at a request that it does not know, or ignore it."""
    try:
        await session.initialize()
    except MCPError as refusal:
        cause = refusal.__cause__
        was_answered = isinstance(cause, HttpRefusal) and cause.status in _HANDSHAKE_UNKNOWN
        if isinstance(refusal, ConnectionClosedError) and not was_answered:
            raise
        try:
            await session.discover()
        except (MCPError, ValueError):
            if refusal.code == types.UNSUPPORTED_PROTOCOL_VERSION:
                raise
            raise refusal from cause


class Revision:
    """From 2026-07-28 on there is no handshake, and each request says who sends it."""

    def __init__(self, session: ClientSession) -> None:
        self._version = session.protocol_version or ""
        self._is_stateless = session.discover_result is not None
        self._input_schemas: dict[str, object] = {}

    def learn_tools(self, listed: list[object]) -> None:
        """A tool's schema may ask for some of its arguments in headers too."""
        for entry in reversed(listed):
            if isinstance(entry, dict) and isinstance(entry.get("name"), str):
                self._input_schemas[entry["name"]] = entry.get("inputSchema")

    def params(self, params: dict[str, Any]) -> dict[str, Any]:
        if not self._is_stateless:
            return params
        meta = {
            types.PROTOCOL_VERSION_META_KEY: self._version,
            types.CLIENT_INFO_META_KEY: {"name": CLIENT.name, "version": CLIENT.version},
            types.CLIENT_CAPABILITIES_META_KEY: _CAPABILITIES,
            types.LOG_LEVEL_META_KEY: "debug",
        }
        return params | {"_meta": meta}

    def headers(self, method: str, params: dict[str, Any]) -> dict[str, str]:
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: self._version}
        if not self._is_stateless:
            return headers
        headers[inbound.MCP_METHOD_HEADER] = method
        name = params.get(inbound.NAME_BEARING_METHODS.get(method, ""))
        if isinstance(name, str):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
        if method == "tools/call" and isinstance(params["arguments"], dict):
            schema = self._input_schemas.get(params["name"])
            fault = inbound.find_invalid_x_mcp_header(schema)
            if fault:
                raise InspectorError(f"the tool's schema has a wrong x-mcp-header: {fault}")
            headers |= inbound.mcp_param_headers(inbound.x_mcp_header_map(schema), params["arguments"])
        return headers
