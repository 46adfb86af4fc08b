// The debugger's side in the isolate. A pause blocks this thread, and serves orders from the channel meanwhile.
// A script can pause at a *moment*: before a statement, if it has hooks, and at each event. `tick` counts the moments,
// and is the same in every run on the same deliveries.
({ channel, stacks, previews, stored, calls }) => {
  const uncurry = (method) => Function.prototype.call.bind(method);
  const indexOf = uncurry(String.prototype.indexOf), slice = uncurry(String.prototype.slice);
  const add = uncurry(Set.prototype.add), remove = uncurry(Set.prototype.delete), each = uncurry(Set.prototype.forEach);
  const { parse, stringify: quote } = JSON;
  const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;
  const { Error, Uint8Array } = globalThis, realNow = Date.now, realEval = eval;
  const { isError } = Error;
  const { hasOwn } = Object;
  const RUNNING = 0, READING = 1, EVALUATING = 2;
  const LOOK_EVERY = 256, MOST_LISTED = 100, NEVER = 2 ** 53;
  const NEEDS_CODE = "It would run the script's own code.";
  // How V8 shortens a function's source in a message.
  const QUOTED_WHOLE = 128, QUOTED_HEAD = 111, QUOTED_TAIL = 2, OMITTED = "...<omitted>...";

  const waiting = new Set(), counts = { __proto__: null }; // the frames of async functions and generators
  let mode = RUNNING, ranIntoCode = false, hooked = false, traced = 0, scratch = false, resumable = [];
  let tick = 0, steps = 0, events = 0, frameCount = 0, nextLook = 0, blockedFor = 0;
  let current = null, innermost = null, lastStatement = -1, trustedEvents = NEVER;
  let goal = null, anchor = null, breaks = null, interrupted = false, lastHit = "null";
  let marked = new Uint8Array(0), conditions = { __proto__: null }, statementCount = 0;
  let quotations = [];

  class Frame {
    id = ++frameCount;
    function;
    statement = -1;
    evaluate = null;
    live = true;
    caller = current; // only a hint: it may be a sibling that is waiting
    below = innermost;
    constructor(number) {
      this.function = number;
    }
    [Symbol.dispose]() {
      hooks.leave(this);
    }
  }

  function refuseCode() {
    ranIntoCode = true;
    throw NEEDS_CODE;
  }

  const hooks = {
    __proto__: null,
    enter(number) {
      if (mode === READING) refuseCode();
      const frame = new Frame(number);
      if (resumable[number]) add(waiting, frame);
      else innermost = frame;
      return frame;
    },
    leave(frame) {
      if (resumable[frame.function]) remove(waiting, frame);
      else innermost = frame.below;
      current = frame.caller;
      frame.live = false;
      frame.evaluate = null;
    },
    hit(statement, frame, evaluate) {
      if (mode !== RUNNING) return;
      frame.statement = lastStatement = statement;
      frame.evaluate = evaluate;
      current = frame;
      steps++;
      if (++tick >= nextLook || marked[statement]) atStatement(statement, frame);
    },
    restore(thrown) {
      if (isError(thrown)) restoreMessage(thrown);
      return thrown;
    },
  };

  // Some of V8's messages quote a function's source, which has hooks in it.
  function restoreMessage(error) {
    const own = getOwnPropertyDescriptor(error, "message");
    if (!own || !hasOwn(own, "value") || typeof own.value !== "string") return;
    const message = withoutHooks(own.value);
    if (message === own.value) return;
    const { stack } = error;
    defineProperty(error, "message", { __proto__: null, value: message });
    if (typeof stack === "string") error.stack = withoutHooks(stack);
  }

  function withoutHooks(text) {
    if (indexOf(text, OMITTED) < 0) return text;
    for (let i = 0; i < quotations.length; i++) {
      const head = slice(quotations[i][0], 0, QUOTED_HEAD) + OMITTED;
      const start = indexOf(text, head);
      if (start < 0) continue;
      const end = start + head.length + QUOTED_TAIL;
      text = slice(text, 0, start) + asQuoted(quotations[i][1]) + slice(text, end);
    }
    return text;
  }

  function asQuoted(source) {
    if (source.length <= QUOTED_WHOLE) return source;
    return slice(source, 0, QUOTED_HEAD) + OMITTED + slice(source, -QUOTED_TAIL);
  }

  function eachFrame(visit) {
    for (let frame = innermost; frame; frame = frame.below) visit(frame);
    each(waiting, visit);
  }

  function frameWithId(id) {
    let found = null;
    eachFrame((frame) => {
      if (frame.id === id) found = frame;
    });
    return found;
  }

  function setBreaks(given) {
    breaks = given;
    marked = new Uint8Array(statementCount);
    conditions = { __proto__: null };
    for (let i = 0; i < given.statements.length; i++) {
      marked[given.statements[i][0]] = 1;
      conditions[given.statements[i][0]] = given.statements[i][1];
    }
  }

  function aim(given) {
    goal = given;
    interrupted = false;
    anchor = null;
    if (given.frame) anchor = frameWithId(given.frame) ?? { __proto__: null, live: false };
    nextLook = 0;
  }

  function obey(order) {
    if (order.breaks) setBreaks(order.breaks);
    interrupted ||= order.interrupt;
  }

  function takeOrders() {
    for (let order; (order = channel.receive()) !== null; ) obey(parse(order));
  }

  // After its frame has ended, a step stops in a caller: an older frame, but not a sibling that was waiting.
  function endsStepAt(frame) {
    if (frame === anchor) return goal.over;
    const isSibling = frame.function === goal.function && resumable[goal.function];
    return !anchor.live && frame.id < goal.frame && !isSibling;
  }

  function breakpointAt(statement, frame) {
    if (!marked[statement]) return null;
    if (!conditions[statement]) return "breakpoint";
    mode = READING;
    try {
      return frame.evaluate(conditions[statement]) ? "breakpoint" : null;
    } catch {
      return "condition";
    } finally {
      mode = RUNNING;
    }
  }

  function listed(list, wanted) {
    for (let i = 0; i < list.length; i++) if (list[i] === wanted) return true;
    return false;
  }

  // A scan only notes the breakpoints that it passes, so that a second run can stop at the last.
  function decide(wanted, breakpoint, event) {
    if (goal?.scan && breakpoint && tick < goal.limit) lastHit = `[${tick},"${breakpoint}"]`;
    const reason = reasonToPause(wanted, breakpoint);
    if (reason) pause(reason, event);
    nextLook = nextTickToCheck();
  }

  function reasonToPause(wanted, breakpoint) {
    if (breakpoint && !goal?.scan) return breakpoint;
    if (wanted || goal?.tick === tick) return "step";
    if (interrupted) return "pause";
    return tick >= goal?.limit ? "limit" : null;
  }

  // Until then, a statement with no breakpoint costs only its count.
  function nextTickToCheck() {
    let next = tick + LOOK_EVERY;
    if (!goal) return next;
    if (anchor || steps < traced || goal.statement >= 0) return 0;
    const stepsLeft = goal.step - steps;
    if (stepsLeft > 0 && stepsLeft < LOOK_EVERY) next = tick + stepsLeft;
    if (goal.tick > tick && goal.tick < next) next = goal.tick;
    return goal.limit < next ? goal.limit : next;
  }

  function atStatement(statement, frame) {
    if (steps <= traced) channel.send(`["step",${statement}]\tnull\n`);
    takeOrders();
    const endsStep = anchor !== null && endsStepAt(frame);
    const wanted = endsStep || goal.step === steps || goal.statement === statement;
    decide(wanted, goal.breaks ? breakpointAt(statement, frame) : null, "null");
  }

  // Without hooks, the calls are the steps.
  function atEvent(kind, name = "", detail = "") {
    if (mode !== RUNNING) return;
    const number = (counts[kind] ?? 0) + 1;
    const isCall = kind === "call";
    counts[kind] = number;
    if (kind !== "error" && events++ >= trustedEvents) pause("doubt", "null");
    tick++;
    if (isCall && !hooked) steps++;
    takeOrders();
    if (!goal && !(interrupted && isCall)) return;
    const stepped = isCall && (goal?.call || (!hooked && goal?.step === steps));
    const wanted = stepped || (goal?.kind === kind && goal.number === number);
    const hit = goal?.breaks && breaksOn(kind, name, number);
    const event = `["${kind}",${quote(name)},${quote(slice(detail, 0, 2000))}]`;
    const postponed = interrupted && !isCall; // Pause waits for a statement or a call
    interrupted &&= isCall;
    decide(wanted, hit ? kind : null, event);
    interrupted ||= postponed;
  }

  function breaksOn(kind, name, number) {
    if (kind === "call") return listed(breaks.calls, number);
    if (kind === "store" || kind === "load") return listed(breaks.keys, name);
    return kind === "error" && breaks.errors;
  }

  // The owner pairs these with V8's own stack, which alone knows who called whom.
  function knownFrames() {
    const listFrom = (first, next) => {
      let list = "", count = 0;
      for (let frame = first; frame && count < MOST_LISTED; frame = frame[next]) {
        if (frame.live) list += `${count++ ? "," : ""}[${frame.id},${frame.function},${frame.statement}]`;
      }
      return `[${list}]`;
    };
    const atStatements = { __proto__: null };
    let others = "";
    each(waiting, ({ id, function: number, statement }) => {
      atStatements[statement] = (atStatements[statement] ?? 0) + 1;
      if (atStatements[statement] <= 2) others += `${others && ","}[${id},${number},${statement}]`;
    });
    return `"running":${listFrom(innermost, "below")},"likely":${listFrom(current, "caller")},"waiting":[${others}]`;
  }

  function callsInFlight() {
    let list = "", count = 0;
    for (const id in calls) {
      if (count++ < MOST_LISTED) list += `${list && ","}[${quote(calls[id].name)},${quote(slice(calls[id].json, 0, 300))}]`;
    }
    return `"calls":[${list}],"call_count":${count}`;
  }

  function answer({ frame, names, expression, path, start, run, number }) {
    const evaluate = frameWithId(frame)?.evaluate ?? realEval;
    let rows = "";
    mode = run ? EVALUATING : READING;
    ranIntoCode = false;
    for (let i = 0; i < names.length; i++) {
      try {
        rows += (rows && ",") + previews.describe({ __proto__: null, name: names[i], value: evaluate(names[i]) });
      } catch {
        rows += `${rows && ","}[${quote(names[i])},"unset","not set yet",0]`;
      }
    }
    try {
      if (!names.length) rows = previews.open(expression === null ? storeAsObject() : evaluate(expression), path, start);
    } catch (thrown) {
      rows = ranIntoCode ? "" : previews.failure("", thrown);
    }
    mode = RUNNING;
    channel.send(`["seen",${number}]\t[${rows}]\n`);
  }

  function storeAsObject() {
    const store = { __proto__: null };
    for (const key in stored) store[key] = parse(stored[key]);
    return store;
  }

  function pause(reason, event) {
    const began = realNow();
    const place = `"tick":${tick},"steps":${steps},"statement":${lastStatement},"sites":${stacks.sites()}`;
    const rest = `"event":${event},"last_hit":${lastHit},${knownFrames()},${callsInFlight()}`;
    channel.send(`["paused"]\t{"reason":"${reason}",${place},${rest}}\n`);
    for (;;) {
      const order = waitForOrder();
      obey(order);
      if (order.look) answer(order.look);
      if (order.goal) {
        blockedFor += realNow() - began;
        return aim(order.goal);
      }
    }
  }

  function waitForOrder() {
    for (let idle = 0; ; idle++) {
      const line = channel.receive();
      if (line !== null) return parse(line);
      channel.sleep(idle < 400 ? 0.25 : 4); // Python cannot notify, so this polls
    }
  }

  function hideHooksFromToString(name) {
    const opening = ` /*${name}<*/`, closing = `/*${name}>*/`;
    Function.prototype.toString = new Proxy(Function.prototype.toString, {
      __proto__: null,
      apply(toString, target, given) {
        let text = apply(toString, target, given);
        for (let start; (start = indexOf(text, opening)) >= 0; ) {
          const end = indexOf(text, closing, start); // an arrow without braces ends inside its last hook
          text = slice(text, 0, start) + (end < 0 ? "" : slice(text, end + closing.length));
        }
        return text;
      },
    });
  }

  return {
    hooks,
    atEvent,
    blockedFor: () => blockedFor,
    frame: () => current,
    // The frame that made a call is the likeliest to go on when its result comes.
    beginTurn(frame) {
      current = frame ?? current;
      nextLook = 0;
    },
    // Whether a report is the script's own. Nothing that an expression does is reported, and it can call no tool.
    admits(forbidden) {
      if (mode === READING) refuseCode();
      if (mode === EVALUATING && forbidden) throw new Error(`An expression in the debugger cannot ${forbidden}.`);
      return mode === RUNNING;
    },
    // What stands in for an unknown field is never shown, so stepping through a recording ends before it is used.
    readsUnknown() {
      if (mode !== RUNNING) throw previews.UNKNOWN;
      if (trustedEvents !== NEVER) pause("doubt", "null");
    },
    guessed() {
      if (mode === RUNNING && goal?.distrust) pause("doubt", "null");
    },
    end() {
      if (mode === RUNNING && scratch) pause("end", "null");
    },
    setUp(given, code) {
      if (!given) return;
      ({ traced, scratch } = given);
      trustedEvents = given.trusted ?? NEVER;
      hooked = code !== null;
      if (hooked) {
        ({ resumable, quotations, statements: statementCount } = code);
        stacks.noteInsertions(code.insertions);
        hideHooksFromToString(code.name);
      }
      setBreaks(given.breaks);
      aim(given.goal);
    },
  };
}
