"""A stdio MCP server whose one tool answers after 1.5 s."""

import json
import sys
import time

for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    result = {}
    if request["method"] == "initialize":
        result = {
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "slow", "version": "1"},
        }
    elif request["method"] == "tools/list":
        result = {"tools": [{"name": "order", "inputSchema": {"type": "object"}}]}
    elif request["method"] == "tools/call":
        time.sleep(1.5)
        result = {"content": [{"type": "text", "text": "order 17 was placed"}]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
