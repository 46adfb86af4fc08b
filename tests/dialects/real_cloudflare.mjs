// Asks the real @cloudflare/codemode, with Node in the place of the Workers runtime. JSON in, JSON out.
import { readFileSync } from "node:fs";
import { register } from "node:module";
import { pathToFileURL } from "node:url";

const asModule = (source) => `data:text/javascript,${encodeURIComponent(source)}`;
const workers = asModule("export class RpcTarget {} export class DurableObject {} export class WorkerEntrypoint {}");
register(
  asModule(`export const resolve = (name, context, next) =>
    name === "cloudflare:workers" ? { url: ${JSON.stringify(workers)}, shortCircuit: true } : next(name, context);`),
);
const codemode = await import(pathToFileURL(`${process.argv[2]}/@cloudflare/codemode/dist/index.js`));
const { names, scripts, results } = JSON.parse(readFileSync(0, "utf8"));

const loader = {
  load: ({ modules, mainModule }) => ({
    getEntrypoint: () => ({
      evaluate: async (...given) => new (await import(asModule(modules[mainModule]))).default().evaluate(...given),
    }),
  }),
};
const executor = new codemode.DynamicWorkerExecutor({ loader });
const fns = { add: async ({ a, b }) => ({ sum: a + b }), echo: async (value = {}) => value, "get-issue": () => "get-issue" };

const ran = [];
for (const script of scripts) {
  const { result, logs = [], error } = await executor.execute(script, [{ name: "codemode", fns }]).catch((error) => ({ error: error.name }));
  const shown = typeof result === "string" ? result : JSON.stringify(result);
  ran.push({ output: shown === undefined ? logs : [...logs, shown], error: error ?? null });
}

class Connector extends codemode.McpConnector {
  name = () => "fx";
  createConnection = () => ({
    tools: [{ name: "give", inputSchema: { type: "object" } }],
    client: { callTool: async ({ arguments: { result } }) => result },
  });
}
const connector = new Connector({}, {}), unwrapped = [];
for (const result of results) {
  unwrapped.push(await connector.executeTool("give", { result }).then((value) => ({ value }), ({ message }) => ({ message })));
}

process.stdout.write(JSON.stringify({ names: names.map(codemode.sanitizeToolName), ran, unwrapped }), () => process.exit());
