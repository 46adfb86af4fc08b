"""Signs in to a configured server, and out of it. The SDK is imported only then."""

from collections.abc import Awaitable, Callable
from difflib import get_close_matches
from pathlib import Path

from inspector.config.settings import ServerSettings, Settings
from inspector.errors import InspectorError
from inspector.tools.credentials import configured_headers
from inspector.tools.mcp.servers import FAILED, McpServers, ServerStatus
from inspector.tools.mcp.transport import SIGN_IN_NEEDED


def remote_server(settings: Settings, name: str) -> ServerSettings:
    servers = {server.name: server for server in settings.servers}
    if name not in servers:
        nearest = get_close_matches(name, servers, n=1)
        hint = f"Did you mean {nearest[0]}?" if nearest else "Add it, or name its file with --config."
        raise InspectorError(f"No MCP server named {name} is configured and switched on. {hint}")
    if not servers[name].url:
        raise InspectorError(f"The MCP server {name} is a program. Only a server with a url has an OAuth sign-in.")
    return servers[name]


async def sign_in(
    server: ServerSettings, cwd: Path, home: Path, open_url: Callable[[str], Awaitable[object]] | None = None
) -> None:
    """Opens the browser, and returns when the server has taken the new token."""
    from inspector.tools.mcp.oauth import Account

    account = Account(server, home)
    try:
        if "authorization" in configured_headers(server):
            raise InspectorError("it is given a token already; remove bearer_token_env_var or its Authorization header")
        account.prepare()
        # The server's refusal says where to sign in, and for which scopes.
        before = await _try(server, cwd, home)
        if before.state == FAILED and not (before.cause or "").startswith(SIGN_IN_NEEDED):
            raise InspectorError(before.cause)
        await account.sign_in(open_url)
        after = await _try(server, cwd, home)
        if after.state == FAILED:
            refused = (after.cause or "").startswith(SIGN_IN_NEEDED)
            raise InspectorError("it does not accept the new token, or its scopes" if refused else after.cause)
    except InspectorError as error:
        raise InspectorError(f"Could not sign in to the MCP server {server.name}: {error}") from None


async def sign_out(server: ServerSettings, home: Path) -> bool:
    """Whether the user was signed in."""
    from inspector.tools.mcp.oauth import Account

    return await Account(server, home).sign_out()


async def _try(server: ServerSettings, cwd: Path, home: Path) -> ServerStatus:
    servers = McpServers([server], cwd, lambda status: None, home)
    try:
        await servers.list_tools()
        return servers.statuses()[0]
    finally:
        await servers.close()
