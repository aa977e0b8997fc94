import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { createSearchIndex } from '../../src/catalog/search/search-index.ts';
import { stem, termsOf } from '../../src/catalog/search/words.ts';
import { openGateway } from '../../src/create-gateway.ts';
import { createGateway, defineTool } from '../../src/index.ts';
import { SILENT } from '../../src/io/log.ts';
import { folderWith, pegboard } from '../support/cli.ts';
import { textOf } from '../support/clients.ts';
import { codeBlocks } from '../support/docs.ts';
import { startUpstream } from '../support/upstream.ts';
import { LIBRARY } from './library-api.ts';

async function libraryEntries() {
  const inputs = [join(folderWith({ 'library.json': LIBRARY }), 'library.json')];
  const { url: baseUrl } = await startUpstream();
  const assembly = await openGateway({ inputs, baseUrl }, { log: SILENT, lock: 'read', watch: false });
  onTestFinished(() => assembly.close());
  await assembly.gateway.started();
  return assembly.gateway.snapshotOf('default').entries;
}

function searchIn(entries) {
  const index = createSearchIndex(entries);
  return (query, limit = 10, isVisible = (_entry) => true) =>
    index.search(query, limit, isVisible).map(({ name }) => name);
}

test.each([
  ['Remove a book', 'deleteBook'],
  ['rename the book', 'updateBook'],
  ['how do I delete a book?', 'deleteBook'],
  ['list books', 'listBooks'],
  ['subscription', 'subscribe'],
  ['holidays', 'getOpening'],
  ['新闻', 'subscribe'],
])('"%s" finds %s first', async (query, name) => {
  expect(searchIn(await libraryEntries())(query)[0]).toBe(name);
});

test.each([
  ['a path, step by step', 'reserve for Friday', ['reserve', 'listRooms', 'listBranches']],
  ["an argument's description", 'add Dune to my shelf', ['addEntry', 'listShelves', 'findAnything']],
  ["a reply's schema", 'waive', ['waive', 'listOutstanding']],
  ['each clause', 'waive the charge, then subscribe', ['waive', 'subscribe', 'listOutstanding']],
])('the whole way is found from %s', async (_, query, way) => {
  const hits = searchIn(await libraryEntries())(query, way.length + 1);
  expect(hits[0]).toBe(way[0]);
  expect(hits).toEqual(expect.arrayContaining(way));
});

test('a name is searched for, and what matches nothing and supplies nothing is left out', async () => {
  const search = searchIn(await libraryEntries());
  expect(search('"Moby Dick"')[0]).toBe('findAnything');
  expect(search('opening hours')).toEqual(['getOpening']);
  for (const query of ['zebra', '', 'the of', '?!', 'constructor __proto__'])
    expect(search(query)).toEqual([]);
});

test('an exact name comes first, unless it is hidden', async () => {
  const entries = await libraryEntries();
  const search = searchIn(entries);
  for (const entry of entries) {
    expect(search(` ${entry.name} `, 1)).toEqual([entry.name]);
    expect(search(entry.name, 10, (other) => other !== entry)).not.toContain(entry.name);
  }
});

test('hidden tools neither show, nor take a place, nor bring their suppliers', async () => {
  const search = searchIn(await libraryEntries());
  expect(search('delete a book', 2, ({ name }) => ['getBook', 'updateBook'].includes(name))).toHaveLength(2);
  expect(search('waive', 10, ({ name }) => name !== 'waive')).toEqual([]);
  expect(search('reserve', 10, ({ name }) => name !== 'listRooms')).not.toContain('listBranches');
});

test('any query gives distinct, visible tools within the limit, and builds no schema', async () => {
  const entries = await libraryEntries();
  const untouchable = { get: () => expect.unreachable() };
  for (const entry of entries)
    Object.defineProperties(entry, { definition: untouchable, bound: untouchable });
  const search = searchIn(entries);
  const word = fc.oneof(
    fc.constantFrom('book', 'Shelf', 'and', 'of', ',', '"', "Ann's", 'add', 'who'),
    fc.string({ unit: 'grapheme' }),
  );
  const names = fc.subarray(entries.map(({ name }) => name));
  const property = fc.property(
    fc.array(word),
    fc.integer({ min: 1, max: 20 }),
    names,
    (words, limit, visible) => {
      const hits = search(words.join(' '), limit, ({ name }) => visible.includes(name));
      expect(hits.length).toBeLessThanOrEqual(limit);
      expect([...new Set(hits)].filter((name) => visible.includes(name))).toEqual(hits);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
  expect(searchIn([])('anything')).toEqual([]);
});

test('tools without a route supply each other by their names', async () => {
  const tool = (name, ...required) =>
    defineTool({
      name,
      input: { properties: Object.fromEntries(required.map((key) => [key, {}])), required },
      run: () => name,
    });
  const tools = [
    tool('post_message', 'channel_id'),
    tool('list_channels', 'teamId'),
    tool('list_teams'),
    tool('archive_channel', 'channel_id'),
    tool('list_emoji'),
  ];
  const gateway = await createGateway({ tools, search: true });
  onTestFinished(() => gateway.close());
  expect(textOf(await gateway.callTool('search_tools', { query: 'send a message' }))).toBe(
    'post_message(channel_id)\nlist_channels(teamId)\nlist_teams()',
  );
});

test('the forms of a word are one term, and identifiers are split', () => {
  const families = [
    'copy copies copied',
    'status statuses',
    'address addresses',
    'pin pinned pins',
    'save saved saving',
    'add added',
    'id ids',
    'key keys',
    'recent recently',
    'reply replies',
    'string strings',
    'feed feeds',
  ];
  for (const family of families) expect(new Set(family.split(' ').map(stem)).size, family).toBe(1);
  expect(termsOf('getHTTPProxy_userIDs v2')).toEqual(
    ['get', 'http', 'proxy', 'user', 'id', 'v', '2'].map(stem),
  );
});

test("the manual's search prints what the manual shows", async () => {
  const [command, ...output] = codeBlocks('docs/large-apis.md', 'console')[0].split('\n');
  const args = command
    .match(/'[^']*'|\S+/g)
    .slice(2)
    .map((word) => word.replaceAll("'", ''));
  const { url } = await startUpstream();
  const { stdout } = await pegboard([...args, '--base-url', url], {
    cwd: folderWith({ 'library.json': LIBRARY }),
  });
  expect(stdout).toBe(output.join('\n'));
});

test('the recall script counts what is found and what is missed', async () => {
  const requests = [
    { query: 'waive', solution: ['POST /fines/{fine_id}/waiver', 'GET /outstanding'] },
    { query: 'zebra', solution: ['GET /books'] },
  ];
  const folder = folderWith({ 'library.json': LIBRARY, 'requests.json': requests });
  const args = ['bench/search/recall.mjs', join(folder, 'library.json'), join(folder, 'requests.json')];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  expect(stdout).toBe('14 tools, 2 requests, recall at 10: Pegboard 0.500, BM25 0.250\n');
});
