// Stack traces as a real module would have them, and the script position behind each event.
(moduleName, bridgeName) => {
  const uncurry = (method) => Function.prototype.call.bind(method);
  const indexOf = uncurry(String.prototype.indexOf);
  const slice = uncurry(String.prototype.slice);
  const { captureStackTrace } = Error;
  const { apply, defineProperty, getOwnPropertyDescriptor, set } = Reflect;
  const { from: arrayFrom } = Array;
  const { Error: RealError, Proxy } = globalThis;
  const WRAPPER_LINES = 1, FRAMES_TO_SCRIPT = 10;
  const FRAME_START = "\n    at ";
  const marker = moduleName + ":";

  const isOurs = (frame) => {
    const file = frame.getScriptNameOrSourceURL();
    return file === bridgeName || (file === moduleName && frame.getLineNumber() <= WRAPPER_LINES);
  };

  function withoutWrapperLine(frame) {
    let mapped = "", from = 0;
    for (let at; (at = indexOf(frame, marker, from)) >= 0; ) {
      const start = at + marker.length, end = indexOf(frame, ":", start);
      if (end < 0) break;
      mapped += slice(frame, from, start) + (slice(frame, start, end) - WRAPPER_LINES);
      from = end;
    }
    return mapped + slice(frame, from);
  }

  // An eval's origin ignores sourceURL.
  function named(evalFrame) {
    const text = evalFrame.toString(), unnamed = "(<anonymous>:", at = indexOf(text, unnamed);
    return at < 0 ? text : slice(text, 0, at + 1) + marker + slice(text, at + unnamed.length);
  }

  const textOf = (frame) => withoutWrapperLine(frame.isEval() ? named(frame) : frame.toString());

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
    if (inModule) own.getLineNumber = () => frame.getLineNumber() - WRAPPER_LINES;
    const bound = (key) => (typeof frame[key] === "function" ? () => frame[key]() : frame[key]);
    return new Proxy(frame, { __proto__: null, get: (_, key) => own[key] ?? bound(key) });
  }

  function innermostSite(frames) {
    for (let i = 0; i < frames.length; i++) {
      if (frames[i].getScriptNameOrSourceURL() === moduleName) {
        return `[${frames[i].getLineNumber() - WRAPPER_LINES},${frames[i].getColumnNumber()}]`;
      }
    }
    return "null";
  }

  // Our hook stays in place: one that the script assigns is kept aside, and called by ours.
  let scriptHook, locating = false;
  function prepare(error, frames) {
    if (locating) return innermostSite(frames);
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

  // "[line,column]" of the script's innermost frame, or "null".
  return function site() {
    if (getOwnPropertyDescriptor(RealError, "prepareStackTrace")?.get !== accessor.get) {
      const redefined = RealError.prepareStackTrace;
      if (!defineProperty(RealError, "prepareStackTrace", accessor)) return "null";
      accessor.set(redefined);
    }
    // A script may have switched stack traces off.
    const limit = getOwnPropertyDescriptor(RealError, "stackTraceLimit")?.value;
    const raised = !(limit >= FRAMES_TO_SCRIPT) && set(RealError, "stackTraceLimit", FRAMES_TO_SCRIPT);
    locating = true;
    try {
      const holder = { __proto__: null };
      captureStackTrace(holder, site);
      const found = holder.stack;
      return typeof found === "string" && found[0] === "[" ? found : "null";
    } finally {
      locating = false;
      if (raised) RealError.stackTraceLimit = limit;
    }
  };
}
