// Freezes all that a script can reach without making it, so that it can leave nothing behind for the next script.
() => {
  const { ownKeys, getOwnPropertyDescriptor, getPrototypeOf, defineProperty } = Reflect;

  // Each start assigns these anew.
  for (const name of ["tools", "ALL_TOOLS"]) {
    let value;
    defineProperty(globalThis, name, { get: () => value, set: (given) => (value = given) });
  }
  delete globalThis.FinalizationRegistry; // its callbacks would run during a later script

  Error.prepareStackTrace = (_, frames) => frames;
  const [frame] = (0, eval)("new Error().stack\n//# sourceURL=freeze");
  Error.prepareStackTrace = undefined;

  // No property leads to the prototypes of these.
  const segments = new Intl.Segmenter().segment("");
  const instances = [
    async () => {}, function* () {}, async function* () {}, [].values(), ""[Symbol.iterator](), new Map().keys(),
    new Set().keys(), "".matchAll(/a/g), [].values().take(0), Iterator.from({ next() {} }), segments,
    segments[Symbol.iterator](), frame,
  ];
  const reached = new Set([globalThis, Error.prepareStackTrace, ...instances.map(getPrototypeOf)]);
  const reach = (value) => Object(value) === value && reached.add(value);
  for (const object of reached) {
    reach(getPrototypeOf(object));
    for (const key of ownKeys(object)) {
      const { value, get, set } = getOwnPropertyDescriptor(object, key);
      reach(value);
      reach(get);
      reach(set);
    }
  }
  for (const object of reached) Object.freeze(object);
}
