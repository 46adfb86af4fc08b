"""What a model is told about `exec` and `wait`."""

from collections import Counter

from inspector.runtime.tool_source import Tool

# Past this, descriptions would cost more of the context than code mode saves.
_MOST_FOR_DECLARATIONS = 24_000

_EXEC = """\
Runs JavaScript that calls tools, and returns only what the script outputs. Use it to chain, loop over and filter \
tool calls without their results passing through the conversation.

`code` is the body of an ES module: top-level `await` works; `return` and `import` do not. There is no Node, \
`console`, `fetch` or file system: only the language, the tools and these globals.

- `await tools.NAME(argument)`: calls a tool. Calls can overlap with `Promise.all`. A call that fails rejects with \
a string, but an MCP tool's failure resolves with `isError: true`.
- `ALL_TOOLS`: `{name, description}` for every tool; the description has its TypeScript declaration.
- `text(value)`: outputs a string, or any other value as JSON.
- `image(dataUrlOrBlock)`, `audio(dataUrlOrBlock)`, `content(mcpBlocks)`: output media, or an MCP result's `content`.
- `store(key, value)`, `load(key)`: keep JSON values for later scripts. Nothing else carries over.
- `notify(value)`: a progress note, which comes with the next answer.
- `yield_control()`: answers now with the output so far, while the script goes on.
- `exit()`, `setTimeout`, `clearTimeout`.

Await every call: when the last statement is done, pending calls and timers are dropped.

A script that is still running after SECONDS answers `Script running with cell ID …`; call `wait` with that id. \
Output is cut to about 10,000 tokens. A first line such as `// @exec: {"yield_time_ms": 5000, \
"max_output_tokens": 2000}` changes either."""

WAIT = """\
Waits for a script that answered `Script running with cell ID …`, and returns its new output. It answers when the \
script ends or yields, or when the time is up. The user may have paused the script to look at it, so wait again \
rather than run it a second time."""

_RESULT_TYPE = """\
type CallToolResult<T = unknown> = {
  content: Array<{ type: string; text?: string; data?: string; mimeType?: string }>;
  structuredContent?: T;
  isError?: boolean;
};"""

EXEC_SCHEMA = {
    "type": "object",
    "properties": {"code": {"type": "string", "description": "JavaScript source, without Markdown fences."}},
    "required": ["code"],
}
WAIT_SCHEMA = {
    "type": "object",
    "properties": {
        "cell_id": {"type": "string", "description": "The id that `exec` gave."},
        "yield_time_ms": {"type": "integer", "minimum": 0, "description": "How long to wait. The default is 10000."},
        "max_tokens": {"type": "integer", "minimum": 0, "description": "The most output. The default is 10000."},
        "terminate": {"type": "boolean", "description": "Stop the script instead of waiting."},
    },
    "required": ["cell_id"],
}


def describe_exec(tools: list[Tool], yield_ms: int) -> str:
    parts = [_EXEC.replace("SECONDS", f"{yield_ms / 1000:g} s")]
    if any(tool.server for tool in tools):
        parts.append(f"MCP tools resolve with:\n```ts\n{_RESULT_TYPE}\n```")
    declarations = [f"## {tool.name}\n{tool.description}" for tool in tools]
    if sum(map(len, declarations)) > _MOST_FOR_DECLARATIONS:
        declarations = [_pointer(tools)]
    return "\n\n".join(parts + (declarations or ["No tools are configured."]))


def _pointer(tools: list[Tool]) -> str:
    servers = Counter(tool.server for tool in tools if tool.server)
    groups = [tool.name for tool in tools if not tool.server]
    groups += [f"{number} from the MCP server {server}" for server, number in servers.items()]
    return (
        f"There are {len(tools)} tools, too many to declare here: {', '.join(groups)}. Look up those you need first, "
        "as in `text(ALL_TOOLS.map(t => t.name))` or `text(ALL_TOOLS.filter(t => /issue/.test(t.name)))`."
    )
