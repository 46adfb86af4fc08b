// as_settled and stream_settled: the results of promises, in the order in which they settle.
() => {
  const { Promise, Map, TypeError } = globalThis;

  // It listens from the call on, so the order is right however late the iteration begins.
  function as_settled(promises) {
    const ready = { __proto__: null, length: 0 };
    let total = 0, wake;
    const settle = (result) => {
      ready[ready.length++] = result;
      wake?.();
    };
    for (const entry of promises) {
      const keyed = promises instanceof Map;
      const index = keyed ? entry[0] : total;
      total++;
      Promise.resolve(keyed ? entry[1] : entry).then(
        (value) => settle({ index, status: "fulfilled", value }),
        (reason) => settle({ index, status: "rejected", reason }),
      );
    }
    return (async function* () {
      for (let next = 0; next < total; next++) {
        if (next === ready.length) await new Promise((resolve) => (wake = resolve));
        yield await ready[next]; // as many microtasks for each result as in Codex
      }
    })();
  }

  async function stream_settled(promises, callback) {
    if (typeof callback !== "function") throw new TypeError("stream_settled() needs a callback function");
    for await (const result of as_settled(promises)) await callback(result);
  }

  return { as_settled, stream_settled };
}
