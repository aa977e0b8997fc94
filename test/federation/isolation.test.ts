import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { keyFor } from '../access/fixtures.ts';
import {
  answering,
  gatewayOf,
  handMade,
  jsonFrom,
  noticesOf,
  post,
  rawSession,
  run,
  runWith,
  scripted,
  sdkServer,
  textFrom,
} from './support.ts';

const MODERN = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
const messagesIn = (text) => text.match(/\{.*\}/g).map((line) => JSON.parse(line));

test.each([
  ['legacy', 'stdio'],
  ['legacy', 'http'],
  ['modern', 'http'],
])(
  '200 clients with the same id and progress token each get their own, from a %s server on %s',
  async (era, transport) => {
    const { url } = await gatewayOf({ one: (await sdkServer(era, transport)).entry });
    const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': 'work' };
    const clients = await Promise.all(
      Array.from({ length: 200 }, async (_, index) =>
        index % 2
          ? { send: await rawSession(url) }
          : { send: (body) => post(url, body, headers), claims: MODERN },
      ),
    );
    const replies = clients.map(async ({ send, claims }, index) => {
      const text = `client ${index}`;
      const params = { name: 'work', arguments: { text }, _meta: { progressToken: 1, ...claims } };
      const messages = messagesIn((await send({ id: 1, method: 'tools/call', params })).text);
      const paramsOf = (method) =>
        messages.filter((message) => message.method === method).map((message) => message.params);
      expect(messages.at(-1)).toMatchObject({ id: 1, result: { content: [{ text: `done with ${text}` }] } });
      expect(paramsOf('notifications/progress')).toMatchObject([
        { progressToken: 1, message: text },
        { progressToken: 1, message: text },
      ]);
      for (const { data } of paramsOf('notifications/message'))
        expect(data.endsWith(` of ${text}`)).toBe(true);
    });
    await Promise.all(replies);
  },
);

describe('a question on a shared channel', () => {
  async function setUp() {
    const gateway = await gatewayOf({ one: scripted() });
    const [ann, bob] = await Promise.all(
      ['ann', 'bob'].map((name) => gateway.connect('legacy', answering('legacy', name))),
    );
    return { gateway, ann, bob };
  }

  test("goes to the client while all open calls are its own, and to nobody once another's is open", async () => {
    const { ann, bob } = await setUp();
    const [heardByAnn, heardByBob] = [noticesOf(ann), noticesOf(bob)];
    const held = run(ann, 'hold');
    await expect.poll(() => textFrom(ann, 'received')).toContain('hold');
    expect(await jsonFrom(ann, 'ask')).toMatchObject({ content: { reply: 'ann to ?' } });
    expect(await textFrom(bob, 'ask')).toContain('cannot tell which client');
    await run(ann, 'release');
    await held;
    expect(await jsonFrom(bob, 'ask')).toMatchObject({ content: { reply: 'bob to ?' } });
    expect([heardByAnn('message').length, heardByBob('message').length]).toEqual([1, 1]);
  });

  test("does not go to one client just after another's call was cancelled, which may still be running", async () => {
    const { ann, bob } = await setUp();
    const controller = new AbortController();
    const call = runWith('legacy', ann, { name: 'hang' }, { signal: controller.signal });
    await expect.poll(() => textFrom(bob, 'received')).toContain('hang');
    const asked = textFrom(bob, 'ask', { after: 'notifications/cancelled' });
    await expect.poll(() => textFrom(bob, 'received')).toContain('"after"');
    controller.abort();
    await expect(call).rejects.toThrow();
    expect(await asked).toContain('cannot tell which client');
    await expect.poll(() => textFrom(bob, 'ask')).toContain('bob to ?');
  });

  test('is refused for a client that cannot answer it, while a ping is answered', async () => {
    const client = await (await setUp()).gateway.connect();
    expect(await jsonFrom(client, 'ask')).toMatchObject({ code: -32601 });
    expect(await jsonFrom(client, 'ask', { method: 'tasks/get' })).toMatchObject({ code: -32601 });
    expect(await jsonFrom(client, 'ask', { method: 'ping' })).toEqual({});
  });
});

