// A server made with the official TypeScript SDK that refuses every revision before 2026-07-28.
// node newest_server.mjs NODE_MODULES [PORT]
import { createServer } from "node:http";
import { createRequire } from "node:module";

const [modules, port] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const { McpServer, acceptedContent, createMcpHandler, fromJsonSchema, inputRequired } = require("@modelcontextprotocol/server");
const { serveStdio } = require("@modelcontextprotocol/server/stdio");

const said = text => ({ content: [{ type: "text", text }] });
const takes = properties => ({ inputSchema: fromJsonSchema({ type: "object", properties }) });

function build() {
  const server = new McpServer({ name: "newest", version: "1" }, { instructions: "Be brief.", capabilities: { logging: {} } });
  server.registerTool("where", takes({ region: { type: "string", "x-mcp-header": "Region" } }), async ({ region }, { mcpReq }) => {
    const params = { progressToken: mcpReq._meta.progressToken, progress: 1, total: 2, message: "half" };
    await mcpReq.notify({ method: "notifications/progress", params });
    await mcpReq.log("warning", "nearly there");
    return said(`in ${region}`);
  });
  server.registerTool("greet", takes({}), async (_, { mcpReq }) => {
    const answer = acceptedContent(mcpReq.inputResponses, "who");
    if (answer) return said(`hello ${answer.name}`);
    const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
    return inputRequired({ inputRequests: { who: inputRequired.elicit({ message: "Who?", requestedSchema }) } });
  });
  server.registerResource("note", "note://one", {}, async uri => ({ contents: [{ uri: uri.href, text: "noted" }] }));
  return server;
}

if (port) {
  const handler = createMcpHandler(build, { legacy: "reject" });
  createServer(async (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const body = method === "POST" ? Buffer.concat(await incoming.toArray()) : undefined;
    const response = await handler.fetch(new Request(`http://127.0.0.1${url}`, { method, headers, body }));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    for await (const chunk of response.body ?? []) outgoing.write(chunk);
    outgoing.end();
  }).listen(port, "127.0.0.1", () => console.log("listening"));
} else {
  serveStdio(build, { legacy: "reject" });
}
