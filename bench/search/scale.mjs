// Measures `pegboard serve --stdio --search` on one document: start-up, searches, calls and memory. Needs Linux's /proc.
import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { startMock } from './mock.mjs';

const CALLS = 10_000;
const QUERIES = [
  'list my calendar events',
  'send an email to Ann Lee',
  'add a member to the Sales group',
  'post a message in the General channel of the Marketing team',
  'delete a user',
  'download a file from my drive',
  'wipe a managed device',
  'create a task and assign it to Bob',
  'reset the password of Megan',
  'who owns the Payroll application?',
  'rename the folder Drafts',
  'show the latest security alerts',
  'cancel the meeting on Friday and tell everyone',
  'which printers are shared with me?',
  'revoke a role assignment',
];

const [document, tool] = process.argv.slice(2);
if (!tool) {
  console.error('Usage: node bench/search/scale.mjs DOCUMENT TOOL, where TOOL needs no arguments');
  process.exit(2);
}
const state = mkdtempSync(join(tmpdir(), 'pegboard-'));
const cli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const command = [
  cli,
  'serve',
  '--stdio',
  '--search',
  '--base-url',
  await startMock(),
  '--lock',
  join(state, 'lock.json'),
  document,
];
const started = performance.now();
const child = spawn(process.execPath, command, { stdio: ['pipe', 'pipe', 'ignore'] });
child.on('close', () => rmSync(state, { recursive: true }));
const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

let id = 0;
async function request(method, params) {
  const sent = performance.now();
  child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
  const { value } = await lines.next();
  const { result } = JSON.parse(value ?? '{}');
  if (!result || result.isError) throw new Error(`${method} failed: ${value ?? 'the gateway ended'}`);
  return performance.now() - sent;
}
const search = (query) => request('tools/call', { name: 'search_tools', arguments: { query } });
const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, 'utf8');

/** User and system time, which Linux counts in hundredths of a second. */
function cpuSeconds() {
  const [user, system] = proc('stat').split(') ')[1].split(' ').slice(11);
  return (Number(user) + Number(system)) / 100;
}

/** How long the main thread has run. Unlike the clock, it says something on a busy machine. */
const busyMs = () => proc('schedstat').split(' ')[0] / 1e6;

function summarize(times) {
  const sorted = times.toSorted((a, b) => a - b);
  return `median ${sorted[sorted.length >> 1].toFixed(1)} ms, slowest ${sorted.at(-1).toFixed(1)} ms`;
}

async function timeSearches(label, queries) {
  const [clock, busy] = [[], []];
  for (const query of queries) {
    const before = busyMs();
    clock.push(await search(query));
    busy.push(busyMs() - before);
  }
  console.log(`${label}: ${summarize(clock)}; on the main thread ${summarize(busy)}`);
}

async function callMany() {
  for (let call = 0; call < CALLS; call++)
    await request('tools/call', { name: 'call_tool', arguments: { name: tool } });
}

await request('initialize', {
  protocolVersion: '2025-06-18',
  capabilities: {},
  clientInfo: { name: 'bench', version: '1' },
});
await request('tools/list', {});
console.log(`Start to the list: ${Math.round(performance.now() - started)} ms`);
await search(QUERIES[0]);
console.log(
  `Start to the first search's answer: ${Math.round(performance.now() - started)} ms, ${cpuSeconds()} s of CPU, ${Math.round(busyMs())} ms on the main thread`,
);
await timeSearches('New searches', QUERIES.slice(1));
await timeSearches('Repeated searches', QUERIES);
await callMany();
const before = cpuSeconds();
await callMany();
console.log(`A call, one at a time: ${Math.round(((cpuSeconds() - before) / CALLS) * 1e6)} µs of CPU`);
console.log(`Peak memory: ${Math.round(/VmHWM:\s*(\d+)/.exec(proc('status'))[1] / 1024)} MB`);
child.stdin.end();
