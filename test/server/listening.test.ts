import { once } from 'node:events';
import { get } from 'node:https';
import { expect, test } from 'vitest';
import { createOrigins } from '../../src/server/http/origins.ts';
import { folderWith, pegboard, writeFiles } from '../support/cli.ts';
import { certificateIn, describeWithOpenssl } from '../support/tls.ts';
import { apiProject, modern, open, openSocket, send, serveApi, serveProject } from './support.ts';

const statusOf = async (url, headers) => (await send(url, modern('tools/list', {}, headers))).status;

test('on loopback, only known hosts and origins come in, and only listed origins get CORS', async () => {
  const server = { allowedHosts: ['Tools.test'], allowedOrigins: ['https://app.test'] };
  const { url, origin } = await serveApi({ server });
  const cases = [
    [{ host: 'localhost:1' }, 200],
    [{ host: '[::1]' }, 200],
    [{ host: 'tools.test:8080', origin: 'https://tools.test:8080' }, 200],
    [{ origin }, 200],
    [{ origin: 'https://app.test' }, 200],
    [{ host: 'other.test' }, 403],
    [{ host: 'other.test', origin: 'http://other.test' }, 403],
    [{ host: '127.0.0.1.other.test' }, 403],
    [{ host: 'localhost@other.test' }, 400],
    [{ origin: 'null' }, 403],
    [{ origin: 'https://app.test.other.test' }, 403],
    [{ origin: 'http://localhost.other.test' }, 403],
  ];
  for (const [headers, status] of cases)
    expect.soft([headers, await statusOf(url, headers)]).toEqual([headers, status]);

  const preflight = (from) =>
    send(url, {
      method: 'OPTIONS',
      headers: { origin: from, 'access-control-request-headers': 'mcp-param-a' },
    });
  expect((await preflight('https://app.test')).headers).toMatchObject({
    'access-control-allow-origin': 'https://app.test',
    'access-control-allow-headers': 'mcp-param-a',
    'access-control-expose-headers': expect.stringContaining('mcp-session-id'),
  });
  expect((await preflight('http://localhost:3000')).headers).not.toHaveProperty(
    'access-control-allow-origin',
  );

  const getting = async (path, headers) => (await send(origin + path, { method: 'GET', headers })).status;
  expect(await getting('/metrics', { host: 'other.test' })).toBe(403);
  expect(await getting('/metrics', { origin: 'https://app.test' })).toBe(403);
  expect(await getting('/healthz', { host: 'other.test' })).toBe(200);
  expect([await getting('/readyz'), await getting('/elsewhere')]).toEqual([200, 404]);
});

test('beyond loopback any host is taken until some are listed, but never a rebound page', () => {
  const originsOf = (allowedHosts) =>
    createOrigins({ host: '0.0.0.0', port: 0, allowedHosts, allowedOrigins: [] });
  const from = (host) => ({ headers: { host, origin: `http://${host}` }, socket: {} });
  const checkOrigin = (host) => () => originsOf([]).checkOrigin(from(host), {}, { allowedOrigins: [] });
  expect(originsOf([]).checkHost(from('node-1:8080'))).toBe('http://node-1:8080');
  expect(() => originsOf(['tools.test']).checkHost(from('node-1:8080'))).toThrow(/allowedHosts/);
  expect(checkOrigin('other.test')).toThrow(/allowedOrigins/);
  expect(checkOrigin('192.0.2.1:8080')).not.toThrow();
});

test('with every source down, it is alive but not ready', async () => {
  const cwd = folderWith({ 'pegboard.yaml': { sources: { gone: { command: './no-such-server' } } } });
  const { url, origin } = await serveProject({ cwd });
  expect((await send(url, modern('tools/list'))).body.error.message).toMatch(/down/);
  expect((await send(`${origin}/healthz`, { method: 'GET' })).status).toBe(200);
  expect((await send(`${origin}/readyz`, { method: 'GET' })).status).toBe(503);
});

test('a port in use and a broken certificate each get a short message', async () => {
  const { cwd, config, upstream } = await apiProject();
  const { port } = new URL(upstream.url);
  const taken = await pegboard(['serve', '--port', port], { cwd });
  expect(taken).toMatchObject({ code: 1, stderr: expect.stringContaining(`port ${port} is already in use`) });
  writeFiles(cwd, {
    'a.pem': 'text',
    'pegboard.yaml': { ...config, server: { tls: { cert: 'a.pem', key: 'a.pem' } } },
  });
  const broken = await pegboard(['serve', '--port', '0'], { cwd });
  expect(broken).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('TLS certificate and key cannot be used'),
  });
});

describeWithOpenssl('TLS', () => {
  test('serves over TLS', async () => {
    const project = await apiProject({ server: { tls: { cert: 'cert.pem', key: 'key.pem' } } });
    const { cert } = certificateIn(project.cwd);
    const { origin } = await serveProject(project);
    const trust = { ca: cert, servername: 'localhost', agent: false };
    const [response] = await once(get(`${origin}/healthz`, trust), 'response');
    expect(response.resume().statusCode).toBe(200);
  });
});

test('on SIGTERM it ends its streams in order, finishes its calls, and waits for no idle connection', async () => {
  const { url, held, stop } = await serveApi();
  const { socket } = await openSocket(url);
  const stream = await open(url, modern('subscriptions/listen', { notifications: {} }));
  const call = send(url, modern('tools/call', { name: 'slow' }));
  await expect.poll(() => held.length).toBe(1);
  const stopped = stop();
  await stream.ended;
  expect(stream.messages()[1].result.resultType).toBe('complete');
  await expect.poll(() => socket.destroyed).toBe(true);
  held[0].end('in time');
  expect((await call).body.result.content[0].text).toBe('in time');
  expect(await stopped).toBe(0);
});
