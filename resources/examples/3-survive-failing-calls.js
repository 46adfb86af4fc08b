// Make calls in parallel, and report the ones that fail as well as the ones that work.
// The tracker is made up: this session's mocks stand in for it.
const numbers = [1, 2, 3];
const outcomes = await Promise.allSettled(numbers.map((number) => tools.mcp__tracker__get_issue({ number })));

const lines = outcomes.map(({ status, value, reason }, place) => {
  // A call rejects with a plain string, but an MCP tool's failure resolves, with isError.
  if (status === "rejected") return `#${numbers[place]} was not fetched: ${reason}`;
  if (value.isError) return `#${numbers[place]} failed: ${value.content[0].text}`;
  return `#${numbers[place]} ${value.structuredContent.title}`;
});
text(lines.join("\n"));
