// Standard methods that Codex's V8 has and ours does not yet.
() => {
  const { BigInt, Number, TypeError } = globalThis;
  const { apply, defineProperty } = Reflect;
  const { iterator } = Symbol;

  function addMethods(owner, methods) {
    for (const value of Object.values(methods)) {
      defineProperty(owner, value.name, { value, writable: true, configurable: true });
    }
  }

  for (const { prototype } of [Map, WeakMap]) {
    const { has, get, set } = prototype;
    function upsert(map, key, compute) {
      if (apply(has, map, [key])) return apply(get, map, [key]);
      const value = compute(key === 0 ? 0 : key);
      apply(set, map, [key, value]);
      return value;
    }
    addMethods(prototype, {
      getOrInsert(key, value) {
        return upsert(this, key, () => value);
      },
      getOrInsertComputed(key, compute) {
        if (typeof compute !== "function") throw new TypeError("getOrInsertComputed() needs a function");
        return upsert(this, key, compute);
      },
    });
  }

  addMethods(Iterator, {
    concat(...sources) {
      if (sources.some((source) => typeof source !== "object" || typeof source?.[iterator] !== "function")) {
        throw new TypeError("Iterator.concat() takes iterable objects");
      }
      return sources.values().flatMap((source) => source);
    },
  });

  // Every finite double is a whole multiple of 2^-1074, so a BigInt holds their sum exactly.
  const view = new DataView(new ArrayBuffer(8));
  function toMultiple(number) {
    view.setFloat64(0, number);
    const bits = view.getBigUint64(0), exponent = (bits >> 52n) & 0x7ffn, fraction = bits & (2n ** 52n - 1n);
    const size = exponent ? (fraction | (2n ** 52n)) << (exponent - 1n) : fraction;
    return number < 0 ? -size : size;
  }

  function fromMultiple(multiple) {
    if (multiple < 0n) return -fromMultiple(-multiple);
    const excess = multiple.toString(2).length - 64, shift = BigInt(excess > 0 ? excess : 0);
    const top = multiple >> shift, lost = top << shift === multiple ? 0n : 1n; // a lost bit breaks a tie
    return Number(top | lost) * 2 ** (Number(shift) - 1074);
  }

  addMethods(Math, {
    sumPrecise(numbers) {
      let exact = 0n, special = -0; // the sign of a zero, an infinity or NaN
      for (const number of numbers) {
        if (typeof number !== "number") throw new TypeError("Math.sumPrecise() takes only numbers");
        if (number - number === 0) exact += toMultiple(number);
        special += number - number === 0 && number !== 0 ? 0 : number;
      }
      return special === 0 && exact ? fromMultiple(exact) : special;
    },
  });
}
