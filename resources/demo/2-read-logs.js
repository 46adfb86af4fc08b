// Read every log of the first failed run, and keep only the failures.
const run = load("run");
notify(`Reading ${run.jobs.length} logs of run ${run.number}`);

const [changes, ...logs] = await Promise.all([
  tools.mcp__ci__list_changes({ run: run.number }),
  ...run.jobs.map((job) => tools.mcp__ci__get_log({ run: run.number, job })),
]);

const failures = logs
  .flatMap((log) => log.content[0].text.split("\n"))
  .filter((line) => line.includes("FAILED"));
const error = failures[0].split(" ").at(-1);
const { commits } = changes.structuredContent;
const suspect = commits.find((commit) => commit.author === "@deps-bot");
store("finding", { error, tests: failures.length, commit: suspect.id });

text(`${failures.length} tests fail with ${error} after: ${suspect.title}`);
