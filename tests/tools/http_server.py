"""A Streamable HTTP server made with the SDK, on 127.0.0.1. It prints its port, which may be given as an argument."""

import os
import socket
import sys
import time

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from starlette.responses import PlainTextResponse

server = MCPServer("http", log_level="CRITICAL")


@server.tool(structured_output=False)
def header(name: str, context: Context) -> str:
    return context.request_context.request.headers.get(name, "absent")


@server.tool(structured_output=False)
def big(size: int) -> str:
    return "x" * size


@server.tool()
async def freeze() -> None:
    time.sleep(100)


@server.tool()
async def die() -> None:
    os._exit(1)


@server.custom_route("/private", ["POST"])
async def private(request):
    return PlainTextResponse("no", 401)


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run([listener])
