// Run several searches at once, merge their hits, and show the model one summary.
// This session answers from made-up mocks. File > New session runs it on the real search.
const queries = ["sqlite wal checkpoint", "sqlite wal file keeps growing", "sqlite wal long readers"];
const answers = await Promise.all(
  queries.map((q) => tools.web__run({ search_query: [{ q }], response_length: "short" })),
);

// An answer is one string. Each hit starts with "Title (url)", and a row of dashes ends it.
const hitsOf = (answer) =>
  answer.split(/\n-{20,}\n/).flatMap((hit) => {
    const [, title, url, rest] = hit.trim().match(/^(.*) \((https?:\S+)\)\n(.*)/) ?? [];
    const snippet = rest?.replace(/^.*?\[wordlim: \d+\] (?:(?:Published|Crawled): [^;]*; *)*/, "");
    return url ? [{ title, url: url.replace(/[?&]utm_[^#]*|#.*/g, "").replace(/\/$/, ""), snippet }] : [];
  });

const pages = new Map();
const fruitless = [];
answers.forEach((answer, number) => {
  const hits = hitsOf(answer);
  // A failed search resolves too, with its error as the string.
  if (!hits.length) fruitless.push(`No hits for "${queries[number]}": ${answer.slice(0, 200)}`);
  for (const hit of hits) {
    if (!pages.has(hit.url)) pages.set(hit.url, { ...hit, queries: [] });
    const found = pages.get(hit.url).queries;
    if (!found.includes(queries[number])) found.push(queries[number]);
  }
});

const ranked = [...pages.values()].sort((a, b) => b.queries.length - a.queries.length);
store("pages", ranked);

text([
  `${ranked.length} pages from ${queries.length} searches:`,
  ...ranked.slice(0, 8).map((page) => `- ${page.title} <${page.url}> (${page.queries.length}×) ${page.snippet.slice(0, 160)}`),
  ...fruitless,
].join("\n"));
