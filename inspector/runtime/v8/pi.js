// The globals of pi's codemode: most of Codex's, a console whose lines come last, and no timers.
({ text, call, used, codex, forget }, { tools: catalog, open }) => {
  const { stringify } = JSON;
  const { Error, Proxy, String } = globalThis;
  const names = catalog.map(([name]) => name);
  const comparable = (name) => name.toLowerCase().replace(/[^a-z0-9]/g, "");

  function toolNamed(wanted) {
    const alike = names.includes(wanted) ? [wanted] : names.filter((name) => comparable(name) === comparable(wanted));
    if (alike.length !== 1 && !open) throw new TypeError(`tools.${wanted} does not exist.`);
    return (argument) => call(alike.length === 1 ? alike[0] : wanted, argument);
  }
  const isMember = (name) => typeof name === "string" && name !== "then" && name !== "toJSON";
  const members = (find) => ({ __proto__: null, get: (_, name) => (isMember(name) ? find(name) : undefined) });
  const guessed = (trap) => (target, key) => (open && used("catalog"), trap(target, key));
  const listed = Object.fromEntries(names.map((name) => [name, null]));
  const tools = new Proxy(listed, { ...members(toolNamed), has: guessed(Reflect.has), ownKeys: guessed(Reflect.ownKeys) });
  const descriptions = catalog.map(([name, description]) => ({ name, description }));
  const ALL_TOOLS = new Proxy(descriptions, { __proto__: null, get: guessed(Reflect.get) });

  // Only pi can answer these. As calls, they stop a replay with their name.
  const asCall = (name) => (...values) => call(name, { values });
  for (const name of ["api", "searchTools", "describeTool", "describeNamespace"]) globalThis[name] = asCall(name);
  const models = new Proxy({}, members((name) => asCall(`models_${name}`)));

  function shown(value) {
    if (typeof value === "string" || typeof value === "number" || value instanceof Error) return String(value);
    try {
      return stringify(value) ?? String(value);
    } catch {
      return String(value);
    }
  }
  const lines = [];
  const log = (...values) => void lines.push(values.map(shown).join(" "));
  function flushConsole() {
    if (lines.length) text(`<console_output>\n${lines.splice(0).join("\n")}\n</console_output>`);
  }

  const { image, load } = codex;
  const store = (key, value) => (value === undefined ? forget(key) : codex.store(key, value));
  const exit = () => (flushConsole(), codex.exit());
  const console = { log, info: log, warn: log, error: log, debug: log };
  Object.assign(globalThis, { tools, ALL_TOOLS, models, text, image, store, load, exit, console });
  delete globalThis.setTimeout;
  delete globalThis.clearTimeout;

  return {
    __proto__: null,
    conclude(result) {
      if (result !== undefined) text(result);
      flushConsole();
    },
    fail: flushConsole,
  };
}
