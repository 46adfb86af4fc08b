// The clock and Math.random, made so that a run can be repeated exactly. Returns the function that starts a run.
(core) => {
  const { apply, construct, defineProperty, getOwnPropertyDescriptor } = Reflect;
  const { imul, floor } = Math;
  const RealDate = Date, realNow = Date.now, asString = String;

  // A live run reads the real clock and reports each new value. A replay gets those back; where none were
  // recorded, or they have run out, time creeps on with each look, so that a busy wait still ends.
  let live, readings, creep, looks, next, time, lookOfTime;
  function now() {
    looks++;
    if (live) {
      const real = realNow() - core.blockedFor(); // the clock stands still while the debugger has the script
      if (real !== time) core.report(`"clock",${looks},${real}`);
      time = real;
      return time;
    }
    if (!readings?.length) core.used("clock");
    else if (next < readings.length && readings[next][0] === looks) {
      time = readings[next++][1];
      lookOfTime = looks;
    }
    return floor(time + (looks - lookOfTime) * creep);
  }

  RealDate.now = core.asBuiltIn(() => now(), "now");
  const PinnedDate = new Proxy(RealDate, {
    __proto__: null,
    apply: () => asString(new RealDate(now())),
    construct: (_, args, target) => construct(RealDate, args.length ? args : [now()], target),
  });
  RealDate.prototype.constructor = PinnedDate;
  defineProperty(globalThis, "Date", { value: PinnedDate });

  // Without a date, Intl formats the time of V8's own clock.
  const formats = Intl.DateTimeFormat.prototype;
  const orNow = (date) => (date === undefined ? now() : date);
  const realFormat = getOwnPropertyDescriptor(formats, "format").get;
  const pinnedFormats = new WeakMap(); // a formatter gives the same function each time
  const { get: pinnedFor, set: setPinned } = WeakMap.prototype;
  function pinnedFormat(getter, formatter) {
    const format = apply(getter, formatter, []);
    if (!apply(pinnedFor, pinnedFormats, [format])) {
      apply(setPinned, pinnedFormats, [format, core.asBuiltIn((date) => format(orNow(date)), "", 1)]);
    }
    return apply(pinnedFor, pinnedFormats, [format]);
  }
  defineProperty(formats, "format", { get: new Proxy(realFormat, { __proto__: null, apply: pinnedFormat }) });
  formats.formatToParts = new Proxy(formats.formatToParts, {
    __proto__: null,
    apply: (method, formatter, args) => apply(method, formatter, [orNow(args.length ? args[0] : undefined)]),
  });

  // A counter passed through an integer hash: two draws fill the 53 bits of a double.
  let counter;
  function draw() {
    let bits = (counter = (counter + 0x9e3779b9) | 0);
    bits = imul(bits ^ (bits >>> 16), 0x21f0aaad);
    bits = imul(bits ^ (bits >>> 15), 0x735a2d97);
    return (bits ^ (bits >>> 15)) >>> 0;
  }
  Math.random = core.asBuiltIn(() => {
    core.used("random");
    return ((draw() >>> 5) * 2 ** 26 + (draw() >>> 6)) / 2 ** 53;
  }, "random");

  function advanceTo(turnTime) {
    if (live || readings?.length || turnTime <= time + (looks - lookOfTime) * creep) return;
    time = turnTime;
    lookOfTime = looks;
  }

  return (setUp) => {
    ({ seed: counter, readings, startedAt: time } = setUp);
    live = time === null;
    creep = readings?.length ? 1e-6 : 0.01;
    looks = next = lookOfTime = 0;
    return advanceTo;
  };
}
