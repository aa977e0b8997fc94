import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { folderWith, writeFiles } from '../support/cli.ts';
import { connectHttp, ERAS, namesOf } from '../support/clients.ts';
import { codeBlocks, readPage } from '../support/docs.ts';
import { describeWithRedis, startRedis } from '../support/redis.ts';
import { startUpstream } from '../support/upstream.ts';
import { apiOf, operation, proxyOf, startNode } from './support.ts';

const documentOf = (url) => ({
  openapi: '3.0.3',
  info: { title: 'Orders', version: '1' },
  servers: [{ url }],
  paths: { '/orders': operation('listOrders') },
});

/** Two nodes, each with a folder of its own that holds the example of the docs, and a key for them. */
async function startCluster() {
  const [redis, upstream] = await Promise.all([startRedis(), startUpstream()]);
  const files = {
    'pegboard.yaml': codeBlocks('docs/deployment.md', 'yaml')[0],
    'orders.json': documentOf(upstream.url),
  };
  const start = (folder = folderWith(files)) => startNode(folder, { REDIS_URL: redis.url });
  const [a, b] = await Promise.all([start(), start()]);
  const { key } = (await a.admin('POST', '/tyk/keys', { alias: 'bot', apply_policies: ['team'] })).body;
  const headers = { authorization: `Bearer ${key}` };
  await expect.poll(async () => (await b.admin('GET', '/tyk/keys')).body.keys).toEqual(['bot']);
  return { redis, upstream, files, start, a, b, headers };
}

/** The status of a modern client's call. */
async function call({ origin }, headers) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const response = await fetch(`${origin}/mcp`, {
    method: 'POST',
    headers: {
      ...headers,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': 'tools/call',
      'mcp-name': 'listOrders',
    },
    body: JSON.stringify({
      jsonrpc: '2.0',
      id: 1,
      method: 'tools/call',
      params: { name: 'listOrders', _meta },
    }),
  });
  const { result } = await response.json();
  return result?.isError ? 'failed' : response.status;
}

async function tally(nodes, headers, count) {
  const statuses = await Promise.all(
    Array.from({ length: count }, (_, index) => call(nodes[index % nodes.length], headers)),
  );
  return statuses.reduce((counts, status) => ({ ...counts, [status]: (counts[status] ?? 0) + 1 }), {});
}

/** A load balancer that sends each POST to the node that did not get the last one. */
async function alternate(nodes) {
  let posts = 0;
  const server = createServer((request, response) => {
    const { method, headers, url } = request;
    const { origin } = nodes[method === 'POST' ? posts++ % 2 : 0];
    const onward = forward(origin + url, { method, headers }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.on('error', () => response.destroy()).pipe(response);
    });
    request.pipe(onward.on('error', () => response.destroy()));
    response.on('close', () => response.writableFinished || onward.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

describeWithRedis('two nodes on one Redis', () => {
  test("serve each other's saves, as compose.yaml sets them up", async () => {
    const [redis, upstream] = await Promise.all([startRedis(), startUpstream()]);
    const config = parse(readPage('compose.yaml')).configs.pegboard.content.replaceAll('$$', '$');
    const start = () => startNode(folderWith({ 'pegboard.yaml': config }), { REDIS_URL: redis.url });
    const [a, b] = await Promise.all([start(), start()]);
    const policy = { id: 'all', access_rights: { agent: { api_id: 'agent' } } };
    expect(await a.admin('POST', '/tyk/apis/oas', apiOf('shop', upstream.url))).toMatchObject({
      status: 200,
    });
    expect(await b.admin('POST', '/tyk/mcps', proxyOf('agent', 'shop'))).toMatchObject({ status: 200 });
    expect(await a.admin('POST', '/tyk/policies', policy)).toMatchObject({ status: 200 });
    const { key } = (await b.admin('POST', '/tyk/keys', { apply_policies: ['all'] })).body;
    const headers = { authorization: `Bearer ${key}` };
    for (const { origin } of [a, b]) {
      await expect.poll(() => call({ origin: `${origin}/agent` }, headers)).toBe(200);
      expect(await call({ origin: `${origin}/agent` }, {})).toBe(401);
    }
  });

  test('refuse a key that the other has revoked', async () => {
    const { a, b, headers } = await startCluster();
    expect(await call(a, headers)).toBe(200);
    await b.admin('DELETE', '/tyk/keys/bot');
    await expect.poll(() => call(a, headers)).toBe(401);
  });

  test('let one of two editors win', async () => {
    const { a, b, upstream } = await startCluster();
    await a.admin('POST', '/tyk/apis/oas', apiOf('shop', upstream.url));
    const { etag } = await a.admin('GET', '/tyk/apis/oas/shop');
    const edit = (node) =>
      node.admin('PUT', '/tyk/apis/oas/shop', apiOf('shop', upstream.url, node.origin), { 'if-match': etag });
    const answers = await Promise.all([a, b].map(edit));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 412]);
  });

  test('give the same names, even where a newer file puts a rival first', async () => {
    const { a, files, start, headers } = await startCluster();
    const folder = folderWith(files);
    const rival = files['pegboard.yaml'].replace(
      'sources:\n',
      'sources:\n  rival: { openapi: ./orders.json }\n',
    );
    writeFiles(folder, { 'pegboard.yaml': rival });
    const names = async ({ origin }) => namesOf(await connectHttp('modern', `${origin}/mcp`, { headers }));
    expect(await names(await start(folder))).toEqual(['rival__listOrders', 'listOrders']);
    expect(await names(a)).toEqual(['listOrders']);
  });

  test('admit exactly 100 of 1,000 concurrent calls under a limit of 100', async () => {
    const { a, b, headers, upstream } = await startCluster();
    expect(await tally([a, b], headers, 1000)).toEqual({ 200: 100, 429: 900 });
    expect(upstream.received).toHaveLength(100);
  });

  test.each(ERAS)('let a %s client alternate between them', async (era) => {
    const { a, b, headers } = await startCluster();
    const client = await connectHttp(era, `${await alternate([a, b])}/mcp`, { headers });
    for (let index = 0; index < 4; index++) {
      expect((await client.callTool({ name: 'listOrders', arguments: {} })).isError).toBeFalsy();
    }
    for (const node of [a, b])
      await expect.poll(() => node.stderr().match(/"outcome":"ok"/g)).toHaveLength(2);
  });

  test('fail no call when Redis stops, and recover when it returns empty', async () => {
    const { a, b, headers, redis, start } = await startCluster();
    const save = (node) => node.admin('POST', '/tyk/keys', { alias: 'late', apply_policies: ['team'] });
    const [during] = await Promise.all([tally([a, b], headers, 40), redis.stop()]);
    expect([during, await tally([a, b], headers, 40)]).toEqual([{ 200: 40 }, { 200: 40 }]);
    expect(await save(a)).toMatchObject({
      status: 503,
      body: { diagnostics: [{ code: 'unwritable-store' }] },
    });
    const starting = start();

    await redis.start();
    const newcomer = await starting;
    for (const node of [a, b]) await expect.poll(node.stderr).toContain('Redis is back');
    expect(await save(b)).toMatchObject({ status: 200 });
    await expect
      .poll(async () => (await newcomer.admin('GET', '/tyk/keys')).body.keys)
      .toEqual(['bot', 'late']);
    expect(await tally([a, b, newcomer], headers, 150)).toEqual({ 200: 100, 429: 50 });
  });
});
