import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { writeFixes } from '../../src/config/fix/write-fixes.ts';
import { openGateway } from '../../src/create-gateway.ts';
import { createGateway } from '../../src/index.ts';
import { SILENT } from '../../src/io/log.ts';
import { folderWith } from '../support/cli.ts';
import { bodyOf, documentOf, parameter, tykApi, tykProxy } from '../support/documents.ts';
import { startUpstream } from '../support/upstream.ts';
import { catalogOf, operation, sourceOf } from './sources.ts';

const SEED = 20_270_102;

// Few and alike, so that collisions are the rule.
const name = fc.constantFrom(
  'x',
  'x_y',
  'x.y',
  'x/y',
  'b__x',
  'c__x',
  'get_a',
  'get_a_b',
  'x_8f34145d',
  '名',
  'n'.repeat(63),
  `${'n'.repeat(64)}1`,
  `${'n'.repeat(130)}2`,
);
const route = fc
  .tuple(fc.constantFrom('GET', 'PUT'), fc.constantFrom('/a', '/A', '/a/', '/a/b', '/a-b', '/a/{b}', '/b'))
  .map((parts) => parts.join(' '));
const argument = fc.constantFrom('b', 'id', '$id', 'query_id', 'path_b', 'query_id_2', 'body');

const fields = fc.record({
  operationId: fc.option(name, { nil: undefined }),
  parameters: fc
    .uniqueArray(fc.tuple(argument, fc.constantFrom('query', 'header', 'cookie')), {
      maxLength: 5,
      selector: String,
    })
    .map((pairs) => pairs.map((pair) => parameter(...pair))),
  requestBody: fc.option(
    fc.uniqueArray(argument, { minLength: 1, maxLength: 3 }).map((names) => bodyOf(...names)),
    { nil: undefined },
  ),
});
const operations = fc.dictionary(route, fields, { minKeys: 1, maxKeys: 8, noNullPrototype: true });

/** The same data with the keys of every object in reverse order. */
const reversed = (value) =>
  Array.isArray(value)
    ? value.map(reversed)
    : value && typeof value === 'object'
      ? Object.fromEntries(
          Object.entries(value)
            .reverse()
            .map(([key, child]) => [key, reversed(child)]),
        )
      : value;

const argumentsIn = ({ inputSchema }) => Object.keys(inputSchema.properties ?? {}).sort();

test('names are unique and legal, route to their own operations, and ignore the order of keys', async () => {
  const upstream = await startUpstream();
  const open = (openapi) => createGateway({ sources: { api: { openapi, baseUrl: upstream.url } } });
  const property = fc.asyncProperty(operations, async (given) => {
    const described = Object.entries(given).map(([key, value]) => [key, { ...value, summary: key }]);
    const document = JSON.parse(JSON.stringify(documentOf(Object.fromEntries(described))));
    const [gateway, shuffled] = [await open(document), await open(reversed(document))];
    const tools = await gateway.listTools();
    const outline = (list) => list.map((tool) => [tool.name, tool.description, argumentsIn(tool)]);
    expect(outline(await shuffled.listTools())).toEqual(outline(tools));
    expect(new Set(tools.map((tool) => tool.name)).size).toBe(described.length);
    for (const tool of tools) {
      expect([tool.name, ...argumentsIn(tool)].filter((word) => !/^[\w-]{1,64}$/.test(word))).toEqual([]);
      await gateway.callTool(
        tool.name,
        Object.fromEntries((tool.inputSchema.required ?? []).map((key) => [key, 'V'])),
      );
      const { method, url } = upstream.received.pop();
      expect(`${method} ${url}`).toBe(tool.annotations.title.replace('{b}', 'V'));
    }
    await Promise.all([gateway.close(), shuffled.close()]);
  });
  await fc.assert(property, { seed: SEED, numRuns: 60 });
});

test('the fixes leave no hard error, and a second round changes nothing', async () => {
  const property = fc.asyncProperty(operations, async (given) => {
    const folder = folderWith({
      'api.json': tykApi('api', 'http://127.0.0.1:1', given),
      'proxy.json': tykProxy('proxy', 'api'),
    });
    const { gateway, close } = await openGateway(
      { inputs: [folder] },
      { log: SILENT, lock: 'read', watch: false },
    );
    await writeFixes(gateway.report.diagnostics);
    const fixed = readFileSync(join(folder, 'proxy.json'), 'utf8');
    const { diagnostics } = await gateway.reload();
    expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(gateway.snapshotOf('proxy').tools.size).toBe(Object.keys(given).length);
    await writeFixes(diagnostics);
    expect(readFileSync(join(folder, 'proxy.json'), 'utf8')).toBe(fixed);
    await close();
  });
  await fc.assert(property, { seed: SEED, numRuns: 100 });
});

test('through additions, removals, outages and reordering no name has two meanings, and no tool two names', async () => {
  const ids = ['a', 'b', 'c', 'api'];
  // An operation keeps its id here: one that passes to another path takes its name along, by design.
  const pool = fc.uniqueArray(fc.tuple(route, fc.option(name, { nil: undefined })), {
    maxLength: 6,
    selector: ([key]) => key,
  });
  const state = fc.record({
    order: fc.shuffledSubarray(ids, { minLength: ids.length }),
    offers: fc.array(fc.option(fc.uniqueArray(name, { maxLength: 6 }), { nil: undefined }), {
      minLength: 3,
      maxLength: 3,
    }),
    present: fc.array(fc.boolean(), { minLength: 6, maxLength: 6 }),
  });
  const property = fc.property(pool, fc.array(state, { minLength: 2, maxLength: 8 }), (all, states) => {
    const isShared = (id) => id !== undefined && all.filter((other) => other[1] === id).length > 1;
    const meanings = new Map();
    const names = new Map();
    let records;
    for (const { order, offers, present } of states) {
      const rest = all
        .filter(([, id], index) => present[index] || isShared(id))
        .map(([key, id]) => operation(key, id));
      const catalog = catalogOf(
        order.map((id) => sourceOf(id, id === 'api' ? rest : offers[ids.indexOf(id)])),
        { records },
      );
      expect(catalog.errors).toEqual([]);
      expect(new Set(catalog.names).size).toBe(catalog.entries.length);
      for (const { name: given, source, tool } of catalog.exposed) {
        const meaning = JSON.stringify([source, tool.route ?? tool.original]);
        expect(given).toMatch(/^[\w-]{1,64}$/);
        expect([meanings.get(given) ?? meaning, names.get(meaning) ?? given]).toEqual([meaning, given]);
        meanings.set(given, meaning);
        names.set(meaning, given);
      }
      records = catalog.saved();
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 1000 });
});
