"""Our client against the official TypeScript server and conformance suite. It runs in a network namespace.

python -m tests.tools.mcp.official_driver newest|conformance NODE_MODULES FOLDER, which prints JSON.
"""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import httpx2

from inspector.config.mcp.servers import OAuthSettings, ServerSettings
from inspector.errors import InspectorError
from inspector.runtime.tool_source import Request
from inspector.tools.mcp.observer import CallObserver, ElicitationAnswer
from inspector.tools.mcp.servers import McpServers
from inspector.tools.mcp.sign_in import sign_in
from inspector.tools.mcp.transport import SIGN_IN_NEEDED

PORT = 3001  # free, as the namespace is new
# The suite starts a command for each scenario. This one hands it to us, which spares each a start of Python.
RELAY = f"""exec 3<>/dev/tcp/127.0.0.1/{PORT}
printf '%s\\n' "$MCP_CONFORMANCE_SCENARIO" "$MCP_CONFORMANCE_CONTEXT" "$1" >&3; cat <&3"""
# Before Node 22, fs lacks a function that the suite imports and its client scenarios do not use.
FS = "data:text/javascript,export * from 'node:fs'; export const globSync = null"
HOOK = f"""export const resolve = (name, context, next) =>
  next(name === "fs" && context.parentURL.includes("/conformance/dist/") ? {json.dumps(FS)} : name, context);"""
REGISTER = "import { register } from 'node:module'; register('./hook.mjs', import.meta.url);"


class User(CallObserver):
    def __init__(self, **content):
        self.heard = []
        self._content = content

    def on_progress(self, *report):
        self.heard.append(report)

    def on_log(self, *message, is_certain):
        self.heard.append(message)

    async def elicit(self, elicitation):
        self.heard.append(elicitation.message)
        return ElicitationAnswer("accept", self._content)


async def call(servers, tool, user, **arguments):
    return (await servers.call(Request("cell", "call", tool, json.dumps(arguments)), user)).result


async def newest(modules, folder):
    command = str(Path(__file__).with_name("newest_server.mjs")), str(modules)
    process = await asyncio.create_subprocess_exec("node", *command, str(PORT), stdout=subprocess.PIPE)
    await process.stdout.readline()
    url = f"http://127.0.0.1:{PORT}/mcp"
    greeting = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    async with httpx2.AsyncClient(trust_env=False, headers={"accept": "application/json, text/event-stream"}) as old:
        refusal = await old.post(url, json={"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting})
    seen = {"handshake": refusal.json()["error"]["code"]}
    for server in (ServerSettings("stdio", "node", command), ServerSettings("http", url=url)):
        servers = McpServers([server], folder, lambda status: None, folder)
        tools = await servers.list_tools()
        assert tools, servers.statuses()
        greet, where = tools
        user = User(name="Ada")
        results = [await call(servers, where, user, region="Zürich"), await call(servers, greet, user)]
        note = await servers.request(server.name, "resources/read", {"uri": "note://one"})
        texts = [json.loads(result)["content"][0]["text"] for result in results]
        seen[server.name] = [greet.description.split("\n\n")[0], *texts, note["contents"][0]["text"], *user.heard]
        await servers.close()
    process.kill()
    await process.wait()
    return seen


async def browse(url):
    async with httpx2.AsyncClient(trust_env=False, follow_redirects=True) as browser:
        await browser.get(url)


async def scenario(name, context, url, home):
    """What a user does: call each tool, and sign in whenever told to, until that fails."""
    oauth = OAuthSettings(context.get("client_id"), context.get("client_secret"))
    if name == "auth/basic-cimd":  # the address is only the client's id, and is not fetched
        oauth = OAuthSettings(client_metadata_url="https://conformance-test.local/client-metadata.json")
    server = ServerSettings("suite", url=url, oauth=oauth)
    for _ in range(3):
        servers = McpServers([server], home, lambda status: None, home)
        results = [await call(servers, tool, User(), a=1, b=2) for tool in await servers.list_tools()]
        outcome = servers.statuses()[0].cause or "".join(results)
        await servers.close()
        if SIGN_IN_NEEDED not in outcome:
            break
        try:
            await sign_in(server, home, home, browse)
        except InspectorError as error:
            return str(error)
    return outcome


async def conformance(modules, folder):
    outcomes = {}
    one_at_a_time = asyncio.Lock()  # one scenario measures a delay

    async def serve(reader, writer):
        name, context, url = [(await reader.readline()).decode().strip() for _ in range(3)]
        try:
            async with one_at_a_time:
                home = folder / name.replace("/", "-")
                outcomes[name] = await scenario(name, json.loads(context or "{}"), url, home)
        finally:
            writer.close()

    for name, text in {"relay.sh": RELAY, "hook.mjs": HOOK, "register.mjs": REGISTER}.items():
        (folder / name).write_text(text)
    suite = ["node", "--import", "./register.mjs", modules / "@modelcontextprotocol/conformance/dist/index.js"]
    options = ["client", "--suite", "all", "--command", "bash relay.sh", "--timeout", "240000", "--verbose"]
    async with await asyncio.start_server(serve, "127.0.0.1", PORT):
        process = await asyncio.create_subprocess_exec(*suite, *options, cwd=folder, stdout=subprocess.PIPE)
        report, _ = await process.communicate()
    return {"summary": report.decode().partition("SUITE SUMMARY")[2], "outcomes": outcomes}


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    work = {"newest": newest, "conformance": conformance}[sys.argv[1]]
    print(json.dumps(asyncio.run(work(Path(sys.argv[2]), Path(sys.argv[3])))))
