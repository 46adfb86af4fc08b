"""Code mode for any MCP client: `exec` and `wait` over stdio."""

import asyncio
import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import mcp.types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from inspector.runtime.session import Options
from inspector.serve.mcp import prompts
from inspector.serve.mcp.questions import ClientQuestions
from inspector.serve.mcp.script_tools import ScriptTools
from inspector.serve.mcp.session import McpSession
from inspector.serve.stopping import until_stopped
from inspector.timeline.answers import Answer, refusal
from inspector.timeline.text import one_line, well_formed
from inspector.timeline.values import Item, Status
from inspector.workbench.live.agent_owner import agent_owner
from inspector.workbench.remote.wire import our_version
from inspector.workbench.workbench import Workbench


async def serve_mcp(
    config: str | None, approve_all: bool, warn: Callable[[str], None], folder: Path | None = None
) -> None:
    """Until the client closes stdin, or a signal comes. The scripts in `folder` are tools too."""
    async with agent_owner("an MCP client", warn, approve_all) as workbench:
        scripts = ScriptTools(workbench, folder, config, warn) if folder else None
        serving = asyncio.create_task(_serve(_server(workbench, McpSession(workbench, config), warn, scripts), scripts))
        await until_stopped(serving)
    if not serving.done():
        os._exit(0)  # a thread is reading stdin, and nothing interrupts that
    serving.result()


async def _serve(server: Server[Any], scripts: ScriptTools | None) -> None:
    options = server.create_initialization_options(NotificationOptions(tools_changed=bool(scripts)))
    async with stdio_server() as (incoming, outgoing), scripts.watching() if scripts else nullcontext():
        await server.run(incoming, outgoing, options)


def _server(
    workbench: Workbench, session: McpSession, warn: Callable[[str], None], scripts: ScriptTools | None = None
) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        yield_ms = Options(exec_yield_ms=session.settings.default_exec_yield_time_ms).yield_ms
        is_claude = "claude" in (_client_name(context) or "").lower()
        limit = prompts.CLAUDE_CODE_LIMIT if is_claude else None
        description = prompts.describe_exec(await session.tools(warn), yield_ms, limit)
        return types.ListToolsResult(
            tools=[
                types.Tool(name="exec", description=well_formed(description), input_schema=prompts.EXEC_SCHEMA),
                types.Tool(name="wait", description=prompts.WAIT, input_schema=prompts.WAIT_SCHEMA),
                *(await scripts.list_tools(context.session) if scripts else ()),
            ]
        )

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        arguments = params.arguments or {}
        client = _client_name(context)
        if params.name == "wait":
            answer = await session.wait(arguments, client)
        elif params.name != "exec":
            called = scripts and await scripts.call(params.name, arguments, client)
            if called:
                return _result(called, [])
            others = "exec, wait and the saved scripts" if scripts else "exec and wait"
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {one_line(params.name)}, only {others}.")
        elif isinstance(arguments.get("code"), str):
            answer = await session.exec(arguments["code"], client)
        else:
            answer = refusal("exec needs code, as a string of JavaScript.")
        return _result(answer, session.take_notifications())

    return Server(
        "code-mode-inspector",
        version=our_version(),
        on_list_tools=list_tools,
        on_call_tool=ClientQuestions(workbench, call_tool).call_tool,
        on_subscriptions_listen=scripts.listen if scripts else None,
    )


def _client_name(context: ServerRequestContext[Any]) -> str | None:
    params = context.session.client_params
    if not params:
        return None
    return params.client_info.title or params.client_info.name


def _result(answer: Answer, notifications: list[str]) -> types.CallToolResult:
    """The header stays first and the error last, so notifications go between them."""
    header = [Item("text", answer.header)] if answer.header else []
    notes = [Item("text", f"[notify] {text}") for text in notifications]
    items = [*header, *answer.output, *notes, *answer.items[len(answer.output) :]]
    return types.CallToolResult(
        content=list(map(_block, items)),
        is_error=answer.status in (Status.FAILED, Status.REJECTED),
        _meta={"notifications": list(map(well_formed, notifications))} if notifications else None,
    )


def _block(item: Item) -> types.ContentBlock:
    if item.kind == "text":
        return types.TextContent(type="text", text=well_formed(item.value))
    head, _, data = item.value.partition(",")
    media_type = head.removeprefix("data:").partition(";")[0]
    if item.kind == "image":
        return types.ImageContent(type="image", data=data, mime_type=media_type)
    return types.AudioContent(type="audio", data=data, mime_type=media_type)
