"""A stdio MCP server that misbehaves on request. Its argument, if any, says how it starts."""

import json
import os
import signal
import subprocess
import sys
import time

PAGES = {
    None: {
        "tools": [
            {"name": "answer", "description": "Answers as told.", "inputSchema": {"type": "object"}},
            {"description": "No name."},
            "not a tool",
            {"name": "tuple", "inputSchema": {"type": "object", "properties": {"a": {"items": [{}]}}}},
        ],
        "nextCursor": "2",
    },
    "2": {"tools": [{"name": name} for name in ("answer", "about", "die", "hang", "shout")], "nextCursor": "2"},
}


def log(text):
    print(text, file=sys.stderr, flush=True)


def hang():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    log(f"stuck in {os.getpid()}")
    time.sleep(100)


def call(name, arguments):
    if name == "answer":
        print(arguments.get("junk", ""), end="")
        return arguments["json"]
    if name == "hang":
        hang()
    if name == "die":
        log("out of memory")
        os._exit(3)
    if name == "shout":
        log(arguments["text"])
    about = {"pid": os.getpid(), "cwd": os.path.realpath("."), "env": dict(os.environ), "arguments": arguments}
    if arguments.get("child"):
        about["child"] = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"]).pid
    return json.dumps({"content": [], "structuredContent": about})


def main():
    if "crash" in sys.argv:
        sys.exit(f"bad token {os.environ.get('API_TOKEN')} at level {os.environ.get('LEVEL')}")
    if "hang" in sys.argv:
        hang()
    for request in map(json.loads, sys.stdin.buffer):
        method, params = request["method"], request.get("params", {})
        if method == "initialize":
            greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "u", "version": ""}}
            result = json.dumps({} if "mumble" in sys.argv else greeting)
        elif method == "tools/list":
            result = json.dumps(PAGES[params.get("cursor")])
        elif method == "tools/call":
            result = call(params["name"], params["arguments"])
        else:
            continue
        print(f'{{"jsonrpc":"2.0","id":{request["id"]},"result":{result}}}', flush=True)


if __name__ == "__main__":
    main()
