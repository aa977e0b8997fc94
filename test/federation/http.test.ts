import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { namesOf, textOf } from '../support/clients.ts';
import { startUpstream } from '../support/upstream.ts';
import {
  commandOn,
  gatewayOf,
  gatewayOfAll,
  handMade,
  logged,
  run,
  say,
  sendJson,
  textFrom,
} from './support.ts';

const STREAM = { 'content-type': 'text/event-stream' };
const event = (message) => `data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`;
const clientOf = async (upstream, rest = {}) =>
  (await gatewayOf({ one: { url: upstream.url, ...rest } })).connect();

describe('a server that forgets its session', () => {
  test.each([
    [404, 'Session not found'],
    [400, 'Bad Request: No valid session ID provided'],
  ])('and answers %i gets one new session, and each refused call once more', async (status, message) => {
    const forgotten = new Set();
    const upstream = await handMade(
      (_, response, { headers }) =>
        forgotten.has(headers['mcp-session-id']) &&
        sendJson(response, { id: null, error: { code: -32000, message } }, status),
      { sessions: true },
    );
    const client = await clientOf(upstream);
    expect(await textFrom(client, 'go')).toBe('went in 2');
    forgotten.add('2');
    expect(await Promise.all([1, 2, 3].map(() => textFrom(client, 'go')))).toEqual(
      Array(3).fill('went in 3'),
    );
    expect(
      upstream.requestsFor('tools/call').filter(({ headers }) => headers['mcp-session-id'] === '3'),
    ).toHaveLength(3);
  });

  test("and then hangs in the handshake holds a call no longer than the call's own deadline", async () => {
    const upstream = await handMade(
      ({ method }) => method === 'initialize' && upstream.requestsFor(method).length > 1,
      { sessions: true },
    );
    expect(await textFrom(await clientOf(upstream, { timeout: 0.2 }), 'go')).toContain(
      'timed out after 0.2 s',
    );
    expect(upstream.requestsFor('tools/call')).toEqual([]);
  });

  test.each([
    [404, 'No such note'],
    [404, 'No such note in this session'],
    [400, 'No such note: unknown session of the conference'],
  ])('is not one whose call fails with a %i of its own: %s', async (status, message) => {
    const error = { code: -32602, message };
    const upstream = await handMade(
      ({ id, method }, response) => method === 'tools/call' && sendJson(response, { id, error }, status),
      { sessions: true },
    );
    await expect(run(await clientOf(upstream), 'go')).rejects.toThrow('No such note');
    expect(upstream.requestsFor('tools/call')).toHaveLength(1);
  });

  test('again and again gets the call twice and no more', async () => {
    const upstream = await handMade(
      ({ method }, response) => method === 'tools/call' && response.writeHead(404).end(),
      { sessions: true },
    );
    expect(await textFrom(await clientOf(upstream), 'go')).toContain('HTTP 404');
    expect(upstream.requestsFor('tools/call')).toHaveLength(2);
  });

  test('while no call is made is listed anew', async () => {
    const streams = [];
    let isRestarted = false;
    const upstream = await handMade(
      ({ id, method }, response, request) => {
        if (isRestarted && request.headers['mcp-session-id'] === '1') return response.writeHead(404).end();
        if (request.method === 'GET')
          return streams.push(response.writeHead(200, STREAM)) && response.write(':\n');
        const tools = [{ name: 'fresh', inputSchema: { type: 'object' } }];
        return isRestarted && method === 'tools/list' && sendJson(response, { id, result: { tools } });
      },
      { sessions: true },
    );
    const client = await clientOf(upstream);
    expect(await namesOf(client)).toEqual(['go']);
    isRestarted = true;
    streams[0].end();
    await expect.poll(() => namesOf(client)).toEqual(['fresh']);
  });
});

