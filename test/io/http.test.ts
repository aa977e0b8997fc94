import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync, zstdCompressSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { exchange, openStream, targetOf } from '../../src/io/http.ts';
import { documentOf } from '../rest/support.ts';
import { folderWith, pegboard } from '../support/cli.ts';
import { certificateIn, describeWithOpenssl } from '../support/tls.ts';
import { startUpstream } from '../support/upstream.ts';

const requestTo = (url, method = 'GET') => ({ ...targetOf(url), method, headers: {} });
const send = (url, method?) => exchange(requestTo(url, method), { timeout: 30, maxBytes: 1e6 });

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['identity, GZIP', gzipSync],
  ['br', brotliCompressSync],
  ['zstd', zstdCompressSync],
])('a reply in %s is decompressed', async (encoding, compress) => {
  const bytes = randomBytes(200_000);
  const { url } = await startUpstream((_, response) =>
    response.setHeader('content-encoding', encoding).end(compress(bytes)),
  );
  for (const _ of ['fresh', 'reused']) expect((await send(url)).body.equals(bytes)).toBe(true);
  expect((await send(url, 'HEAD')).body).toHaveLength(0);
});

test('a reply that is compressed twice is an error, not garbage', async () => {
  const { url } = await startUpstream((_, response) =>
    response.setHeader('content-encoding', 'gzip, br').end(brotliCompressSync(gzipSync('text'))),
  );
  await expect(send(url)).rejects.toThrow('compressed more than once');
});

test('a broken or short reply is an error, not a part of one', async () => {
  const { url } = await startUpstream((request, response) => {
    if (request.url === '/gzip')
      response.setHeader('content-encoding', 'gzip').end(gzipSync('text').subarray(0, 14));
    else response.setHeader('content-length', 9).write('part', () => response.destroy());
  });
  await expect(send(`${url}/gzip`)).rejects.toThrow('decompressed');
  await expect(send(url)).rejects.toMatchObject({ mayHaveArrived: true });
});

test('redirects are followed within the origin, five times at most', async () => {
  const other = await startUpstream();
  const targets = { '/near': '/end', '/far': other.url, '/loop': '/loop' };
  const { url, received } = await startUpstream((request, response) =>
    request.url in targets
      ? response.writeHead(302, { location: targets[request.url] }).end('moved')
      : response.end('end'),
  );
  expect((await send(`${url}/near`)).body.toString()).toBe('end');
  expect((await send(`${url}/far`)).status).toBe(302);
  expect((await send(`${url}/loop`)).status).toBe(302);
  expect([other.received.length, received.length]).toEqual([0, 2 + 1 + 6]);
});

test.each([
  ['PUT', 'again'],
  ['POST', 'the connection was lost'],
])('%s on a connection that has gone stale gives: %s', async (method, outcome) => {
  const used = new Set();
  const { url } = await startUpstream((request, response) => {
    if (used.has(response.socket)) return response.destroy();
    used.add(response.socket);
    response.end(request.method === 'GET' ? 'first' : 'again');
  });
  await send(url);
  // The pool takes the connection back on the next turn.
  await new Promise(setImmediate);
  expect(
    await send(url, method).then(
      ({ body }) => body.toString(),
      ({ message }) => message,
    ),
  ).toBe(outcome);
});

test('a stream gives its bytes as they come, and abort closes it', async () => {
  let isClosed = false;
  const { url } = await startUpstream((_, response) =>
    response.on('close', () => (isClosed = true)).write('one'),
  );
  const events = [];
  const note = (event) => events.push(String(event));
  const stream = openStream(requestTo(url), { onHead: note, onData: note, onEnd: note, onError: note });
  await expect.poll(() => events).toHaveLength(2);
  stream.abort();
  await expect.poll(() => isClosed).toBe(true);
  expect(events).toEqual(['200', 'one']);
});

test.each(['http://', ''])('HTTP_PROXY written as %shost and NO_PROXY are honoured', async (scheme) => {
  const [proxy, api] = [await startUpstream(), await startUpstream()];
  const cwd = folderWith({ 'api.json': documentOf({}) });
  for (const no_proxy of ['', '127.0.0.1'])
    await pegboard(['call', 'it', 'api.json', '--base-url', api.url], {
      cwd,
      env: { http_proxy: proxy.url.replace('http://', scheme), no_proxy },
    });
  expect([proxy, api].map(({ received }) => received.map(({ url }) => url))).toEqual([
    [`${api.url}/it`],
    ['/it'],
  ]);
});

describeWithOpenssl('TLS', () => {
  test('HTTPS goes straight, or through the tunnel of a proxy', async () => {
    const cwd = folderWith({ 'api.json': documentOf({}) });
    const api = createServer(certificateIn(cwd), (_, response) => response.end('secure'));
    await once(api.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void api.close());
    const { port } = api.address();
    const proxy = await startUpstream();
    const tunnels = [];
    proxy.server.on('connect', ({ url }, socket) => {
      tunnels.push(url);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket
        .on('error', () => {})
        .pipe(connect(port, '127.0.0.1').on('error', () => {}))
        .pipe(socket);
    });
    for (const https_proxy of ['', proxy.url]) {
      const env = { https_proxy, no_proxy: '', NODE_EXTRA_CA_CERTS: join(cwd, 'cert.pem') };
      const args = ['call', 'it', 'api.json', '--base-url', `https://127.0.0.1:${port}`];
      expect((await pegboard(args, { cwd, env })).stdout).toBe('secure\n');
    }
    expect(tunnels).toEqual([`127.0.0.1:${port}`]);
  });
});

test("a proxy's refusal is named as that", async () => {
  const [proxy, api] = [
    await startUpstream((_, response) => response.writeHead(407).end()),
    await startUpstream(),
  ];
  const options = {
    cwd: folderWith({ 'api.json': documentOf({}) }),
    env: { http_proxy: proxy.url, no_proxy: '' },
  };
  const { stdout } = await pegboard(['call', 'it', 'api.json', '--base-url', api.url], options);
  expect(stdout).toMatch(/proxy did not let the request through.*not sent/);
});
