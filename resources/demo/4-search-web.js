// Look the error up on the web, and store the fix without printing it.
const finding = load("finding");
const found = await tools.mcp__web__search({ query: finding.error });

const { hits } = found.structuredContent;
const pages = await Promise.all(
  hits.map(({ url }) => tools.mcp__web__fetch({ url })),
);

const fix = pages
  .map((page) => page.content[0].text.split("## Accepted answer")[1])
  .find(Boolean);
store("fix", fix.trim());
store("finding", { ...finding, pin: "sample-dates==2.9.4" });

text(`Read ${pages.length} pages and saved the accepted fix.`);
