// The way out of the isolate: a ring of UTF-16 units in shared memory.
// The worker reads it while the script runs, so a busy loop cannot hold output back.
// A second ring, of ASCII, brings the debugger's orders in while the script runs or is paused.
(capacity, orderCapacity) => {
  const { load, store, wait } = Atomics;
  const charCodeAt = Function.prototype.call.bind(String.prototype.charCodeAt);
  const WRITTEN = 0, READ = 1, NEVER = 2, ORDERS_WRITTEN = 3, ORDERS_READ = 4;
  const { fromCharCode } = String;
  const memory = new SharedArrayBuffer(32 + 2 * capacity + orderCapacity);
  const counters = new Int32Array(memory, 0, 8);
  const units = new Uint16Array(memory, 32, capacity);
  const orders = new Uint8Array(memory, 32 + 2 * capacity);
  const mask = capacity - 1;
  let unfinishedOrder = "";

  // Each call stands on its own, and publishes only when it is done or the ring is full.
  // So a stack overflow at its start leaves no half line behind.
  function send(line) {
    let written = load(counters, WRITTEN);
    for (let at = 0; at < line.length; ) {
      const read = load(counters, READ);
      const room = capacity - ((written - read) | 0);
      if (room === 0) {
        store(counters, WRITTEN, written);
        wait(counters, READ, read, 0.25); // Python cannot notify, so this polls
        continue;
      }
      const end = at + room < line.length ? at + room : line.length;
      for (; at < end; at++) {
        units[written & mask] = charCodeAt(line, at);
        written = (written + 1) | 0;
      }
    }
    store(counters, WRITTEN, written);
  }

  // The next whole order, or null.
  function receive() {
    const written = load(counters, ORDERS_WRITTEN);
    let read = load(counters, ORDERS_READ), order = null;
    while (read !== written && order === null) {
      const unit = orders[read & (orderCapacity - 1)];
      read = (read + 1) | 0;
      if (unit !== 0x0a) unfinishedOrder += fromCharCode(unit);
      else {
        order = unfinishedOrder;
        unfinishedOrder = "";
      }
    }
    store(counters, ORDERS_READ, read);
    return order;
  }

  const sleep = (milliseconds) => wait(counters, NEVER, 0, milliseconds);

  function blockForever() {
    for (;;) sleep(Infinity);
  }

  // V8 optimises the copying while the isolate waits for its cell, and not in the middle of the first long text.
  for (let i = 0; i < 40; i++) send(`${i}${(i % 2 ? "a" : "…").repeat(500)}`);
  store(counters, WRITTEN, 0);

  return { memory, send, receive, sleep, blockForever };
}
