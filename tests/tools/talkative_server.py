"""A stdio MCP server that reports progress, logs, and asks the user."""

import json
import os
import sys

FORM = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "title": "Name", "description": "Of the release"},
        "replicas": {"type": "integer", "title": "Replicas", "default": 2, "maximum": 5},
        "region": {
            "type": "string",
            "oneOf": [{"const": "eu", "title": "Europe"}, {"const": "us", "title": "America"}],
        },
        "checks": {"type": "array", "items": {"type": "string", "enum": ["lint", "test"]}, "default": ["test"]},
        "notify": {"type": "boolean", "title": "Tell the team"},
    },
    "required": ["name"],
}
TOOLS = [{"name": name, "annotations": {"readOnlyHint": True}} for name in ("work", "ask")]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(params):
    arguments = params["arguments"]
    if params["name"] == "ask":
        form = {"mode": "url", "elicitationId": "1", **arguments} if arguments else {"requestedSchema": FORM}
        send(id="q", method="elicitation/create", params={"message": "Where shall it go?", **form})
        return json.dumps(json.loads(sys.stdin.readline())["result"])
    steps = arguments["steps"]
    for step in range(1, steps + 1):
        report = {"progressToken": params["_meta"]["progressToken"], "progress": step, "total": steps}
        send(method="notifications/progress", params=report | {"message": "copying"})
    for _ in range(arguments.get("logs", 1)):
        send(method="notifications/message", params={"level": "info", "data": f"used {os.environ['API_TOKEN']}"})
    return "done"


if __name__ == "__main__":
    for request in map(json.loads, iter(sys.stdin.readline, "")):
        if request["method"] == "initialize":
            about = {"name": "talk", "version": "1"}
            send(id=request["id"], result={"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": about})
        elif request["method"] == "tools/list":
            send(id=request["id"], result={"tools": TOOLS})
        elif request["method"] == "tools/call":
            send(id=request["id"], result={"content": [{"type": "text", "text": call(request["params"])}]})
