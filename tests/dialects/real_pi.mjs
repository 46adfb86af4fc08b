// Runs the real pi against a scripted model, and prints its session file: pi_session.jsonl is this program's output.
// It needs Node 22, and a network with nothing but loopback:
//   unshare -rn sh -c 'ip link set lo up; node real_pi.mjs NODE_MODULES' > pi_session.jsonl
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";

const script = (code) => ({ name: "codemode", arguments: JSON.stringify({ code }) });
const TURNS = {
  "Count the fruit": [
    script(`const listed = await tools.bash({ command: "cat fruit.txt; exit 3" });
text(listed.output);
text("exit " + listed.exit_code);
store("fruit", listed.output);
store("spare", 1);`),
    script(`const [fruit, note] = await Promise.all([tools.read({ path: "fruit.txt" }), tools.read({ path: "note.txt" })]);
console.log("stored", { fruit: load("fruit") });
text(fruit);
store("spare", undefined);
return { note };`),
    script(`text("before"); store("lost", 1); await tools.read({ path: "absent.txt" });`),
    script(`const note = await tools.read({ path: "note.txt" }); store("size", note.length);`),
    script(`return [load("size"), load("spare"), load("lost")];`),
    { name: "bash", arguments: JSON.stringify({ command: "echo direct" }) },
    "There are **two** kinds.",
  ],
  "Try the edges": [
    script(`return await tools.bash({ command: "echo whole" });`),
    script(`// @options: {"max_output_tokens": 10}\ntext((await tools.bash({ command: "seq 100" })).output);`),
    script(`try { await tools.read({ path: "absent.txt" }); } catch (error) { text(error.message); }\nnull.x;`),
    script(`// @options: {"timeout_ms": 1500}\nawait tools.bash({ command: "sleep 20" });`),
    script(`// @options: nonsense\ntext(1);`),
    script(`text(await tools.write({ path: "long.txt", content: "x".repeat(9000) }));`),
    script(`text((await searchTools("read")).length > 0);`),
    script(`image("data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="); text("a\\n"); text(""); text("b"); exit();`),
    "Done.",
  ],
};

const steps = Object.values(TURNS).flat();
let count = 0;
const model = createServer(async (request, response) => {
  await once(request.resume(), "end");
  const step = steps[count++], isText = typeof step === "string";
  const delta = isText ? { content: step } : { tool_calls: [{ index: 0, id: `call_${count}`, type: "function", function: step }] };
  const usage = { prompt_tokens: 100, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 60 } };
  const chunk = { id: `response_${count}`, choices: [{ index: 0, delta, finish_reason: isText ? "stop" : "tool_calls" }], usage };
  response.writeHead(200, { "content-type": "text/event-stream" }).end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
});
await once(model.listen(0, "127.0.0.1"), "listening");

const home = fs.mkdtempSync(`${tmpdir()}/pi-`), agent = `${home}/.pi/agent`, cwd = `${home}/project`;
for (const folder of [agent, cwd]) fs.mkdirSync(folder, { recursive: true });
fs.writeFileSync(`${cwd}/fruit.txt`, "apple\npear\n");
fs.writeFileSync(`${cwd}/note.txt`, 'Ask the "café".');
const local = { baseUrl: `http://127.0.0.1:${model.address().port}/v1`, api: "openai-completions", apiKey: "none", models: [{ id: "scripted" }] };
fs.writeFileSync(`${agent}/models.json`, JSON.stringify({ providers: { local } }));
fs.writeFileSync(`${agent}/settings.json`, JSON.stringify({ defaultTools: ["+codemode"] }));

const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, PI_OFFLINE: "1" };
for (const [turn, prompt] of Object.keys(TURNS).entries()) {
  const options = ["--model", "local/scripted", ...(turn ? ["--continue"] : []), "--print", prompt];
  await once(spawn(`${process.argv[2]}/.bin/pi`, options, { cwd, env, stdio: ["ignore", 2, 2] }), "exit");
}
model.close();

// Without pi's own prompt and descriptions of its tools, and without this machine's paths.
const [file] = fs.globSync(`${agent}/sessions/*/*.jsonl`);
const kept = (key, value) => (["sections", "toolsAdded"].includes(key) ? undefined : value);
for (const line of fs.readFileSync(file, "utf8").trim().split("\n")) {
  console.log(JSON.stringify(JSON.parse(line), kept).replaceAll(home, "/home/user"));
}
fs.rmSync(home, { recursive: true });
