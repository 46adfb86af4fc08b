// Local time in a given zone, for Windows, where V8 ignores TZ. It is built on Intl, which knows every zone.
(zone) => {
  const { apply, construct, defineProperty } = Reflect;
  const RealDate = Date, RealFormat = Intl.DateTimeFormat, dates = Date.prototype;
  const { getTime, setTime, toUTCString } = dates;
  const { parse, UTC } = Date;
  const DAY = 86400000;
  const namer = (timeZoneName) => new RealFormat("en-US", { timeZone: zone, timeZoneName }).format;
  let offsetText;
  try {
    offsetText = namer("longOffset");
  } catch {
    return; // an unknown zone leaves the machine's
  }
  const longName = namer("long");
  const timeOf = (date) => apply(getTime, date, []);
  const wrap = (owner, name, traps) =>
    defineProperty(owner, name, { value: new Proxy(owner[name], { __proto__: null, ...traps }) });
  const replace = (owner, name, run) => wrap(owner, name, { apply: run });

  function offsetAt(time) {
    if (!(Math.abs(time) <= 8.64e15)) return NaN;
    const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(?:([+-])(\d+):(\d+)(?::(\d+))?)?/.exec(offsetText(time));
    return (sign === "-" ? -1000 : 1000) * (hours * 3600 + minutes * 60 + +seconds);
  }

  // A date whose UTC fields are the local fields of that time.
  const wallClock = (time) => new RealDate(time + offsetAt(time));

  // A time that is skipped or repeated is read with the offset from before the change.
  function fromWallClock(wall) {
    const before = offsetAt(wall - DAY), after = offsetAt(wall + DAY);
    const isAfter = offsetAt(wall - before) !== before && offsetAt(wall - after) === after;
    return wall - (isAfter ? after : before);
  }

  function parseLocal(text) {
    const isIso = /^[+-]?\d{4,6}-\d\d-\d\dT/.test(text);
    const hasZone = /\b(?:GMT|UTC?|[ECMP][SD]T)\b|\d ?Z$|:\d\d(?:\.\d+)? ?[+-]\d\d/i.test(text);
    if (hasZone || /^\d{4}(?:-\d\d){0,2}$/.test(text)) return parse(text);
    return fromWallClock(parse(text + (isIso ? "Z" : " GMT")));
  }

  for (const field of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
    const get = dates[`getUTC${field}`], set = dates[`setUTC${field}`];
    replace(dates, `get${field}`, (_, date) => apply(get, wallClock(timeOf(date)), []));
    if (!set) continue;
    replace(dates, `set${field}`, (_, date, args) =>
      apply(setTime, date, [fromWallClock(apply(set, wallClock(timeOf(date)), args))]));
  }
  replace(dates, "getTimezoneOffset", (_, date) => Math.trunc(-offsetAt(timeOf(date)) / 60000) + 0);

  function inWords(time) {
    const [weekday, day, month, year, clock] = apply(toUTCString, wallClock(time), []).split(/,? /);
    const offset = /GMT[+-]\d+:\d+/.exec(offsetText(time))?.[0].replace(":", "") ?? "GMT+0000";
    return [`${weekday} ${month} ${day} ${year}`, `${clock} ${offset} (${longName(time).replace(/^.*?, /, "")})`];
  }
  for (const [name, from, to] of [["toString", 0, 2], ["toDateString", 0, 1], ["toTimeString", 1, 2]]) {
    replace(dates, name, (_, date) =>
      Number.isNaN(timeOf(date)) ? "Invalid Date" : inWords(timeOf(date)).slice(from, to).join(" "));
  }

  const inZone = ([locales, options]) => [locales, { ...options, timeZone: options?.timeZone ?? zone }];
  const callInZone = (method, self, args) => apply(method, self, inZone(args));
  for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) replace(dates, name, callInZone);
  wrap(Intl, "DateTimeFormat", {
    apply: callInZone,
    construct: (_, args, target) => construct(RealFormat, inZone(args), target),
  });
  RealFormat.prototype.constructor = Intl.DateTimeFormat;

  function asUniversal(args) {
    if (args.length > 1) return [fromWallClock(UTC(...args))];
    return typeof args[0] === "string" ? [parseLocal(args[0])] : args;
  }
  replace(RealDate, "parse", (_, __, [text]) => parseLocal(`${text}`));
  wrap(globalThis, "Date", { construct: (_, args, target) => construct(RealDate, asUniversal(args), target) });
}
