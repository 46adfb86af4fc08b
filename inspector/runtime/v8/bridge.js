// One cell's side of the runtime: the globals that need the host, and the calls that the worker drives it by.
// Built-ins are captured first and reports are joined from strings, so a script that replaces JSON, Promise
// or a prototype breaks nothing here. A report is one line: a JSON array, a tab, and a JSON body.
// No code of the script runs between numbering an event and reporting it, and no call comes between the report and
// its effect, since a stack overflow there would leave the record and the script at odds.
({ channel, stacks, repeatable, output, settled, newer, stepping, previews }) => {
  const uncurry = (method) => Function.prototype.call.bind(method);
  const charCodeAt = uncurry(String.prototype.charCodeAt);
  const indexOf = uncurry(String.prototype.indexOf);
  const slice = uncurry(String.prototype.slice);
  const { parse, stringify: quote } = JSON;
  const { defineProperty } = Reflect;
  const { Error, Promise, Proxy } = globalThis;
  const MAX_DEPTH = 128, LISTED_READS = 1000, LOCATED_EVENTS = 20_000, PIECE = 2 ** 16;
  const GLOBALS = [
    "tools", "ALL_TOOLS", "clearTimeout", "setTimeout", "text", "content", "image", "audio", "generatedImage",
    "store", "load", "notify", "yield_control", "exit", "as_settled", "stream_settled",
  ];

  const table = () => ({ __proto__: null });
  const calls = table(), timers = table(), stored = table(), alreadyRead = table(), alreadyUsed = table();
  const storedSizes = table(), estimated = table(); // by key
  const unchecked = table(); // the tools whose source checks the argument itself
  const refusals = { __proto__: null, made: 0, delivered: 0 };
  const slot = { __proto__: null, body: "" }; // large values enter here: as source text they parse slowly
  let callCount = 0, timerCount = 0, readCount = 0, ending = null, reportedEnd = false, advanceClock;
  let storeSize = 0, storeLimit = 0;
  let lingering = false; // the top level is done, but its dialect waits for calls and timers

  // Finding the position is most of an event's cost, so a flood goes without. A call always has its position.
  let locatedCount = 0;
  const site = () => (++locatedCount <= LOCATED_EVENTS ? stacks.site() : "null");

  const shown = previews();
  const stepper = stepping({ channel, stacks, previews: shown, stored, calls });
  const { atEvent } = stepper;

  function report(fields, body = "null") {
    if (stepper.admits()) channel.send(`[${fields}]\t`, body);
  }

  // The body is a text. It is quoted piece by piece, so that a large one is not in the heap twice.
  function reportText(fields, text) {
    if (text.length <= PIECE) return report(fields, quote(text));
    if (!stepper.admits()) return;
    channel.beginLine();
    channel.write(`[${fields}]\t"`);
    for (let at = 0; at < text.length; at += PIECE) {
      const quoted = quote(slice(text, at, at + PIECE));
      channel.write(quoted, 1, quoted.length - 1);
    }
    channel.write('"');
    channel.endLine();
  }

  // In UTF-8. Each half of a surrogate pair counts two of its four bytes.
  function byteSize(text) {
    let size = text.length;
    for (let at = 0; at < text.length; at++) {
      const unit = charCodeAt(text, at);
      if (unit >= 0x80) size += unit < 0x800 || (unit & 0xf800) === 0xd800 ? 1 : 2;
    }
    return size;
  }

  // Tells a replay why it may differ from a recording that we did not make.
  function used(feature) {
    if (!alreadyUsed[feature]) report(`"used","${feature}"`);
    alreadyUsed[feature] = true;
    if (feature === "clock" || feature === "random" || feature === "catalog") stepper.guessed();
  }

  function refuse(reason) {
    used("wording");
    throw reason;
  }

  // A bound function prints as native code.
  const bind = uncurry(Function.prototype.bind);
  function asBuiltIn(behaviour, name = "", length = 0) {
    const bound = bind(behaviour);
    defineProperty(bound, "name", { __proto__: null, value: name });
    defineProperty(bound, "length", { __proto__: null, value: length });
    return bound;
  }

  function describe(thrown) {
    try {
      const stack = typeof thrown === "object" || typeof thrown === "function" ? thrown?.stack : undefined;
      return typeof stack === "string" ? stack : `${thrown}`;
    } catch {
      return "";
    }
  }

  function stringify(value) {
    try {
      return quote(value);
    } catch (error) {
      throw describe(error);
    }
  }

  function countUpTo(most, text, part) {
    let count = 0;
    for (let at = indexOf(text, part); at >= 0 && count < most; at = indexOf(text, part, at + 1)) count++;
    return count;
  }

  // What Codex's JSON reader would say against a text that V8 wrote.
  function objection(json) {
    const openings = countUpTo(MAX_DEPTH, json, "[") + countUpTo(MAX_DEPTH, json, "{");
    if (openings < MAX_DEPTH && indexOf(json, "\\ud") < 0) return null; // much faster than the scan
    for (let at = 0, depth = 0, inString = false; at < json.length; at++) {
      const unit = charCodeAt(json, at);
      if (unit === 0x22) inString = !inString;
      else if (unit === 0x5c) {
        if (json[++at] === "u" && json[at + 1] === "d") return "it holds half of a surrogate pair";
      } else if (inString) continue;
      else if (unit === 0x5d || unit === 0x7d) depth--;
      else if ((unit === 0x5b || unit === 0x7b) && ++depth >= MAX_DEPTH) return `it is nested ${MAX_DEPTH} deep`;
    }
    return null;
  }

  function serialise(value, purpose) {
    const json = stringify(value);
    const reason = json === undefined ? `JSON has no form for this ${typeof value}` : objection(json);
    if (reason) refuse(`Cannot ${purpose}: ${reason}`);
    return json;
  }

  function toolFunction(name, freeform) {
    return asBuiltIn((argument) => {
      stepper.admits("call a tool");
      const json = argument === undefined ? "{}" : serialise(argument, `pass the argument to ${name}`);
      if (!unchecked[name] && json[0] !== (freeform ? '"' : "{")) {
        const reason = `${name} takes ${freeform ? "a string" : "a JSON object"} as its argument`;
        used("wording");
        report(`"refused",${site()}`, quote(reason));
        return new Promise((_, reject) => (refusals[refusals.made++] = () => reject(reason)));
      }
      atEvent("call", name, json);
      const call = { resolve: null, reject: null, name, json, frame: stepper.frame() };
      const promise = new Promise((resolve, reject) => {
        call.resolve = resolve;
        call.reject = reject;
      });
      if (!call.reject) return promise; // the stack overflowed, and that rejected it
      report(`"call",${callCount + 1},${quote(name)},${stacks.site()},${argument !== undefined}`, json);
      calls[++callCount] = call;
      return promise;
    });
  }

  // Settles a call with a reply that is only partly known, and reports each unknown field that the script reads.
  const { get: getField, has: hasField, ownKeys: listFields, getOwnPropertyDescriptor: describeField } = Reflect;
  function settleInPart(id, call, rejects, unknown, value) {
    const isUnknown = table(), reported = table();
    for (let i = 0; i < unknown.length; i++) isUnknown[unknown[i]] = true;
    function read(field) {
      stepper.readsUnknown();
      if (!reported[field]) report(`"read",${id},${quote(field)}`);
      reported[field] = true;
    }
    if (typeof value !== "object" || value === null) {
      read("");
      return rejects ? call.reject(value) : call.resolve(value);
    }
    if (isUnknown["(outcome)"]) read("");
    const watched = (trap) => (target, key) => {
      const isField = typeof key === "string" && key !== "then" && key !== "toJSON";
      if (isField && (isUnknown[key] || isUnknown[""])) read(key);
      return trap(target, key);
    };
    const result = new Proxy(value, {
      __proto__: null,
      get: watched(getField),
      has: watched(hasField),
      getOwnPropertyDescriptor: watched(describeField),
      ownKeys: (target) => (read(""), listFields(target)),
    });
    shown.markPartial(result, value, isUnknown);
    call.resolve(result);
  }

  // A refusal takes a turn of its own, as any answer does. It goes before all others, so a replay has the same order.
  function deliverRefusal() {
    if (ending !== null || refusals.delivered === refusals.made) return false;
    refusals[refusals.delivered]();
    delete refusals[refusals.delivered++];
    return true;
  }

  function keyOf(key) {
    try {
      return toWellFormed(`${key}`);
    } catch {
      return refuse("A store key must be convertible to a string");
    }
  }
  const toWellFormed = uncurry(String.prototype.toWellFormed);

  // Counting bytes is slow, so a value is charged the most that it could take until the store seems full.
  function sizeToStore(key, json) {
    const most = 3 * (key.length + json.length);
    estimated[key] = true;
    if (storeSize + most <= storeLimit) return most;
    for (const other in estimated) {
      const size = other in stored ? byteSize(other) + byteSize(stored[other]) : 0;
      storeSize += size - (storedSizes[other] ?? 0);
      storedSizes[other] = size;
      delete estimated[other];
    }
    return byteSize(key) + byteSize(json);
  }

  const hosted = {
    store(key, value) {
      key = keyOf(key);
      const json = serialise(value, `store ${quote(key)}`);
      const size = sizeToStore(key, json);
      const growth = size - (storedSizes[key] ?? 0);
      if (growth > 0 && storeSize + growth > storeLimit) {
        refuse(`Cannot store ${quote(key)}: the store would pass its limit of ${storeLimit / 2 ** 20} MiB`);
      }
      report(`"store",${quote(key)},${site()}`, json);
      storeSize += growth;
      storedSizes[key] = size;
      stored[key] = json;
      atEvent("store", key, json);
    },
    load(key) {
      key = keyOf(key);
      if (++readCount <= LISTED_READS || !alreadyRead[key]) {
        report(`"load",${quote(key)},${key in stored},${site()}`);
        atEvent("load", key, stored[key]);
      }
      alreadyRead[key] = true;
      return key in stored ? parse(stored[key]) : undefined;
    },
    exit() {
      stepper.admits("end the script");
      used("exit");
      report(`"ended"`);
      stepper.end();
      channel.blockForever(); // so no catch, finally or microtask runs
    },
    yield_control() {
      report(`"yield"`);
    },
    setTimeout(callback, delay) {
      if (typeof callback !== "function") refuse("setTimeout() needs a function to call");
      let wanted = 0;
      try {
        wanted = +delay;
      } finally {
        // Codex sets the timer even when the delay's conversion throws.
        report(`"timer",${timerCount + 1},${wanted >= 1 && wanted < Infinity ? wanted - (wanted % 1) : 0}`);
        timers[++timerCount] = callback;
      }
      return timerCount;
    },
    clearTimeout(id) {
      try {
        id = +id;
      } catch {
        refuse("clearTimeout() needs a numeric timer id");
      }
      id -= id % 1;
      if (!timers[id]) return;
      report(`"clear",${id}`);
      delete timers[id];
    },
  };

  function forget(key) {
    key = keyOf(key);
    report(`"store",${quote(key)},${site()},"removed"`);
    storeSize -= storedSizes[key] ?? 0;
    delete storedSizes[key];
    delete stored[key];
    atEvent("store", key, undefined);
  }

  // The other dialects have none of these globals but the timers, and build their own on them.
  function installDialect(setUp, importModule) {
    const { text, image, store, load, exit } = globalThis, freeform = table();
    for (const [name, , takesText] of setUp.tools) freeform[name] = takesText;
    for (const name of GLOBALS) if (!name.endsWith("Timeout")) delete globalThis[name];
    // A failure is an Error there, which belongs to the place of the call.
    async function call(name, argument) {
      const place = parse(stacks.site());
      try {
        // A dialect finds the name with built-ins that the script can replace.
        if (typeof name !== "string" || !(setUp.open || name in freeform)) throw "There is no such tool.";
        return await toolFunction(name, freeform[name] ?? typeof argument === "string")(argument);
      } catch (reason) {
        throw typeof reason === "string" ? stacks.placed(new Error(reason), place) : reason;
      }
    }
    const codex = { image, store, load, exit };
    return slot.dialect({ ...core, placed: stacks.placed, text, call, importModule, codex, forget }, setUp);
  }

  function isWaiting() {
    for (const _ in calls) return true;
    for (const _ in timers) return true;
    return false;
  }

  function installTools({ tools: catalog, open, absent }) {
    const tools = {}, descriptions = [];
    for (const [name, description, freeform, signature] of catalog) {
      const value = toolFunction(name, freeform);
      defineProperty(tools, name, { value, writable: true, enumerable: true, configurable: true });
      descriptions.push(signature ? { name, description, signature } : { name, description });
    }
    if (!open) return Object.assign(globalThis, { tools, ALL_TOOLS: descriptions });

    // The recording does not say which tools there were: any name resolves, and listing them is a guess.
    const missing = { __proto__: null, then: true, toJSON: true };
    for (const name of absent) missing[name] = true;
    const { get, has, ownKeys } = Reflect;
    const guessed = (trap) => (target, key) => (used("catalog"), trap(target, key));
    globalThis.tools = new Proxy(tools, {
      __proto__: null,
      get: (_, name) => (typeof name !== "string" || name in tools || missing[name] ? tools[name] : toolFunction(name)),
      has: guessed(has),
      ownKeys: guessed(ownKeys),
    });
    globalThis.ALL_TOOLS = new Proxy(descriptions, { __proto__: null, get: guessed(get) });
  }

  const finish = (error) => (ending ??= { error: error === null ? null : toWellFormed(error) });
  const core = { report, reportText, site, used, refuse, describe, stringify, serialise, quote, asBuiltIn, atEvent };
  core.blockedFor = stepper.blockedFor;
  for (const name of ["console", "Atomics", "SharedArrayBuffer", "WebAssembly", "Temporal"]) delete globalThis[name];
  delete Date.prototype.toTemporalInstant;
  newer();
  stacks.site(); // the first stack trace costs several times as much as a later one

  const natives = { ...hosted, ...output(core) }, scripted = { content: natives.content, ...settled() };
  for (const name of GLOBALS) globalThis[name] = scripted[name] ?? (natives[name] && asBuiltIn(natives[name]));
  const startClock = repeatable(core);

  // In a shared isolate the built-ins are frozen, so this is all that an earlier script can have changed.
  function forgetEarlierScript() {
    for (const held of [calls, timers, stored, storedSizes, estimated, unchecked, alreadyRead, alreadyUsed, refusals]) {
      for (const key in held) delete held[key];
    }
    refusals.made = refusals.delivered = callCount = timerCount = readCount = locatedCount = storeSize = 0;
    ending = null;
    reportedEnd = false;
    stacks.forgetScriptHook();
    /(?:)/.exec(""); // empties RegExp.$1 and its kin
  }

  return {
    __proto__: null,
    memory: channel.memory,
    slot,
    // The body is the set-up and then each stored value, with tabs between.
    start(module, hooked, insertions, callsResult, body = slot.body) {
      if (advanceClock) forgetEarlierScript();
      const [json, ...values] = body.split("\t");
      const setUp = parse(json);
      slot.body = "";
      setUp.stored.forEach(([key, size], index) => {
        stored[key] = values[index];
        storedSizes[key] = size;
        storeSize += size;
      });
      for (const name of setUp.unchecked) unchecked[name] = true;
      ({ storeLimit } = setUp);
      advanceClock = startClock(setUp);
      const importModule = async (name) =>
        importModule.link ? importModule.link(`${name}`, null, parse(stacks.site())) : refuse(`Cannot import ${name}: a script has no modules`);
      importModule.meta = table();
      const dialect = slot.dialect ? installDialect(setUp, importModule) : void installTools(setUp);
      if (insertions !== "null") stacks.noteInsertions(parse(insertions));
      stepper.setUp(setUp.stepping, hooked ? setUp.hooked : null);
      if (setUp.compileOnly) return void finish(null);
      const main = module(importModule, undefined, eval, stepper.hooks);
      const unpatched = { __proto__: null, value: Promise }; // or await would ask the script's Promise.prototype
      (async () => {
        try {
          const running = main();
          defineProperty(running, "constructor", unpatched);
          const result = await running;
          dialect?.conclude?.(callsResult ? await result() : result);
          if (dialect?.lingers) lingering = true;
          else finish(null);
        } catch (thrown) {
          dialect?.fail?.();
          finish(describe(thrown));
        }
      })();
    },
    // This and settle() return true if the turn went to something else, and they must be called again.
    deliver(kind, id, time, json = slot.body) {
      if (deliverRefusal()) return true;
      slot.body = "";
      if (ending !== null) return;
      advanceClock(time);
      const waiting = kind === "timer" ? timers : calls, target = waiting[id];
      delete waiting[id];
      stepper.beginTurn(kind === "timer" ? null : target?.frame);
      try {
        if (kind === "timer") target?.();
        else if (kind === "terse") target.resolve(natives.markTerse(parse(json)));
        else if (kind === "partial") {
          const reply = parse(json);
          settleInPart(id, target, reply[0], reply[1], reply[2]);
        } else target[kind](parse(json));
      } catch (thrown) {
        finish(describe(thrown));
      }
    },
    // Microtasks run only after an evaluation returns, so asking how a turn went takes another.
    settle() {
      if (deliverRefusal()) return true;
      if (lingering && !isWaiting()) finish(null);
      if (ending === null) return report(`"idle"`);
      const { error } = ending;
      if (error !== null && !reportedEnd) atEvent("error", "", error);
      reportedEnd = true;
      if (error === null) report(`"ended"`);
      else reportText(`"ended"`, error);
    },
    // A scratch run has had all that there is to deliver.
    end: stepper.end,
  };
}
