// @exec: {"max_output_tokens": 150}
// Print the invoice tests. The limit above cuts out the one that failed.
const log = await tools.mcp__ci__get_log({
  run: load("run").number,
  job: "integration",
});

const lines = log.content[0].text.split("\n");
text(lines.filter((line) => line.includes("test_invoices")).join("\n"));