test("what concerns the gateway's own hop is a failed call, never the client's fault", async () => {
  const upstream = await handMade(({ id, params }, response) => {
    const { status, code } = params?.arguments ?? {};
    if (!status) return false;
    if (code) return sendJson(response, { id, error: { code, message: 'no' } }, status);
    return response.writeHead(status, { location: 'http://127.0.0.1:1/' }).end('<p>10.1.2.3 is unwell</p>');
  });
  const client = await clientOf(upstream);
  const cases = [
    [401],
    [401, -32001],
    [403],
    [429],
    [500],
    [502],
    [307],
    [202],
    [200],
    [400, -32020],
    [400, -32022],
    [200, -32600],
  ];
  for (const [status, code] of cases) {
    const result = await run(client, 'go', { status, code });
    expect(result.isError).toBe(true);
    expect(textOf(result)).toMatch(/^The call to source "one" failed/);
    expect(textOf(result)).not.toMatch(/10\.1\.2\.3|127\.0\.0\.1|pegboard login/);
  }
  await expect(run(client, 'go', { status: 400, code: -32602 })).rejects.toMatchObject({ code: -32602 });
  expect(upstream.requestsFor('tools/call')).toHaveLength(cases.length + 1);
});

describe('finding the era and the transport', () => {
  test('a probe that is turned away falls back to initialize', async () => {
    const upstreams = await Promise.all(
      [400, 403, 404, 405, 500, 202].map((status) =>
        handMade(({ method }, response) => method === 'server/discover' && response.writeHead(status).end()),
      ),
    );
    const client = await (await gatewayOfAll(upstreams.map(({ url }) => ({ url })))).connect();
    expect(await namesOf(client)).toEqual(upstreams.map((_, index) => `s${index}__go`));
  });

  test('nothing else is tried after a 401, an outage or a modern error, nor another transport than the given one', async () => {
    const error = {
      code: -32022,
      message: 'Unsupported protocol version',
      data: { supported: ['2031-01-01'] },
    };
    const always = (status) => handMade((_, response) => response.writeHead(status).end());
    const later = handMade(({ id }, response) => sendJson(response, { id, error }, 400));
    const upstreams = await Promise.all([always(401), always(503), later]);
    const missing = await always(404);
    const gateway = await gatewayOfAll([
      ...upstreams.map(({ url }) => ({ url })),
      { url: missing.url, transport: 'http' },
    ]);
    for (const reason of ['HTTP 401', 'HTTP 503', error.message, 'HTTP 404']) await logged(gateway, reason);
    for (const { received, requestsFor } of upstreams)
      expect(requestsFor('server/discover')).toEqual(received);
    expect(missing.received.filter(({ method }) => method === 'GET')).toEqual([]);
  });

  test('an HTTP+SSE server that opens its stream for a POST is recognised', async () => {
    let stream;
    const upstream = await handMade(({ id, method }, response, { url }) => {
      if (url === '/mcp')
        return (stream = response).writeHead(200, STREAM).write('event: endpoint\ndata: /in\n\n');
      const result = method === 'initialize' ? { protocolVersion: '2024-11-05' } : { tools: [] };
      return id !== undefined && stream.write(event({ id, result })) && response.writeHead(202).end();
    });
    expect((await commandOn({ one: { url: upstream.url } }, ['tools'])).code).toBe(0);
    expect(upstream.requestsFor('tools/list')).toMatchObject([{ url: '/in' }]);
  });

  test('a redirect within the origin is followed, and remembered', async () => {
    const upstream = await handMade(
      (_, response, { url }) => url === '/mcp' && response.writeHead(307, { location: '/mcp/' }).end(),
    );
    expect(await textFrom(await clientOf(upstream), 'go')).toContain('went');
    expect(upstream.received.filter(({ url }) => url === '/mcp')).toHaveLength(1);
  });
});

