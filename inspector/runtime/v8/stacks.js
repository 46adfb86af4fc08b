// Stack traces as a real module would have them, and the script position behind each event.
(moduleName, bridgeName) => {
  const uncurry = (method) => Function.prototype.call.bind(method);
  const indexOf = uncurry(String.prototype.indexOf);
  const slice = uncurry(String.prototype.slice);
  const { captureStackTrace } = Error;
  const { apply, defineProperty, deleteProperty, getOwnPropertyDescriptor } = Reflect;
  const { hasOwn } = Object;
  const { from: arrayFrom } = Array;
  const { Error: RealError, Proxy } = globalThis;
  const WRAPPER_LINES = 1, FRAMES_TO_SCRIPT = 10, FRAMES_SHOWN = 100;
  const FRAME_START = "\n    at ";
  const marker = moduleName + ":";

  // The debugger's hooks move what follows them on their line. A place inside one counts as the place that it precedes.
  let insertions = null;
  function originalColumn(line, column) {
    const inserted = insertions?.[line] ?? [];
    for (let i = 0; i < inserted.length && column > inserted[i]; i += 2) {
      column = column - inserted[i + 1] > inserted[i] ? column - inserted[i + 1] : inserted[i];
    }
    return column;
  }
  const lineOf = (frame) => frame.getLineNumber() - WRAPPER_LINES;
  const columnOf = (frame) => originalColumn(lineOf(frame), frame.getColumnNumber());

  const isOurs = (frame) => {
    const file = frame.getScriptNameOrSourceURL();
    return file === bridgeName || (file === moduleName && frame.getLineNumber() <= WRAPPER_LINES);
  };

  function withOriginalPlaces(frame) {
    let mapped = "", from = 0;
    for (let at; (at = indexOf(frame, marker, from)) >= 0; ) {
      const start = at + marker.length, end = indexOf(frame, ":", start);
      if (end < 0) break;
      const line = slice(frame, start, end) - WRAPPER_LINES;
      mapped += slice(frame, from, start) + line + ":";
      for (from = end + 1; from < frame.length && frame[from] >= "0" && frame[from] <= "9"; ) from++;
      mapped += originalColumn(line, +slice(frame, end + 1, from));
    }
    return mapped + slice(frame, from);
  }

  // An eval's origin ignores sourceURL.
  function named(evalFrame) {
    const text = evalFrame.toString(), unnamed = "(<anonymous>:", at = indexOf(text, unnamed);
    return at < 0 ? text : slice(text, 0, at + 1) + marker + slice(text, at + unnamed.length);
  }

  const textOf = (frame) => withOriginalPlaces(frame.isEval() ? named(frame) : frame.toString());

  function scriptFrames(frames) {
    const kept = { __proto__: null, length: 0 };
    let sure = 0; // built-ins after these are the script's only if one of its frames follows
    for (let i = 0; i < frames.length; i++) {
      if (isOurs(frames[i])) kept.length = sure;
      else {
        kept[kept.length++] = frames[i];
        if (frames[i].getScriptNameOrSourceURL()) sure = kept.length;
      }
    }
    return kept;
  }

  // Asked from inside the hook, V8 formats the stack itself. Only it knows the message that the error began with.
  function heading(error, frames) {
    const native = `${error.stack}`;
    let end = native.length;
    for (let i = 0; i < frames.length; i++) end -= FRAME_START.length + frames[i].toString().length;
    return slice(native, 0, end);
  }

  function format(error, frames) {
    const kept = scriptFrames(frames);
    let stack = heading(error, frames);
    for (let i = 0; i < kept.length; i++) stack += FRAME_START + textOf(kept[i]);
    return stack;
  }

  // A frame as a script's own hook should see it.
  function corrected(frame) {
    const inModule = frame.getScriptNameOrSourceURL() === moduleName;
    const own = { __proto__: null, toString: () => textOf(frame) };
    if (inModule) own.getFileName = () => moduleName;
    if (inModule) own.getLineNumber = () => lineOf(frame);
    if (inModule) own.getColumnNumber = () => columnOf(frame);
    const bound = (key) => (typeof frame[key] === "function" ? () => frame[key]() : frame[key]);
    return new Proxy(frame, { __proto__: null, get: (_, key) => own[key] ?? bound(key) });
  }

  // "[line,column]" for each of the script's frames, from the innermost.
  function sitesOf(frames) {
    let sites = "";
    for (let i = 0, found = 0; i < frames.length && found < wanted; i++) {
      // Evaluated text can claim any name with sourceURL.
      if (frames[i].getScriptNameOrSourceURL() !== moduleName || isOurs(frames[i]) || frames[i].isEval()) continue;
      sites += `${found++ ? "," : ""}[${lineOf(frames[i])},${columnOf(frames[i])}]`;
    }
    return sites;
  }

  // Our hook stays in place: one that the script assigns is kept aside, and called by ours.
  let scriptHook, wanted = 0, holder = null, located = "";
  function prepare(error, frames) {
    if (holder !== null && error === holder) return void (located = sitesOf(frames));
    if (typeof scriptHook !== "function") return format(error, frames);
    return apply(scriptHook, RealError, [error, arrayFrom(scriptFrames(frames), corrected)]);
  }
  const accessor = {
    __proto__: null,
    configurable: true,
    get: () => prepare,
    set: (hook) => (scriptHook = hook === prepare ? undefined : hook),
  };
  defineProperty(RealError, "prepareStackTrace", accessor);

  // A descriptor inherits from Object.prototype, where the script may have put getters.
  const fieldOf = (descriptor, name) => (descriptor && hasOwn(descriptor, name) ? descriptor[name] : undefined);

  // Puts our hook back if the script has redefined or deleted it. Its own getter is left alone.
  function ensureHook() {
    const current = getOwnPropertyDescriptor(RealError, "prepareStackTrace");
    const getter = fieldOf(current, "get");
    if (getter) return getter === accessor.get;
    if (!defineProperty(RealError, "prepareStackTrace", accessor)) return false;
    accessor.set(fieldOf(current, "value"));
    return true;
  }

  const setLimit = (value) => defineProperty(RealError, "stackTraceLimit", { __proto__: null, value });

  // This runs in the middle of a report, so it must run none of the script's code: no getter, setter or valueOf.
  // Where the script has made that impossible, the position is unknown.
  function locate(count, depth) {
    if (!ensureHook()) return "";
    const descriptor = getOwnPropertyDescriptor(RealError, "stackTraceLimit");
    if (descriptor && !hasOwn(descriptor, "value")) return "";
    const limit = fieldOf(descriptor, "value");
    const tooLow = typeof limit !== "number" || !(limit >= depth); // a script may have switched stack traces off
    wanted = count;
    located = "";
    try {
      if (!descriptor) defineProperty(RealError, "stackTraceLimit", { __proto__: null, value: depth, configurable: true });
      else if (tooLow) setLimit(depth);
      holder = { __proto__: null };
      captureStackTrace(holder, locate);
      holder.stack; // V8 calls the hook on the first read
      return located;
    } finally {
      holder = null;
      if (!descriptor) deleteProperty(RealError, "stackTraceLimit");
      else if (tooLow) setLimit(limit);
    }
  }

  return {
    site: () => locate(1, FRAMES_TO_SCRIPT) || "null",
    sites: () => `[${locate(FRAMES_SHOWN, 2 * FRAMES_SHOWN)}]`,
    // For an error that is made later, or elsewhere, than the place in the script that it is about.
    placed(error, site) {
      const stack = `${error.name}: ${error.message}${site ? `${FRAME_START}${marker}${site[0]}:${site[1]}` : ""}`;
      defineProperty(error, "stack", { __proto__: null, value: stack, writable: true, configurable: true });
      return error;
    },
    forgetScriptHook: () => accessor.set(undefined),
    noteInsertions: (byLine) => (insertions = Object.setPrototypeOf(byLine, null)),
  };
}