describe('upstream sessions', () => {
  const sessionOf = async (client) => (await jsonFrom(client, 'state')).session;

  test.each(['http', 'sse'])(
    'over %s a legacy client has its own, from its first call to its end',
    async (transport) => {
      const gateway = await gatewayOf({ one: (await sdkServer('legacy', transport)).entry });
      const [ann, bob, watcher] = await Promise.all(
        ['legacy', 'legacy', 'modern'].map((era) => gateway.connect(era)),
      );
      expect(await jsonFrom(watcher, 'state')).toMatchObject({ opened: 2, closed: 0 });
      const [first, second, other] = await Promise.all([ann, ann, bob].map(sessionOf));
      expect(first).toBe(second);
      expect(first).not.toBe(other);
      await ann.transport.terminateSession();
      await expect.poll(() => jsonFrom(watcher, 'state')).toMatchObject({ opened: 4, closed: 1 });
      expect(await sessionOf(bob)).toBe(other);
    },
  );

  test('other callers share one for each identity, as all do with `sessions: shared`', async () => {
    const hash = (key) => `sha256:${createHash('sha256').update(key).digest('hex')}`;
    const gateway = await gatewayOf(
      { one: { ...(await sdkServer('legacy', 'http')).entry, sessions: 'shared' } },
      {
        auth: 'keys',
        keys: ['ann', 'bob'].map((id) => ({ id, hash: hash(`key-of-${id}`), policies: ['all'] })),
        policies: { all: { proxies: { default: {} } } },
      },
    );
    const as = async (id, era) =>
      sessionOf(await gateway.connect(era, { headers: { authorization: `Bearer key-of-${id}` } }));
    const ann = await as('ann', 'modern');
    expect([await as('ann', 'modern'), await as('ann', 'legacy')]).toEqual([ann, ann]);
    expect(await as('bob', 'modern')).not.toBe(ann);
  });

  test('a forwarded credential is an identity, and stays in its own session', async () => {
    const upstream = await handMade(undefined, { sessions: true });
    const gateway = await gatewayOf({ one: { url: upstream.url, forwardHeaders: ['X-User-Token'] } });
    const as = async (user) =>
      textFrom(await gateway.connect('modern', { headers: { 'x-user-token': user } }), 'go');
    expect([await as('ann'), await as('bob'), await as('ann')]).toEqual([
      'went in 2',
      'went in 3',
      'went in 2',
    ]);
    await gateway.stop();
    const pairs = upstream.received
      .filter(({ headers }) => headers['mcp-session-id'])
      .map(({ headers }) => `${headers['mcp-session-id']} ${headers['x-user-token']}`);
    expect(new Set(pairs)).toEqual(new Set(['1 undefined', '2 ann', '3 bob']));
    expect(upstream.received.filter(({ method }) => method === 'DELETE')).toHaveLength(3);
  });
});

test("a child's secrets are masked, and its other settings are not", async () => {
  const plain = { PROJECT_KEY: 'PLATFORM', MAX_TOKENS: '10000000', TOKENIZER: 'cl100k_base' };
  const env = { ...plain, MASTER_KEY: 'marker-1', DSN: 'Server=db;Password=marker-two;' };
  const client = await (await gatewayOf({ one: scripted({}, { env }) })).connect();
  expect(await jsonFrom(client, 'env')).toMatchObject({
    ...plain,
    MASTER_KEY: '[masked]',
    DSN: 'Server=db;Password=[masked];',
  });
});

test("a log line that may be about one caller's finished call does not reach another", async () => {
  const [ann, bob] = ['ann', 'bob'].map((id) => keyFor(id, ['all']));
  const settings = {
    auth: 'keys',
    keys: [ann.entry, bob.entry],
    policies: { all: { proxies: { default: {} } } },
  };
  const gateway = await gatewayOf({ one: scripted() }, settings);
  const [first, second] = await Promise.all(
    [ann, bob].map(({ headers }) => gateway.connect('legacy', { headers })),
  );
  const notices = noticesOf(second);
  const log = (data) => {
    const messages = [
      { method: 'notifications/message', params: { level: 'error', data } },
      { id: 'ID', result: { content: [] } },
    ];
    return run(second, 'raw', {
      parts: messages.map((one) => `${JSON.stringify({ jsonrpc: '2.0', ...one }).replace('"ID"', 'ID')}\n`),
    });
  };
  await log('own');
  await run(first, 'echo');
  await log('late');
  expect(notices('message').map(({ data }) => data)).toEqual(['own']);
});
