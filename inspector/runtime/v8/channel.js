// The way out of the isolate: a ring of UTF-16 units in shared memory.
// The worker reads it while the script runs, so a busy loop cannot hold output back.
// A second ring, of ASCII, brings the debugger's orders in while the script runs or is paused.
(capacity, orderCapacity) => {
  const { load, store, wait } = Atomics;
  const charCodeAt = Function.prototype.call.bind(String.prototype.charCodeAt);
  const WRITTEN = 0, READ = 1, NEVER = 2, ORDERS_WRITTEN = 3, ORDERS_READ = 4;
  const TAB = 0x09, LINE_END = 0x0a, SPACE = 0x20;
  const RUN = 512; // V8 optimises many short calls several times better than one long loop
  const { fromCharCode } = String;
  const { min } = Math;
  const memory = new SharedArrayBuffer(32 + 2 * capacity + orderCapacity);
  const counters = new Int32Array(memory, 0, 8);
  const units = new Uint16Array(memory, 32, capacity);
  const orders = new Uint8Array(memory, 32 + 2 * capacity);
  const mask = capacity - 1;
  let unfinishedOrder = "";

  let position = 0; // after the last unit that was copied, which may not be published yet
  let lineIsOpen = false;

  function copyUnits(target, start, text, from, count, framing) {
    for (let i = 0; i < count; i++) {
      const unit = charCodeAt(text, from + i);
      target[start + i] = unit <= LINE_END && unit !== TAB && !framing ? SPACE : unit;
    }
  }

  // Only `framing` may hold a line end or a NUL. In any other text they become spaces, so no text can begin a line.
  function copy(text, framing, from = 0, to = text.length) {
    let written = position;
    for (let at = from; at < to; ) {
      const read = load(counters, READ);
      const room = capacity - ((written - read) | 0);
      if (room === 0) {
        store(counters, WRITTEN, written);
        wait(counters, READ, read, 0.25); // Python cannot notify, so this polls
        continue;
      }
      const start = written & mask, count = min(to - at, room, capacity - start, RUN);
      copyUnits(units, start, text, at, count, framing);
      at += count;
      written = (written + count) | 0;
    }
    position = written;
  }

  // A stack overflow can interrupt a line anywhere. The owner passes over one that ends in a NUL.
  function beginLine() {
    position = load(counters, WRITTEN);
    if (lineIsOpen) copy("\0\n", true);
    lineIsOpen = true;
  }

  const write = (text, from, to) => copy(text, false, from, to);

  // The line counts if and only if this returns.
  function endLine() {
    copy("\n", true);
    store(counters, WRITTEN, position);
    lineIsOpen = false;
  }

  // The two parts are not joined, which would copy a large body.
  function send(start, rest = "") {
    beginLine();
    write(start);
    write(rest);
    endLine();
  }

  // The next whole order, or null.
  function receive() {
    const written = load(counters, ORDERS_WRITTEN);
    let read = load(counters, ORDERS_READ), order = null;
    while (read !== written && order === null) {
      const unit = orders[read & (orderCapacity - 1)];
      read = (read + 1) | 0;
      if (unit !== LINE_END) unfinishedOrder += fromCharCode(unit);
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

  return { memory, send, beginLine, write, endLine, receive, sleep, blockForever };
}
