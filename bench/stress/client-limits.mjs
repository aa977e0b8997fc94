import assert from 'node:assert/strict';
import { once } from 'node:events';
import { TOOL } from '../api.mjs';
import { saved } from '../contenders.mjs';
import { requestOf } from '../load/messages.mjs';
import {
  callOf,
  expectAnswer,
  expectFailure,
  headOf,
  openSession,
  openSocket,
  postOf,
  send,
} from './requests.mjs';
import {
  checkAlive,
  FAULTY_SOURCES,
  MiB,
  peakOf,
  QUICK_MS,
  startGateway,
  times,
  until,
  within,
} from './rig.mjs';

const SECRET = 'a-secret-for-this-run-on-loopback-only';
const HANG = { fault: 'hang' };

/** `work` meets a limit, after which the gateway must go on serving. */
export const meetingLimit =
  (work, { settings = () => Promise.resolve({}), limitMs = QUICK_MS, heapMb } = {}) =>
  async () => {
    const defaults = { sources: { faulty: FAULTY_SOURCES.stdio() }, admin: { secret: SECRET } };
    const gateway = await startGateway({ ...defaults, ...(await settings()) }, heapMb);
    const session = await openSession(gateway, { roots: {} });
    const took = await within(limitMs, () => work(gateway, session));
    await checkAlive(gateway);
    return `${took}, ${peakOf(gateway)}`;
  };

const refusing = (makeBody, status, words, headers, options) =>
  meetingLimit(async (gateway, session) =>
    expectAnswer(await send(gateway, makeBody(), { ...session, ...headers }, options), status, words),
  );

const tooLong = () => ' '.repeat(16 * MiB + 1);
const ping = () => requestOf('ping', {});
const batchOf = (length, make) => Array.from({ length }, (_, index) => make(index));

async function fillCalls(gateway, session) {
  const sockets = await times(100, () =>
    openSocket(
      gateway,
      postOf(
        batchOf(100, () => callOf('act', HANG)),
        session,
      ),
    ),
  );
  await until('a refusal', QUICK_MS, async () => (await send(gateway, ping(), session)).status === 503);
  await send(gateway, '', session, { method: 'DELETE' });
  for (const socket of sockets) socket.destroy();
}

/** Adds calls that hang until one is refused. */
const fillBytes = (makePadding, atMost) => async (gateway, session) => {
  const padding = makePadding();
  let refusal;
  for (let sent = 0; !refusal; sent++) {
    assert.ok(sent < atMost, `${sent} calls were let in`);
    const socket = await openSocket(gateway, postOf(callOf('act', { ...HANG, padding }), session));
    socket.once('data', (data) => (refusal = String(data)));
    await until('the request to leave', QUICK_MS, () => socket.writableLength === 0);
    await send(gateway, ping(), session);
  }
  assert.match(refusal, /^HTTP\/1.1 (?:503|413)/);
};

async function fillStreams(gateway) {
  const streams = [];
  let ended = 0;
  await times(20, async () => {
    for (let n = 0; n < 505; n++) {
      const socket = await openSocket(
        gateway,
        headOf({ ...(await openSession(gateway)), connection: 'close' }, 'GET'),
      );
      streams.push(socket.on('close', () => ended++));
      await once(socket, 'data');
    }
  });
  await until('the oldest to end', QUICK_MS, () => ended >= 100);
  assert.equal(ended, 100);
  for (const socket of streams) socket.destroy();
}

/** Many sessions each send one request. The first session, long forgotten by then, must still work. */
const churn = (count, body, options) => async (gateway, first) => {
  expectAnswer(await send(gateway, ping(), first), 200, /result/);
  await times(20, async () => {
    for (let n = 0; n < count / 20; n++)
      assert.equal((await send(gateway, body, await openSession(gateway), options)).status, 200);
  });
  expectAnswer(await send(gateway, ping(), first), 200, /result/);
};

async function subscribe(gateway, session) {
  const to = (id) => requestOf('resources/subscribe', { uri: `note://${id}` });
  expectAnswer(await send(gateway, to('a'.repeat(8192)), session), 200, /8192 characters/);
  for (let n = 0; n < 1000; n++) expectAnswer(await send(gateway, to(n), session), 200, /"result"/);
  expectAnswer(await send(gateway, to('more'), session), 200, /1000 resources/);
}

