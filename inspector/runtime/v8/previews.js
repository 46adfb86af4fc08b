// A paused script's values as text, one level at a time. It reads descriptors, so no getter or toJSON runs unasked.
() => {
  const uncurry = (method) => Function.prototype.call.bind(method);
  const { apply, getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
  const getter = (type, name) => uncurry(getOwnPropertyDescriptor(type.prototype, name).get);
  const { stringify: quote } = JSON;
  const { hasOwn, is } = Object;
  const { isArray } = Array;
  const { isError } = Error;
  const asString = String, slice = uncurry(String.prototype.slice);
  const mapSize = getter(Map, "size"), setSize = getter(Set, "size"), source = getter(RegExp, "source");
  const typedLength = getter(getPrototypeOf(Uint8Array), "length");
  const eachInMap = uncurry(Map.prototype.forEach), eachInSet = uncurry(Set.prototype.forEach);
  const time = uncurry(Date.prototype.getTime), isoString = uncurry(Date.prototype.toISOString);
  const PAGE = 100, GLANCE = 5, SHORT_TEXT = 40, ROW_TEXT = 300, WHOLE_TEXT = 100_000;

  // The results of which some fields are unknown, each with the object behind it and the names of those fields.
  const partials = new WeakMap(), UNKNOWN = Symbol("unknown");
  const partOf = WeakMap.prototype.get.bind(partials), setPart = WeakMap.prototype.set.bind(partials);
  const markPartial = (result, fields, isUnknown) => setPart(result, { __proto__: null, fields, isUnknown });

  const isObject = (value) => typeof value === "function" || (typeof value === "object" && value !== null);
  function tried(read, value) {
    try {
      return read(value);
    } catch {
      return undefined;
    }
  }

  function inherited(object, key) {
    for (let depth = 0; object && depth < 20; object = getPrototypeOf(object), depth++) {
      const found = getOwnPropertyDescriptor(object, key);
      if (found) return hasOwn(found, "value") ? found.value : undefined;
    }
  }
  const textAt = (object, key, found = inherited(object, key)) => (typeof found === "string" ? found : "");
  const className = (object) => textAt(inherited(object, "constructor"), "name");

  // A member has a name, and either a value or a getter to call for it.
  function property(object, key) {
    const found = getOwnPropertyDescriptor(object, key), member = { __proto__: null, name: asString(key) };
    if (found && hasOwn(found, "value")) member.value = found.value;
    else if (found?.get) member.read = () => apply(found.get, object, []);
    if (member.read && key === "stack" && isError(object)) return { __proto__: null, name: key, value: member.read() };
    return member;
  }

  function collected(each, collection, start, stop, member) {
    const members = { __proto__: null };
    let index = 0;
    each(collection, (value, key) => {
      if (index >= start && index < stop) members[index] = member(value, key, index);
      index++;
    });
    return (wanted) => members[wanted];
  }

  // How many members an object has, and a way to get those from `start` to `stop`.
  function shapeOf(object) {
    const shape = (size, members, list = false) => ({ __proto__: null, size, members, list });
    if (partOf(object)) return partialShape(partOf(object), shape);
    const indexed = isArray(object) ? inherited(object, "length") : tried(typedLength, object);
    if (indexed !== undefined) return shape(indexed, () => (index) => property(object, index), true);
    const inSet = (value, _, index) => ({ __proto__: null, name: `${index}`, value });
    const inMap = (value, key, index) =>
      isObject(key) ? inSet({ __proto__: null, key, value }, key, index) : inSet(value, key, text(key, SHORT_TEXT));
    let size = tried(setSize, object);
    if (size !== undefined) return shape(size, (start, stop) => collected(eachInSet, object, start, stop, inSet), true);
    size = tried(mapSize, object);
    if (size !== undefined) return shape(size, (start, stop) => collected(eachInMap, object, start, stop, inMap));
    const keys = typeof object === "function" || tried(source, object) !== undefined ? [] : ownKeys(object);
    return shape(keys.length, () => (index) => property(object, keys[index]));
  }

  function partialShape({ fields, isUnknown }, shape) {
    const members = { __proto__: null }, keys = ownKeys(fields);
    let size = 0;
    if (isUnknown[""]) return shape(0, () => null);
    for (let i = 0; i < keys.length; i++) if (!isUnknown[keys[i]]) members[size++] = property(fields, keys[i]);
    for (const name in isUnknown) members[size++] = { __proto__: null, name, value: UNKNOWN };
    return shape(size, () => (index) => members[index]);
  }

  const isUnknownValue = (value) => value === UNKNOWN || partOf(value)?.isUnknown[""];

  function text(value, length) {
    if (isUnknownValue(value)) return "unknown";
    if (typeof value === "string") return value.length > length ? `${quote(slice(value, 0, length))}…` : quote(value);
    if (!isObject(value)) return is(value, -0) ? "-0" : asString(value) + (typeof value === "bigint" ? "n" : "");
    if (typeof value === "function") return `function ${textAt(value, "name")}()`;
    if (isError(value)) return `${textAt(value, "name")}: ${slice(textAt(value, "message"), 0, length)}`;
    if (tried(time, value) !== undefined) return `Date ${tried(isoString, value) ?? "(invalid)"}`;
    if (tried(source, value) !== undefined) return `/${source(value)}/`;
    const { size, members, list } = shapeOf(value), name = partOf(value) ? "Object" : className(value);
    const title = list || tried(mapSize, value) !== undefined ? `${name}(${size})` : name === "Object" ? "" : name;
    if (length <= SHORT_TEXT) return title || (size ? "{…}" : "{}");
    let inside = "";
    for (let index = 0, at = members(0, GLANCE); index < size && index < GLANCE; index++) {
      const member = at(index), shown = member.read ? "(getter)" : text(member.value, SHORT_TEXT);
      inside += (index ? ", " : "") + (list ? shown : `${member.name}: ${shown}`);
    }
    inside += size > GLANCE ? ", …" : "";
    return (title && `${title} `) + (list ? `[${inside}]` : `{${inside}}`);
  }

  const row = (name, kind, shown, size) => `[${quote(name)},"${kind}",${quote(shown)},${size}]`;

  // A size of -1 says that there is more, but that it takes the script's own code to get at it.
  function describe(member, length = ROW_TEXT) {
    const { name, value, read } = member;
    if (read) return row(name, "getter", "(getter)", -1);
    if (isUnknownValue(value)) return row(name, "unknown", "unknown", 0);
    try {
      const kind = value === null ? "null" : typeof value;
      return row(name, kind, text(value, length), isObject(value) ? shapeOf(value).size : 0);
    } catch {
      return row(name, "object", "Proxy", -1);
    }
  }

  // The member at the end of a path of indexes, and a page of its own members.
  function open(value, path, start) {
    for (let step = 0; step < path.length; step++) {
      const member = shapeOf(value).members(path[step], path[step] + 1)(path[step]);
      value = member.read ? member.read() : member.value;
    }
    let rows = describe({ __proto__: null, name: "", value }, WHOLE_TEXT);
    if (!isObject(value)) return rows;
    const { size, members } = shapeOf(value), at = members(start, start + PAGE);
    for (let index = start; index < size && index < start + PAGE; index++) rows += `,${describe(at(index))}`;
    return rows;
  }

  function failure(name, thrown) {
    if (thrown === UNKNOWN) return describe({ __proto__: null, name, value: UNKNOWN });
    return row(name, "error", tried(() => text(thrown, ROW_TEXT)) ?? "It threw.", 0);
  }

  return { describe, open, failure, markPartial, UNKNOWN };
}
