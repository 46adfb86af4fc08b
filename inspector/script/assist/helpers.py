"""The globals that a script has, and the well-known ones that it lacks."""

from typing import NamedTuple

from inspector.timeline.values import Dialect


class Helper(NamedTuple):
    signature: str
    description: str


HELPERS = {
    "tools": Helper(
        "tools.<name>(arguments): Promise", "The tools. A failed call rejects with a string, not an Error."
    ),
    "ALL_TOOLS": Helper("ALL_TOOLS: {name, description}[]", "Every tool on offer, sorted by name."),
    "text": Helper("text(value): void", "Adds output for the model. Anything but a plain value becomes JSON."),
    "image": Helper("image(value, detail?): void", "Adds an image: a data: URL, {image_url} or one MCP image block."),
    "audio": Helper("audio(value): void", "Adds a clip: a data: URL, {audio_url} or one MCP audio block."),
    "generatedImage": Helper("generatedImage({image_url, output_hint?}): void", "Adds an image, then the hint."),
    "content": Helper("content(blocks): void", "Adds MCP content blocks as output. Pass result.content, not result."),
    "notify": Helper("notify(value): void", "Sends the model a message at once, outside the output budget."),
    "store": Helper("store(key, value): void", "Keeps a JSON value for the cells that start after this one ends."),
    "load": Helper("load(key): any", "A copy of a stored value, or undefined."),
    "exit": Helper("exit(): never", "Ends the cell as completed. No catch or finally runs."),
    "yield_control": Helper("yield_control(): void", "Hands the model the output so far. The script goes on."),
    "setTimeout": Helper("setTimeout(callback, ms?): number", "A timer does not keep the cell alive: await it."),
    "clearTimeout": Helper("clearTimeout(id): void", "Cancels a timer."),
    "as_settled": Helper(
        "as_settled(promises): AsyncIterable<{index, status, value | reason}>",
        "Gives each outcome as soon as it is there. Use it with for await.",
    ),
    "stream_settled": Helper(
        "stream_settled(promises, callback): Promise<void>", "Awaits the callback on each outcome, as they arrive."
    ),
}

LANGUAGE_GLOBALS = frozenset(
    """AggregateError Array ArrayBuffer AsyncDisposableStack BigInt BigInt64Array BigUint64Array Boolean DataView Date
    DisposableStack Error EvalError FinalizationRegistry Float16Array Float32Array Float64Array Function Infinity
    Int16Array Int32Array Int8Array Intl Iterator JSON Map Math NaN Number Object Promise Proxy RangeError
    ReferenceError Reflect RegExp Set String SuppressedError Symbol SyntaxError TypeError URIError Uint16Array
    Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef WeakSet decodeURI decodeURIComponent encodeURI
    encodeURIComponent escape eval globalThis isFinite isNaN parseFloat parseInt undefined unescape""".split()  # noqa: SIM905
)

_NO_NETWORK = "A script has no network. Use a tool, such as tools.web__run or tools.exec_command."
_NOT_NODE = "This is not Node. Files and processes are reached through tools, such as tools.exec_command."
MISSING_GLOBALS = {
    "console": "Use text(value) for output.",
    "codemode": "Choose the Cloudflare dialect above the script.",
    "print": "Use text(value) for output.",
    "require": "A script has no modules, only its globals and tools.",
    **dict.fromkeys(("fetch", "XMLHttpRequest", "WebSocket"), _NO_NETWORK),
    **dict.fromkeys(("process", "Buffer", "module", "__dirname", "__filename", "fs"), _NOT_NODE),
    **dict.fromkeys(("window", "document", "localStorage"), "This is not a browser."),
    **dict.fromkeys(("atob", "btoa"), "Use Uint8Array.fromBase64() and toBase64()."),
    **dict.fromkeys(("URL", "URLSearchParams"), "Take addresses apart with a regular expression."),
    "setInterval": "Await a setTimeout in a loop.",
    "queueMicrotask": "Use Promise.resolve().then(callback).",
    "structuredClone": "Use JSON.parse(JSON.stringify(value)).",
    "performance": "Use Date.now().",
}

_TIMERS = {
    "setTimeout": Helper("setTimeout(callback, ms?): number", "Calls a function later."),
    "clearTimeout": HELPERS["clearTimeout"],
}
_HELPERS_OF = {
    Dialect.CODEX: HELPERS,
    Dialect.CLOUDFLARE: {
        "codemode": Helper("codemode.<name>(arguments): Promise", "The tools. A failed call throws an Error."),
        "console": Helper("console.log(...values): void", "Adds output. An object shows as [object Object]."),
        **_TIMERS,
    },
    Dialect.PI: {
        **{name: HELPERS[name] for name in ("tools", "ALL_TOOLS", "text", "image", "store", "load", "exit")},
        "console": Helper("console.log(...values): void", "Adds a line to one last output."),
    },
    Dialect.ANTHROPIC: {
        "console": Helper("console.log(...values): void", "Adds output. An object shows as JSON."),
        **_TIMERS,
    },
}
_MISSING_ELSEWHERE = {
    **MISSING_GLOBALS,
    **dict.fromkeys(HELPERS, "It is a global of the Codex dialect."),
    **dict.fromkeys(("text", "print"), "Use console.log() for output."),
    **dict.fromkeys(("fetch", "XMLHttpRequest", "WebSocket"), "A script has no network. Use a tool."),
    **{name: "This is not Node. Use a tool." for name, advice in MISSING_GLOBALS.items() if advice == _NOT_NODE},
    "require": "Node's modules and packages are not available.",
}


def helpers_of(dialect: Dialect) -> dict[str, Helper]:
    return _HELPERS_OF.get(dialect, {})


def missing_globals(dialect: Dialect) -> dict[str, str]:
    """With what to do instead."""
    return MISSING_GLOBALS if dialect == Dialect.CODEX else _MISSING_ELSEWHERE
