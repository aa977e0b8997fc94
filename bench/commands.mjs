// Times what is not a call, each at one size and at ten times that: `node bench/commands.mjs`.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { documentOf, TOOL } from './api.mjs';
import { pegboardArgs, saved, startUpstream, stdioUpstream } from './contenders.mjs';
import { median } from './load/drive.mjs';
import { listTools } from './load/messages.mjs';
import { openStdioClient } from './load/stdio-client.mjs';
import { newFolder, start, startServer, stopAll } from './processes.mjs';

const ROUNDS = 3;
const SECRET = 'the-secret-of-the-benchmark';
const CLI = join(import.meta.dirname, '../dist/cli/main.js');
const { origin } = await startUpstream(1000);

/** The median time of `work`, in milliseconds by the clock. `prepare` is not timed. */
async function timed(work, prepare = () => {}) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const prepared = prepare();
    const began = performance.now();
    await work(round, prepared);
    times.push(performance.now() - began);
  }
  return median(times);
}

function folderOf(operations, source = {}) {
  const folder = newFolder();
  saved('api.json', documentOf(operations, origin), folder);
  saved('pegboard.json', { sources: { api: { openapi: 'api.json', ...source } } }, folder);
  return folder;
}

async function pegboard(cwd, ...args) {
  const { child, failure } = start([CLI, ...args], { cwd });
  if ((await once(child, 'exit'))[0] !== 0) throw failure(args.join(' '));
}

/** A command on an API whose names are all in the lock. */
const command =
  (...args) =>
  async (operations) => {
    const folder = folderOf(operations);
    await pegboard(folder, 'lock');
    return timed(() => pegboard(folder, ...args));
  };

function fix(operations) {
  function prepare() {
    const folder = folderOf(operations, { strict: true });
    const file = join(folder, 'api.json');
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll(`"${TOOL}`, `"orders/${TOOL}`));
    return folder;
  }
  return timed((_, folder) => pegboard(folder, 'check', '--fix'), prepare);
}

async function reload(operations) {
  const folder = folderOf(operations);
  const client = await openStdioClient(pegboardArgs({}, '--stdio'), folder);
  const answers = (name) =>
    client.request('tools/call', { name, arguments: { id: 1 } }).then(
      () => true,
      () => false,
    );
  return timed(async (round) => {
    const primitives = [{ source: { operationId: TOOL }, name: `edit${round}` }];
    saved('pegboard.json', { sources: { api: { openapi: 'api.json', primitives } } }, folder);
    for (let tries = 0; !(await answers(`edit${round}`)); await sleep(5)) assert.ok(tries++ < 5000);
  });
}

const definitionOf = (id, url) => ({
  'x-tyk-api-gateway': {
    info: { id, name: id, state: { active: true } },
    server: { listenPath: { value: `/${id}/` } },
    upstream: { url },
  },
});

async function save(proxies) {
  const cwd = newFolder();
  saved('pegboard.json', { admin: { secret: SECRET } }, cwd);
  saved('shop-oas.json', { ...documentOf(20, origin), ...definitionOf('shop', origin) }, cwd);
  for (let index = 0; index < proxies; index++)
    saved(`p${index}-mcp.json`, definitionOf(`p${index}`, 'tyk://shop/mcp'), cwd);
  const server = await startServer((port) => pegboardArgs({}, '.', '--port', port), { cwd });
  return timed(async (round) => {
    const body = JSON.stringify(definitionOf(`new${round}`, 'tyk://shop/mcp'));
    const answer = await fetch(`${server.origin}/tyk/mcps`, {
      method: 'POST',
      headers: { 'x-tyk-authorization': SECRET },
      body,
    });
    assert.equal((await answer.json()).status, 'ok');
  });
}

function federate(servers) {
  const mcpServers = Object.fromEntries(
    Array.from({ length: servers }, (_, index) => [`s${index}`, stdioUpstream(1000)]),
  );
  return timed(async () => {
    const client = await openStdioClient(
      pegboardArgs({}, '--stdio', saved('mcp.json', { mcpServers })),
      newFolder(),
    );
    assert.equal((await listTools(client)).filter(({ name }) => name.endsWith(TOOL)).length, servers);
    await client.stop();
  });
}

async function library(operations) {
  const { createGateway } = await import('../dist/index.js');
  const openapi = join(folderOf(operations), 'api.json');
  return timed(async () => {
    const gateway = await createGateway({ sources: { api: { openapi } } });
    assert.equal((await gateway.listTools()).length, operations);
    await gateway.close();
  });
}

const CASES = [
  ['`tools`', 2000, 'operations', command('tools')],
  ['`call`', 2000, 'operations', command('call', TOOL, '--args', '{"id":1}')],
  ['`check --frozen`', 2000, 'names', command('check', '--frozen')],
  ['`lock`', 2000, 'names', command('lock')],
  ['`check --fix`', 2000, 'errors', fix],
  ['`createGateway` and `listTools`', 2000, 'operations', library],
  ['From an edit to its being served', 2000, 'operations', reload],
  ['A save through the admin API', 500, 'proxies of 20 tools', save],
  ['Start, first list and stop', 5, 'stdio servers', federate],
];

console.log('| Case | Size | ms | ms at ten times the size |\n|---|---|--:|--:|');
for (const [title, size, unit, measure] of CASES.filter(([name]) => name.includes(process.argv[2] ?? ''))) {
  const times = [await measure(size), await measure(size * 10)].map((time) =>
    Math.round(time).toLocaleString('en'),
  );
  console.log(['|', title, '|', size.toLocaleString('en'), unit, '|', times.join(' | '), '|'].join(' '));
}
await stopAll();
