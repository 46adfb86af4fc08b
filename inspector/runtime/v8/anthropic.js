// What a script in the style of Anthropic's code execution with MCP finds: modules for the tools, and a console.
({ text, call, placed, importModule }, { namespaces, byServerName, imports }) => {
  const { stringify } = JSON;
  const { Error, Map, RegExp, Set, String } = globalThis;
  const MODULE_PATH = new RegExp(imports.path);

  function toolFunction(name, tools) {
    if (tools.length === 1) return (argument) => call(tools[0], argument);
    return async () => {
      throw new Error(`${name} could be ${tools.join(" or ")}. Use callMCPTool("<server>__<tool>") from ./client.`);
    };
  }

  const knownTools = new Map(byServerName);
  async function callMCPTool(name, argument) {
    if (!knownTools.has(name)) throw new Error(`There is no tool ${name}. Name one as <server>__<tool>.`);
    return call(knownTools.get(name), argument);
  }

  const modules = new Map([["./client", { __proto__: null, callMCPTool }]]);
  for (const [folder, members] of Object.entries(namespaces)) {
    const index = { __proto__: null };
    for (const [name, tools] of Object.entries(members)) {
      index[name] = toolFunction(name, tools);
      modules.set(`${folder}/${name}`, { __proto__: null, [name]: index[name] });
    }
    modules.set(folder, index);
  }

  const listed = (names) => names.slice(0, 40).join(", ") + (names.length > 40 ? ", …" : "") || "none";
  function whyNot(path) {
    if (!path) return imports.noPackages;
    if (!path.startsWith("./servers/")) return imports.noFiles;
    const folder = path.slice(0, path.lastIndexOf("/"));
    if (modules.has(folder)) return `The tools of ${folder} are: ${listed(Object.keys(modules.get(folder)))}.`;
    return `No such server is running. There are: ${listed(Object.keys(namespaces))}.`;
  }

  importModule.link = (specifier, name, site) => {
    const found = MODULE_PATH.exec(specifier), path = found && `./${found[1]}`;
    const module = modules.get(path) ?? modules.get(path?.replaceAll("-", "_")); // a mock knows no hyphens
    if (!module) throw placed(new Error(`Cannot import ${stringify(specifier)}. ${whyNot(path)}`), site);
    if (name === null || name in module) return name === null ? module : module[name];
    const advice = name === "default" ? "Use import * as, or name" : "It has";
    throw placed(new Error(`${specifier} has no export ${name}. ${advice}: ${listed(Object.keys(module))}.`), site);
  };
  globalThis.require = (specifier) => {
    throw new Error(`Cannot require ${stringify(specifier)}. ${imports.noPackages}`);
  };

  // Objects are shown as JSON, with a stand-in for what JSON lacks.
  function asJson(root) {
    const path = [];
    return stringify(root, function (_, value) {
      if (typeof value === "function") return `[Function ${value.name}]`;
      if (typeof value === "bigint" || value instanceof Error || value instanceof RegExp) return String(value);
      if (typeof value !== "object" || value === null) return value;
      while (path.length && path.at(-1).written !== this) path.pop();
      if (path.some((outer) => outer.value === value)) return "[Circular]";
      const written = value instanceof Map || value instanceof Set ? [...value] : value;
      path.push({ value, written });
      return written;
    });
  }

  function shown(value) {
    if (value instanceof Error) return value.stack ?? String(value);
    if (value instanceof Promise) return "[Promise]";
    return typeof value === "object" && !(value instanceof RegExp) ? asJson(value) : String(value);
  }

  const FORMATS = { s: shown, d: Number, i: parseInt, f: parseFloat, j: asJson, o: shown, O: shown, c: () => "" };
  function log(...values) {
    if (typeof values[0] === "string" && values.length > 1) {
      const fill = (mark, kind) => (kind === "%" ? "%" : values.length > 1 ? FORMATS[kind](values.splice(1, 1)[0]) : mark);
      values[0] = values[0].replace(/%([sdifjoOc%])/g, fill);
    }
    text(values.map(shown).join(" "));
  }
  const logFirst = (value) => log(value);
  globalThis.console = { log, info: log, debug: log, warn: log, error: log, dir: logFirst, table: logFirst };

  return { __proto__: null, lingers: true }; // as a Node process does
}
