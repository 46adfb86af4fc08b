"""What a model is told about `exec` and `wait`."""

from collections import defaultdict

from inspector.runtime.tool_source import Tool
from inspector.timeline.text import count, one_line
from inspector.tools.mcp.names import plain_name

# Past this, descriptions would cost more of the context than code mode saves.
_MOST_FOR_DECLARATIONS = 24_000
CLAUDE_CODE_LIMIT = 4096  # it cuts a description there, in UTF-16 units

_PURPOSE = """\
Runs JavaScript that calls tools, and returns only what the script outputs. Use it to chain, loop over and filter \
tool calls without their results passing through the conversation."""

_LOOK_UP = """\
Read a tool's declaration before you call it: `text(ALL_TOOLS.filter(t => /issue/.test(t.name)))`. \
`text(ALL_TOOLS.map(t => t.name))` lists them all."""

_EXEC = """\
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


def describe_exec(tools: list[Tool], yield_ms: int, limit: int | None = None) -> str:
    """The tools' names and the rules fit Claude Code's limit. Declarations follow, as far as `limit` allows."""
    rules = [_EXEC.replace("SECONDS", f"{yield_ms / 1000:g} s")]
    if any(tool.server for tool in tools):
        rules.append(f"MCP tools resolve with:\n```ts\n{_RESULT_TYPE}\n```")
    room = CLAUDE_CODE_LIMIT - _length("\n\n".join([_PURPOSE, "", _LOOK_UP, *rules]))
    listing = [_index(tools, room), _LOOK_UP] if tools else ["No tools are configured."]
    text = "\n\n".join([_PURPOSE, *listing, *rules])
    own_first = sorted(tools, key=lambda tool: tool.server is None)
    declarations = [f"\n\n## {tool.name}\n{tool.description}" for tool in own_first]
    if sum(map(len, declarations)) > _MOST_FOR_DECLARATIONS:
        return text
    for declaration in declarations:
        if limit is None or _length(text + declaration) <= limit:
            text += declaration
    return text


def _index(tools: list[Tool], room: int) -> str:
    """Every server, with as many names of each as fit."""
    groups: defaultdict[str | None, list[str]] = defaultdict(list)
    for tool in sorted(tools, key=lambda tool: tool.server is None):
        groups[tool.server].append(tool.name)
    heading = f"`tools` has {count(len(tools), 'tool')}:"
    largest = min(max(map(len, groups.values())), room // 3)
    for most in range(largest, -1, -1):
        lines = [heading, *(_group_line(server, names, most) for server, names in groups.items())]
        if _length("\n".join(lines)) <= room:
            return "\n".join(lines)
    names = ", ".join(one_line(server, 60) for server in groups if server)
    text = f"{heading} those of {count(len(groups) - (None in groups), 'MCP server')}, namely {names}"
    return text if _length(text) <= room else text[: room - (_length(text) - len(text)) - 1] + "…"


def _group_line(server: str | None, names: list[str], most: int) -> str:
    if server is None:
        line = f"- {len(names)} built in"
        prefix = ""
    else:
        prefix = plain_name(server, "x").removesuffix("x")
        prefix = prefix if all(name.startswith(prefix) for name in names) else ""
        line = f"- {len(names)} from the MCP server {one_line(server, 60)}"
    if prefix:
        line += f", each as `{prefix}NAME`"
    shown = [name.removeprefix(prefix) for name in names[:most]] + ["…"] * (len(names) > most)
    return f"{line}: {', '.join(shown)}" if most else line


def _length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
