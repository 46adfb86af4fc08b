// Why does the nightly build fail? Ask CI and the tracker at once.
const [history, search, chart] = await Promise.all([
  tools.mcp__ci__list_runs({ workflow: "nightly" }),
  tools.mcp__tracker__search_issues({ query: "nightly" }),
  tools.mcp__ci__duration_chart({ workflow: "nightly" }),
]);

const run = history.structuredContent.runs.find((r) => r.status === "failed");
const issue = search.structuredContent.issues.find((i) => i.state === "open");
store("run", run);
store("issue", issue);

text(`Failing since run ${run.number}. Issue ${issue.number} tracks it.`);
image(chart.content[0]);
