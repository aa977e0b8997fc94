// A mutated file may name any host or command, so nothing here connects or starts a server.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createDoors } from '../../src/access/doors.ts';
import { parseLock, writeLock } from '../../src/catalog/lock.ts';
import { createSearchIndex } from '../../src/catalog/search/search-index.ts';
import { createLoader } from '../../src/config/loader.ts';
import { locate } from '../../src/config/places/locate.ts';
import { SourcePool } from '../../src/gateway/source-pool.ts';
import { assess, openStage, withRecords } from '../../src/gateway/stage.ts';
import { parseJson, stringifyJson } from '../../src/io/json.ts';
import { SILENT } from '../../src/io/log.ts';
import { CODES, diagnosticsOf, isBlocking } from '../../src/model/diagnostic.ts';
import { isObject } from '../../src/model/json.ts';
import { createLocalCounters } from '../../src/store/local-counters.ts';
import { folderWith, writeFiles } from '../support/cli.ts';
import { checkWords, fuzz, LIMIT } from './cases.ts';
import { DOCUMENTS, FOLDERS } from './fixtures.ts';
import { asJson, asYaml, createMutator, createWriter } from './mutate.ts';

let connect;
beforeEach(() => {
  connect = vi.spyOn(Socket.prototype, 'connect').mockImplementation(() => {
    throw new Error('loading must not connect');
  });
});
afterEach(() => {
  const { length } = connect.mock.calls;
  connect.mockRestore();
  expect(length).toBe(0);
});

const isAtHand = ({ upstream }) => upstream.kind === 'rest' && upstream.document.data !== undefined;

/** Loads a request as far as its catalogs, without its MCP servers and its documents at URLs. */
async function reportOn(request, lock = new Map()) {
  const config = await createLoader(request)();
  const proxies = config.proxies.map((proxy) => ({ ...proxy, sources: proxy.sources.filter(isAtHand) }));
  const stage = await openStage({ ...config, proxies }, new SourcePool(SILENT, () => {}), undefined);
  const report = assess(stage, { lock, lockFaults: [], isFrozen: false, earlier: undefined, served() {} });
  for (const { code, message } of locate(report.diagnostics)) {
    assert.ok(CODES.includes(code));
    checkWords(message);
  }
  for (const snapshot of report.ready) createDoors(createLocalCounters())(snapshot.config, config);
  return report;
}

/** Does with every tool all that can be done without calling it. */
function use(report, argumentsFor = (_entry) => [{}]) {
  for (const snapshot of report.ready) {
    stringifyJson(snapshot.expand());
    createSearchIndex(snapshot.entries).search('get the order', 5, () => true);
    snapshot.differences();
    for (const { entry } of snapshot.tools.values()) {
      assert.equal(parseJson(stringifyJson(entry.definition)).inputSchema.type, 'object');
      for (const args of argumentsFor(entry)) checkWords(entry.bound.dryRun(args).content[0].text);
    }
  }
  parseLock(writeLock(withRecords(new Map(), report, 'renew')), 'lock');
  return report.diagnostics.some(isBlocking) ? 'refused' : 'loaded';
}

const documents = DOCUMENTS.map(({ document }) => document);
const OUTCOMES = ['loaded', 'refused'];

test('API documents', LIMIT, async () => {
  const folder = folderWith();
  const write = createWriter(documents);
  const mutateArguments = createMutator(DOCUMENTS.map(({ args }) => args));
  await fuzz(1000, OUTCOMES, async (random, show) => {
    const { document, args } = random.pick(DOCUMENTS);
    const [name, format] = random.chance(0.8) ? ['api.json', asJson] : ['api.yaml', asYaml];
    const text = write(document, random, format);
    const odd = asJson(mutateArguments(args, random));
    show(`${odd}\n${text}`);
    writeFiles(folder, { [name]: text });
    const source = { openapi: join(folder, name), outputSchemas: true, auth: { bearer: 'a-long-token' } };
    const baseUrl = random.chance(0.8) ? 'http://api.invalid' : undefined;
    const report = await reportOn({ inputs: [], options: { sources: { api: { ...source, baseUrl } } } });
    const filled = (entry) => Object.fromEntries(entry.arguments.map((each) => [each.name, 'a']));
    return use(report, (entry) => [args, parseJson(odd), filled(entry)].filter(isObject));
  });
});

test.each(Object.keys(FOLDERS))('%s', LIMIT, async (kind) => {
  const root = folderWith();
  const write = createWriter(FOLDERS[kind].flatMap(({ files, names }) => names.map((name) => files[name])));
  await fuzz(400, OUTCOMES, async (random, show) => {
    const { files, names } = random.pick(FOLDERS[kind]);
    const name = random.pick(names);
    const folder = join(root, 'case');
    const text = show(write(files[name], random, name.endsWith('.yaml') ? asYaml : asJson));
    rmSync(folder, { recursive: true, force: true });
    writeFiles(folder, { ...files, [name]: text });
    return use(await reportOn({ inputs: [folder] }));
  });
});

test('the lock', LIMIT, async () => {
  const requestOf = (openapi) => ({
    inputs: [],
    options: { sources: { api: { openapi, baseUrl: 'http://api.invalid' } } },
  });
  const locks = [];
  for (const document of documents) {
    const lock = withRecords(new Map(), await reportOn(requestOf(document)), 'renew');
    locks.push({ document, lock: JSON.parse(writeLock(lock)) });
  }
  const write = createWriter(locks.map(({ lock }) => lock));
  await fuzz(500, OUTCOMES, async (random, show) => {
    const { document, lock } = random.pick(locks);
    let read;
    try {
      read = parseLock(show(write(lock, random)), 'lock');
    } catch (error) {
      checkWords(diagnosticsOf(error)[0].message);
      return 'refused';
    }
    const report = await reportOn(requestOf(document), read);
    parseLock(writeLock(withRecords(read, report, random.pick(['record', 'renew', 'prune']))), 'lock');
    return use(report);
  });
});
