// Stack traces as a real module would have them, and the script position behind each event.
(moduleName, bridgeName) => {
  const uncurry = (method) => Function.prototype.call.bind(method);
  const indexOf = uncurry(String.prototype.indexOf);
  const slice = uncurry(String.prototype.slice);
  const errorToString = uncurry(Error.prototype.toString);
  const { captureStackTrace } = Error;
  const { defineProperty, getOwnPropertyDescriptor } = Reflect;
  const RealError = Error;
  const WRAPPER_LINES = 1;
  const marker = moduleName + ":";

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

  function format(error, frames) {
    let stack = errorToString(error), builtIns = "";
    for (let i = 0; i < frames.length; i++) {
      const file = frames[i].getScriptNameOrSourceURL();
      if (file === bridgeName || (file === moduleName && frames[i].getLineNumber() <= WRAPPER_LINES)) {
        builtIns = ""; // they were ours, not the script's
        continue;
      }
      builtIns += "\n    at " + withoutWrapperLine(frames[i].isEval() ? named(frames[i]) : frames[i].toString());
      if (file) {
        stack += builtIns;
        builtIns = "";
      }
    }
    return stack + builtIns;
  }

  function innermostSite(_, frames) {
    for (let i = 0; i < frames.length; i++) {
      if (frames[i].getScriptNameOrSourceURL() === moduleName) {
        return `[${frames[i].getLineNumber() - WRAPPER_LINES},${frames[i].getColumnNumber()}]`;
      }
    }
    return "null";
  }

  const hook = (value) => ({ __proto__: null, value, writable: true, configurable: true });
  const formatting = hook(format), locating = hook(innermostSite);
  defineProperty(RealError, "prepareStackTrace", formatting);

  // "[line,column]" of the script's innermost frame, or "null".
  return function site() {
    const previous = getOwnPropertyDescriptor(RealError, "prepareStackTrace");
    if (!defineProperty(RealError, "prepareStackTrace", locating)) return "null";
    try {
      const holder = { __proto__: null };
      captureStackTrace(holder, site);
      const found = holder.stack;
      return typeof found === "string" && found[0] === "[" ? found : "null";
    } finally {
      defineProperty(RealError, "prepareStackTrace", hook(previous ? previous.value : format));
    }
  };
}
