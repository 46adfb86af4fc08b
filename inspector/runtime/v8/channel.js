// The way out of the isolate: a ring of UTF-16 units in shared memory.
// The worker reads it while the script runs, so a busy loop cannot hold output back.
(capacity) => {
  const { load, store, wait } = Atomics;
  const charCodeAt = Function.prototype.call.bind(String.prototype.charCodeAt);
  const WRITTEN = 0, READ = 1, NEVER = 2;
  const memory = new SharedArrayBuffer(16 + 2 * capacity);
  const counters = new Int32Array(memory, 0, 4);
  const units = new Uint16Array(memory, 16);
  const mask = capacity - 1;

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

  function blockForever() {
    for (;;) wait(counters, NEVER, 0);
  }

  return { memory, send, blockForever };
}