describe('credentials', () => {
  const SECRET = 'a-long-secret';
  test('go with every request, and are masked in results and errors', async () => {
    const apiKey = (place, name) => ({ auth: { apiKey: { value: SECRET, in: place, name } } });
    const cases = [
      [{ auth: { bearer: SECRET } }, { headers: { authorization: `Bearer ${SECRET}` } }],
      [{ headers: { 'X-Api-Key': SECRET } }, { headers: { 'x-api-key': SECRET } }],
      [{ auth: { apiKey: SECRET } }, { headers: { 'x-api-key': SECRET } }],
      [apiKey('header', 'X-Pass'), { headers: { 'x-pass': SECRET } }],
      [apiKey('cookie', 'pass'), { headers: { cookie: `pass=${SECRET}` } }],
      [apiKey('query', 'pass'), { url: `/mcp?pass=${SECRET}` }],
    ];
    function leak({ id, method, params }, response) {
      if (method !== 'tools/call') return false;
      const error = { code: 1, message: `bad ${SECRET}`, data: { [SECRET]: [SECRET] } };
      return sendJson(
        response,
        params.arguments.fail ? { id, error } : { id, result: say(`good ${SECRET}`) },
      );
    }
    const upstreams = await Promise.all(cases.map(() => handMade(leak)));
    const gateway = await gatewayOfAll(
      cases.map(([settings], index) => ({ url: upstreams[index].url, ...settings })),
    );
    const client = await gateway.connect();
    for (const [index, [, expected]] of cases.entries()) {
      expect(await textFrom(client, `s${index}__go`)).toBe('good [masked]');
      await expect(run(client, `s${index}__go`, { fail: true })).rejects.toMatchObject({
        message: expect.stringContaining('bad [masked]'),
        data: { '[masked]': ['[masked]'] },
      });
      for (const request of upstreams[index].received) expect(request).toMatchObject(expected);
    }
  });

  test('a token that is turned down is renewed, and the call sent again', async () => {
    let issued = 0;
    const issuer = await startUpstream((_, response) =>
      sendJson(response, { access_token: `token-${++issued}`, token_type: 'Bearer', expires_in: 3600 }),
    );
    const upstream = await handMade(
      ({ method }, response, { headers }) =>
        method === 'tools/call' &&
        headers.authorization === 'Bearer token-1' &&
        response.writeHead(401).end(),
    );
    const clientCredentials = { tokenUrl: issuer.url, clientId: 'gateway', clientSecret: SECRET };
    expect(await textFrom(await clientOf(upstream, { auth: { clientCredentials } }), 'go')).toContain('went');
    expect(upstream.requestsFor('tools/call').map(({ headers }) => headers.authorization)).toEqual([
      'Bearer token-1',
      'Bearer token-2',
    ]);
  });

  test('a server that wants OAuth is reported with the command to run', async () => {
    const upstream = await handMade((_, response) =>
      response
        .writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${upstream.url}/meta"` })
        .end(),
    );
    expect((await commandOn({ notes: { url: upstream.url } }, ['tools'])).stderr).toContain(
      'run `pegboard login notes` to sign in',
    );
  });

  test('so is one that lists for anyone and wants OAuth for calls', async () => {
    const challenge = { 'www-authenticate': 'Bearer resource_metadata="/meta"' };
    const upstream = await handMade(
      ({ method }, response) => method === 'tools/call' && response.writeHead(401, challenge).end(),
    );
    const gateway = await gatewayOf({ 'my notes': { url: upstream.url } });
    expect(await textFrom(await gateway.connect(), 'go')).toContain('HTTP 401');
    await logged(gateway, "run `pegboard login 'my notes'` to sign in");
  });

  test('never follow a server to another origin', async () => {
    const elsewhere = await startUpstream();
    const redirecting = await handMade((_, response) =>
      response.writeHead(307, { location: elsewhere.url }).end(),
    );
    const announcing = await handMade((_, response) =>
      response.writeHead(200, STREAM).write(`event: endpoint\ndata: ${elsewhere.url}\n\n`),
    );
    const auth = { bearer: SECRET };
    const gateway = await gatewayOf({
      one: { url: redirecting.url, auth },
      two: { url: announcing.url, transport: 'sse', auth },
    });
    await logged(gateway, 'the redirect is not followed');
    await logged(gateway, 'at another origin');
    expect(elsewhere.received).toEqual([]);
  });
});

