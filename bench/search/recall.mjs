// Measures what share of the operations that solve a request are among the first hits of search_tools.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { withGateway } from '../../src/cli/open.ts';
import { createBm25 } from './bm25.mjs';
import { startMock } from './mock.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { limit: { type: 'string', default: '10' }, misses: { type: 'boolean' } },
});
if (positionals.length !== 2) {
  console.error('Usage: node bench/search/recall.mjs DOCUMENT REQUESTS [--limit 10] [--misses]');
  console.error('REQUESTS is a JSON list of { "query": "…", "solution": ["GET /path", …] }.');
  process.exit(2);
}
const [document, file] = positionals;
const requests = JSON.parse(readFileSync(file, 'utf8'));
const limit = Number(values.limit);

/** The mean over the requests. An operation that the document lacks counts as missed. */
async function recallOf(search, routes, showMisses) {
  let sum = 0;
  for (const { query, solution } of requests) {
    const found = new Set((await search(query, limit)).map((name) => routes.get(name)));
    const wanted = [...new Set(solution.map((route) => route.trim()))];
    const missed = wanted.filter((route) => !found.has(route));
    if (showMisses && missed.length > 0) console.error(`${query}\n  ${missed.join('\n  ')}`);
    sum += 1 - missed.length / wanted.length;
  }
  return (sum / requests.length).toFixed(3);
}

await withGateway([document], { search: true, baseUrl: await startMock() }, async (gateway, proxy) => {
  async function searchTools(query) {
    const { content, isError } = await gateway.callTool('search_tools', { query, limit });
    if (isError) throw new Error(content[0].text);
    return content[0].text.match(/^[^\s(]+(?=\()/gm) ?? [];
  }
  const entries = proxy.snapshot.entries.filter(({ exposed }) => exposed);
  const routes = new Map(entries.map(({ name, tool: { route } }) => [name, `${route.method} ${route.path}`]));
  const pegboard = await recallOf(searchTools, routes, values.misses);
  const bm25 = await recallOf(createBm25(entries.map(({ definition }) => definition)), routes);
  console.log(
    `${entries.length} tools, ${requests.length} requests, recall at ${limit}: Pegboard ${pegboard}, BM25 ${bm25}`,
  );
  return 0;
});
