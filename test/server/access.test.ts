import { expect, test } from 'vitest';
import { makeKey } from '../../src/access/keys.ts';
import { writeFiles } from '../support/cli.ts';
import {
  fixtureProject,
  head,
  modern,
  open,
  openSession,
  openSocket,
  rpc,
  send,
  serveApi,
  serveProject,
} from './support.ts';

const KEYS = { ann: makeKey(), bob: makeKey() };
const as = (id) => ({ authorization: `Bearer ${KEYS[id].key}` });
const guarded = (ids = ['ann', 'bob'], grant = {}, rest = {}) => ({
  auth: 'keys',
  keys: ids.map((id) => ({ id, hash: KEYS[id].hash, policies: ['all'] })),
  policies: { all: { proxies: { default: grant }, ...rest } },
});
const change = ({ cwd, config }, settings) =>
  writeFiles(cwd, { 'pegboard.yaml': { ...config, ...settings } });
const listen = (url, notifications, headers) =>
  open(url, modern('subscriptions/listen', { notifications }, headers));
const methodsOf = (stream) => stream.messages().map(({ method }) => method);

test("a refusal has its status and headers, and a guarded proxy's lists are private", async () => {
  const { url } = await serveApi(guarded(['ann'], {}, { rateLimit: { rate: 1, per: 3600 } }));
  const stranger = await send(url, modern('tools/list'));
  expect([stranger.status, stranger.headers['www-authenticate']]).toEqual([
    401,
    expect.stringMatching(/^Bearer/),
  ]);
  expect((await send(url, modern('tools/list', {}, as('ann')))).body.result.cacheScope).toBe('private');
  const limited = await send(url, modern('tools/call', { name: 'quick' }, as('ann')));
  expect([limited.status, limited.body.id]).toEqual([429, 1]);
  expect(Number(limited.headers['retry-after'])).toBeGreaterThan(0);
});

test("a session is its caller's alone, and is gone once it is ended", async () => {
  const { url, held } = await serveApi(guarded());
  const own = await openSession(url, { headers: as('ann') });
  const ping = async (headers) => (await send(url, { body: rpc('ping'), headers })).status;
  const stolen = { ...own, ...as('bob') };
  expect([await ping(stolen), await ping(own), await ping(stolen)]).toEqual([404, 200, 404]);
  for (const method of ['GET', 'DELETE'])
    expect((await send(url, { method, headers: stolen })).status).toBe(404);
  expect(await ping({ ...own, 'mcp-session-id': 'made-up' })).toBe(404);

  const [first, second] = [
    await open(url, { method: 'GET', headers: own }),
    await open(url, { method: 'GET', headers: own }),
  ];
  await first.ended;
  const call = send(url, { body: rpc('tools/call', { name: 'slow' }), headers: own });
  await expect.poll(() => held.length).toBe(1);
  expect((await send(url, { method: 'DELETE', headers: own })).status).toBe(200);
  await second.ended;
  expect((await call).messages()).toEqual([]);
  expect(await ping(own)).toBe(404);
});

test("revoking a key ends its streams and a request whose body was held back, and nobody else's", async () => {
  const served = await serveApi(guarded());
  const { url, upstream } = served;
  const { body, headers } = modern('tools/call', { name: 'quick' }, as('ann'));
  const late = await openSocket(url);
  late.socket.write(head({ ...headers, 'content-length': JSON.stringify(body).length }));
  const legacy = await open(url, { method: 'GET', headers: await openSession(url, { headers: as('ann') }) });
  const [revoked, kept] = await Promise.all(
    ['ann', 'bob'].map((id) => listen(url, { toolsListChanged: true }, as(id))),
  );

  change(served, guarded(['bob']));
  await Promise.all([legacy.ended, revoked.ended]);
  expect(revoked.messages().at(-1).result._meta).toMatchObject({
    'io.modelcontextprotocol/subscriptionId': 1,
  });
  late.socket.write(JSON.stringify(body));
  await expect.poll(late.received).toMatch(/^HTTP\/1.1 401/);
  expect(upstream.received).toEqual([]);

  expect(methodsOf(kept)).toEqual(['notifications/subscriptions/acknowledged']);
  change(served, guarded(['bob'], { tools: { blocked: ['slow'] } }));
  await expect.poll(() => methodsOf(kept).slice(1)).toEqual(['notifications/tools/list_changed']);
});

test('narrowing a policy stops the updates of a resource, and a call that waits on its client', async () => {
  const served = await serveProject(await fixtureProject(guarded()));
  const { url } = served;
  const uri = 'test://watched-resource';
  const headers = await openSession(url, { headers: as('ann'), capabilities: { elicitation: {} } });
  await send(url, { body: rpc('resources/subscribe', { uri }), headers });
  const filter = { resourceSubscriptions: [uri], promptsListChanged: true, resourcesListChanged: true };
  const streams = [await open(url, { method: 'GET', headers }), await listen(url, filter, as('bob'))];
  const heard = (method) =>
    streams.map((stream) => methodsOf(stream).filter((one) => one.endsWith(method)).length);
  const call = (name) => send(url, modern('tools/call', { name }, as('ann')));
  await expect.poll(() => call('touch_watched_resource').then(() => heard('updated'))).not.toContain(0);
  const waiting = await open(url, {
    body: rpc('tools/call', { name: 'test_streaming_elicitation' }),
    headers,
  });

  change(
    served,
    guarded(undefined, { resources: { blocked: ['.*watched.*'] }, tools: { blocked: ['.*elicitation'] } }),
  );
  await waiting.ended;
  expect(methodsOf(waiting).slice(0, 2)).toEqual(['elicitation/create', 'notifications/cancelled']);
  expect(waiting.messages()[2].error.message).toMatch(/no longer/);
  await expect.poll(() => heard('resources/list_changed')).toEqual([1, 1]);
  const before = heard('updated');
  await call('touch_watched_resource');
  await call('test_trigger_prompt_change');
  await expect.poll(() => heard('prompts/list_changed')).toEqual([1, 1]);
  expect(heard('updated')).toEqual(before);
});

test('a JWT proxy points from its 401 to its metadata, under its public URL', async () => {
  const { url, origin } = await serveApi({
    auth: { jwt: { issuer: 'http://127.0.0.1:1', audience: 'tools' } },
    server: { publicUrl: 'https://gateway.test/tools/' },
  });
  const challenge = (await send(url, modern('tools/list'))).headers['www-authenticate'];
  const named = new URL(/resource_metadata="(.*?)"/.exec(challenge)[1]);
  expect(named.origin).toBe('https://gateway.test');
  for (const path of [named.pathname, '/.well-known/oauth-protected-resource']) {
    expect((await send(origin + path, { method: 'GET' })).body).toMatchObject({
      resource: 'https://gateway.test/tools/mcp',
      authorization_servers: ['http://127.0.0.1:1'],
    });
  }
});

test('rules on methods hold for the streams of the modern era', async () => {
  const served = await serveProject(
    await fixtureProject(guarded(undefined, { methods: { blocked: ['resources/subscribe'] } })),
  );
  const filter = { resourceSubscriptions: ['test://watched-resource'], toolsListChanged: true };
  const stream = await listen(served.url, filter, as('bob'));
  await expect
    .poll(() => stream.messages()[0]?.params.notifications)
    .toEqual({
      toolsListChanged: true,
    });
  change(served, guarded(undefined, { methods: { blocked: ['subscriptions/listen'] } }));
  await stream.ended;
});
