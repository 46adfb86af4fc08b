// Prints executions() of the real @cloudflare/codemode: cloudflare_executions.json is this program's output.
// Node 22 and its SQLite take the place of the Workers runtime: unshare -rn node real_cloudflare_log.mjs NODE_MODULES
import { register } from "node:module";
import { DatabaseSync } from "node:sqlite";
import { pathToFileURL } from "node:url";

const asModule = (source) => `data:text/javascript,${encodeURIComponent(source)}`;
const workers = asModule(`export class RpcTarget {} export class WorkerEntrypoint {}
  export class DurableObject { constructor(ctx) { this.ctx = ctx; } }`);
register(
  asModule(`export const resolve = (name, context, next) =>
    name === "cloudflare:workers" ? { url: ${JSON.stringify(workers)}, shortCircuit: true } : next(name, context);`),
);
const codemode = await import(pathToFileURL(`${process.argv[2]}/@cloudflare/codemode/dist/index.js`));

const database = new DatabaseSync(":memory:");
function exec(query, ...values) {
  const rows = query.includes("CREATE TABLE") ? (database.exec(query), []) : database.prepare(query).all(...values);
  const rowsWritten = database.prepare("SELECT changes() AS n").get().n;
  return Object.assign(rows, { toArray: () => [...rows], one: () => rows[0], rowsWritten });
}
const facet = new codemode.CodemodeRuntime({ storage: { sql: { exec } } }, {});
const ctx = { exports: codemode, facets: { get: () => facet } };
const OWN_CONSOLE = "const console = {};"; // or the script would capture what the host logs
const loader = {
  load: ({ modules, mainModule }) => ({
    getEntrypoint: () => ({
      evaluate: async (...given) => new (await import(asModule(OWN_CONSOLE + modules[mainModule]))).default().evaluate(...given),
    }),
  }),
};

class Shop extends codemode.CodemodeConnector {
  name = () => "shop";
  tools = () => ({
    stock: { execute: ({ sku } = {}) => ({ sku, units: 42 }) },
    photo: { execute: () => new Uint8Array([1, 2, 3]) },
    peek: { execute: () => "fresh", replay: "reexecute" },
    broken: { execute: () => Promise.reject(new Error("out of order")) },
    order: { execute: ({ units }) => ({ ordered: units }), requiresApproval: true, revert() {} },
  });
}
const executor = new codemode.DynamicWorkerExecutor({ loader });
const runtime = codemode.createCodemodeRuntime({ ctx, executor, connectors: [new Shop(ctx, {})] });
async function run(code) {
  await new Promise((resolve) => setTimeout(resolve, 5));
  return { executionId: (await runtime.execute({ code })).executionId };
}

const ORDER = "async () => shop.order({ units: (await shop.stock({ sku: 'a' })).units })";
await run(`async () => {
  const [a, b] = await Promise.all([shop.stock({ sku: "a" }), shop.stock({ sku: "café" })]);
  console.log("read", b.sku);
  return { units: a.units + b.units, draw: await codemode.step("draw", () => Math.random()) };
}`);
await run("async () => (await shop.stock()).units");
await run("async () => { const photo = await shop.photo({}); return [photo.length, photo]; }");
await run("async () => { console.warn('odd'); null.x; }");
await run("async () => nowhere.stock({})");
await run("async () => shop.peek({})");
await run("async () => shop.broken({})");
await runtime.approve(await run(ORDER));
await runtime.reject({ ...(await run(ORDER)), seq: 1 });
const undone = await run(ORDER);
await runtime.approve(undone);
await runtime.rollback(undone);
await run(ORDER);

const executions = (await runtime.executions()).map((one) => JSON.stringify(one));
process.stdout.write(`[\n${executions.join(",\n")}\n]\n`, () => process.exit());