describe('streams', () => {
  test.each([
    ['empty data', 'data:\n'],
    ['no data', ''],
  ])(
    'a call whose stream is closed early, after an id with %s, is taken up again, not sent again',
    async (_, data) => {
      let callId;
      const upstream = await handMade(({ id, method }, response, { headers }) => {
        if (method === 'tools/call')
          return (callId = id) && response.writeHead(200, STREAM).end(`id: e1\nretry: 10\n${data}\n`);
        return (
          headers['last-event-id'] === 'e1' &&
          response.writeHead(200, STREAM).end(event({ id: callId, result: say('resumed') }))
        );
      });
      expect(await textFrom(await clientOf(upstream), 'go')).toBe('resumed');
      expect(upstream.requestsFor('tools/call')).toHaveLength(1);
    },
  );

  test('a stream that stays open after its answer is closed', async () => {
    let isClosed = false;
    const upstream = await handMade(
      ({ id, method }, response) =>
        method === 'tools/call' &&
        response
          .on('close', () => (isClosed = true))
          .writeHead(200, STREAM)
          .write(event({ id, result: say('ok') })),
    );
    expect(await textFrom(await clientOf(upstream), 'go')).toBe('ok');
    await expect.poll(() => isClosed).toBe(true);
  });

  test('a listening stream that is silent for sse_read_timeout is opened again', async () => {
    const upstream = await handMade(
      (_, response, { method }) => method === 'GET' && response.writeHead(200, STREAM).write(':\n'),
    );
    await clientOf(upstream, { sse_read_timeout: 1 });
    await expect
      .poll(() => upstream.received.filter(({ method }) => method === 'GET').length)
      .toBeGreaterThan(1);
  });

  test('answers are reassembled and decompressed, up to 16 MiB of text', async () => {
    const upstream = await handMade(({ id, method, params }, response) => {
      if (method !== 'tools/call') return false;
      const { type, text, times } = params.arguments;
      const message = { jsonrpc: '2.0', id, result: say(text.repeat(times)) };
      const body = gzipSync(type === 'application/json' ? JSON.stringify(message) : event(message));
      response
        .writeHead(200, { 'content-type': type, 'content-encoding': 'gzip' })
        .write(body.subarray(0, 20));
      return setImmediate(() => response.end(body.subarray(20)));
    });
    const client = await clientOf(upstream);
    for (const type of ['application/json', 'text/event-stream']) {
      expect(
        (await textFrom(client, 'go', { type, text: '茶', times: 300_000 })) === '茶'.repeat(300_000),
      ).toBe(true);
      expect(await textFrom(client, 'go', { type, text: 'x', times: 17 * 2 ** 20 })).toContain(
        'larger than 16 MiB',
      );
      expect(await textFrom(client, 'go', { type, text: '茶', times: 6 * 2 ** 20 })).toContain(
        'larger than 16 MiB',
      );
    }
  });
});

test('an event stream may start with a byte-order mark', async () => {
  const upstream = await handMade(
    ({ id, method }, response) =>
      method === 'tools/call' &&
      response.writeHead(200, STREAM).end(`\ufeff${event({ id, result: say('read') })}`),
  );
  expect(await textFrom(await clientOf(upstream), 'go')).toBe('read');
});

test("an error of the modern era alone reaches a legacy client as a tool's error", async () => {
  const error = { code: -32021, message: 'Elicitation is needed' };
  const upstream = await handMade(
    ({ id, method }, response) => method === 'tools/call' && sendJson(response, { id, error }),
  );
  expect(await run(await clientOf(upstream), 'go')).toMatchObject({ isError: true, ...say(error.message) });
});

test.each([
  'Session not found: 2',
  "Session '2' has expired",
  'Session has been terminated',
  'Session not found. Please re-initialize.',
])("a server that says %j under the request's id gets a new session", async (message) => {
  const upstream = await handMade(
    ({ id, method }, response, { headers }) =>
      method === 'tools/call' &&
      headers['mcp-session-id'] === '2' &&
      sendJson(response, { id, error: { code: -32001, message } }, 404),
    { sessions: true },
  );
  expect(await textFrom(await clientOf(upstream), 'go')).toBe('went in 3');
});
