// Each run is a new cell. Only the store carries over, and only JSON fits in it.
// Run this twice, change "runs" in the Store pane, and run it again.
const runs = (load("runs") ?? 0) + 1;
store("runs", runs);

text(`Run number ${runs}`);
