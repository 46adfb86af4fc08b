// The globals of Cloudflare's Code Mode: `codemode`, one more for each server, and a console.
({ text, call, used }, { namespaces, open }) => {
  const { parse, stringify } = JSON;
  const { ArrayBuffer, BigInt, Error, Proxy, String, Uint8Array } = globalThis;
  const BINARY = "__codemode_binary_v1__", BIGINT = "__codemode_bigint_v1__";

  function tagged(_, value) {
    const whole = value instanceof ArrayBuffer;
    if (!whole && !ArrayBuffer.isView(value)) return value;
    const bytes = whole ? new Uint8Array(value) : new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    const type = whole ? "ArrayBuffer" : value instanceof Uint8Array ? "Uint8Array" : "ArrayBufferView";
    return { [BINARY]: type, data: bytes.toBase64() };
  }

  function untagged(_, value) {
    if (typeof value?.[BIGINT] === "string") return BigInt(value[BIGINT]);
    if (!value?.[BINARY] || typeof value.data !== "string") return value;
    const bytes = Uint8Array.fromBase64(value.data);
    return value[BINARY] === "ArrayBuffer" ? bytes.buffer : bytes;
  }

  async function send(tool, argument) {
    const json = stringify(argument, tagged);
    const result = await call(tool, json === undefined ? undefined : parse(json)), received = stringify(result);
    return received.includes('"__codemode_') ? parse(received, untagged) : result;
  }

  // A log holds a step's value under the name `step`. Without one, a step is only a call of its function.
  const stepsAreRecorded = open || namespaces.codemode.step?.includes("step");
  const step = async (name, work) => (stepsAreRecorded ? send("step", { name: `${name}` }) : work());

  function provider(owner, members) {
    const method = (name) => async (argument, second) => {
      if (owner === "codemode" && name === "step" && typeof second === "function") return step(argument, second);
      const tools = Object.hasOwn(members, name) ? members[name] : open ? [`mcp__${owner}__${name}`] : [];
      if (tools.length === 1) return send(tools[0], argument);
      if (!tools.length) throw new Error(`Tool "${name}" not found`);
      used("wording");
      const advice = owner === "codemode" ? `Call it as <server>.${name}, or disable all but one.` : "Disable all but one.";
      throw new Error(`${owner}.${name} could be ${tools.join(" or ")}. ${advice}`);
    };
    const isTool = (name) => typeof name === "string" && (Object.hasOwn(members, name) || !["then", "toJSON"].includes(name));
    return new Proxy({}, { __proto__: null, get: (_, name) => (isTool(name) ? method(name) : undefined) });
  }

  const logger = (prefix) => (...values) => text(prefix + values.map(String).join(" "));
  globalThis.console = { log: logger(""), warn: logger("[warn] "), error: logger("[error] ") };
  for (const name of ["info", "debug", "dir", "table", "trace", "assert", "group", "groupEnd", "time", "timeEnd"]) {
    console[name] = () => {}; // Cloudflare does not capture these
  }
  for (const [owner, members] of Object.entries(namespaces)) {
    if (!(owner in globalThis)) globalThis[owner] = provider(owner, members);
  }

  return {
    __proto__: null,
    conclude(result) {
      const shown = typeof result === "string" ? result : stringify(result, tagged);
      if (shown !== undefined) text(shown);
    },
  };
}