/** The server reports progress after its last question, so by then all have been passed on or refused. */
async function ask(gateway, session) {
  const socket = await openSocket(gateway, postOf(callOf('act', { fault: 'ask', count: 5000 }), session));
  let text = '';
  socket.on('data', (data) => (text += data));
  await until('the last question', QUICK_MS, () => text.includes('notifications/progress'));
  socket.destroy();
  assert.equal(text.split('"roots/list"').length - 1, 32);
}

async function listPages(gateway, session) {
  gateway.saveOrders(20_000);
  const list = (cursor) => send(gateway, requestOf('tools/list', { cursor }), session);
  await until('a list of several pages', 20_000, async () => (await list()).text.includes('nextCursor'));
  let [count, cursor] = [0, undefined];
  do {
    const { text } = await list(cursor);
    assert.ok(text.length < 4 * MiB + 1024);
    const { tools, nextCursor } = JSON.parse(text).result;
    [count, cursor] = [count + tools.length, nextCursor];
  } while (cursor);
  assert.equal(count, 20_001);
}

/** Checking a value against this takes twice as long with each level. */
function unionSource() {
  const self = { $ref: '#/components/schemas/Tree' };
  const branch = (name) => ({ type: 'object', properties: { next: self, [name]: { type: 'string' } } });
  const schema = { type: 'object', properties: { tree: self } };
  const document = {
    openapi: '3.1.0',
    paths: {
      '/': { post: { operationId: 'act', requestBody: { content: { 'application/json': { schema } } } } },
    },
    components: { schemas: { Tree: { anyOf: [branch('a'), branch('b')] } } },
  };
  return { sources: { trees: { openapi: saved('trees.json', document), baseUrl: 'http://api.invalid' } } };
}
const tree = batchOf(60, () => 0).reduce((next) => ({ next }), 0);

async function search(gateway, session) {
  await expectFailure(gateway, session, { query: 'order '.repeat(MiB) }, /2000/, 'search_tools');
  await expectFailure(gateway, session, { query: TOOL, limit: 101 }, /100/, 'search_tools');
}

const LONG = { limitMs: 120_000 };
const ADMIN = [{ 'x-tyk-authorization': SECRET }, { path: '/tyk/policies' }];

export const CLIENT_LIMITS = {
  'a message over 16 MiB': refusing(tooLong, 413, /16 MiB/),
  'the same, in chunks': refusing(tooLong, 413, /16 MiB/, { 'transfer-encoding': 'chunked' }),
  'an admin request over 16 MiB': refusing(tooLong, 413, /16 MiB/, ...ADMIN),
  'a message of 8 million levels': refusing(() => '['.repeat(8e6) + ']'.repeat(8e6), 400, /200 levels/),
  'an admin request of 8 million levels': refusing(
    () => '['.repeat(8e6) + ']'.repeat(8e6),
    400,
    /200/,
    ...ADMIN,
  ),
  'a batch of 100,000': refusing(() => batchOf(100_000, ping), 400, /100 messages/),
  'a list over 4 MiB': meetingLimit(listPages, LONG),
  '10,000 calls in flight': meetingLimit(fillCalls),
  '256 MiB of calls in flight': meetingLimit(
    fillBytes(() => 'x'.repeat(15 * MiB), 20),
    { ...LONG, heapMb: 1024 },
  ),
  'the same, made of empty objects': meetingLimit(
    fillBytes(() => batchOf(MiB, () => ({})), 90),
    { ...LONG, heapMb: 1024 },
  ),
  '10,100 streams': meetingLimit(fillStreams, LONG),
  '40,000 sessions': meetingLimit(churn(40_000, ping()), LONG),
  '110,000 ended sessions': meetingLimit(churn(110_000, '', { method: 'DELETE' }), LONG),
  '1,001 subscriptions, and a long URI': meetingLimit(subscribe),
  '5,000 questions at once': meetingLimit(ask),
  'arguments that take 2^60 steps to check': meetingLimit(
    (gateway, session) => expectFailure(gateway, session, { tree }, /too (?:complex|deep|long)/),
    { settings: unionSource },
  ),
  'a search of 6 MiB, or for 101 results': meetingLimit(search, { settings: () => ({ search: true }) }),
};
